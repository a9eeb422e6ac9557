"""Lists a project's passages with their authors, approves them, and makes a memory of people's."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace

from dragoman.common.atomic import atomic_stream
from dragoman.errors import InputError
from dragoman.formats.document import Unit
from dragoman.projects.checks import is_left_untranslated, plural_stem
from dragoman.projects.fingerprints import file_digest
from dragoman.projects.outputs import Output
from dragoman.projects.records import Author, OutputRecord
from dragoman.projects.settings import ProjectSettings
from dragoman.projects.shelf import Shelf
from dragoman.projects.sides import Sides
from dragoman.projects.state import StateFile
from dragoman.projects.update import Update
from dragoman.text.core.content import Content
from dragoman.text.results import TextWarning
from dragoman.translating.memory.entries import Entry
from dragoman.translating.memory.passage_entries import spell_passage
from dragoman.translating.pairing.passages import PassagePair


@dataclass(frozen=True)
class Reviewed:
    """One passage, as a reviewer sees it."""

    unit: Unit
    place: str  # its key, or else its place in the translation
    translation: Content
    author: Author
    warnings: Sequence[TextWarning]
    is_draft: bool  # by its file's own mark

    @property
    def is_open(self) -> bool:
        return self.author in (Author.MACHINE, Author.MIXED) or bool(self.warnings) or self.is_draft


class Review:
    """One output, read as its record says. It must be up to date."""

    def __init__(self, record: OutputRecord, state: StateFile, stack: ExitStack) -> None:
        self.output = Output(
            state.locate(record.source), state.locate(record.output), record.target
        )
        self._state = state
        if not record.language:
            raise InputError(f"{self.output.path} has an old record; translate the project first")
        settings = ProjectSettings(
            source=record.language, format=record.format, encoding=record.encoding, exclusions=None
        )
        self._sides = Sides(self.output, state.records_of(self.output), settings, stack)
        if self._sides.changes:
            raise InputError(f"{self.output.path} is out of date; translate the project first")
        self._update = Update(self._sides, Shelf())

    def passages(self) -> Iterator[Reviewed]:
        for slot in self._sides.slots:
            if (unit := slot.unit) and slot.found and slot.found.content:
                place = unit.key or slot.lines[0].place.removeprefix("line ")
                author = self._update.merge.choices[unit].record.author
                warnings = self._update.warnings_on(slot)
                held = self._sides.source.document.held.get(unit.key or "")
                is_draft = bool(held and held.is_draft) and author is not Author.COPY
                yield Reviewed(unit, place, slot.found.content, author, warnings, is_draft)

    def approve(self, units: Sequence[Unit]) -> None:
        """Record them as approved, and take off the marks of a format that has its own."""
        sides = self._sides
        for choice in (self._update.merge.choices[unit] for unit in units):
            draft = choice.record.model_words
            choice.record = replace(choice.record, author=Author.APPROVED, draft=draft, warnings=())
        if data := sides.source.document.approved({unit.key for unit in units if unit.key}):
            if file_digest(self.output.path) != sides.digest:
                raise InputError(f"{self.output.path} was edited during the run; run again")
            with atomic_stream(self.output.path) as stream:
                stream.write(data)
        self._state.put(self._update.finish(self._state.heading(self.output)).record)

    def entries(self) -> Iterator[Entry]:
        """People's passages that no warning is about, as entries of a memory."""
        file = self._sides.source.file
        languages = file.source, file.target
        found: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
        for each in self.passages():
            unit = each.unit
            is_peoples = not (each.author is Author.COPY or unit.is_copied or each.is_open)
            if not is_peoples or is_left_untranslated(unit, each.translation, languages):
                continue
            for source, target in spell_passage(PassagePair(unit, each.translation), *languages):
                found[plural_stem(unit.key or "") or each.place, source].add(target)
        for (_, source_text), targets in found.items():
            if len(targets) == 1:  # or the source does not say which plural form is meant
                yield Entry(file.source, file.target_tag, source_text, *targets)
