"""Plain text with marks and spans beside it: the one form that every format is turned into."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import pairwise
from typing import Any, NamedTuple

from dragoman.text.core.content import Mark, merged


class Placed(NamedTuple):
    offset: int
    mark: Mark

    def order(self) -> tuple[int, int]:
        """The sort key: at one offset, what trails, then what leads, then a character's mark."""
        return self.offset, 0 if self.mark.trails else 1 + self.mark.width


class Kind(Enum):
    HIDDEN = auto()  # a placeholder or an address: the model sees a stand-in
    NAME = auto()  # an identifier: hidden only once the model has failed to copy it
    FOREIGN = auto()  # words that the vocabulary cannot spell
    TERM = auto()  # from the glossary
    DECORATION = auto()  # an emoji: hidden, or left out when at a sentence's edge
    BARRIER = auto()  # template logic or a row of dots, which no word may cross
    FIGURE = auto()  # an amount, a date or a time: the model sees another of its kind


class Sample(NamedTuple):
    """What the model is shown for a figure, so that it writes the right words around it."""

    template: str  # with `{}` for a count that tells it from the sentence's other figures
    trace: re.Pattern[str]  # matches what a model makes of it, with that `count` as a group
    most: int = 99


@dataclass(frozen=True, slots=True)
class Span:
    """Text that must come back exactly once."""

    start: int
    end: int
    kind: Kind
    ordered: bool = False  # `%s` and `{}` are filled in by position, so they may not swap
    replacement: str | None = None  # what comes back instead of the text itself
    inflected: bool = False  # a term that stands in another form than the listed one
    sample: Sample | None = None

    def shifted(self, distance: int) -> "Span":
        return replace(self, start=self.start + distance, end=self.end + distance)


@dataclass(slots=True, unsafe_hash=True)  # as with `Mark`, a frozen class would be slow to make
class Marked:
    """Text whose only white space is single spaces, with its marks and spans in order."""

    text: str
    marks: Sequence[Placed] = ()
    spans: Sequence[Span] = ()

    def cut(self, offsets: Sequence[int]) -> list["Marked"]:
        """Cuts the text at each offset. A mark at a cut stays with its word."""
        if not offsets:
            return [self]
        bounds = [0, *offsets, len(self.text)]
        if not self.marks and not self.spans:
            return [Marked(self.text[start:end]) for start, end in pairwise(bounds)]
        marks = (bisect_left(self.marks, (offset, 1), key=Placed.order) for offset in offsets)
        spans = (bisect_left(self.spans, offset, key=lambda span: span.start) for offset in offsets)
        return [
            Marked(
                self.text[start:end],
                [Placed(offset - start, mark) for offset, mark in self.marks[slice(*own_marks)]],
                [span.shifted(-start) for span in self.spans[slice(*own_spans)]],
            )
            for (start, end), own_marks, own_spans in zip(
                pairwise(bounds),
                pairwise([0, *marks, len(self.marks)]),
                pairwise([0, *spans, len(self.spans)]),
                strict=True,
            )
        ]

    def content(self) -> list[str | Mark]:
        """Undo flattening: the text with its white space, and the format's own marks."""
        text = self.text
        if not self.marks:
            return [text] if text else []
        has_derived = any(mark.is_derived for _, mark in self.marks)
        marks, absorbed = self._without_spare_spaces() if has_derived else (self.marks, ())
        nodes: list[Any] = []
        position = 0
        for offset, mark in (*marks, (len(text), None)):
            if position < offset:
                start, end = position + (position in absorbed), offset - (offset - 1 in absorbed)
                nodes.append(text[start:end])
            if mark:
                nodes += mark.parts if has_derived and mark.is_derived else (mark,)
                position = offset + mark.width
        return merged(nodes) if has_derived else nodes

    def _without_spare_spaces(self) -> tuple[Sequence[Placed], set[int]]:
        """The marks to write, and the offsets of the spaces that one of them stands in for."""
        absorbed: set[int] = set()
        replaced = {offset for offset, mark in self.marks if mark.width}
        kept = []
        for offset, mark in self.marks:
            if mark.is_the_space:
                beside = offset if mark.trails else offset - 1
                if self.text[beside : beside + 1] == " " and beside not in replaced:
                    absorbed.add(beside)
                elif mark.parts == (" ",):
                    continue  # it has landed where the translation has no space
            kept.append(Placed(offset, mark))
        return kept, absorbed

    def outside_spans(self, filler: str = " ") -> str:
        """The text with every character of its spans overwritten."""
        if not self.spans:
            return self.text
        return overwrite(self.text, ((span.start, span.end) for span in self.spans), filler)


def join(pieces: Iterable[Marked]) -> Marked:
    texts: list[str] = []
    marks: list[Placed] = []
    spans: list[Span] = []
    length = 0
    for piece in pieces:
        texts.append(piece.text)
        if piece.marks or piece.spans:
            marks += [Placed(offset + length, mark) for offset, mark in piece.marks]
            spans += [span.shifted(length) for span in piece.spans]
        length += len(piece.text)
    return Marked("".join(texts), marks, spans)


def overwrite(text: str, ranges: Iterable[tuple[int, int]], filler: str) -> str:
    """Fills ordered ranges with one character, so that offsets stay as they were."""
    pieces, position = [], 0
    for start, end in ranges:
        pieces += [text[position:start], filler * (end - start)]
        position = end
    return "".join(pieces) + text[position:]
