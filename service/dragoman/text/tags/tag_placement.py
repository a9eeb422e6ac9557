"""Puts a sentence's marks into its translation.

Each element is given one unbroken run of target words, within its parent's run and apart from its
siblings'. So every tag is written exactly once, and the nesting is that of the source.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from operator import attrgetter

import numpy as np

from dragoman.text.core.content import Break, Mark, Role
from dragoman.text.core.marked import Marked, Placed
from dragoman.text.core.words import Range
from dragoman.text.tags.attention_alignment import Alignment, Anchor, is_slight
from dragoman.text.tags.breaks import NoRoomError, place_spaces

_BELONGS = 0.5  # a target word belongs to an element that has more than this share of it
_ANCHOR_WEIGHT = 10.0  # in words
_SIGN_WEIGHT = 1.5  # an element whose words were not translated takes a word, rather than a comma
_INNER_HYPHEN = re.compile(r"[-\u2010\u2011](?<=\w.)(?=\w)")
_START, _END = attrgetter("start"), attrgetter("end")


@dataclass(eq=False)
class _TagPair:
    start: int
    end: int = 0
    # One of these is missing where the element runs on from, or into, another sentence.
    opening: Mark | None = None
    closing: Mark | None = None
    children: list["_TagPair"] = field(default_factory=list)
    points: list[Placed] = field(default_factory=list)
    run: range = range(0)  # of target units


def needs_attention(sentence: Marked) -> bool:
    """Whether placing the marks needs alignment. Objects, line ends and outer tags do not."""
    return any(
        0 < offset < len(sentence.text)
        and not (mark.width and (mark.role is not Role.SPACE or mark.strength > Break.SPACE))
        for offset, mark in sentence.marks
    )


def place(sentence: Marked, text: str, alignment: Alignment, anchors: Sequence[Anchor]) -> Marked:
    """Puts the marks into the translation, or raises NoRoomError if it has too few words."""
    root = _build_tree(sentence)
    root.run = range(len(alignment.target))
    if not root.run:
        raise NoRoomError
    placer = _Placer(text, alignment, anchors)
    elements = [root]
    for element in elements:  # the list grows: parents come before their children
        placer.share_out(element)
        elements += element.children
    tags = list(placer.write(root))
    copied, spaces = _copy_with_spans(sentence, anchors)
    if not copied and not spaces:
        return Marked(text, sorted(tags, key=Placed.order))
    extents = [(Range(e.start, e.end), placer.extent(e)) for e in elements[1:]]
    _check_objects_stay_inside(copied, extents)
    marks = [*tags, *(placed for _, placed in copied)]
    if spaces:
        styles = [tag.style if (tag := e.opening or e.closing) else "" for e in elements[1:]]
        text, placed = place_spaces(
            spaces, sentence.text, text, alignment, anchors, extents, styles
        )
        marks += placed
    return Marked(text, sorted(marks, key=Placed.order))


def _build_tree(sentence: Marked) -> _TagPair:
    stack = [_TagPair(0)]
    for offset, mark in sentence.marks:
        if mark.role is Role.OPEN:
            stack.append(_TagPair(offset, opening=mark))
            stack[-2].children.append(stack[-1])
        elif mark.role is Role.CLOSE:
            closed = stack.pop()
            closed.end, closed.closing = offset, mark
            if not stack:  # it was opened in an earlier sentence
                stack.append(_TagPair(0, children=[closed]))
        elif not mark.width:
            stack[-1].points.append(Placed(offset, mark))
    for element in stack:
        element.end = len(sentence.text)
    return stack[0]


def _copy_with_spans(
    sentence: Marked, anchors: Sequence[Anchor]
) -> tuple[list[tuple[int, Placed]], list[Placed]]:
    """Objects and white space within copied spans, by source offset; and the other white space."""
    copied, rest = [], []
    for offset, mark in sentence.marks:
        if mark.width:
            anchor = next((a for a in anchors if a.source.start <= offset < a.source.end), None)
            if anchor and anchor.identical:
                moved = offset - anchor.source.start + anchor.target.start
                copied.append((offset, Placed(moved, mark)))
            else:
                rest.append(Placed(offset, mark))
    return copied, rest


def _check_objects_stay_inside(
    copied: Sequence[tuple[int, Placed]], extents: Sequence[tuple[Range, Range]]
) -> None:
    for before, (after, mark) in copied:
        for source, target in extents if mark.role is not Role.SPACE else ():
            if (source.start <= before < source.end) != (target.start <= after < target.end):
                raise NoRoomError


class _Placer:
    def __init__(self, text: str, alignment: Alignment, anchors: Sequence[Anchor]) -> None:
        self.text = text
        self.alignment = alignment
        anchored = {anchor.target for anchor in anchors}
        self.importance = np.array(
            [
                _ANCHOR_WEIGHT
                if unit in anchored
                else 1
                if text[unit.start].isalnum()
                else _SIGN_WEIGHT
                for unit in alignment.target
            ]
        )
        self.hyphens = _inner_hyphens(text, alignment.target)

    def extent(self, element: _TagPair) -> Range:
        units = self.alignment.target
        return Range(units[element.run[0]].start, units[element.run[-1]].end)

    def share_out(self, parent: _TagPair) -> None:
        """Gives each child a run of words: first those tied to an edge, then the most certain."""
        children = parent.children
        if len(children) == 1 and (children[0].start, children[0].end) == (
            parent.start,
            parent.end,
        ):
            children[0].run = parent.run
            return
        if len(children) > len(parent.run):
            raise NoRoomError
        if not children:
            return
        gains = {child: self._gains(child) for child in children}
        free, within = set(parent.run), slice(parent.run.start, parent.run.stop)
        for child in sorted(
            children,
            key=lambda c: (bool(c.opening and c.closing), -max(gains[c][within])),
        ):
            child.run = self._tidy(_best_run(child, gains[child], parent.run, free), child)
            free -= set(child.run)

    def _columns(self, element: _TagPair) -> slice:
        """Find the source units that an element overlaps."""
        units = self.alignment.source
        first = bisect_right(units, element.start, key=_END)
        return slice(first, bisect_left(units, element.end, key=_START))

    def _gains(self, element: _TagPair) -> list[float]:
        inside = self.alignment.weights[:, self._columns(element)].sum(axis=1)
        gains: list[float] = ((inside - _BELONGS) * self.importance).tolist()
        for hyphen in self.hyphens:  # its own attention says little: it goes where both words go
            gains[hyphen] = min(gains[hyphen - 1], gains[hyphen + 1])
        return gains

    def _tidy(self, run: range, element: _TagPair) -> range:
        """Leaves out an article or a comma at the edge, unless it translates something inside."""
        if len(run) == 1 or element.children:
            return run
        own = self.alignment.weights[run.start : run.stop, self._columns(element)]
        needed = set((own.argmax(axis=0) + run.start).tolist())
        for hyphen in self.hyphens:  # the "e" of "e-mail" is no article
            if hyphen - 1 in run and hyphen + 1 in run:
                needed |= {hyphen - 1, hyphen + 1}

        def is_spare(unit: int) -> bool:
            start, end = self.alignment.target[unit]
            return unit not in needed and is_slight(self.text[start:end])

        while len(run) > 1 and element.opening and is_spare(run[0]):
            run = run[1:]
        while len(run) > 1 and element.closing and is_spare(run[-1]):
            run = run[:-1]
        return run

    def write(self, element: _TagPair) -> Iterator[Placed]:
        start, end = self.extent(element)
        inner: list[tuple[tuple[int, int], Placed | _TagPair]] = []
        for point in element.points:
            placed = Placed(self._offset_of(point, element), point.mark)
            inner.append((placed.order(), placed))
        inner += [((self.extent(child).start, 2), child) for child in element.children]
        if element.opening:
            yield Placed(start, element.opening)
        for _, item in sorted(inner, key=lambda entry: entry[0]):
            yield from self.write(item) if isinstance(item, _TagPair) else [item]
        if element.closing:
            yield Placed(end, element.closing)

    def _offset_of(self, point: Placed, parent: _TagPair) -> int:
        """Where a point goes: beside its word's translation, but not within a sibling."""
        trails = point.mark.trails
        if point.offset == (parent.end if trails else parent.start):
            return self.extent(parent)[trails]
        starts = [unit.start for unit in self.alignment.source]
        neighbour = max(bisect_right(starts, point.offset - trails) - 1, 0)
        unit = self.alignment.best_target(neighbour, parent.run)
        sibling = next((child for child in parent.children if unit in child.run), None)
        return (self.extent(sibling) if sibling else self.alignment.target[unit])[trails]


def _inner_hyphens(text: str, units: Sequence[Range]) -> list[int]:
    """The units that are hyphens between two words."""
    found = {hyphen.span() for hyphen in _INNER_HYPHEN.finditer(text)}
    return [n for n, unit in enumerate(units) if unit in found] if found else []


def _best_run(element: _TagPair, gains: Sequence[float], within: range, free: set[int]) -> range:
    """The run of free units with the highest total gain (Kadane's algorithm)."""
    order = within if element.closing else within[::-1]
    tied_to_edge = not (element.opening and element.closing)
    if not tied_to_edge and (gaining := [n for n in within if gains[n] > 0 and n in free]):
        order = range(gaining[0], gaining[-1] + 1)  # the best run starts and ends with a gain
    best: tuple[float, int, int] | None = None
    first, total = None, 0.0
    for unit in order:
        if unit not in free:
            if tied_to_edge:
                break
            first = None
            continue
        if first is None or (total <= 0 and not tied_to_edge):
            first, total = unit, 0.0
        total += gains[unit]
        if best is None or total > best[0]:
            best = total, min(first, unit), max(first, unit)
    if best is None:
        raise NoRoomError
    return range(best[1], best[2] + 1)
