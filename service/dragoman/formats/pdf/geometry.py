"""Boxes and matrices, in points, with y growing upwards as in PDF."""

import math
from collections.abc import Iterable, Sequence
from typing import Generic, NamedTuple, TypeAlias, TypeVar

import numpy as np

from dragoman.common.turns import checkpoint

T = TypeVar("T")

Matrix: TypeAlias = tuple[float, float, float, float, float, float]
IDENTITY: Matrix = (1.0, 0.0, 0.0, 1.0, 0.0, 0.0)


def multiply(first: Matrix, second: Matrix) -> Matrix:
    """The matrix that applies `first`, then `second`."""
    a, b, c, d, e, f = first
    g, h, i, j, k, m = second
    return (
        *(a * g + b * i, a * h + b * j),
        *(c * g + d * i, c * h + d * j),
        *(e * g + f * i + k, e * h + f * j + m),
    )


def rotation(degrees: float) -> Matrix:
    cosine, sine = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return (cosine, sine, -sine, cosine, 0.0, 0.0)


def to_matrix(numbers: Sequence[float]) -> Matrix:
    a, b, c, d, e, f = map(float, numbers)
    return (a, b, c, d, e, f)


class Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float

    @classmethod
    def around(cls, boxes: Iterable["Box"]) -> "Box":
        lefts, bottoms, rights, tops = zip(*boxes, strict=True)
        return cls(min(lefts), min(bottoms), max(rights), max(tops))

    @classmethod
    def of_points(cls, points: Iterable[tuple[float, float]]) -> "Box":
        xs, ys = zip(*points, strict=True)
        return cls(min(xs), min(ys), max(xs), max(ys))

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.top - self.bottom

    @property
    def centre(self) -> float:
        return (self.left + self.right) / 2

    def grown(self, across: float, up_and_down: float) -> "Box":
        left, bottom, right, top = self
        return Box(left - across, bottom - up_and_down, right + across, top + up_and_down)

    def clipped(self, to: "Box") -> "Box":
        """The part within another box. If there is none, its width or height is negative."""
        return Box(*map(max, self[:2], to[:2]), *map(min, self[2:], to[2:]))

    def touches(self, other: "Box") -> bool:
        common = self.clipped(other)
        return common.width >= 0 and common.height >= 0

    def contains(self, other: "Box") -> bool:
        return self.clipped(other) == other

    def transformed(self, matrix: Matrix) -> "Box":
        a, b, c, d, e, f = matrix
        corners = ((x, y) for x in (self.left, self.right) for y in (self.bottom, self.top))
        return Box.of_points((a * x + c * y + e, b * x + d * y + f) for x, y in corners)

    def upright(self, angle: float) -> "Box":
        """The box as it lies once the page is turned so that text at `angle` is horizontal."""
        return self.transformed(rotation(-angle)) if angle else self


class BoxIndex(Generic[T]):
    """Finds things by where they are."""

    def __init__(self, entries: Iterable[tuple[Box, T]]) -> None:
        self._entries = list(entries)
        self._edges = np.array([box for box, _ in self._entries]).reshape(-1, 4).T.copy()

    def touching(self, box: Box) -> list[tuple[Box, T]]:
        """In the order in which they were given."""
        checkpoint()
        if not self._entries:
            return []
        left, bottom, right, top = self._edges
        hits = (left <= box.right) & (right >= box.left) & (bottom <= box.top) & (top >= box.bottom)
        return [self._entries[index] for index in hits.nonzero()[0].tolist()]
