"""Merges what a text file holds beside its passages, such as blocks of code and timings."""

import re
from collections.abc import Iterable, Mapping, Sequence

from dragoman.formats.document import Document, Unit
from dragoman.projects.records import Fixture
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
        for unit, stretch in self.stretches.items():
            text = stretch.replace("\r", "")
            if (unit is None or unit.gap is None) and (lines := _lines(text)):
                self.fixtures[unit] = Fixture(digest(text, 8), tuple(lines))
                self.lines |= lines
            elif text not in ("", _PARAGRAPH_BREAK):
                self.leads[unit] = digest(text, 4)


def changed_stretches(
    recorded: Sequence[Fixture], source: Outline, output: Outline, places: Mapping[Unit, Unit]
) -> dict[Unit | None, str]:
    """Find a person's stretches where the source's are as they were, by the source's units.

    `places` has the output's line that follows each one. Tags must be the same, since each may
    have its partner in a stretch that cannot be kept.
    """
    units = list(source.fixtures)
    same = pair_equal([source.fixtures[u].digest for u in units], [e.digest for e in recorded])
    known = {line for fixture in recorded for line in fixture.lines}
    changed = {}
    for unit in (units[index] for index in same):
        line = places.get(unit) if unit else None
        theirs = output.fixtures.get(line) if line or not unit else None
        if theirs and not known.issuperset(theirs.lines):
            ours, stretch = source.stretches[unit], output.stretches[line]
            if _frame(ours) == _frame(stretch):
                changed[unit] = stretch
    return changed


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
