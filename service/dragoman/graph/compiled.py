"""The 8-bit products of int8.py on the compiled kernels, and their weights as those read them."""

import numpy as np
from numpy.typing import NDArray

from dragoman.graph.int8 import QuantisedRows, step_and_zero
from dragoman.graph.layout import PANEL
from dragoman.graph.shortlist import Floats
from dragoman.graph.writer import GraphWriter, Value


def quantise_rows(graph: GraphWriter, rows: Value, *, relu: bool = False) -> QuantisedRows:
    step, zero = step_and_zero(relu=relu)
    quantised, peaks = graph.ops("dragoman.QuantiseRows", 2, rows, zero)
    return QuantisedRows(quantised, peaks, step, zero)


def multiply(graph: GraphWriter, rows: QuantisedRows, weight: Floats, bias: Floats | None) -> Value:
    bias = _in_whole_panels(np.zeros(len(weight), np.float32) if bias is None else bias)
    packed = _pack(_in_whole_panels(weight), rows)
    return graph.op(
        "dragoman.Multiply", rows.bytes, rows.peaks, *packed, bias, np.int32(len(weight))
    )


def pick_best(graph: GraphWriter, rows: QuantisedRows, weight: Floats, count: int) -> Value:
    """[rows, count]: the outputs for which each row's product is largest."""
    return graph.op("dragoman.PickBest", rows.bytes, *_pack(weight, rows), np.int32(count))


def quantise_weight(weight: Floats) -> tuple[NDArray[np.int8], Floats]:
    """[outputs, inputs] as integers, and the scale of each output.

    Of every eight inputs, the kernel adds the products of 0, 1, 4 and 5 in 16 bits, and likewise
    the others. A byte is at most 255, so the four weights' positive parts may add up to 128, and
    so may their negative parts. Rounding can add 2.
    """
    groups = weight.reshape(len(weight), -1, 2, 2, 2)  # [outputs, eights, four, pair, input]
    sides = [np.maximum(side, 0).sum(axis=(2, 4)).max(axis=(1, 2)) for side in (groups, -groups)]
    scales = np.maximum(np.maximum(*sides), 1e-20) / np.float32(126)
    return np.rint(weight / scales[:, None]).astype(np.int8), scales


def _pack(
    weight: Floats, rows: QuantisedRows
) -> tuple[NDArray[np.int8], NDArray[np.int32], Floats]:
    """The `Weights` of kernels/tile.h."""
    quantised, scales = quantise_weight(weight)
    panels = quantised.reshape(-1, PANEL, weight.shape[1] // 4, 4).transpose(0, 2, 1, 3)
    offsets = quantised.sum(axis=1, dtype=np.int32) * -np.int32(rows.zero)
    return panels, offsets, scales * rows.step


def _in_whole_panels(array: Floats) -> Floats:
    padding = np.zeros((-len(array) % PANEL, *array.shape[1:]), np.float32)
    return np.concatenate([array, padding])
