"""Decides what a box needs for its translation: nothing, to grow, or smaller type."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from dragoman.formats.archives.editor import Editor
from dragoman.formats.office.fitting.measuring import Size

# The scales of type and the tightenings of lines that PowerPoint's autofit stores.
_STEPS = (
    *((1, 0.1), (0.925, 0.1), (0.85, 0.1), (0.85, 0.2)),
    *((scale, 0.2) for scale in (0.775, 0.7, 0.625, 0.55, 0.475, 0.4, 0.325, 0.25)),
)
_SMALL = 0.7  # as in a PDF
MOST_NEIGHBOURS = 500  # among more shapes, none grows
_LEAST_WIDTH = 0.94  # of the estimate: bold Calibri has 0.95, and Cambria 0.96
_SLACK = 1.0  # points
_HALF_A_LINE = 12.0  # by which frames may overlap, though their letters do not

Measure = Callable[[float, float], Size]  # a text's size, at a scale and a tightening


class Rectangle(NamedTuple):
    left: float
    top: float
    width: float
    height: float

    @property
    def bottom(self) -> float:
        return self.top + self.height

    def overlaps(self, other: "Rectangle") -> bool:
        across = min(self.left + self.width, other.left + other.width) - max(self.left, other.left)
        down = min(self.bottom, other.bottom) - max(self.top, other.top)
        return min(across, down) > _SLACK

    def holds(self, other: "Rectangle") -> bool:
        return (
            self.left - _SLACK <= other.left <= self.left + self.width - other.width + _SLACK
            and self.top - _SLACK <= other.top <= self.top + self.height - other.height + _SLACK
        )


@dataclass(frozen=True)
class Box:
    frame: Rectangle
    inner: Size  # for text
    grows: bool = False  # with its text
    shrinks: bool = False  # its text, whenever that is edited
    anchor: tuple[float, float] = (0, 0)  # the shares of growth that go leftwards and upwards
    scale: float = 1  # at which the source is set
    tightening: float = 0


class Shrunk(NamedTuple):
    scale: float
    tightening: float
    suits_autofit: bool  # which heeds only the frame's height, whenever a program applies it
    fits: bool = True


def fit(
    box: Box, source: Measure, translation: Measure, others: Sequence[Rectangle], *, tightens: bool
) -> Rectangle | Shrunk | None:
    """The box's larger frame, if it grows and has room; or how to shrink it; or None if it fits.

    `others` are the slide and its other shapes. What the source's text took is taken to be there,
    so an overflow that the author chose, or an error of the estimate, shrinks nothing.
    """
    before, after = source(box.scale, box.tightening), translation(box.scale, box.tightening)
    # A line of the source that only just wraps may not wrap in its real font, and grants no room.
    narrow = box.scale * _LEAST_WIDTH, box.tightening
    if (least := source(*narrow).height) < translation(*narrow).height:
        before = Size(before.width, min(before.height, least / _LEAST_WIDTH))
    free = Size(box.inner.width, _free_height(box, before.height, others))
    room = Size(*(max(each) + _SLACK for each in zip(free, before, strict=True)))
    if _is_within(after, room):
        return None
    suits_autofit = after.width <= room.width and free.height >= box.inner.height
    if box.shrinks and suits_autofit:
        room = Size(room.width, box.inner.height + _SLACK)
    tightens = tightens and suits_autofit
    steps = [(s, t if tightens else box.tightening) for s, t in _STEPS if s <= box.scale]
    for scale, tightening in [(box.scale, box.tightening), *steps]:
        size = translation(scale, tightening)
        if _is_within(size, room):
            return Shrunk(scale, tightening, suits_autofit)
        grown = _grown(box, size.width - room.width, size.height - room.height)
        if box.grows and others and all(_is_clear(box.frame, grown, each) for each in others):
            is_whole = (scale, tightening) == (box.scale, box.tightening)
            return grown if is_whole else Shrunk(scale, tightening, suits_autofit)
    return Shrunk(*(steps[-1] if steps else (box.scale, box.tightening)), suits_autofit, fits=False)


def warn_of_shrinking(editor: Editor, box: Box, shrunk: Shrunk, place: str) -> None:
    if not shrunk.fits:
        editor.warn("the translation seems too long for its box", place, "overflow")
    elif (share := shrunk.scale / box.scale) < _SMALL:
        editor.warn(f"text was set at {int(100 * share)}% of its size to fit", place, "small_type")


def _free_height(box: Box, height: float, others: Sequence[Rectangle]) -> float:
    """How tall a text of this height may become, in a frame that reaches under other shapes."""
    frame, upwards = box.frame, box.anchor[1]
    if box.grows or box.inner.height > frame.height:  # the second has columns, or runs downwards
        return box.inner.height
    margin, spare = (frame.height - box.inner.height) / 2, box.inner.height - height
    top = frame.top + margin + upwards * spare
    text = Rectangle(frame.left + (frame.width - box.inner.width) / 2, top, box.inner.width, height)
    above = below = math.inf
    for other in others:
        if other.holds(text):
            above, below = min(above, top - other.top), min(below, other.bottom - text.bottom)
        elif other.overlaps(text._replace(top=frame.top, height=frame.height)):
            if other.top > text.bottom - _HALF_A_LINE:
                below = min(below, other.top - text.bottom)
            elif other.bottom < top + _HALF_A_LINE:
                above = min(above, top - other.bottom)
    sides = ((above, upwards), (below, 1 - upwards))
    return min(box.inner.height, *(height + gap / share for gap, share in sides if share))


def _is_within(size: Size, room: Size) -> bool:
    return size.width <= room.width and size.height <= room.height


def _grown(box: Box, wider: float, taller: float) -> Rectangle:
    (left, top, width, height), (leftwards, upwards) = box.frame, box.anchor
    wider, taller = (each + _SLACK if each > 0 else 0 for each in (wider, taller))
    return Rectangle(
        left - wider * leftwards, top - taller * upwards, width + wider, height + taller
    )


def _is_clear(old: Rectangle, new: Rectangle, other: Rectangle) -> bool:
    """Whether a frame stays within what lies behind it, and runs no further into anything else."""
    if other.holds(old):
        return other.holds(new)
    return old.holds(other) or not other.overlaps(new)
