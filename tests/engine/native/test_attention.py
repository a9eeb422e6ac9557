"""The kernels other than products, against the same sums in NumPy."""

from typing import get_args

import numpy as np
import pytest

from dragoman.models.spec import Activation
from tests.support.kernels import NOTHING, Rows
from tests.support.reference import ACTIVATIONS, log_softmax, normal

HEADS, CAPACITY, SCALE = 3, 21, np.float32(0.01)
SHAPES = [(16, np.int8), (64, np.int8), (32, np.float16), (48, np.float16), (80, np.float16)]


def settings(dtype):
    """The second of two layers."""
    return [np.int32(1), np.int32(HEADS), SCALE, np.int32(np.dtype(dtype).itemsize)]


def as_cached(vectors, dtype):
    return (np.rint(vectors).clip(-128, 127) if dtype == np.int8 else vectors).astype(dtype)


def attend(query, keys, values, bias=0):
    scores = np.einsum("hs,phs->hp", query, keys.astype(np.float64)) * SCALE
    weights = np.exp(log_softmax(scores + bias))
    return np.einsum("hp,phs->hs", weights, values).ravel(), weights.mean(axis=0)


@pytest.mark.parametrize(("size", "dtype"), SHAPES)
def test_self_attention_appends_to_its_rows_cache_and_reads_up_to_there(kernels, size, dtype):
    positions = np.int32([0, 8, 15, 16, CAPACITY - 1])
    vectors, bias = normal(5, 3, HEADS, size), normal(CAPACITY, HEADS, 32)
    vectors[:, 1:] *= 60  # so that int8 clips some
    expected = as_cached(60 * normal(5, 2, 2, CAPACITY, HEADS, size, seed=3), dtype)
    caches = Rows(expected.copy())

    inputs = [vectors.reshape(5, -1), caches, positions, *settings(dtype), np.int32(CAPACITY), bias]
    (found,) = kernels.run("attend_to_target", inputs, [np.float32])

    for row, last in enumerate(positions):
        expected[row, 1, :, last] = as_cached(vectors[row, 1:], dtype)
        cached = expected[row, 1, :, : last + 1]
        context, _ = attend(vectors[row, 0], *cached, bias[last, :, : last + 1])
        np.testing.assert_allclose(found[row], context, atol=2e-3)
    assert np.array_equal(caches.array, expected)


@pytest.mark.parametrize("position", [-1, CAPACITY])
def test_self_attention_refuses_to_leave_its_cache(kernels, position):
    caches = Rows(np.zeros((1, 2, 2, CAPACITY, HEADS * 16), np.int8))
    inputs = [normal(1, 3 * HEADS * 16), caches, np.int32([position]), *settings(np.int8)]
    with pytest.raises(RuntimeError, match="outside the cache"):
        kernels.run("attend_to_target", [*inputs, np.int32(CAPACITY), NOTHING], [np.float32])


@pytest.mark.parametrize(("size", "dtype"), SHAPES)
def test_cross_attention_reads_what_was_stored_and_gives_its_weights(kernels, size, dtype):
    lengths = np.int32([1, 16, 7, 35, 17])
    starts = np.cumsum([0, *lengths], dtype=np.int32)
    memory, queries = 60 * normal(starts[-1], 2, 2, HEADS, size), normal(5, HEADS, size, seed=1)
    caches = Rows(np.full((5, 2 * 2 * 48 * HEADS * size), -1, np.int8))
    caches.array = caches.array.repeat(np.dtype(dtype).itemsize, axis=1)  # NaN in float16

    inputs = [memory.reshape(len(memory), -1), starts, caches, np.int32(2), settings(dtype)[-1]]
    kernels.run("store_source", inputs, [])
    inputs = [queries.reshape(5, -1), caches, lengths, *settings(dtype)]
    contexts, attention = kernels.run("attend_to_source", inputs, [np.float32, np.float32])

    for row, own in enumerate(np.split(as_cached(memory, dtype), starts[1:-1])):
        context, weights = attend(queries[row], own[:, 1, 0], own[:, 1, 1])
        np.testing.assert_allclose(contexts[row], context, atol=2e-3)
        np.testing.assert_allclose(attention[row, : len(own)], weights, atol=1e-5)


@pytest.mark.parametrize(("size", "biased"), [(32, False), (48, True)])
def test_each_source_token_attends_to_its_own_sentence(kernels, size, biased):
    starts = np.cumsum([0, 1, 16, 7, 35], dtype=np.int32)
    vectors = normal(starts[-1], 3, HEADS, size)
    bias = normal(35, HEADS, 48) if biased else NOTHING
    inputs = [vectors.reshape(len(vectors), -1), starts, np.int32(HEADS), np.float32(0.3), bias]

    (found,) = kernels.run("attend_in_sentences", inputs, [np.float32])

    for own, context in zip(*(np.split(x, starts[1:-1]) for x in (vectors, found)), strict=True):
        scores = np.einsum("qhs,khs->qhk", own[:, 0], own[:, 1]) * 0.3
        weights = np.exp(log_softmax(scores + (bias[: len(own), :, : len(own)].T if biased else 0)))
        expected = np.einsum("qhk,khs->qhs", weights, own[:, 2])
        np.testing.assert_allclose(context, expected.reshape(len(own), -1), atol=1e-4)


def test_the_ssru_forgets_its_row_at_position_zero_and_takes_extreme_gates(kernels):
    projected, cells = normal(3, 2, 48), normal(3, 2, 48, seed=1)
    projected[2, 0, :2] = (-500, 500)
    before = cells[:, 1] * [[1], [0], [1]]
    cells[1] = np.nan
    inputs = [projected.reshape(3, -1), Rows(cells), np.int32([4, 0, 1]), np.int32(1)]

    (update,) = kernels.run("ssru", inputs, [np.float32])

    forget = 1 / (1 + np.exp(-projected[:, 0].astype(np.float64)))
    expected = forget * before + (1 - forget) * projected[:, 1]
    np.testing.assert_allclose(cells[:, 1], expected, atol=1e-5)
    np.testing.assert_allclose(update, np.maximum(expected, 0), atol=1e-5)


@pytest.mark.parametrize("centred", [False, True])
def test_the_sum_and_its_norm(kernels, centred):
    (states, update), (weight, bias) = normal(2, 5, 48) + 3, normal(2, 48, seed=1)
    inputs = [states, update, weight, bias, np.float32(0.1), np.int32(centred)]
    found, sums = kernels.run("add_and_normalise", inputs, [np.float32, np.float32])
    assert np.array_equal(sums, states + update)
    x = sums - centred * sums.mean(axis=1, keepdims=True)
    expected = x / np.sqrt((x**2).mean(axis=1, keepdims=True) + 0.1) * weight + bias
    np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize("gated", [False, True])
@pytest.mark.parametrize("name", get_args(Activation))
def test_each_activation(kernels, name, gated):
    hidden, factors = normal(2, 3, 48) * np.float32([[0.1], [3], [300]])
    inputs = [hidden, factors if gated else NOTHING, np.int32(get_args(Activation).index(name))]
    (found,) = kernels.run("activate", inputs, [np.float32])
    expected = ACTIVATIONS[name](hidden.astype(np.float64).clip(-700)) * (factors if gated else 1)
    np.testing.assert_allclose(found, expected, atol=2e-5, rtol=1e-5)
