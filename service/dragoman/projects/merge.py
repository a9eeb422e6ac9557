"""The three-way merge: decides from its slot what each passage of the output becomes."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from dragoman.formats.document import Unit
from dragoman.projects.checks import check_numbers
from dragoman.projects.evidence import Verdict, is_unlike, judge
from dragoman.projects.fingerprints import form
from dragoman.projects.records import Author, Existing, Passage, SetAside, words_of
from dragoman.projects.reuse import can_spell_marks, reuse, with_marks
from dragoman.projects.sentences import SentenceBank, Stretch, sentences_of, split, wording
from dragoman.projects.shelf import Shelf
from dragoman.projects.sides import Sides
from dragoman.projects.slots import Slot, name_of
from dragoman.text.core.content import Content, detached, readable
from dragoman.text.results import TextWarning
from dragoman.translating.files.unit_translation import TranslatedUnits
from dragoman.translating.pairing.sketch import Sketch, plain


@dataclass
class Choice:
    """What one passage becomes."""

    content: Content
    record: Passage  # its lines are those that are expected
    is_in_place: bool = False  # whether the output has it already
    is_whole: bool = True  # false if something of a person's had to go
    is_drafted: bool = False  # whether the model wrote any of it in this run


@dataclass
class _Loose:
    """A person's translation that has lost its source."""

    existing: Existing
    stretches: list[Stretch] = field(default_factory=list)


class Merge:
    """A unit that needs a draft, and has none, gets no choice."""

    def __init__(self, sides: Sides, shelf: Shelf, drafts: TranslatedUnits) -> None:
        self._sides, self._shelf, self._drafts = sides, shelf, drafts
        self._file, slots = sides.source.file, sides.slots
        self._arrivals = shelf.arrivals(sides.output.target, sides.source.format.name)
        self._newcomers = {slot.identity for slot in slots if not slot.has_same_source}
        self._languages = self._file.source, self._file.target
        self.choices: dict[Unit, Choice] = {}
        self.remarks: list[TextWarning] = []  # which are made once, and not recorded
        self.set_aside: dict[Slot, SetAside] = {}
        self._bank = SentenceBank(*self._languages)
        self._loose: dict[Slot, _Loose] = {}
        self._twins: dict[str, Existing] = {}  # by identity; a person's if there is one
        for slot in slots:
            if slot.unit and (choice := self._keep(slot, slot.unit)):
                self.choices[slot.unit] = choice
                self._offer(slot.found if slot.has_same_source else None)
            elif (found := slot.found) and slot.record and not slot.has_same_source:
                self._offer(None if slot.is_doubtful else found)
                if found.record.is_peoples and found.content:
                    self._loose[slot] = _Loose(found, self._bank.add(found))
        for slot in slots:
            if (
                (unit := slot.unit)
                and unit not in self.choices
                and (new := self._renew(slot, unit))
            ):
                self.choices[unit] = new
        changed = (slot.unit for slot in slots if slot.unit and not slot.has_same_source)
        self._rehomed = {self.choices[e].record.digests for e in changed if e in self.choices}
        for slot, loose in self._loose.items():
            self._displace(slot, loose)

    def _keep(self, slot: Slot, unit: Unit) -> Choice | None:
        """Keep what the output has, if that translates the source as it is now."""
        if not (found := slot.found):
            return None
        record = found.record
        if slot.has_same_source:
            if self._sides.is_redone(unit, found):
                return None
            if slot.is_edited and record.digests[:1] == (record.replaced,):
                message = "this is the translation of what the source said before it changed"
                record = slot.doubted(record.warned(TextWarning("uncertain_pairing", message)))
            elif slot.is_doubtful:
                record = _as_unsure(slot, record, found)
            record = self._scored(unit, record)
        elif record.is_peoples and slot.record and record.wording == wording(unit.content):
            message = "only the source's case or punctuation has changed, so its translation stays"
            self._remark("source_retouched", message, unit)
        elif slot.is_edited and (verdict := self._judge(slot, unit, found)) is not Verdict.OLD:
            record = self._as_new_work(slot, unit, found, verdict)
        else:
            return None
        choice = self._reuse(slot, unit, replace(found, record=record))
        return choice and replace(choice, is_in_place=slot.is_in_place)

    def _judge(self, slot: Slot, unit: Unit, found: Existing) -> Verdict:
        if not (old := slot.record) or not (draft := self._draft_words(unit)):
            return Verdict.NEW
        sentences = split(found.content, self._file.target)
        was, now = old.sentences, sentences_of(unit.content, self._file.source)
        verdict = judge(
            [words_of(self._sides.sketch(each)) for each in sentences],
            old.words,
            (old.model_words, draft),
            ([each.wording for each in was], [each.wording for each in now]),
        )
        has_moved = old.identity in self._newcomers  # as when a list gains an item
        return Verdict.OLD if verdict is Verdict.UNSURE and has_moved else verdict

    def _as_new_work(self, slot: Slot, unit: Unit, found: Existing, verdict: Verdict) -> Passage:
        """Record a translation that has come with its source, or before the project."""
        draft, is_adopted = self._draft(unit), self._sides.is_adopted
        record = replace(found.record, form=form(unit), draft=self._draft_words(unit), replaced="")
        is_draft = draft and record.digests == tuple(e.digest for e in self._sides.sketch(draft))
        if is_draft and self._sides.is_copied(unit):
            return replace(record, author=Author.COPY, draft=0)
        if is_draft and not is_adopted:  # as from a branch whose state was dropped
            return self._drafted(unit, record.lines)
        if verdict is Verdict.UNSURE or is_unlike(record.words, record.draft) or slot.is_doubtful:
            record = _as_unsure(slot, record, found)
        elif not is_adopted:
            message = f"source and translation have both changed; “{readable(found.content)}” stays"
            if verdict is Verdict.LIKELY_NEW:
                record, message = slot.doubted(record), f"{message}, and awaits review"
            self._remark("changed_on_both_sides", message, unit)
        is_setting = unit.is_copied and self._sides.is_catalogue
        for warning in () if is_setting else check_numbers(unit, found.content, self._languages):
            record = record.warned(warning)
        return record

    def _renew(self, slot: Slot, unit: Unit) -> Choice | None:
        """Find a new translation: a person's from elsewhere, or else the model's."""
        sides, old = self._sides, slot.record
        replaced = ""
        if old:
            replaced = old.replaced if slot.has_same_source else "".join(old.digests[:1])
        if sides.is_copied(unit):
            copy = Passage("", "", Author.COPY, tuple(sides.sketch(unit.content)))
            return Choice(unit.content, self._of_source(slot, unit, copy))
        twin = self._twins.get(slot.identity)
        shelved = self._shelf.find(
            sides.output.target, sides.source.format.name, unit, slot.identity
        )
        is_redone = slot.has_same_source and slot.found and not slot.is_edited
        own = self._loose[slot].stretches if slot in self._loose else []
        for existing in () if is_redone else filter(None, (shelved, twin)):
            if not sides.is_redone(unit, existing) and (
                choice := self._reuse(slot, unit, existing)
            ):
                choice.record = replace(choice.record, replaced=replaced)
                is_old = existing is shelved
                return self._with_later_edits(unit, choice, existing, own) if is_old else choice
        if (draft := self._draft(unit)) is None:
            return None
        record = replace(self._drafted(unit, sides.sketch(draft)), replaced=replaced)
        if mended := self._bank.mend(unit, draft, own):
            lines = tuple(sides.sketch(mended))
            record = replace(record, author=Author.MIXED, lines=lines, draft=record.words)
        if old and old.is_peoples and not (old.lines or slot.has_same_source):
            message = "a person had deleted this passage; a neighbour may hold its old translation"
            record = record.warned(TextWarning("uncertain_pairing", message))
        is_whole = not (slot.has_same_source and slot.found and not slot.found.record.lines)
        record = self._of_source(slot, unit, record)
        return Choice(mended or draft, record, is_whole=is_whole, is_drafted=True)

    def _with_later_edits(
        self, unit: Unit, choice: Choice, existing: Existing, own: Sequence[Stretch]
    ) -> Choice:
        """While a translation was set aside, the sentences that stayed may have been corrected."""
        fitted = with_marks(existing.content, unit.content, keeps_own=can_spell_marks(unit))[0]
        mended = self._bank.mend(unit, fitted.content, own)
        if not mended or plain(mended) == plain(existing.content):
            return choice
        return Choice(mended, replace(choice.record, lines=tuple(self._sides.sketch(mended))))

    def _displace(self, slot: Slot, loose: _Loose) -> None:
        """Set a person's translation aside, and name the words that the output loses."""
        found, sides = loose.existing, self._sides
        if not slot.unit and sides.source.is_catalogue:
            return  # it stays in the file, under its key
        aside = replace(found, content=detached(found.content))
        self.set_aside[slot] = SetAside(sides.source.format.name, aside)
        lost = " … ".join(readable(each.content) for each in loose.stretches if not each.is_kept)
        name = found.record.identity
        has_left = slot.may_leave and name in self._arrivals and name not in self._newcomers
        if not lost or has_left or found.record.digests in self._rehomed:
            return
        choice = self.choices.get(slot.unit) if slot.unit else None
        if choice and (choice.is_drafted or choice.record.author is Author.COPY):
            message = f"the source has changed, and a person's “{lost}” was set aside"
            warning = TextWarning("correction_displaced", message)
            choice.record = choice.record.warned(warning)
        else:
            place = name_of(slot.unit) if slot.unit else f"{slot.lines[0].place} of the translation"
            fate = "has changed" if slot.unit else "is gone"
            message = f"its source {fate}, so a person's “{lost}” was set aside"
            self.remarks.append(TextWarning("set_aside", message, place))

    def _offer(self, found: Existing | None) -> None:
        if found and found.content and found.record.author is not Author.COPY:
            known = self._twins.setdefault(found.record.identity, found)
            if found.record.is_peoples and not known.record.is_peoples:
                self._twins[found.record.identity] = found

    def _reuse(self, slot: Slot, unit: Unit, existing: Existing) -> Choice | None:
        record = self._of_source(slot, unit, existing.record)
        if existing.content is unit.previous or not self._sides.is_written:
            return Choice(existing.content, record)
        kept = reuse(existing, unit, is_cut=self._sides.source.document.is_cut)
        return kept and Choice(kept.content, record, is_whole=kept.is_whole)

    def _scored(self, unit: Unit, record: Passage) -> Passage:
        """Take the warnings of a second translation, if that came out as the kept one."""
        draft = self._drafts.contents.get(unit)
        if not (draft and self._sides.settings.scores) or not record.lacks_score:
            return record
        again = self._drafted(unit, self._sides.sketch(draft))
        new = again.warnings if again.digests == record.digests else ()
        return replace(record, warnings=(*dict.fromkeys(record.warnings + new),), is_scored=True)

    def _drafted(self, unit: Unit, lines: Sequence[Sketch]) -> Passage:
        warnings = tuple(replace(w, place="") for w in self._drafts.warnings.get(unit, ()))
        scores = self._sides.settings.scores
        return Passage("", "", Author.MACHINE, tuple(lines), warnings=warnings, is_scored=scores)

    def _of_source(self, slot: Slot, unit: Unit, record: Passage) -> Passage:
        if record.identity != slot.identity or not record.sentences:
            sentences = sentences_of(unit.content, self._file.source)
            record = replace(record, wording=wording(unit.content), sentences=sentences)
        return replace(record, identity=slot.identity, form=form(unit))

    def _draft(self, unit: Unit) -> Content | None:
        return unit.content if self._sides.is_copied(unit) else self._drafts.contents.get(unit)

    def _draft_words(self, unit: Unit) -> int:
        return words_of(self._sides.sketch(draft)) if (draft := self._draft(unit)) else 0

    def _remark(self, code: str, message: str, unit: Unit) -> None:
        self.remarks.append(TextWarning(code, message, name_of(unit)))


def _as_unsure(slot: Slot, record: Passage, found: Existing) -> Passage:
    message = f"“{readable(found.content)}” stays, but may not be this source's translation"
    return slot.doubted(record.warned(TextWarning("uncertain_pairing", message)))
