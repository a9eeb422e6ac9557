import numpy as np

from dragoman.engine.graph import int8
from dragoman.engine.graph.projection import Projection
from dragoman.engine.graph.saving import save_graph
from dragoman.engine.graph.writer import GraphWriter
from dragoman.engine.machine.hardware import int8_saturates
from dragoman.engine.onnx.runtime import SessionSettings, open_session

WEIGHT = np.random.default_rng(0).standard_normal((48, 515), dtype=np.float32)


def product(folder, rows, weight, relu=False):
    graph = GraphWriter("product")
    inputs = graph.input("rows", np.float32, ["rows", weight.shape[1]])
    quantised = int8.quantise_rows(graph, inputs, relu=relu)
    graph.output(
        "y",
        int8.multiply(graph, quantised, Projection(weight), saturating=int8_saturates()),
        np.float32,
    )
    save_graph(graph, folder)
    return open_session(folder / "product.onnx", SessionSettings()).run(None, {"rows": rows})[0]


def test_the_largest_activations_do_not_overflow_this_cpu(tmp_path):
    for weight in (WEIGHT, np.abs(WEIGHT), np.sign(WEIGHT)):
        integers, scales = int8.quantise_weight(weight, saturating=int8_saturates())
        for rows in (1, 7):
            found = product(tmp_path, np.ones((rows, 515), np.float32), weight, relu=True)
            np.testing.assert_allclose(
                found[0], integers.sum(axis=1) * scales, rtol=1e-5, atol=1e-5
            )


def test_no_pair_of_products_can_pass_sixteen_bits():
    integers, _ = int8.quantise_weight(WEIGHT[:, :514], saturating=True)
    pairs = integers.astype(int).reshape(48, -1, 2)
    assert 255 * np.maximum(pairs, 0).sum(axis=2).max() < 2**15
    assert 255 * np.minimum(pairs, 0).sum(axis=2).min() >= -(2**15)
    assert np.abs(integers).max(axis=1).mean() > 80  # finer than seven bits


def test_a_row_is_untouched_by_its_neighbours(tmp_path):
    rows = np.random.default_rng(1).standard_normal((9, 515), dtype=np.float32)
    rows[1] *= 1e6
    rows[2] = 0
    together = product(tmp_path, rows, WEIGHT)
    assert np.array_equal(together[:1], product(tmp_path, rows[:1], WEIGHT))
    assert not together[2].any()
    np.testing.assert_allclose(together[0], WEIGHT @ rows[0], atol=1)
