"""Writes a sentence's marks and placeholders as numbered tags, and finds them again in a reply.

`Open <a href="…">{name}'s</a> file` is shown as `Open <t1><x2/>'s</t1> file`.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from dragoman.text.core.content import Mark, Role
from dragoman.text.core.marked import Kind, Marked, Placed, overwrite
from dragoman.text.core.rendering import copy
from dragoman.text.core.rewriting import Rewrite
from dragoman.text.core.words import Range
from dragoman.text.tags.attention_alignment import Anchor, align
from dragoman.text.tags.breaks import place_spaces

TAG = re.compile(r"<\s?(/?)\s?([tx])(\d{1,4})\s?/?\s?>")
# What a model would take for one of our tags, or for a control token such as <|im_end|>.
TAG_LIKE = re.compile(rf"{TAG.pattern}|<[^<>\s]{{1,60}}>|\[/?(?:INST|SYSTEM_PROMPT)\]")
# They help the model to understand, and it copies them well.
_SHOWN = (Kind.NAME, Kind.FOREIGN, Kind.FIGURE)


class TagError(Exception):
    """A reply has lost, repeated, invented or crossed a tag."""


@dataclass(frozen=True)
class _Slot:
    """What one tag stands for: a mark without width, or else a range of hidden text."""

    place: Range
    mark: Mark | None = None
    keeps_order: bool = False
    keeps_parent: bool = True


class TaggedSentence:
    """A sentence as the model is shown it, with glossary terms already in the target language."""

    def __init__(self, sentence: Marked, *, hide_words: bool = False) -> None:
        terms = [span.replacement for span in sentence.spans if span.replacement]
        shown = [span for span in sentence.spans if span.kind in _SHOWN and not span.replacement]
        names = [sentence.text[span.start : span.end] for span in shown]
        self._sentence = copy(sentence).marked if terms else sentence
        self.words = [] if hide_words else terms + names  # shown, and a reply must hold them
        self._before, inner, self._after = _without_edges(self._sentence)
        hidden = list(_hidden(self._sentence, terms + names if hide_words else (), inner))
        self._slots = _number(inner, hidden)
        self._parents = _parents(list(self._slots))
        pieces, position = [], 0
        for tag, slot in self._slots.items():
            pieces += [self._sentence.text[position : slot.place.start], tag]
            position = slot.place.end
        self.text = "".join(pieces) + self._sentence.text[position:]

    def restore(self, reply: str) -> Marked:
        """Put the marks and hidden text into a reply. Raises TagError, or NoRoomError."""
        parts = TAG.split(reply)
        tags = [_spell(*parts[at : at + 3]) for at in range(1, len(parts), 4)]
        self._check(tags)
        text, anchors, loose = parts[0].lstrip(), [], []
        for tag, following in zip(tags, parts[4::4], strict=True):
            slot = self._slots[tag]
            if slot.mark:
                loose.append(Placed(len(text), slot.mark))
            else:
                start, text = len(text), text + self._sentence.text[slice(*slot.place)]
                anchors.append(Anchor(slot.place, Range(start, len(text)), identical=True))
            text += following.lstrip() if text[-1:] in ("", " ") else following
        text = text.rstrip()
        inner = sorted((_clinging(placed, text) for placed in loose), key=Placed.order)
        # Moving tags off spaces has reordered them if one is empty, or closes on the next word.
        if _structure(inner) != _structure(loose):
            raise TagError
        marks = [*self._before, *inner, *(Placed(len(text), mark) for _, mark in self._after)]
        return self._with_wide_marks(text, marks, anchors)

    def _check(self, tags: Sequence[str]) -> None:
        if sorted(tags) != sorted(self._slots):
            raise TagError
        ordered = [tag for tag, slot in self._slots.items() if slot.keeps_order]
        if ordered != [tag for tag in tags if self._slots[tag].keeps_order]:
            raise TagError
        for tag, parent in _parents(tags).items():
            if self._slots[tag].keeps_parent and parent != self._parents[tag]:
                raise TagError

    def _with_wide_marks(self, text: str, marks: list[Placed], anchors: list[Anchor]) -> Marked:
        """Add the marks that stand for a character: objects, and special white space."""
        source, spaces = self._sentence, []
        extents = _extents(source.marks, marks)
        for offset, mark in source.marks:
            if mark.width:
                home = next((a for a in anchors if a.source.start <= offset < a.source.end), None)
                if home:
                    marks.append(Placed(home.target.start + offset - home.source.start, mark))
                else:
                    spaces.append(Placed(offset, mark))
        if spaces:
            anchors.sort(key=lambda anchor: anchor.source)
            alignment = align(source, Rewrite(source.text, ()), Rewrite(text, ()), anchors, None)
            text, placed = place_spaces(spaces, source.text, text, alignment, anchors, extents)
            marks += placed
        return Marked(text, sorted(marks, key=Placed.order))


def _without_edges(sentence: Marked) -> tuple[list[Placed], list[Placed], list[Placed]]:
    """Set apart the marks around the whole sentence, whose places the model need not find."""
    marks = [placed for placed in sentence.marks if not placed.mark.width]
    partners = _partners(marks)
    first, last = 0, len(marks) - 1
    while first <= last:
        leads, trails = marks[first].offset == 0, marks[last].offset == len(sentence.text)
        if leads and first not in partners:
            first += 1
        elif trails and last not in partners:
            last -= 1
        elif leads and trails and partners[first] == last:
            first, last = first + 1, last - 1
        else:
            break
    return marks[:first], marks[first : last + 1], marks[last + 1 :]


def _partners(marks: Sequence[Placed]) -> dict[int, int]:
    """Pair up OPEN and CLOSE marks, both ways. An element may also begin or end elsewhere."""
    partners, opened = {}, []
    for index, (_, mark) in enumerate(marks):
        if mark.role is Role.OPEN:
            opened.append(index)
        elif mark.role is Role.CLOSE and opened:
            partners[index], partners[opened[-1]] = opened[-1], index
            opened.pop()
    return partners


def _hidden(sentence: Marked, words: Sequence[str], marks: Sequence[Placed]) -> Iterator[_Slot]:
    """Find the text that the model is not shown, cut wherever a mark stands inside it."""
    spans = [span for span in sentence.spans if span.kind not in _SHOWN]
    ranges = [(Range(s.start, s.end), s.ordered or s.kind is Kind.BARRIER) for s in spans]
    shown = overwrite(sentence.text, (place for place, _ in ranges), " ")
    literals = map(re.escape, sorted(words, key=len, reverse=True))
    for found in re.finditer("|".join([TAG_LIKE.pattern, *literals]), shown):
        if found[0] == sentence.text[slice(*found.span())]:
            ranges.append((Range(*found.span()), False))
    objects = [offset for offset, mark in sentence.marks if mark.role in (Role.OBJECT, Role.ICON)]
    for (start, end), ordered in ranges:
        cuts = sorted({start, end, *(offset for offset, _ in marks if start < offset < end)})
        for place in map(Range._make, pairwise(cuts)):
            is_object = any(place.start <= offset < place.end for offset in objects)
            yield _Slot(place, None, keeps_order=ordered or len(cuts) > 2, keeps_parent=is_object)


def _number(marks: Sequence[Placed], hidden: Sequence[_Slot]) -> dict[str, _Slot]:
    """Give each mark and hidden range its tag, in the order of the sentence."""
    partners = _partners(marks)
    slots = []
    for index, (offset, mark) in enumerate(marks):
        is_half = index not in partners and mark.role in (Role.OPEN, Role.CLOSE)
        slots.append(_Slot(Range(offset, offset), mark, keeps_order=is_half))
    slots += hidden
    tags: dict[str, _Slot] = {}
    numbers: dict[int, int] = {}
    for index in sorted(range(len(slots)), key=lambda index: slots[index].place):
        if partners.get(index) in numbers:
            tags[f"</t{numbers[partners[index]]}>"] = slots[index]
        else:
            number = numbers[index] = len(numbers) + 1
            tags[f"<t{number}>" if index in partners else f"<x{number}/>"] = slots[index]
    return tags


def _spell(slash: str, letter: str, number: str) -> str:
    return f"<{slash}t{number}>" if letter == "t" else f"<{slash}x{number}/>"


def _parents(tags: Sequence[str]) -> dict[str, str | None]:
    """Say which element each tag lies in. Raises TagError if two elements cross."""
    parents: dict[str, str | None] = {}
    opened: list[str] = []
    for tag in tags:
        if tag.startswith("</") and (not opened or opened.pop() != tag.replace("/", "")):
            raise TagError
        parents[tag] = opened[-1] if opened else None
        if tag.startswith("<t"):
            opened.append(tag)
    return parents


def _clinging(placed: Placed, text: str) -> Placed:
    """Move a mark across a space to the word that it belongs to."""
    offset, mark = min(placed.offset, len(text)), placed.mark
    if mark.trails and text[:offset].endswith(" "):
        offset -= 1
    elif not mark.trails and text.startswith(" ", offset):
        offset += 1
    return Placed(offset, mark)


def _structure(marks: Sequence[Placed]) -> list[int]:
    return [id(mark) for _, mark in marks if mark.role in (Role.OPEN, Role.CLOSE)]


def _extents(source: Sequence[Placed], target: Sequence[Placed]) -> list[tuple[Range, Range]]:
    """Find each element's range in the source and in the translation."""
    offsets = {id(mark): offset for offset, mark in target}
    pairs = ((source[a], source[b]) for a, b in _partners(source).items() if a < b)
    return [
        (Range(a.offset, b.offset), Range(offsets[id(a.mark)], offsets[id(b.mark)]))
        for a, b in pairs
    ]
