"""Brings one output up to date: asks for the drafts that its merge needs, and writes the result."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from io import BytesIO

from dragoman.common.threads import off_the_loop
from dragoman.formats.document import Unit
from dragoman.projects.cells import ChangedRows
from dragoman.projects.checks import check_language, check_placeholders, may_be_a_name
from dragoman.projects.fingerprints import bytes_digest
from dragoman.projects.losses import find_losses
from dragoman.projects.merge import Merge
from dragoman.projects.outline import ChangedStretches, Outline
from dragoman.projects.recording import as_written, entries
from dragoman.projects.records import Author, OutputRecord
from dragoman.projects.shelf import Shelf
from dragoman.projects.sides import Sides
from dragoman.projects.slots import Slot, name_of
from dragoman.text.core.content import Content
from dragoman.text.results import TextWarning
from dragoman.translating.files.existing_output import check_for_a_third_language
from dragoman.translating.files.unit_translation import TranslatedUnits
from dragoman.translating.pairing.sketch import plain

Translate = Callable[[Sequence[Unit]], Awaitable[TranslatedUnits]]


@dataclass
class Result:
    record: OutputRecord
    data: bytes | None = None  # the new output; None if the old one stays
    losses: list[str] = field(default_factory=list)  # of people's work, by its words or its place
    needs_copy: bool = False  # of the old output, even without losses
    warnings: list[TextWarning] = field(default_factory=list)
    translated: int = 0  # passages
    kept: int = 0


class Update:
    def __init__(self, sides: Sides, shelf: Shelf) -> None:
        self._sides, self._shelf = sides, shelf
        self._drafts = TranslatedUnits()

    @cached_property
    def merge(self) -> Merge:
        return Merge(self._sides, self._shelf, self._drafts)

    async def draft(self, translate: Translate) -> None:
        """Have the model translate what is new, what it must help to judge, and what is redone."""
        for wanted in (self._unknown, self._undecided, self._unmerged):
            if units := await off_the_loop(partial(self._undrafted, wanted)):
                translated = await translate(units)
                self._drafts.contents |= translated.contents
                self._drafts.warnings |= translated.warnings
                vars(self).pop("merge", None)

    def finish(self, heading: OutputRecord) -> Result:
        """`heading` has the names of the files."""
        sides, choices = self._sides, self.merge.choices
        source, result = sides.source, Result(heading)
        output, data, passages = source, b"", None
        if self._has_to_be_written():
            rows, stretches = self._carry_values_over(), self._carry_stretches_over()
            data = self._write()
            if not sides.is_opaque:
                output = sides.read_output(BytesIO(data))
                passages = as_written(sides, self.merge, output)
            if not sides.exists or bytes_digest(data) != sides.digest:
                result.data = data
                result.losses = [*find_losses(sides, self.merge, output), *stretches]
                result.losses += rows.lost(output.document.rows()) if rows else ()
        passages = passages or {unit: choice.record for unit, choice in choices.items()}
        result.record = replace(
            heading,
            language=source.file.source,
            format=source.format.name,
            encoding=sides.settings.encoding,
            is_shared=source.format.holds_all_languages,
            entries=entries(sides, self.merge, passages, output),
        )
        result.needs_copy = bool(sides.refusal) or (sides.settings.anew and sides.exists)
        is_outlined = sides.outline.stretches and not source.is_archive
        if not (sides.is_catalogue or is_outlined):  # nothing else shows all changes
            result.record.source_digest = sides.source_digest or ""
            unchanged = sides.digest if sides.is_as_written or data else ""
            result.record.digest = bytes_digest(result.data) if result.data else unchanged or ""
        result.translated = sum(choice.is_drafted for choice in choices.values())
        result.kept = len(choices) - result.translated
        result.warnings = [*source.warnings, *self._remarks(), *self.warnings()]
        return result

    def warnings(self) -> list[TextWarning]:
        return [each for slot in self._sides.slots for each in self.warnings_on(slot)]

    def warnings_on(self, slot: Slot) -> list[TextWarning]:
        """Those that hold until a person corrects or approves the passage."""
        if not (unit := slot.unit) or not (choice := self.merge.choices.get(unit)):
            return []
        record, languages = choice.record, self._sides.languages
        found = [
            each
            for each in record.warnings
            if each.code != "not_translated" or not may_be_a_name(unit, languages)
        ]
        if record.is_peoples and choice.is_in_place and slot.found and slot.found.content:
            found += check_placeholders(unit, slot.found.content)
            if record.author is not Author.APPROVED and not self._sides.is_copied(unit):
                found += check_language(unit, slot.found.content, languages)
        return [replace(each, place=name_of(unit)) for each in found]

    def _unknown(self) -> list[Unit]:
        """A document's new passages, whose drafts show which lines of the output are theirs."""
        sides = self._sides
        known = {slot.record.identity for slot in sides.slots if slot.record}
        return [
            unit
            for unit, name in sides.identities.items()
            if not (sides.is_catalogue or name in known or self._shelved(unit))
        ]

    def _undecided(self) -> list[Unit]:
        sides = self._sides
        if not sides.is_catalogue:
            new = (slot.unit for slot in sides.slots if slot.unit and not slot.has_same_source)
            expected = {unit: found for unit in new if (found := self._shelved(unit))}
            moved = self._shelf.arrivals(sides.output.target, sides.source.format.name)
            sides.line_up(expected | self._drafts.contents, moved)
        edited = (s for s in sides.slots if s.is_edited and not s.has_same_source)
        return [slot.unit for slot in edited if slot.unit and not sides.is_adopted]

    def _unmerged(self) -> list[Unit]:
        choices, scores = self.merge.choices, self._sides.settings.scores
        return [
            unit
            for unit in self._sides.identities
            if unit not in choices or (scores and choices[unit].record.lacks_score)
        ]

    def _undrafted(self, wanted: Callable[[], list[Unit]]) -> list[Unit]:
        drafts = self._drafts.contents
        return [unit for unit in wanted() if not (unit in drafts or self._sides.is_copied(unit))]

    def _shelved(self, unit: Unit) -> Content:
        sides = self._sides
        name = sides.identities[unit]
        found = self._shelf.find(sides.output.target, sides.source.format.name, unit, name)
        return found.content if found else ()

    def _has_to_be_written(self) -> bool:
        sides = self._sides
        if not sides.is_written or not sides.exists:
            return sides.is_written
        is_in_place = all(choice.is_in_place for choice in self.merge.choices.values())
        return (
            sides.has_new_frame
            or not is_in_place
            or any(s.lines for s in sides.slots if not s.unit)
        )

    def _write(self) -> bytes:
        sides, choices = self._sides, self.merge.choices
        translations = {
            unit: choice.content
            for unit, choice in choices.items()
            if not (
                choice.is_in_place if sides.is_catalogue else choice.record.author is Author.COPY
            )
        }
        document, count = sides.source.document, len(sides.source.document.warnings)
        sides.source.write(translations, stream := BytesIO())
        drafted = {unit.place: choice for unit, choice in choices.items() if choice.is_drafted}
        for warning in document.warnings[count:]:  # those about a passage go into its record
            if choice := drafted.get(warning.place):
                choice.record = choice.record.warned(replace(warning, place=""))
                document.warnings.remove(warning)
        return stream.getvalue()

    def _carry_values_over(self) -> ChangedRows | None:
        sides = self._sides
        recorded = [each for each in sides.record.fixtures if each.place] if sides.record else []
        rows = sides.current.document.rows() if sides.current and sides.source.is_archive else ()
        if not rows or (sides.is_as_written and not recorded):  # as in a state of version 1
            return None
        changed = ChangedRows(recorded, sides.source.document.rows(), rows)
        sides.source.document.change_values(changed.kept)
        return changed

    def _carry_stretches_over(self) -> list[str]:
        """Returns those that have to go, if only their place shows that they were changed."""
        sides = self._sides
        if not (sides.current and sides.record) or sides.records[1:] or sides.source.is_archive:
            return []
        changed = ChangedStretches(
            sides.record,
            sides.outline,
            Outline(sides.current.document),
            sides.slots,
            sides.lines.units,
        )
        if changed.kept:
            sides.source.document.change_outline(changed.kept)
        return changed.lost

    def _remarks(self) -> Iterator[TextWarning]:
        yield from self.merge.remarks
        if self._sides.is_adopted:
            yield from check_for_a_third_language(self._sides.source)
        for unit in (slot.unit for slot in self._sides.guesses if slot.unit):
            old = plain(unit.previous or ())
            if old != plain(self.merge.choices[unit].content):
                message = f"the fuzzy entry was translated anew; it had “{old}”"
                yield TextWarning("guess_replaced", message, name_of(unit))
