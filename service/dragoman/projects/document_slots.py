"""Lines up the passages of a document, which have no keys, by their words and their neighbours."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import groupby

from dragoman.formats.document import Document, Unit
from dragoman.formats.prepared_file import PreparedFile
from dragoman.projects.evidence import sides_with_the_old
from dragoman.projects.output_lines import OutputLines
from dragoman.projects.records import Passage, words_of
from dragoman.projects.slots import Expected, Slot
from dragoman.text.core.content import (
    Content,
    detached,
    merged,
)
from dragoman.translating.pairing.alignment import Item
from dragoman.translating.pairing.passages import kind_of
from dragoman.translating.pairing.sketch import ALIKE, SOMEWHAT_ALIKE, Sketch, likeness

# Doubts, as the alignment takes them, that a passage has a line in the output.
_GONE = 0.05  # it loses a tie
_NEW = 0.5  # an output more often lags behind its source than keeps step
_UNCHANGED = -1.0  # a line in its place is its own, unless the words say otherwise
_ADOPTED = 1.5  # it needs some likeness in its words or its length

_CLEARLY = 0.1  # more likeness, for a passage to give up the line in its place
_WORDS_TO_EXPECT = 4  # of a draft; a person may well share none of fewer
_MOST_COMPARISONS = 100_000


def find_lines(
    slots: Sequence[Slot],
    source: PreparedFile,
    output: OutputLines,
    expected: Expected,
    moved: Collection[str],
    *,
    is_as_written: bool,
) -> None:
    """Give each slot the lines that the output has for it."""
    is_adopted = not any(slot.record for slot in slots)
    items = [_expected_lines(slot, source, expected, is_adopted) for slot in slots]
    for slot, own in zip(slots, items, strict=True):
        if slot.record and (slot.has_same_source or slot.record.identity in moved):
            own[:] = [item._replace(doubt=_UNCHANGED) for item in own]
    owners = output.pair(items)
    drafts = {
        index: words_of(sketch_lines(source.document, expected[slot.unit], source.file.target))
        for index, slot in enumerate(slots)
        if slot.record and slot.unit and slot.unit in expected
    }
    _pair_out_of_order(slots, items, drafts, output, owners, moved)
    for line, owner in list(owners.items()):
        before = slots[owners[line - 1]].record if line - 1 in owners else None
        if before and not slots[owner].record and _is_split_off(line, output, before, items[owner]):
            del owners[line]
    owned = output.gather(owners)
    _prefer_present_passages(slots, owned)
    _find_forerunners(slots, output, owned, moved)
    for index, slot in enumerate(slots):
        slot.lines = [output.units[line] for line in owned[index]]
        if slot.lines:
            sketches = [output.items[line].sketch for line in owned[index]]
            slot.find(sketches, *_joined(slot.lines), is_as_written=is_as_written)
            extra = (line for line in owned[index] if line not in owners)
            slot.is_doubtful = is_adopted and any(map(output.begins_paragraph, extra))
    if not is_adopted:
        _doubt_unlike_lines(slots, items)
    if output.units:
        _account_for_missing(slots, output, source.is_archive, is_as_written)


def sketch_lines(document: Document, translation: Content, language: str) -> list[Sketch]:
    return [Sketch.of(line, language) for line in document.lines_of(translation) if line]


def _expected_lines(
    slot: Slot, source: PreparedFile, expected: Expected, is_adopted: bool
) -> list[Item]:
    unit, record = slot.unit, slot.record
    kind = kind_of(unit) if unit else None
    drafted = []
    if unit and (unit in expected or not record):
        drafted = sketch_lines(
            source.document, expected.get(unit, unit.content), source.file.target
        )
    if record and (record.lines or slot.has_same_source):
        if unit and not record.words:  # a state of version 1, so names and numbers must do
            drafted = [Sketch.of(unit.content, source.file.source)]
        doubt, words = 0 if unit else _GONE, words_of(drafted)
        return [Item(e._replace(words=e.words | words), kind, doubt) for e in record.lines]
    # A draft that equals some other passage's line must not take that line from it.
    lines = drafted if is_adopted else [each._replace(digest="") for each in drafted]
    return [Item(line, kind, _ADOPTED if is_adopted else _NEW) for line in lines]


def _pair_out_of_order(
    slots: Sequence[Slot],
    items: Sequence[Sequence[Item]],
    drafts: Mapping[int, int],  # the words of changed passages, which their items mix with the old
    output: OutputLines,
    owners: dict[int, int],
    moved: Collection[str],
) -> None:
    """Find the lines that were both edited and moved, on either side, by their words alone."""
    lines = [item.sketch for item in output.items]

    def fit(line: int, owner: int | None) -> float:
        own = (
            [] if owner is None else [drafts.get(owner, 0), *(e.sketch.words for e in items[owner])]
        )
        return max((likeness(words, lines[line].words) for words in own), default=0)

    def is_better(line: int, owner: int) -> bool:
        now = slots[owners[line]] if line in owners else None
        if now and now.record and not now.unit and now.record.identity not in moved:
            # A passage that was changed and moved: its line may be most like a person's old one.
            text, old = lines[line].words, now.record.model_words
            new = words_of(each.sketch for each in items[owner])
            if old and text & new & ~old and not sides_with_the_old(text, old, new):
                return True
        return fit(line, owner) > fit(line, owners.get(line))

    exact = {
        n for n, own in owners.items() if lines[n].digest in (e.sketch.digest for e in items[own])
    }
    loose, settled = set(range(len(lines))) - exact, {owners[line] for line in exact}
    held = {owner: line for line, owner in owners.items()}
    unsettled = [i for i, slot in enumerate(slots) if slot.unit and items[i] and i not in settled]
    wanting = [i for i in unsettled if i not in held]
    if len(unsettled) * len(loose) <= _MOST_COMPARISONS:
        wanting = [i for i in unsettled if i not in held or len(items[i]) == 1]
    if len(wanting) * len(loose) > _MOST_COMPARISONS:
        return
    candidates = ((fit(line, owner), line, owner) for line in loose for owner in wanting)
    for score, line, owner in sorted((e for e in candidates if e[0] >= ALIKE), reverse=True):
        rival = held[owner] if owner in held and owners.get(held[owner]) == owner else None
        if (rival is None or score > fit(rival, owner) + _CLEARLY) and is_better(line, owner):
            if rival is not None:
                del owners[rival]
            owners[line], held[owner] = owner, line


def _is_split_off(line: int, output: OutputLines, before: Passage, draft: Sequence[Item]) -> bool:
    """Whether a line has more of what the passage before has lost, than of a new passage."""
    words, lost = (
        output.items[line].sketch.words,
        before.words & ~output.items[line - 1].sketch.words,
    )
    drafted = words_of(item.sketch for item in draft)
    return (words & lost).bit_count() > max((words & drafted).bit_count(), words.bit_count() / 2)


def _doubt_unlike_lines(slots: Sequence[Slot], items: Sequence[Sequence[Item]]) -> None:
    """Where one passage comes and one goes, lines that share no words may have slipped by one."""
    expected = {
        slot: words_of(e.sketch for e in own) for slot, own in zip(slots, items, strict=True)
    }

    def is_sure(slot: Slot) -> bool:
        if not (slot.found and slot.is_edited):
            return bool(slot.found)
        words = slot.found.record.words
        fits = (likeness(words, e) for e in (expected[slot], slot.found.record.draft))
        return not expected[slot] or max(fits) >= (SOMEWHAT_ALIKE if slot.unit else ALIKE)

    for run in (
        list(group)
        for sure, group in groupby((e for e in slots if e.unit or e.record), is_sure)
        if not sure
    ):
        has_new, has_gone = any(not e.record for e in run), any(not e.unit for e in run)
        for slot in (each for each in run if each.lines):
            may_be_a_remark = not slot.record and expected[slot].bit_count() >= _WORDS_TO_EXPECT
            slot.is_doubtful = (has_new and has_gone) or may_be_a_remark


def _prefer_present_passages(slots: Sequence[Slot], owned: defaultdict[int, list[int]]) -> None:
    """A merge can leave two records of one passage. The one that the output agrees with holds."""
    spare = {
        s.record.identity: i for i, s in enumerate(slots) if s.record and not s.unit and owned[i]
    }
    for index, slot in enumerate(slots):
        if slot.unit and slot.has_same_source and not owned[index] and slot.identity in spare:
            _swap_sources(slot, slots[spare.pop(slot.identity)])


def _find_forerunners(
    slots: Sequence[Slot], output: OutputLines, owned: dict[int, list[int]], moved: Collection[str]
) -> None:
    """A passage that was both changed and moved looks new, but its line is like a lost one's."""
    new = [i for i, slot in enumerate(slots) if not slot.record and owned[i]]
    lost = {
        i: slot.record.words
        for i, slot in enumerate(slots)
        if slot.record and not (slot.has_same_source or owned[i] or slot.record.identity in moved)
    }
    for index in new if len(new) * len(lost) <= _MOST_COMPARISONS else ():
        words = words_of(output.items[line].sketch for line in owned[index])
        score, old = max(((likeness(words, e), i) for i, e in lost.items()), default=(0, 0))
        if score >= ALIKE:
            _swap_sources(slots[index], slots[old])
            owned[old], owned[index] = owned[index], []
            del lost[old]


def _swap_sources(one: Slot, other: Slot) -> None:
    one.unit, other.unit = other.unit, one.unit
    one.identity, other.identity = other.identity, one.identity


def _account_for_missing(
    slots: Sequence[Slot], output: OutputLines, is_archive: bool, is_as_written: bool
) -> None:
    """Note which passages a person has deleted. The others without a line are translated."""
    by_lines = {slot.found.record.digests: slot.lines for slot in slots if slot.found}
    for _, group in groupby(slots, lambda slot: bool(slot.unit and slot.lines)):
        run = list(group)
        # Beside the translation of a source that is gone, the output may be another branch's.
        is_behind = any(slot.lines and not slot.unit for slot in run)
        for slot in run:
            if not slot.record or not slot.has_same_source or slot.lines:
                continue
            if is_archive and (twin := by_lines.get(slot.record.digests)):
                slot.find(slot.record.lines, *_joined(twin))  # Excel stores equal cells once
            elif not slot.record.lines or not (is_behind or is_as_written):
                slot.find((), [])


def _joined(lines: Sequence[Unit]) -> tuple[Content, Content | None]:
    content: Content = []
    literal: Content = []
    for line in lines:
        gap = (line.gap or ()) if content else ()
        content = [*content, *gap, *line.content]
        literal = [*literal, *gap, *(line.literal or ())]
    is_spelt = all(line.literal is not None for line in lines)
    return merged(content), detached(literal) if is_spelt else None
