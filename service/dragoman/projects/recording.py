"""Makes an output's record, from its choices and from the file as it really reads."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import accumulate

from dragoman.formats.document import Unit
from dragoman.formats.prepared_file import PreparedFile
from dragoman.projects.cells import row_fixtures
from dragoman.projects.fingerprints import key_digest, links
from dragoman.projects.merge import Merge
from dragoman.projects.output_lines import OutputLines
from dragoman.projects.records import UNKNOWN_SOURCE, Author, Entry, Passage, SetAside
from dragoman.projects.sides import Sides
from dragoman.translating.pairing.alignment import Item
from dragoman.translating.pairing.passages import kind_of
from dragoman.translating.pairing.sketch import digest


def as_written(sides: Sides, merge: Merge, written: PreparedFile) -> dict[Unit, Passage]:
    """The records of the choices with the lines of a new file, in which writing may change text."""
    passages = {unit: merge.choices[unit].record for unit in sides.identities}
    if sides.is_catalogue:
        held = written.document.held
        return {
            unit: replace(each, lines=tuple(sides.sketch(held[unit.key].content)))
            if unit.key is not None and unit.key in held
            else each
            for unit, each in passages.items()
        }
    output = OutputLines(written)
    expected = [[Item(line, kind_of(u)) for line in each.lines] for u, each in passages.items()]
    owned = output.gather(output.pair(expected))
    return {
        unit: replace(each, lines=tuple(output.items[line].sketch for line in owned[index]))
        for index, (unit, each) in enumerate(passages.items())
    }


def entries(
    sides: Sides, merge: Merge, passages: Mapping[Unit, Passage], output: PreparedFile
) -> list[Entry]:
    """All in the order of the output, so that the state merges where that does."""
    found = [*_in_source_order(sides, merge, passages, output), *_without_sources(sides, output)]
    places = {key_digest(key): index for index, key in enumerate(output.document.held)}
    forms = (each.form if isinstance(each, Passage) else "" for each in found)
    ranks = list(accumulate(forms, lambda rank, form: places.get(form, rank), initial=-1))[1:]
    return [found[index] for index in sorted(range(len(found)), key=ranks.__getitem__)]


def _without_sources(sides: Sides, output: PreparedFile) -> Iterator[Passage]:
    """An adopted catalogue's spare keys, which a later source may use for other messages."""
    if sides.is_adopted and sides.source.format.name != "po":  # whose keys are the sources
        keys = {unit.key for unit in sides.identities}
        for key, held in output.document.held.items():
            if key not in keys:
                lines = tuple(sides.sketch(held.content))
                yield Passage(UNKNOWN_SOURCE, key_digest(key), Author.PERSON, lines)


def _in_source_order(
    sides: Sides, merge: Merge, passages: Mapping[Unit, Passage], output: PreparedFile
) -> Iterator[Entry]:
    """What has lost its source stays behind the passage before it."""
    trailing = _trailing(sides, merge, output)
    fixtures, leads = sides.outline.fixtures, sides.outline.leads
    labels = {slot.unit: slot.record.label for slot in sides.slots if slot.record}
    yield from trailing[None]
    for unit in sides.identities:
        if unit in fixtures:
            yield fixtures[unit]
        passage = passages[unit]
        label = labels.get(unit) or digest(passage.identity + passage.form, 4)
        yield replace(passage, lead=leads.get(unit, ""), links=(*links(unit),), label=label)
        yield from trailing[unit]
    if None in fixtures:
        yield fixtures[None]
    if sides.source.is_archive:
        yield from row_fixtures(sides.source.document.rows())


def _trailing(
    sides: Sides, merge: Merge, output: PreparedFile
) -> defaultdict[Unit | None, list[Entry]]:
    renewed = {_name(each) for each in merge.set_aside.values()}
    earlier: defaultdict[tuple[str, str] | None, list[Entry]] = defaultdict(list)
    seen = set()  # a merge can leave one twice
    for record in sides.records:
        before = None
        for entry in record.entries:
            if isinstance(entry, Passage):
                before = entry.identity, entry.form
            elif isinstance(entry, SetAside) and _name(entry) not in renewed:
                text = _name(entry), entry.existing.record.digests
                earlier[before] += [entry] * (text not in seen)
                seen.add(text)
    keys = {key_digest(key) for key in output.document.held}
    trailing: defaultdict[Unit | None, list[Entry]] = defaultdict(list)
    unit = None
    for slot in sides.slots:
        unit = slot.unit or unit
        if slot in merge.set_aside:
            trailing[unit].append(merge.set_aside[slot])
        if not (old := slot.record):
            continue
        if not slot.unit and old.form in keys:  # a message that stays in the output
            trailing[unit].append(slot.found.record if slot.found else old)
        elif not slot.unit and sides.source.format.name == "po":
            # `msgmerge` takes guesses from obsolete entries too. No key has this digest.
            trailing[unit].append(replace(old, form=f"~{old.form[1:]}", warnings=()))
        trailing[unit] += earlier.pop((old.identity, old.form), ())
    trailing[None] += [entry for rest in earlier.values() for entry in rest]
    return trailing


def _name(item: SetAside) -> tuple[str, str]:
    return item.existing.record.identity, item.existing.record.form
