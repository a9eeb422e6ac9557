"""Edits to a text that remember where everything went."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

from dragoman.text.core.words import Range

_START = attrgetter("start")


class Edit(NamedTuple):
    start: int
    end: int
    text: str


class Rewrite:
    """`text` is the original with the edits made. Of edits that overlap, the leftmost counts."""

    def __init__(self, original: str, edits: Sequence[Edit]) -> None:
        self._old: list[Range] = []
        self._new: list[Range] = []
        self.text = original
        if not edits:
            return
        pieces: list[str] = []
        position = length = 0
        for start, end, text in sorted(edits):
            if start >= position:
                length += start - position
                pieces += [original[position:start], text]
                self._old.append(Range(start, end))
                self._new.append(Range(length, length + len(text)))
                position, length = end, length + len(text)
        self.text = "".join(pieces) + original[position:]

    def all_forward(self, ranges: Sequence[Range]) -> Sequence[Range]:
        return list(map(self.forward, ranges)) if self._old else ranges

    def all_backward(self, ranges: Sequence[Range]) -> Sequence[Range]:
        return list(map(self.backward, ranges)) if self._old else ranges

    def forward(self, where: Range) -> Range:
        """Where a range of the original is now. It grows to cover each edit that it cuts into."""
        return _carry(where, self._old, self._new)

    def backward(self, where: Range) -> Range:
        return _carry(where, self._new, self._old)


def _carry(where: Range, here: Sequence[Range], there: Sequence[Range]) -> Range:
    start, end = where
    if index := bisect_right(here, start, key=_START):
        past = start - here[index - 1].end
        start = there[index - 1].end + past if past >= 0 else there[index - 1].start
    if index := bisect_left(here, end, key=_START):
        end = there[index - 1].end + max(end - here[index - 1].end, 0)
    return Range(start, end)
