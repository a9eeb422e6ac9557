"""Each compiled operator, run by ONNX Runtime, against the same sums in NumPy."""

import numpy as np
import pytest

from dragoman.engine.machine import hardware
from dragoman.engine.onnx.runtime import SessionSettings, open_session, to_device
from dragoman.graph import compiled, int8
from dragoman.graph.writer import GraphWriter

pytestmark = pytest.mark.skipif(not hardware.suits_kernels(), reason="needs x86-64 Linux and AVX2")


def normal(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, dtype=np.float32)


def load(folder, graph, threads=1):
    graph.save(folder)
    settings = SessionSettings(kernels=True, threads=threads)
    return open_session(folder / f"{graph.name}.onnx", settings)


def on_quantised(folder, rows, then, relu=False, threads=1, dtype=np.float32):
    """The bytes and peaks of `rows`, and what `then` makes of them."""
    graph = GraphWriter("test")
    inputs = graph.input("rows", np.float32, rows.shape)
    quantised = compiled.quantise_rows(graph, inputs, relu=relu)
    graph.output("bytes", quantised.bytes, np.uint8)
    graph.output("peaks", quantised.peaks, np.float32)
    graph.output("result", then(graph, quantised), dtype)
    return load(folder, graph, threads).run(None, {"rows": rows})


def multiply(folder, rows, weight, bias=None, **options):
    return on_quantised(folder, rows, lambda *a: compiled.multiply(*a, weight, bias), **options)


@pytest.mark.parametrize("relu", [False, True])
def test_each_row_is_rounded_on_its_own_scale(tmp_path, relu):
    rows = normal(5, 40) * np.float32([[1], [1e6], [1e-6], [0], [1]])
    rows[4] = -np.abs(rows[4])
    found, peaks, _ = multiply(tmp_path, rows, normal(16, 40), relu=relu)

    kept = np.maximum(rows, 0) if relu else rows
    step, zero = int8.step_and_zero(relu=relu)
    assert np.array_equal(peaks[:, 0], np.abs(kept).max(axis=1))
    restored = (found - np.float64(zero)) * step * peaks
    assert (np.abs(restored - kept) <= 0.501 * step * peaks).all()


def test_a_number_that_is_not_one_spoils_its_own_row_and_no_other(tmp_path):
    rows = normal(3, 16)
    rows[1, 5] = np.nan
    product = multiply(tmp_path, rows, normal(20, 16))[2]
    assert np.isnan(product[1]).all() and np.isfinite(product[[0, 2]]).all()


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("shape", [(1, 8, 1), (2, 24, 16), (7, 512, 17), (69, 64, 300)])
def test_a_product_is_the_exact_sum_of_its_integers(tmp_path, shape, threads):
    count, depth, columns = shape
    weight, bias = normal(columns, depth, seed=1), normal(columns, seed=2)
    rows, peaks, found = multiply(tmp_path, normal(count, depth), weight, bias, threads=threads)

    integers, scales = compiled.quantise_weight(weight)
    sums = (rows.astype(int) - 128) @ integers.T.astype(int)
    np.testing.assert_allclose(found, sums * scales * peaks / 127 + bias, rtol=1e-5, atol=1e-5)
    assert np.abs(integers * scales[:, None] - weight).mean() < 0.02


def test_no_activations_can_overflow_the_narrow_sums(tmp_path):
    # The worst that a column can meet is 255 wherever its weight has one sign, and 0 elsewhere.
    weight = np.concatenate([normal(24, 256), np.abs(normal(24, 256)), np.sign(normal(24, 256))])
    rows = np.concatenate([weight > 0, weight < 0]).astype(np.float32)
    integers, scales = compiled.quantise_weight(weight)
    found = multiply(tmp_path, rows, weight, relu=True)[2]
    np.testing.assert_allclose(found, rows @ integers.T * scales, rtol=1e-5, atol=1e-5)


def test_quantised_rows_also_suit_the_standard_product_that_vnni_cpus_use(tmp_path):
    rows, weight = normal(5, 64), normal(20, 64, seed=1)

    def standard(graph, quantised):
        return int8.multiply(graph, quantised, weight, saturating=hardware.int8_saturates())

    np.testing.assert_allclose(on_quantised(tmp_path, rows, standard)[2], rows @ weight.T, atol=0.4)


@pytest.mark.parametrize("count", [1, 35])
def test_the_picks_are_the_largest_products(tmp_path, count):
    weight = normal(992, 16, seed=1)

    def pick(graph, quantised):
        return compiled.pick_best(graph, quantised, weight, 64)

    rows, _, picks = on_quantised(tmp_path, normal(count, 16), pick, threads=2, dtype=np.int32)
    integers, scales = compiled.quantise_weight(weight)
    products = (rows.astype(int) - 128) @ integers.T.astype(int) * scales
    assert np.array_equal(np.sort(picks), np.sort(np.argsort(-products)[:, :64]))


def test_each_row_scores_its_own_picks(tmp_path):
    states, table = normal(3, 24), normal(50, 24, seed=1).astype(np.float16)
    picks = np.random.default_rng(0).integers(0, 50, (3, 7))
    graph = GraphWriter("test")
    inputs = graph.input("states", np.float32, states.shape)
    graph.output("scores", graph.op("dragoman.ScorePicks", inputs, table, picks), np.float32)
    found = load(tmp_path, graph).run(None, {"states": states})[0]
    np.testing.assert_allclose(found, np.einsum("rd,rpd->rp", states, table[picks]), atol=1e-5)


HEADS, CAPACITY, SCALE = 3, 21, 0.01


def attend(folder, projected, cache, entries, last, bias, in_place=True):
    arrays = {"projected": projected, "keys": cache[0], "values": cache[1]}
    arrays |= {"entries": np.int32(entries), "last": np.int32(last)}
    graph = GraphWriter("test")
    inputs = [graph.input(name, array.dtype, array.shape) for name, array in arrays.items()]
    outputs = graph.ops("dragoman.Attend", 3, *inputs, np.float32(SCALE), bias)
    graph.output("context", outputs[0], np.float32)
    graph.output("keys_after", outputs[1], np.int8)
    graph.output("values_after", outputs[2], np.int8)

    session = load(folder, graph, threads=2)
    binding = session.io_binding()
    for name, array in arrays.items():
        binding.bind_cpu_input(name, array)
    binding.bind_output("context")
    after = cache if in_place else cache.copy()
    binding.bind_ortvalue_output("keys_after", to_device(after[0], "cpu"))
    binding.bind_ortvalue_output("values_after", to_device(after[1], "cpu"))
    session.run_with_iobinding(binding)
    return binding.get_outputs()[0].numpy()


def random_cache(size):
    return np.random.default_rng(3).integers(-128, 128, (2, 6, HEADS, CAPACITY, size), np.int8)


@pytest.mark.parametrize("size", [8, 40, 64, 72, 512])
@pytest.mark.parametrize("appends", [False, True])
def test_attention_reads_each_rows_entry_up_to_its_own_position(tmp_path, size, appends):
    entries = [5, 0, 3, 1, 2] if appends else [5, 0, 0, 0, 2]
    last = [CAPACITY - 1, 0, 3, 8, 14]
    vectors = normal(5, 3 if appends else 1, HEADS, size)
    vectors[:, 1:] *= 60  # so that some are clipped
    bias = normal(CAPACITY, HEADS, CAPACITY) if appends else np.zeros(0, np.float32)
    cache, expected_cache = random_cache(size), random_cache(size)

    found = attend(tmp_path, vectors.reshape(5, -1), cache, entries, last, bias)

    for row, (entry, position) in enumerate(zip(entries, last, strict=True)):
        if appends:
            expected_cache[:, entry, :, position] = np.rint(vectors[row, 1:]).clip(-128, 127)
        keys, values = expected_cache[:, entry, :, : position + 1].astype(np.float64)
        scores = np.einsum("hs,hps->hp", vectors[row, 0], keys) * SCALE
        weights = np.exp(scores + (bias[position, :, : position + 1] if appends else 0))
        expected = np.einsum("hp,hps->hs", weights / weights.sum(axis=1, keepdims=True), values)
        np.testing.assert_allclose(found[row], expected.ravel(), atol=2e-3)
    assert np.array_equal(cache, expected_cache)


@pytest.mark.parametrize(
    ("entry", "last", "in_place", "message"),
    [
        (6, 0, True, "outside the cache"),
        (-1, 0, True, "outside the cache"),
        (0, CAPACITY, True, "outside the cache"),
        (0, 0, False, "not bound in place"),
    ],
)
def test_attention_refuses_to_leave_its_cache(tmp_path, entry, last, in_place, message):
    cache, no_bias = random_cache(8), np.zeros(0, np.float32)
    with pytest.raises(RuntimeError, match=message):
        attend(tmp_path, normal(1, 3 * HEADS * 8), cache, [entry], [last], no_bias, in_place)
    assert np.array_equal(cache, random_cache(8))
