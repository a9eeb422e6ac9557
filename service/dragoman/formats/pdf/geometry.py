"""Boxes and matrices, in points, with y growing upwards as in PDF."""

import math
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, Generic, NamedTuple, TypeAlias, TypeVar

import numpy as np

from dragoman.formats.pdf.limits import take_steps

T = TypeVar("T")

Matrix: TypeAlias = tuple[float, float, float, float, float, float]
IDENTITY: Matrix = (1.0, 0.0, 0.0, 1.0, 0.0, 0.0)


def multiply(first: Matrix, second: Matrix) -> Matrix:
    """The matrix that applies `first`, then `second`."""
    a, b, c, d, e, f = first
    g, h, i, j, k, m = second
    x, y = e * g + f * i + k, e * h + f * j + m
    return (a * g + b * i, a * h + b * j, c * g + d * i, c * h + d * j, x, y)


def inverse(matrix: Matrix) -> Matrix:
    a, b, c, d, e, f = matrix
    scale = a * d - b * c or 1.0
    a, b, c, d = d / scale, -b / scale, -c / scale, a / scale
    return (a, b, c, d, -e * a - f * c, -e * b - f * d)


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
        left, bottom, right, top = self
        return Box(max(left, to[0]), max(bottom, to[1]), min(right, to[2]), min(top, to[3]))

    def touches(self, other: "Box") -> bool:
        left, bottom, right, top = self.clipped(other)
        return left <= right and bottom <= top

    def contains(self, other: "Box") -> bool:
        return self.clipped(other) == other

    def transformed(self, matrix: Matrix) -> "Box":
        a, b, c, d, e, f = matrix
        left, bottom, right, top = self
        x1, x2, x3, x4 = a * left, a * right, c * bottom, c * top
        y1, y2, y3, y4 = b * left, b * right, d * bottom, d * top
        return Box(
            min(x1, x2) + min(x3, x4) + e,
            min(y1, y2) + min(y3, y4) + f,
            max(x1, x2) + max(x3, x4) + e,
            max(y1, y2) + max(y3, y4) + f,
        )

    def upright(self, angle: float) -> "Box":
        """The box as it lies once the page is turned so that text at `angle` is horizontal."""
        return self.transformed(rotation(-angle)) if angle else self


class BoxIndex(Generic[T]):
    """Finds things by where they are."""

    def __init__(self, entries: Iterable[tuple[Box, T]]) -> None:
        self._entries = list(entries)
        take_steps(len(self._entries))
        edges = np.fromiter(chain.from_iterable(box for box, _ in self._entries), float)
        # With the far edges negated, one comparison tests all four.
        self._edges = (edges.reshape(-1, 4) * (1, 1, -1, -1)).T.copy()

    def touching(self, box: Box) -> list[tuple[Box, T]]:
        """In the order in which they were given."""
        hits = self._hits(box).tolist() if self._entries else []
        take_steps(len(hits))  # for what is done with them
        return [self._entries[index] for index in hits]

    def last_touching(self, box: Box, before: int) -> T | None:
        """Of the first `before` that were given."""
        hits = self._hits(box)
        hits = hits[hits < before]
        return self._entries[hits[-1]][1] if len(hits) else None

    def _hits(self, box: Box) -> "np.ndarray[Any, Any]":
        take_steps(20 + len(self._entries) / 400)
        reach = np.array((box.right, box.top, -box.left, -box.bottom))[:, None]
        return np.flatnonzero(np.logical_and.reduce(self._edges <= reach))
