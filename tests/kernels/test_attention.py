"""The compiled attention, SSRU and norm, against the same sums in NumPy."""

import numpy as np
import pytest

from tests.support.reference import log_softmax, normal

HEADS, CAPACITY, SCALE = 3, 21, np.float32(0.01)
NO_BIAS = np.zeros(0, np.float32)


def attend(kernels, projected, cache, entries, last, bias, outputs=(1, 2)):
    operator = "AttendInt8" if cache.dtype == np.int8 else "AttendFloat16"
    planes = cache.reshape(2, -1, 1, CAPACITY, HEADS * cache.shape[-1])
    inputs = [projected, *planes, np.int32(entries), np.int32(last), np.int32(HEADS), SCALE, bias]
    return kernels.run(operator, inputs, [np.float32, *outputs])


def random_cache(size, dtype=np.int8):
    shape = (2, 6, CAPACITY, HEADS, size)
    return np.random.default_rng(3).integers(-128, 128, shape).astype(dtype)


@pytest.mark.parametrize(
    ("size", "dtype"),
    [(16, np.int8), (64, np.int8), (32, np.float16), (48, np.float16), (80, np.float16)],
)
@pytest.mark.parametrize("appends", [False, True])
def test_a_step_reads_each_rows_entry_up_to_its_own_position(kernels, size, dtype, appends):
    entries = [5, 0, 3, 1, 2] if appends else [5, 0, 0, 0, 2]
    last = [0, 8, 15, 16, 0, CAPACITY - 1]
    vectors = normal(5, 3 if appends else 1, HEADS, size)
    vectors[:, 1:] *= 60  # so that int8 clips some
    bias = normal(CAPACITY, HEADS, 32) if appends else NO_BIAS
    cache = random_cache(size, dtype)

    found, *after = attend(kernels, vectors.reshape(5, -1), cache.copy(), entries, last, bias)

    for row, entry in enumerate(entries):
        position, new = last[entry], vectors[row, 1:]
        if appends:
            cache[:, entry, position] = np.rint(new).clip(-128, 127) if dtype == np.int8 else new
        keys, values = cache[:, entry, : position + 1].astype(np.float64)
        scores = np.einsum("hs,phs->hp", vectors[row, 0], keys) * SCALE
        weights = np.exp(
            log_softmax(scores + (bias[position, :, : position + 1] if appends else 0))
        )
        expected = np.einsum("hp,phs->hs", weights, values)
        np.testing.assert_allclose(found[row], expected.ravel(), atol=2e-3)
    assert np.array_equal(np.ravel(after), cache.ravel())


@pytest.mark.parametrize(
    ("entry", "last", "outputs", "message"),
    [
        (6, 0, (1, 2), "outside the cache"),
        (-1, 0, (1, 2), "outside the cache"),
        (0, CAPACITY, (1, 2), "outside the cache"),
        (0, 0, (np.int8, np.int8), "not bound in place"),
    ],
)
def test_a_step_refuses_to_leave_its_cache(kernels, entry, last, outputs, message):
    cache, projected = random_cache(16), normal(1, 3 * HEADS * 16)
    with pytest.raises(RuntimeError, match=message):
        attend(kernels, projected, cache, [entry], [last] * 6, NO_BIAS, outputs)
    assert np.array_equal(cache, random_cache(16))


@pytest.mark.parametrize(("size", "biased"), [(32, False), (48, True)])
def test_each_source_token_attends_to_its_own_sentence(kernels, size, biased):
    starts = np.cumsum([0, 1, 16, 7, 35], dtype=np.int32)
    vectors = normal(starts[-1], 3, HEADS, size)
    bias = normal(35, HEADS, 48) if biased else NO_BIAS
    inputs = [vectors.reshape(len(vectors), -1), starts, np.int32(HEADS), np.float32(0.3), bias]

    (found,) = kernels.run("AttendInSentences", inputs, [np.float32])

    for own, context in zip(*(np.split(x, starts[1:-1]) for x in (vectors, found)), strict=True):
        scores = np.einsum("qhs,khs->qhk", own[:, 0], own[:, 1]) * 0.3
        weights = np.exp(log_softmax(scores + (bias[: len(own), :, : len(own)] if biased else 0)))
        expected = np.einsum("qhk,khs->qhs", weights, own[:, 2])
        np.testing.assert_allclose(context, expected.reshape(len(own), -1), atol=1e-4)


def test_the_ssru_forgets_its_row_at_position_zero_and_takes_extreme_gates(kernels):
    projected, cells = normal(3, 2, 48), normal(4, 1, 1, 48, seed=1)
    projected[2, 0, :2] = (-500, 500)
    before = cells[:3, 0, 0] * [[1], [0], [1]]
    cells[1] = np.nan
    inputs = [projected.reshape(3, -1), cells, np.int32([4, 0, 1])]

    update, after = kernels.run("Ssru", inputs, [np.float32, 1])

    forget = 1 / (1 + np.exp(-projected[:, 0].astype(np.float64)))
    expected = forget * before + (1 - forget) * projected[:, 1]
    np.testing.assert_allclose(after[:3, 0, 0], expected, atol=1e-5)
    np.testing.assert_allclose(update, np.maximum(expected, 0), atol=1e-5)


@pytest.mark.parametrize("centred", [False, True])
def test_the_sum_and_its_norm(kernels, centred):
    (states, update), (weight, bias) = normal(2, 5, 48) + 3, normal(2, 48, seed=1)
    inputs = [states, update, weight, bias, np.float32(0.1), np.int32(centred)]
    found, sums = kernels.run("AddAndNormalise", inputs, [np.float32, np.float32])
    assert np.array_equal(sums, states + update)
    x = sums - centred * sums.mean(axis=1, keepdims=True)
    expected = x / np.sqrt((x**2).mean(axis=1, keepdims=True) + 0.1) * weight + bias
    np.testing.assert_allclose(found, expected, atol=1e-5)
