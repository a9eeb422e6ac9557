"""Lays out a projection's weights as the compiled product reads them: see kernels/tile.h."""

import numpy as np
from numpy.typing import NDArray

from dragoman.graph.layout import PANEL
from dragoman.graph.projection import Floats, Projection

Bytes = NDArray[np.int8]

_WIDEST_TILE = 4 * PANEL
_ALIGNMENT = 64
_NARROW_LIMIT = 128  # times a byte of 255, this still fits in 16 bits


def pack(projection: Projection, *, relu: bool = False, saturating: bool) -> NDArray[np.uint8]:
    """One array for the kernel. With `relu`, it reads only the positive part of its rows.

    The product is the same whether or not the weights are packed for a `saturating` CPU.
    """
    columns, depth = projection.weight.shape
    padded = projection.with_outputs(_in_whole_tiles)
    if padded.steps is None:
        weight, scales = quantise_weight(padded.weight)
    else:
        weight, scales = padded.weight, padded.steps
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
    parts = [array.tobytes() + bytes(-array.nbytes % _ALIGNMENT) for array in arrays]
    starts = np.cumsum([_ALIGNMENT, *map(len, parts[:-1])])
    head = np.array([depth, columns, 0 if relu else 128, *starts], np.int32).tobytes()
    return np.frombuffer(b"".join([head.ljust(_ALIGNMENT, b"\0"), *parts]), np.uint8)


def quantise_weight(weight: Floats) -> tuple[Bytes, Floats]:
    """[outputs, inputs] as integers that have no excess, and the scale of each output.

    Every instruction set gets these same integers, so that all give the same sums.
    """
    groups = weight.reshape(len(weight), -1, 2, 2, 2)  # [outputs, eights, four, pair, input]
    sides = [_narrow_sums(np.maximum(side, 0)).max(axis=(1, 2)) for side in (groups, -groups)]
    scales = np.maximum(np.maximum(*sides), 1e-20) / np.float32(_NARROW_LIMIT - 2)  # for rounding
    return np.rint(weight / scales[:, None]).astype(np.int8), scales


def _narrow_sums(groups: NDArray[np.number]) -> NDArray[np.number]:
    """Of every eight inputs, AVX2 adds the products of 0, 1, 4 and 5 in 16 bits, and the rest."""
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


def _in_whole_tiles(array: NDArray[np.generic]) -> NDArray[np.generic]:
    padding = np.zeros((-len(array) % _WIDEST_TILE, *array.shape[1:]), array.dtype)
    return np.concatenate([array, padding]) if len(padding) else array
