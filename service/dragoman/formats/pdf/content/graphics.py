"""The graphics state, and the operators that set it and that draw shapes."""

import math
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import lru_cache
from itertools import pairwise
from operator import attrgetter
from typing import Any

from dragoman.formats.pdf.content.page import BLACK, Colour, Drawing, Paint, Path
from dragoman.formats.pdf.content.source_fonts import SourceFont
from dragoman.formats.pdf.geometry import IDENTITY, Box, Matrix
from dragoman.formats.pdf.objects import Resource, array, dictionary, entry, number

_Point = tuple[float, float]
_DEVICE_SPACES = ("/DeviceGray", "/DeviceRGB", "/DeviceCMYK")
_NEARLY_DEVICE_SPACES = ("/ICCBased", "/CalRGB", "/CalGray")
_STRAIGHT = 0.05  # points by which a horizontal or vertical line may stray
_MOST_SIDES = 40  # more make a plot or a map
_LARGEST_MARK = 12.0  # points across a stroked shape that is taken as one, such as a bullet


@dataclass(slots=True)
class State:
    clip: Box
    is_clip_a_box: bool = True
    matrix: Matrix = IDENTITY
    fill: Colour = BLACK
    stroke: Colour = BLACK
    line_width: float = 1.0
    opacity: float = 1.0
    group_opacity: float = 1.0  # of the forms around it
    is_blended: bool = False
    is_masked: bool = False
    font: SourceFont | None = None
    size: float = 0.0
    character_spacing: float = 0.0
    word_spacing: float = 0.0
    stretch: float = 1.0
    leading: float = 0.0
    rise: float = 0.0
    mode: int = 0

    def copy(self) -> "State":
        return State(*_fields_of(self))  # far quicker than `copy.copy`

    @property
    def hides_what_is_under(self) -> bool:
        is_solid = self.opacity * self.group_opacity == 1
        return is_solid and self.is_clip_a_box and not (self.is_blended or self.is_masked)

    def paint(self, fills: bool, strokes: bool, layer: Resource | None) -> Paint:
        a, b, c, d, _, _ = self.matrix
        return Paint(
            self.fill if fills else None,
            self.stroke if strokes else None,
            round(self.line_width * math.sqrt(abs(a * d - b * c)), 2) if strokes else 0.0,
            self.opacity * self.group_opacity,
            layer,
        )

    def set_parameters(self, parameters: Any, font: Callable[[Resource], SourceFont]) -> None:
        self.opacity = number(entry(parameters, "/ca"), self.opacity)
        self.line_width = number(entry(parameters, "/LW"), self.line_width)
        if (mode := entry(parameters, "/BM")) is not None:
            self.is_blended = mode not in ("/Normal", "/Compatible")
        if (mask := entry(parameters, "/SMask")) is not None:
            self.is_masked = mask != "/None"
        if chosen := array(entry(parameters, "/Font")):
            self.font, self.size = font(Resource.of(chosen[0])), number(chosen[-1])

    def set_colour(self, operator: bytes, operands: list[Any], resources: Any) -> None:
        """Operators in capitals set the stroke's colour."""
        kind = operator.lower()
        old = self.fill if operator == kind else self.stroke
        values = tuple(each for each in operands if isinstance(each, float))
        if kind == b"cs":
            space = dictionary(entry(resources, "/ColorSpace")).get(operands[0])
            is_named = (
                space is not None
                and entry(resources, "/ColorSpace", operands[0]) not in _DEVICE_SPACES
            )
            new = Colour(BLACK.look, (), Resource.of(space) if is_named else None)
        elif kind in (b"sc", b"scn") and isinstance(operands[-1], str):
            pattern = dictionary(entry(resources, "/Pattern")).get(operands[-1])
            new = Colour(values, values, old.space, Resource.of(pattern))
        else:
            new = _colour(values, old.space if kind in (b"sc", b"scn") else None)
        self.fill, self.stroke = (new, self.stroke) if operator == kind else (self.fill, new)


_fields_of = attrgetter(*(each.name for each in fields(State)))


@lru_cache(256)
def _colour(values: tuple[float, ...], space: Resource | None) -> Colour:
    if space and next(iter(array(space.value)), None) not in _NEARLY_DEVICE_SPACES:
        return Colour((space.key, *values), values, space)
    rgb = values * 3 if len(values) == 1 else values
    if len(values) == 4:
        rgb = tuple(max(0.0, 1 - ink - values[3]) for ink in values[:3])
    return Colour(tuple(round(each, 2) for each in rgb), values, space)


class Outline:
    """The path that is being built, in the page's space."""

    def __init__(self, start: int) -> None:
        self.start = start
        self.clips = False
        self._subpaths: list[list[_Point]] = []
        self._is_curved = False

    def add(self, operator: bytes, numbers: list[float], matrix: Matrix) -> None:
        if operator == b"re":
            x, y, width, height = numbers
            numbers = [x, y, x + width, y, x + width, y + height, x, y + height, x, y]
        if operator in (b"m", b"re") or not self._subpaths:
            self._subpaths.append([])
        points = self._subpaths[-1]
        a, b, c, d, e, f = matrix
        given = zip(numbers[::2], numbers[1::2], strict=True)
        points += [(a * x + c * y + e, b * x + d * y + f) for x, y in given]
        points += points[:1] if operator == b"h" else ()
        self._is_curved |= operator in (b"c", b"v", b"y")

    def clip(self, state: State) -> None:
        if self.clips and any(self._subpaths):
            box = Box.of_points(point for points in self._subpaths for point in points)
            state.clip = state.clip.clipped(box)
            state.is_clip_a_box &= self._is_a_box()

    def drawings(self, state: State, paint: Paint, after: int, path: Path | None) -> list[Drawing]:
        """A large stroked shape is its sides, so that a frame reads as four rules."""
        boxes = []
        half = paint.line_width / 2
        for points in (each for each in self._subpaths if len(each) > 1):
            whole = Box.of_points(points)
            is_one = max(whole.width, whole.height) <= _LARGEST_MARK
            is_one |= len(points) > _MOST_SIDES
            if paint.fill or is_one:
                boxes.append(whole.grown(half, half))
            if paint.stroke and not is_one:
                boxes += [Box.of_points(side).grown(half, half) for side in pairwise(points)]
        is_solid = paint.fill is not None and not paint.fill.pattern and self._is_a_box()
        is_opaque = is_solid and state.hides_what_is_under
        path = path if len(boxes) == 1 else None
        shown = (box.clipped(state.clip) for box in boxes if box.touches(state.clip))
        return [Drawing(box, after, paint, is_opaque, path) for box in shown]

    def _is_a_box(self) -> bool:
        if self._is_curved or len(self._subpaths) != 1 or len(self._subpaths[0]) not in (4, 5, 6):
            return False
        sides = map(Box.of_points, pairwise([*self._subpaths[0], self._subpaths[0][0]]))
        return all(min(side.width, side.height) < _STRAIGHT for side in sides)
