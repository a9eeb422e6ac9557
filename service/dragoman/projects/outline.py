"""Merges what a text file holds beside its passages, such as blocks of code and timings."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from dragoman.formats.document import Document, Unit
from dragoman.projects.records import Fixture, OutputRecord, Passage
from dragoman.projects.slots import Slot
from dragoman.translating.pairing.alignment import pair_equal
from dragoman.translating.pairing.sketch import digest

_WORD = re.compile(r"[^\W_]")
_TAG = re.compile(r"</?\w+")
_BETWEEN_TAGS = re.compile(r">\s*+<")
_PARAGRAPH_BREAK = "\n\n"


class Outline:
    """A document's stretches between passages. Those with words are fixtures; the others leads."""

    def __init__(self, document: Document | None) -> None:
        self.stretches = document.outline() if document else {}
        self.fixtures: dict[Unit | None, Fixture] = {}
        self.leads: dict[Unit | None, str] = {}
        self.lines: dict[str, str] = {}  # of the fixtures, by digest
        for unit in (*(document.units if document else ()), None):
            text = self.stretches.get(unit, "").replace("\r", "")
            if (unit is None or unit.gap is None) and (lines := _lines(text)):
                self.fixtures[unit] = Fixture(digest(text, 8), tuple(lines))
                self.lines |= lines
            elif text not in ("", _PARAGRAPH_BREAK):
                self.leads[unit] = digest(text, 4)


class ChangedStretches:
    """A person's stretches, each found before the passage that followed it when it was written.

    One is kept if it lies between the same two passages, if the source's is as it was, and if it
    has the same tags: each of those may have its partner in a stretch that cannot be kept.
    `order` lists the lines of the output.
    """

    def __init__(
        self,
        record: OutputRecord,
        source: Outline,
        output: Outline,
        slots: Sequence[Slot],
        order: Sequence[Unit],
    ) -> None:
        self.kept: dict[Unit | None, str] = {}  # by the source's units
        self.lost: list[str] = []  # those whose lines are all known, from other stretches
        units, recorded = list(source.fixtures), record.fixtures
        digests = [source.fixtures[unit].digest for unit in units]
        same = pair_equal([each.digest for each in recorded], digests)
        known = {line for each in recorded for line in each.lines}
        followers = [*(slot for slot in slots if slot.record), Slot(None, None)]
        lines = [*(slot.lines[0] for slot in followers if slot.lines), None]
        in_output = filter(set(lines).__contains__, order)
        neighbours = set(pairwise([None, *lines])) & set(pairwise([None, *in_output, None]))
        in_place = {line for _, line in neighbours}
        for index, slot in enumerate(followers[n] for n in _following_passages(record)):
            if slot.record and not slot.lines:
                continue
            line = slot.lines[0] if slot.lines else None
            if not (theirs := output.fixtures.get(line)) or theirs.lines == recorded[index].lines:
                continue
            stretch, unit = output.stretches[line], units[same[index]] if index in same else None
            is_framed = index in same and _frame(source.stretches[unit]) == _frame(stretch)
            if is_framed and line in in_place:
                self.kept[unit] = stretch
            elif known.issuperset(theirs.lines) and theirs != source.fixtures.get(slot.unit):
                self.lost.append(f"“{' '.join(stretch.split())}”")


def _following_passages(record: OutputRecord) -> Iterator[int]:
    """For each fixture, the index of the next passage."""
    count = 0
    for entry in record.entries:
        count += isinstance(entry, Passage)
        if isinstance(entry, Fixture):
            yield count


def lost_lines(recorded: Iterable[Fixture], before: Outline, after: Outline) -> list[str]:
    """The lines of a person's that a new version lacks, or has again though they were deleted."""
    known = {line for fixture in recorded for line in fixture.lines}
    added = [text for n, text in before.lines.items() if n not in known and n not in after.lines]
    return added + [after.lines[n] for n in after.lines if n in known and n not in before.lines]


def _lines(stretch: str) -> dict[str, str]:
    lines = (line.strip() for line in _BETWEEN_TAGS.sub(">\n<", stretch).splitlines())
    return {digest(line, 6): line for line in lines if _WORD.search(line)}


def _frame(stretch: str) -> tuple[object, ...]:
    """How a stretch ends the passage before it and begins the next, and the tags that it has."""
    lines = [re.sub(r"\w+", "w", line) for line in stretch.replace("\r", "").split("\n")]
    return lines[0][:1], lines[-1], stretch.count("```"), _TAG.findall(stretch)
