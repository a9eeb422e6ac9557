"""Pairs the passages of a document's source with those that it had at the last run."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from dragoman.formats.document import Unit
from dragoman.formats.prepared_file import PreparedFile
from dragoman.projects.records import Passage
from dragoman.projects.sentences import wording
from dragoman.projects.slots import Expected, Slot
from dragoman.text.core.content import (
    Content,
)
from dragoman.translating.pairing.alignment import Item, align
from dragoman.translating.pairing.sketch import Sketch, plain


def pair_sources(
    source: PreparedFile,
    identities: Mapping[Unit, str],
    passages: Sequence[Passage],
    expected: Expected,
    moved: Collection[str],
) -> list[Slot]:
    """Pair the units with the records: equal sources first, then changed ones in the same place.

    The slots are in the order of the record, which is that of the output. A passage that has
    `moved` to another file, or that a merge has recorded twice, is not taken for a changed one.
    """
    names = _names_now(passages, identities, moved)
    old = [
        Item(Sketch(name, sum(s.length for s in p.sentences), p.model_words or p.words))
        for p, name in zip(passages, names, strict=True)
    ]
    new = [
        Item(Sketch(name, len(plain(unit.content)), _words(expected.get(unit, ()), source)))
        for unit, name in identities.items()
    ]
    places = {j: i for i, j in align(old, new).items()}
    slots = [Slot(None, passage) for passage in passages]
    added: defaultdict[int, list[Slot]] = defaultdict(list)  # by the slot that they follow
    before, present = -1, set(identities.values())
    for index, (unit, name) in enumerate(identities.items()):
        was = names[places[index]] if index in places else None
        if was and (was == name or not (was in moved or was in present)):
            before = places[index]
            slots[before].unit, slots[before].identity = unit, name
        else:
            added[before].append(Slot(unit, None, name))
    return added[-1] + [each for i, slot in enumerate(slots) for each in (slot, *added[i])]


def _names_now(
    passages: Sequence[Passage], identities: Mapping[Unit, str], moved: Collection[str]
) -> list[str]:
    """A source whose case or punctuation alone has changed pairs as if it had not."""
    recorded, present = {each.identity for each in passages}, set(identities.values())
    if not (lost := {name for name in recorded - present if name not in moved}):
        return [each.identity for each in passages]
    new = {wording(unit.content): name for unit, name in identities.items() if name not in recorded}
    return [new.get(p.wording, p.identity) if p.identity in lost else p.identity for p in passages]


def _words(translation: Content, source: PreparedFile) -> int:
    return Sketch.of(translation, source.file.target).words if translation else 0
