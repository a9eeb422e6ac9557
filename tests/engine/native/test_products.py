"""The compiled products against NumPy's. Their integer sums are equal on every instruction set."""

import numpy as np
import pytest

from dragoman.engine.graph.packing import pack, pack_sparse, quantise_weight
from dragoman.engine.graph.projection import Projection
from tests.support.kernels import Rows
from tests.support.reference import log_softmax, normal


def integers(*shape, low=-127, high=127):
    return np.random.default_rng(shape).integers(low, high + 1, shape)


def project(kernels, rows, projection):
    packed = pack(projection, saturating=kernels.saturating)
    return kernels.run("project", [rows.astype(np.float32), packed], [np.float32])[0]


def feed_forward(kernels, rows, expand, contract):
    packed = [pack(each, saturating=kernels.saturating) for each in (expand, contract)]
    inputs = [rows, *packed, pack_sparse(contract)]
    return kernels.run("feed_forward", inputs, [np.float32, np.float32])[0]


def project_positive(kernels, rows, projection, copies=1):
    """Each row is the bias of a feed-forward layer whose first weights are zero."""

    def one(row):
        expand = Projection(np.zeros((len(row), 16), np.float32), np.float32(row))
        return feed_forward(kernels, normal(copies, 16), expand, projection)[-1:]

    return np.concatenate([one(row) for row in rows])


def unscaled(weight):
    return Projection(weight.astype(np.int8), steps=np.ones(len(weight), np.float32))


@pytest.mark.parametrize("shape", [(1, 16, 1), (2, 48, 64), (7, 512, 17), (149, 64, 700)])
def test_a_product_is_the_exact_sum_of_its_integers(kernels, shape):
    count, depth, columns = shape
    weight, rows = integers(columns, depth, low=-128), integers(count, depth)
    rows[:, 3] = 127  # so that a step is 1
    assert np.array_equal(project(kernels, rows, unscaled(weight)), rows @ weight.T)


@pytest.mark.parametrize(("depth", "columns"), [(16, 16), (80, 144), (496, 384)])
@pytest.mark.parametrize("largest", [20, 128])
@pytest.mark.parametrize("copies", [1, 7])  # several rows may take the dense product
def test_so_is_the_product_of_a_positive_part(kernels, depth, columns, largest, copies):
    weight = integers(columns, depth, low=-largest, high=largest - 1)
    weight[0], weight[1] = -largest, largest - 1  # the worst for sums of 16 bits
    rows = np.stack([integers(depth, low=low, high=255) for low in (-5000, -255, 0, 255)])
    rows[:, 3] = 255
    found = project_positive(kernels, rows, unscaled(weight), copies)
    assert np.array_equal(found, np.maximum(rows, 0) @ weight.T)


def test_no_activations_can_overflow_the_narrow_sums(kernels):
    # The worst that a column can meet is 127 where its weight has one sign, and -127 elsewhere.
    floats = np.concatenate([normal(24, 256), np.abs(normal(24, 256)), np.sign(normal(24, 256))])
    rows = np.where(np.concatenate([floats > 0, floats < 0]), 127, -127)
    rounded, scales = quantise_weight(floats)
    found = project(kernels, rows, Projection(floats))
    assert np.array_equal(found, np.float32(rows @ rounded.T) * scales)

    stored = np.rint(floats * 127).clip(-128, 127)
    assert np.array_equal(project(kernels, rows, unscaled(stored)), rows @ stored.T)


@pytest.mark.parametrize("relu", [False, True])
def test_each_row_is_rounded_on_its_own_scale(kernels, relu):
    rows = normal(6, 48) * np.float32([[1], [1e6], [1e-6], [0], [1], [1]])
    rows[4] = -np.abs(rows[4])
    rows[5, 0] = -1e12
    kept = np.maximum(rows, 0) if relu else rows
    steps = np.abs(kept).max(axis=1, keepdims=True) / (255 if relu else 127)
    found = (project_positive if relu else project)(kernels, rows, unscaled(np.eye(48)))
    assert (np.abs(found - kept) <= 0.501 * steps).all()


def test_a_number_that_is_not_one_spoils_its_own_row_and_no_other(kernels):
    rows = normal(3, 16)
    rows[1, 5] = np.nan
    product = project(kernels, rows, Projection(normal(20, 16)))
    assert np.isnan(product[1]).all() and np.isfinite(product[[0, 2]]).all()


def test_the_feed_forward_layer_is_two_projections_with_a_relu(kernels):
    rows = normal(80, 32)
    expand = Projection(normal(96, 32, seed=1) / 6, normal(96))
    contract = Projection(normal(32, 96, seed=2) / 10, normal(32))

    found = feed_forward(kernels, rows, expand, contract)

    expanded = project(kernels, rows, expand)[::39]
    assert np.array_equal(found[::39], project_positive(kernels, expanded, contract))
    hidden = np.maximum(rows @ expand.weight.T + expand.bias, 0)
    np.testing.assert_allclose(found, hidden @ contract.weight.T + contract.bias, atol=0.08)


@pytest.mark.parametrize(("columns", "count"), [(3, 1), (160, 2), (1001, 9), (77, 77)])
def test_the_best_tokens_come_in_order_and_the_earlier_wins_a_tie(kernels, columns, count):
    logits = np.rint(normal(4, columns) * 8) - 200
    outputs = [np.float32, np.int32]
    log_probs, tokens = kernels.run("best_tokens", [logits, np.int32(count)], outputs)
    assert np.array_equal(tokens, np.argsort(-logits, kind="stable")[:, :count])
    expected = np.take_along_axis(log_softmax(logits), tokens, axis=1)
    np.testing.assert_allclose(log_probs, expected, atol=1e-5)


@pytest.mark.parametrize("width", [64, 256, 384])
def test_each_row_ranks_its_own_sentences_shortlist(kernels, width):
    table, bias, step = integers(3000, width, low=-128), normal(3000), np.float32([1e-4])
    states = integers(4, width)
    states[:, 0] = 127
    lists = np.uint16([np.random.default_rng(seed).permutation(3000)[:90] for seed in range(3)])
    lists.sort()
    lists, lengths = lists[[2, 0, 1, 0]], np.int32([33, 90, 3, 90])
    inputs = [np.float32(states), np.int32(5), np.int8(table), step, bias, Rows(lists), lengths]

    log_probs, tokens = kernels.run("best_of_shortlist", inputs, [np.float32, np.int32])

    for row, length in enumerate(lengths):
        allowed = lists[row, :length]
        expected = log_softmax(table[allowed] @ states[row] * step + bias[allowed])
        best = np.argsort(-expected)[:5]
        assert np.array_equal(tokens[row, : len(best)], allowed[best])
        np.testing.assert_allclose(log_probs[row, : len(best)], expected[best], atol=1e-4)
        assert np.isneginf(log_probs[row, len(best) :]).all()


@pytest.mark.parametrize("count", [1, 41])
def test_the_picks_are_the_largest_products(kernels, count):
    weight, rows = integers(976, 16), integers(count, 16)
    rows[:, 0] = 127
    inputs = [np.float32(rows), pack(unscaled(weight), saturating=kernels.saturating), np.int32(64)]
    (picks,) = kernels.run("pick_best", inputs, [np.int32])
    expected = np.argsort(-rows @ weight.T, kind="stable")[:, :64]
    assert np.array_equal(np.sort(picks), np.sort(expected))


def test_each_row_ranks_the_common_tokens_and_its_own_picks(kernels):
    states, table, bias = normal(3, 48), normal(50, 48, seed=1).astype(np.float16), normal(50)
    common, rare = np.split(np.int32(np.random.default_rng(0).permutation(50)), [10])
    picks = np.int32([np.random.default_rng(row).permutation(40)[:7] for row in range(3)])
    logits = np.float32(states @ table.T * 0.5 + bias)
    inputs = [states, np.int32(4), logits[:, common], picks, common, rare, table]

    log_probs, tokens = kernels.run(
        "best_of_picks", [*inputs, np.float32(0.5), bias], [np.float32, np.int32]
    )

    for row, own in enumerate(picks):
        allowed = np.concatenate([common, rare[own]])
        expected = log_softmax(logits[row, allowed])
        assert np.array_equal(tokens[row], allowed[np.argsort(-expected)[:4]])
        np.testing.assert_allclose(log_probs[row], -np.sort(-expected)[:4], atol=1e-4)
