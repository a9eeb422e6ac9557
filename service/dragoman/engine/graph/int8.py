"""Matrix products in 8 bits, with a scale for each row of activations and each output channel.

ONNX Runtime's own dynamic quantisation takes one scale for a whole batch, which makes a sentence's
translation depend on its neighbours. Here nothing crosses rows, and integer sums are exact.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dragoman.engine.graph.projection import Projection
from dragoman.engine.graph.writer import GraphWriter, Value, integers


@dataclass(frozen=True)
class QuantisedRows:
    """Rows of floats, as (bytes - zero) * step * peaks."""

    bytes: Value  # [rows, inputs]
    peaks: Value  # [rows, 1]
    step: np.float32
    zero: np.uint8


def step_and_zero(*, relu: bool) -> tuple[np.float32, np.uint8]:
    """The step and zero point of a row. With `relu`, all 8 bits go to the positive side."""
    return (np.float32(1 / 255), np.uint8(0)) if relu else (np.float32(1 / 127), np.uint8(128))


def quantise_rows(graph: GraphWriter, rows: Value, *, relu: bool = False) -> QuantisedRows:
    step, zero = step_and_zero(relu=relu)
    if relu:
        peaks = graph.op("Relu", graph.op("ReduceMax", rows, integers(1)))
    else:
        peaks = graph.op("ReduceMax", graph.op("Abs", rows), integers(1))
    # A peak of zero gives arbitrary bytes, but their product is multiplied by that zero.
    quantised = graph.op("QuantizeLinear", graph.op("Div", rows, peaks), step, zero)
    return QuantisedRows(quantised, peaks, step, zero)


def quantise_weight(
    weight: NDArray[np.float32], *, saturating: bool = False
) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Quantise [outputs, inputs] to integers within ±127, with a scale for each output.

    A `saturating` CPU adds the products of neighbouring inputs in 16 bits, two by two. The usual
    remedy is 7-bit weights. It is enough, and more precise, to keep each pair's sum within ±127.
    """
    peaks = np.abs(weight).max(axis=1)
    if saturating:
        pair_sums = np.add.reduceat(weight, np.arange(0, weight.shape[1], 2), axis=1)
        peaks = np.maximum(peaks, np.abs(pair_sums).max(axis=1))
    scales = np.maximum(peaks, 1e-20) / np.float32(127)
    return np.rint(weight / scales[:, None]).astype(np.int8), scales


def multiply(
    graph: GraphWriter,
    rows: QuantisedRows,
    projection: Projection,
    *,
    saturating: bool,
    scaled: bool = True,
) -> Value:
    """rows × weightᵀ. Unless `scaled`, each row is off by a positive factor, as ranking allows."""
    quantised: NDArray[np.integer] = projection.weight
    weight_zero = None
    if projection.steps is None:
        quantised, scales = quantise_weight(projection.weight, saturating=saturating)
    else:
        scales = projection.steps
        if saturating:  # stored values keep their size. Unsigned, they are multiplied exactly.
            quantised, weight_zero = quantised.view(np.uint8) ^ 128, np.uint8(128)
    # The operator applies a scale for each row of its first operand in place, after the product.
    return graph.op(
        "ort.MatMulIntegerToFloat",
        rows.bytes,
        quantised.T,
        rows.peaks if scaled else np.float32(1),
        scales * rows.step,
        rows.zero,
        weight_zero,
    )
