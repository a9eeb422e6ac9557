"""Lines up the messages of a catalogue, by their keys."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from dragoman.formats.document import Unit
from dragoman.formats.prepared_file import PreparedFile
from dragoman.projects.checks import placeholders
from dragoman.projects.fingerprints import form, identity, key_digest
from dragoman.projects.records import UNKNOWN_SOURCE, Author, Passage
from dragoman.projects.sentences import sentences_of, wording
from dragoman.projects.slots import Slot
from dragoman.text.core.content import Content, spelling_of
from dragoman.translating.pairing.sketch import ALIKE, Sketch, likeness

_GENERAL_FORM = re.compile(r"(?:[._]other|\[other\]|\[0\])\Z")  # of a plural


def sketch_message(content: Content, language: str) -> Sketch:
    """A message's tags and placeholders are a person's to change, and so count as its text."""
    return Sketch.of([spelling_of(content)], language)


class MessageSlots:
    """The slots of the source's messages, and of recorded ones that it has lost, in order."""

    def __init__(
        self,
        source: PreparedFile,
        identities: Mapping[Unit, str],
        passages: Sequence[Passage],
        set_aside: Sequence[Passage],
        *,
        is_as_written: bool,
    ) -> None:
        self._source, self._is_as_written = source, is_as_written
        self._is_adopted = not passages
        self._held = source.document.held
        self._sketches = {
            key: sketch_message(held.content, source.file.target)
            for key, held in self._held.items()
        }
        self._uses = Counter(sketch.digest for sketch in self._sketches.values())
        self._keys = {key_digest(key): key for key in self._held}
        self._records: defaultdict[str, list[Passage]] = defaultdict(list)
        for passage in passages:
            self._records[passage.form].append(passage)
        self._by_text = {passage.digests: passage for passage in passages}
        self._set_aside = {(each.form, each.digests): each for each in set_aside}
        self._forms = {form(unit) for unit in identities}
        # Those that a tool such as `msgmerge` has taken out of the output.
        self._vanished = [
            p for p in passages if not (p.form in self._forms or p.form in self._keys)
        ]
        # The words of keys that only the output still has.
        self._left_behind = {
            key: Sketch.of([key], source.file.source).words
            for name, key in self._keys.items()
            if name in self._records and name not in self._forms
        }
        self.guesses: list[Slot] = []  # fuzzy entries that no record explains
        records = self._follow_moves(identities, passages)
        present = {
            form(u): self._slot(Slot(u, records[u], name), u) for u, name in identities.items()
        }
        gone: defaultdict[str, list[Slot]] = defaultdict(list)  # by the key that they follow
        before = ""
        for name in list(self._records):
            if name in present:
                before = name
            elif self._records[name]:
                gone[before].append(self._gone(name))
        self.slots = gone[""] + [s for name, slot in present.items() for s in (slot, *gone[name])]

    def _follow_moves(
        self, identities: Mapping[Unit, str], passages: Sequence[Passage]
    ) -> dict[Unit, Passage | None]:
        """Each unit's record: its key's, unless source and translation have come from another."""
        records = {unit: self._record(form(unit), name) for unit, name in identities.items()}
        pairs = {(passage.identity, passage.digests): passage for passage in passages}
        moved, edited = {}, []
        for unit, own in records.items():
            key, name = unit.key or "", identities[unit]
            if unit.previous is None or (own and own.identity == name):
                continue
            digests = (self._sketches[key].digest,)
            if (name, digests) in pairs and key not in self._source.document.former_sources:
                moved[unit] = pairs[name, digests]
            elif own and own.digests != digests:
                edited.append(unit)
        taken = set(moved.values())
        records |= {unit: None for unit in edited if records[unit] in taken} | moved
        if self._source.file.is_in_place:
            unknown = [u for u, record in records.items() if not record and u.previous is not None]
            records |= self._follow_rewordings(unknown, taken)
        return records

    def _follow_rewordings(self, units: Sequence[Unit], taken: set[Passage]) -> dict[Unit, Passage]:
        """In place, a source that is its own key takes its translation along when it changes."""
        left = [each for each in self._vanished if each not in taken]
        by_text: defaultdict[tuple[str, ...], list[Passage]] = defaultdict(list)
        for passage in reversed(left):
            by_text[passage.digests].append(passage)
        sketches = {unit: self._sketches[unit.key or ""] for unit in units}
        found = {u: same.pop() for u, e in sketches.items() if (same := by_text[e.digest,])}
        left = [passage for same in by_text.values() for passage in same]
        for unit in (each for each in units if each not in found):  # a person has edited it too
            alike = {passage: likeness(passage.words, sketches[unit].words) for passage in left}
            if alike and alike[best := max(alike, key=alike.__getitem__)] >= ALIKE:
                found[unit] = best
                left.remove(best)
        for passage in found.values():
            self._records.pop(passage.form, None)
        return found

    def _slot(self, slot: Slot, unit: Unit) -> Slot:
        key = unit.key or ""
        if unit.previous is None:
            self._take_singular(slot, unit)
            if not slot.record and self._source.format.name == "po":
                self._take_forerunner(slot, unit)
            return slot
        if slot.record and slot.record.identity == UNKNOWN_SOURCE:
            slot.is_doubtful = slot.record.digests == (self._sketches[key].digest,)
            slot.record = None
        is_draft = self._held[key].is_draft
        # A state of version 1 took a guess for a person's work.
        if is_draft and slot.record and slot.record.is_peoples and not slot.record.words:
            slot.record = None if self._uses[self._sketches[key].digest] > 1 else slot.record
        if is_draft and not slot.record and self._source.format.name == "po":
            self._find_guess(slot, key, unit.previous)
            return slot
        if (former := self._source.document.former_sources.get(key)) and not slot.has_same_source:
            slot.record = slot.record or self._as_recorded(replace(unit, content=former), key)
            slot.is_in_place = False  # the source beside it has to change
        self._find(slot, key, unit.previous)
        found, slot.is_marked_final = slot.found, is_draft is False
        if found and slot.is_marked_final and found.record.author in (Author.MACHINE, Author.MIXED):
            approved = replace(found.record, author=Author.APPROVED, warnings=())
            slot.found = replace(found, record=approved)  # a reviewer has taken the mark off
        return slot

    def _as_recorded(self, former: Unit, key: str) -> Passage:
        """An output that holds its own sources says what each message translates."""
        return Passage(
            identity(former),
            form(former),
            Author.PERSON,
            (self._sketches[key],),
            wording(former.content),
            sentences_of(former.content, self._source.file.source),
        )

    def _gone(self, name: str) -> Slot:
        slot = Slot(None, self._record(name, ""))
        if key := self._keys.get(name):
            digests = (self._sketches[key].digest,)
            if slot.record and slot.record.digests != digests:
                # Another branch may have set this very text aside, and so knows its source.
                slot.record = self._set_aside.get((name, digests), slot.record)
            self._find(slot, key, self._held[key].content)
        return slot

    def _record(self, name: str, identity: str) -> Passage | None:
        """A merge can leave several records of a key. The one that the output agrees with holds."""
        digests = (self._sketches[self._keys[name]].digest,) if name in self._keys else ()
        records = self._records.get(name, ())
        return max(
            records, key=lambda p: (p.digests == digests, p.identity == identity), default=None
        )

    def _find(self, slot: Slot, key: str, content: Content) -> None:
        record, target = slot.record, self._source.file.target
        # A state of version 1 has a digest of the words alone.
        is_old = record and record.lines == (Sketch(Sketch.of(content, target).digest, 0, 0),)
        slot.find([self._sketches[key]], content, is_as_written=self._is_as_written or bool(is_old))

    def _find_guess(self, slot: Slot, key: str, content: Content) -> None:
        """`msgmerge` fills a new entry with a similar one's translation, and marks it fuzzy."""
        sketch = self._sketches[key]
        origin = self._by_text.get((sketch.digest,))
        if origin and origin.form not in self._forms and origin.form not in self._keys:
            slot.record = origin  # the message has changed, and this was its translation
        elif origin or self._uses[sketch.digest] > 1:
            return
        elif self._is_adopted:
            self.guesses.append(slot)
            return
        else:  # a person's work, on the guess or on the message that it came from
            alike = [p for p in self._vanished if likeness(p.words, sketch.words)]
            slot.record = max(alike, key=lambda p: likeness(p.words, sketch.words), default=None)
        self._find(slot, key, content)

    def _take_forerunner(self, slot: Slot, unit: Unit) -> None:
        """In PO, a changed source is a new key. Do what `msgmerge` would, if that has not run."""
        words, keys = Sketch.of([unit.key or ""], self._source.file.source).words, self._left_behind
        key = max(keys, key=lambda each: likeness(keys[each], words), default=None)
        if key is not None and likeness(keys[key], words) >= ALIKE:
            old = self._gone(key_digest(key))
            if old.found and old.found.record.is_peoples:
                slot.record, slot.found, slot.is_in_place = old.record, old.found, False
                del keys[key], self._records[key_digest(key)]

    def _take_singular(self, slot: Slot, unit: Unit) -> None:
        """Where the output has a string for a plural, and no record tells its source, it fits."""
        stem = _GENERAL_FORM.sub("", unit.key or "").replace("plurals/", "string/", 1)
        held = self._held.get(stem) if stem != unit.key else None
        is_unknown = held and not held.is_draft and key_digest(stem) not in self._records
        if held and is_unknown and placeholders(held.content) == placeholders(unit.content):
            slot.find([self._sketches[stem]], held.content)
            slot.is_in_place = False
