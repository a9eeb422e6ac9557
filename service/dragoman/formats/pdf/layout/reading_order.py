"""Puts a page's paragraphs in reading order."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from dragoman.formats.pdf.geometry import Box
from dragoman.formats.pdf.limits import take_steps

T = TypeVar("T")
_Placed = tuple[Box, T]

_MOST_CUTS = 12  # within each other


def in_reading_order(
    placed: Sequence[_Placed[T]], is_right_to_left: bool, cuts: int = 0
) -> list[T]:
    """Cuts the page into bands, and neighbouring bands that share a gutter into columns."""
    if len(placed) < 2 or cuts == _MOST_CUTS:
        return [item for _, item in sorted(placed, key=lambda each: (-each[0].top, each[0].left))]
    parts = _columns(placed)[:: -1 if is_right_to_left else 1]
    if len(parts) == 1:
        parts = []
        for band in _split(placed, lambda box: (-box.top, -box.bottom)):
            if parts and len(_columns(parts[-1])) > 1 and len(_columns([*parts[-1], *band])) > 1:
                parts[-1] += band
            else:
                parts.append(band)
    cuts = cuts + 1 if len(parts) > 1 else _MOST_CUTS
    return [item for part in parts for item in in_reading_order(part, is_right_to_left, cuts)]


def _columns(placed: Sequence[_Placed[T]]) -> list[list[_Placed[T]]]:
    return _split(placed, lambda box: (box.left, box.right))


def _split(
    placed: Sequence[_Placed[T]], extent: Callable[[Box], tuple[float, float]]
) -> list[list[_Placed[T]]]:
    parts: list[list[_Placed[T]]] = []
    take_steps(len(placed))
    reached = -float("inf")
    for each in sorted(placed, key=lambda each: extent(each[0])):
        start, end = extent(each[0])
        if start > reached:
            parts.append([])
        parts[-1].append(each)
        reached = max(reached, end)
    return parts
