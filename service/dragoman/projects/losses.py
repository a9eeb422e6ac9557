"""Compares an output with its new version, to find a person's work that no warning has named."""

from collections.abc import Iterator

from dragoman.formats.prepared_file import PreparedFile
from dragoman.projects.fingerprints import links
from dragoman.projects.merge import Merge
from dragoman.projects.outline import Outline, lost_lines
from dragoman.projects.output_lines import OutputLines
from dragoman.projects.records import OutputRecord
from dragoman.projects.sides import Sides
from dragoman.projects.slots import name_of
from dragoman.text.core.content import readable
from dragoman.translating.pairing.sketch import plain


def find_losses(sides: Sides, merge: Merge, written: PreparedFile) -> Iterator[str]:
    """Name each by its words or its place."""
    if sides.settings.anew:
        return
    if sides.refusal:
        yield f"all of it, as it cannot be merged: {sides.refusal}"
    if sides.is_opaque and sides.exists and not sides.is_as_written:
        yield "any edit to it"
    for unit, choice in merge.choices.items():
        if not choice.is_whole:
            yield f"an edit to {name_of(unit)}"
    excused = {
        digest
        for slot in sides.slots
        if slot.found and (slot.unit or slot in merge.set_aside or not slot.found.record.is_peoples)
        for digest in slot.found.record.digests
    }
    if sides.is_catalogue:
        yield from _lost_messages(sides, written, excused)
    elif sides.current and not sides.is_as_written:
        yield from _lost_passages(sides, OutputLines(written), excused)
        fixtures = [fixture for record in sides.records for fixture in record.fixtures]
        before, after = Outline(sides.current.document), Outline(written.document)
        yield from (f"“{line}”" for line in lost_lines(fixtures, before, after))


def _lost_messages(sides: Sides, written: PreparedFile, excused: set[str]) -> Iterator[str]:
    before, after = sides.source.document.held, written.document.held
    known = {sides.sketch(each.content)[0].digest for each in after.values()} | excused
    known.update(digest for record in sides.records for digest in _by_the_model(record))
    for key, held in before.items():
        if sides.sketch(held.content)[0].digest not in known:
            yield f"“{readable(held.content)}” under {plain([key])}"
    notes = [each for each in sides.source.document.displaced if each not in before]
    # `msgmerge` copies a translator's comments along with its guess.
    text = written.file.previous.text() if notes and written.file.previous else ""
    yield from (f"“{note}”" for note in notes if note not in text)


def _by_the_model(record: OutputRecord) -> Iterator[str]:
    return (digest for each in record.passages if not each.is_peoples for digest in each.digests)


def _lost_passages(sides: Sides, after: OutputLines, excused: set[str]) -> Iterator[str]:
    before = sides.lines
    for line, item in zip(before.units, before.items, strict=True):
        if item.sketch.digest not in excused and item.sketch.digest not in after.sketches:
            yield f"“{readable(line.content)}”"
    kept = {name for line in after.units for name in links(line)}
    for slot in sides.slots:
        if slot.record and slot.record.sentences:  # as a state of version 1 has neither
            own = {name: address for line in slot.lines for name, address in links(line).items()}
            lost = (name for name in own if name not in kept and name not in slot.record.links)
            yield from (f"the link to {own[name]}" for name in lost)
    places = {line: index for index, line in enumerate(before.units)}
    recorded = [
        places[slot.lines[0]] for slot in sides.slots if slot.lines and slot.has_same_source
    ]
    orders = [
        [name for name in each.sketches if name in other.sketches]
        for each, other in ((before, after), (after, before))
    ]
    if recorded != sorted(recorded) and orders[0] != orders[1]:
        yield "the order of the passages"
