"""Lays out a projection's weights as the compiled products read them: kernels/tile.h, sparse.h."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dragoman.engine.graph.layout import PANEL
from dragoman.engine.graph.projection import Floats, Projection

Bytes = NDArray[np.int8]

_WIDEST_TILE = 4 * PANEL
_STRIP = 128
_ALIGNMENT = 64
_NARROW_LIMIT = 128  # times a byte of 255, this still fits in 16 bits


def pack(projection: Projection, *, saturating: bool) -> NDArray[np.uint8]:
    """Pack the weights for the dense product. Only stored int8 values can have an excess."""
    columns, depth = projection.weight.shape
    padded = projection.with_outputs(partial(_padded, _WIDEST_TILE))
    weight, scales = _integers_of(padded)
    totals = weight.sum(axis=1, dtype=np.int32)

    # [panel, eight inputs, four of those, column, input]
    blocks = weight.reshape(-1, PANEL, depth // 8, 2, 4).transpose(0, 2, 3, 1, 4)
    panels = len(blocks)
    blocks = blocks.reshape(-1, 2, PANEL, 4).copy()
    needs_excess = saturating and padded.steps is not None
    places, excess = _take_excess(blocks if needs_excess else blocks[:0])
    panel_of_excess, eights = np.divmod(places, depth // 8)
    first_excess = panel_of_excess.searchsorted(np.arange(panels + 1)).astype(np.int32)

    excess_depth = (8 * eights).astype(np.int32)
    arrays = [scales, padded.bias_or_zeros, totals, blocks, first_excess, excess_depth, excess]
    return _joined(depth, columns, arrays)


def pack_sparse(projection: Projection) -> NDArray[np.uint8]:
    """Pack the weights for the sparse product that follows a ReLU."""
    columns, depth = projection.weight.shape
    padded = projection.with_outputs(partial(_padded, _STRIP))
    weight, scales = _integers_of(padded)
    peaks = np.abs(weight, dtype=np.int16).max(axis=0).astype(np.uint8)
    # Of 64 columns, number 32a + 16b + 4c + d lies at byte 16c + 8a + 2d + b.
    strips = weight.reshape(-1, _STRIP // 64, 2, 2, 4, 4, depth).transpose(0, 6, 1, 4, 2, 5, 3)
    return _joined(depth, columns, [scales, padded.bias_or_zeros, peaks, strips])


def quantise_weight(weight: Floats) -> tuple[Bytes, Floats]:
    """Quantise [outputs, inputs] so that no 16-bit sum overflows, with a scale for each output.

    Every instruction set gets these same integers, so that all give the same sums.
    """
    groups = weight.reshape(len(weight), -1, 2, 2, 2)  # [outputs, eights, four, pair, input]
    sides = [_narrow_sums(np.maximum(side, 0)).max(axis=(1, 2)) for side in (groups, -groups)]
    scales = np.maximum(np.maximum(*sides), 1e-20) / np.float32(_NARROW_LIMIT - 2)  # for rounding
    return np.rint(weight / scales[:, None]).astype(np.int8), scales


def _narrow_sums(groups: NDArray[np.number]) -> NDArray[np.number]:
    """Add weights as AVX2 does in 16 bits: inputs 0, 1, 4 and 5 of every eight, and the rest."""
    fours = groups[:, :, 0] + groups[:, :, 1]
    sums: NDArray[np.number] = fours[..., 0] + fours[..., 1]
    return sums


def _take_excess(blocks: Bytes) -> tuple[NDArray[np.intp], Bytes]:
    """Shrink the blocks that could overflow, in place. Returns more blocks, and where they add."""
    groups = blocks.reshape(len(blocks), 1, 2, 2 * PANEL, 2).astype(np.int16)
    sizes = np.maximum(*(_narrow_sums(np.maximum(side, 0)) for side in (groups, -groups)))
    places = np.flatnonzero((sizes > _NARROW_LIMIT).any(axis=(1, 2)))
    if not len(places):
        return places, blocks[:0]
    shares = _NARROW_LIMIT / np.maximum(sizes[places], _NARROW_LIMIT)
    kept = (groups[places] * shares[:, :, None, :, None]).astype(np.int8).reshape(-1, 2, PANEL, 4)
    excess = blocks[places] - kept
    blocks[places] = kept

    deeper_places, deeper = _take_excess(excess)
    places = np.concatenate([places, places[deeper_places]])
    order = places.argsort(kind="stable")
    return places[order], np.concatenate([excess, deeper])[order]


def _integers_of(projection: Projection) -> tuple[Bytes, Floats]:
    if projection.steps is None:
        return quantise_weight(projection.weight)
    return projection.weight, projection.steps


def _joined(depth: int, columns: int, arrays: Sequence[NDArray[Any]]) -> NDArray[np.uint8]:
    """Serialise a header, with the sizes and each array's offset, and then the aligned arrays."""
    parts = [array.tobytes() + bytes(-array.nbytes % _ALIGNMENT) for array in arrays]
    starts = np.cumsum([_ALIGNMENT, *map(len, parts[:-1])])
    head = np.array([depth, columns, *starts], np.int32).tobytes()
    return np.frombuffer(b"".join([head.ljust(_ALIGNMENT, b"\0"), *parts]), np.uint8)


def _padded(multiple: int, array: NDArray[np.generic]) -> NDArray[np.generic]:
    padding = np.zeros((-len(array) % multiple, *array.shape[1:]), array.dtype)
    return np.concatenate([array, padding]) if len(padding) else array
