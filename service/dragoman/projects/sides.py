"""Reads the three sides of one output, lines them up, and tells what has changed."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

from dragoman.common.files import open_binary
from dragoman.common.languages import AUTO, language_name, normalise_code
from dragoman.errors import InputError
from dragoman.formats.document import Unit
from dragoman.formats.prepared_file import PreparedFile, read_file
from dragoman.formats.source_file import FileLimits, SourceFile
from dragoman.projects.checks import is_left_untranslated
from dragoman.projects.document_slots import find_lines, sketch_lines
from dragoman.projects.fingerprints import file_digest, form, identity, key_digest
from dragoman.projects.message_slots import MessageSlots, sketch_message
from dragoman.projects.outline import Outline
from dragoman.projects.output_lines import OutputLines
from dragoman.projects.outputs import Output
from dragoman.projects.records import UNKNOWN_SOURCE, Author, Existing, OutputRecord, Passage
from dragoman.projects.settings import ProjectSettings
from dragoman.projects.slots import Expected, Slot, name_of
from dragoman.projects.source_pairing import pair_sources
from dragoman.text.core.content import Content
from dragoman.translating.files.catalogue_files import encoding_in_place
from dragoman.translating.files.file_translation import read_and_detect
from dragoman.translating.pairing.sketch import Sketch

_ADVICE = "; --force replaces it, and keeps a copy"


class Sides:
    """The files stay open as long as `stack`. If the source is gone, all its passages are."""

    def __init__(
        self,
        output: Output,
        records: Sequence[OutputRecord],
        settings: ProjectSettings,
        stack: ExitStack,
        served: Collection[str] = (),
    ) -> None:
        self.output, self.settings, self.records, self._stack = output, settings, records, stack
        # Taken before the files are read, so that a later change is never taken for one we saw.
        self.source_digest, self.digest = file_digest(output.source), file_digest(output.path)
        self.exists = self.digest is not None and output.path.stat().st_size > 0
        self.refusal = ""  # why the output is there, and is to be replaced unread
        try:
            self._read(served)
        except InputError as error:
            if not (settings.force and self.exists) or output.is_in_place:
                raise
            self.exists, self.refusal = False, str(error).removesuffix(_ADVICE)
            self._read(served)
        self.is_opaque = not self.source.document.reads_back_exactly  # so it is translated whole
        self.languages = self.source.file.source, self.source.file.target
        self.is_catalogue = self.source.is_catalogue
        units = self.source.document.units if self.source_digest else ()
        self.identities = {unit: identity(unit) for unit in units}
        self.lines = OutputLines(self.current)
        self.record = max(records, key=self._fit) if records and self.exists else None
        self.is_adopted = self.exists and not (self.record and self.record.source)
        self.is_as_written = bool(self.record and self.record.digest == self.digest)
        self.outline = Outline(self.source.document)
        self.slots: list[Slot] = []
        self.guesses: list[Slot] = []
        self.line_up({})
        if settings.exclusions:
            self._left_out = settings.exclusions.units_of(self.source.document)
        else:
            copies = (s.unit for s in self.slots if s.record and s.record.author is Author.COPY)
            self._left_out = set(filter(None, copies))

    def line_up(self, expected: Expected, moved: Collection[str] = ()) -> None:
        source, passages, as_written = self.source, self._passages(), self.is_as_written
        if self.settings.anew and self.exists:  # in a file whose other languages stay
            self.slots = [Slot(unit, None, name) for unit, name in self.identities.items()]
        elif self.is_catalogue:
            aside = [e.existing.record for record in self.records for e in record.set_aside]
            messages = MessageSlots(
                source, self.identities, passages, aside, is_as_written=as_written
            )
            self.slots, self.guesses = messages.slots, messages.guesses
        else:
            self.slots = pair_sources(source, self.identities, passages, expected, moved)
            find_lines(self.slots, source, self.lines, expected, moved, is_as_written=as_written)
        if self.is_opaque and not self.is_written:
            for slot in self.slots:
                slot.found = Existing(slot.record, ()) if slot.record else None

    @cached_property
    def changes(self) -> list[str]:
        """Why the output is out of date: nothing, something about the file, or its passages."""
        if self.digest is None or self.refusal:
            return [self.refusal or "it is missing"]
        if not self.exists:
            return ["it is empty"] * (self.digest != self.source_digest)
        if self.is_adopted and not self.is_catalogue:
            return ["it has not been adopted yet"]
        if self.is_opaque:
            return ["its source has changed"] * self.has_new_frame
        changes = [change for slot in self.slots if (change := self._change(slot))]
        return changes or ["its source has changed between the passages"] * self.has_new_frame

    @property
    def is_written(self) -> bool:
        return bool(self.changes) or self.settings.retranslate

    @cached_property
    def has_new_frame(self) -> bool:
        """Whether a document's source has changed in anything but the words of its passages."""
        if not (record := self.record) or self.is_catalogue:
            return False
        if record.source_digest:
            return record.source_digest != self.source_digest
        leads, fixtures = self.outline.leads, self.outline.fixtures.values()
        passages = [
            (name, form(unit), leads.get(unit, "")) for unit, name in self.identities.items()
        ]
        recorded = [(each.identity, each.form, each.lead) for each in record.passages]
        return passages != recorded or list(fixtures) != record.fixtures

    def is_copied(self, unit: Unit) -> bool:
        return unit.is_copied or unit in self._left_out

    def is_redone(self, unit: Unit, existing: Existing) -> bool:
        """Whether the settings ask for another translation of a source that is as it was."""
        author, retranslate = existing.record.author, self.settings.retranslate
        if not existing.record.is_peoples:
            is_copy = author is Author.COPY
            return self.is_copied(unit) != is_copy or (retranslate and not is_copy)
        is_open = retranslate and author is Author.PERSON and not self.is_copied(unit)
        return is_open and is_left_untranslated(unit, existing.content, self.languages)

    def sketch(self, translation: Content) -> list[Sketch]:
        if self.is_catalogue:
            return [sketch_message(translation, self.source.file.target)]
        return sketch_lines(self.source.document, translation, self.source.file.target)

    def leavers(self) -> Iterator[Existing]:
        """People's translations of what the source no longer says."""
        for slot in self.slots:
            if (
                slot.may_leave
                and slot.found
                and slot.found.record.is_peoples
                and slot.found.content
            ):
                yield slot.found

    def read_output(self, stream: BinaryIO) -> PreparedFile:
        """Read a version of the output. A catalogue is read as the earlier one of its source."""
        file = self._as_output(stream)
        if self.source.is_catalogue:
            file = replace(self.source.file, previous=file, had_key=None, is_in_place=False)
        return read_file(file, self.source.format.name)

    def _change(self, slot: Slot) -> str | None:
        if not (unit := slot.unit):
            is_shown = slot.lines and not self.is_catalogue
            return f"{slot.lines[0].place} of the translation has no source" if is_shown else None
        is_copy = unit.is_copied if self.is_catalogue else self.is_copied(unit)
        if not slot.record and not (slot.found and is_copy):
            reason = "has not been recorded" if slot.found and slot.is_in_place else "is new"
        elif slot.record and not slot.has_same_source:
            reason = "has changed"
        elif not (slot.found and slot.is_in_place):
            reason = "has no translation"
        elif self.is_redone(unit, slot.found):
            reason = "is now left out" if self.is_copied(unit) else "is to be translated"
        else:
            return None
        return f"{name_of(unit)} {reason}"

    def _read(self, served: Collection[str]) -> None:
        output, settings = self.output, self.settings
        known = next((each for each in self.records if each.source), None)
        if self.exists and known and normalise_code(known.target) != normalise_code(output.target):
            name = language_name(known.target)
            raise InputError(f"{output.path} is in {name}{_ADVICE}")
        previous = self._as_output(self._open(self.output.path)) if self.exists else None
        encoding = settings.encoding if self.source_digest else None
        if previous and output.is_in_place:
            encoding = encoding_in_place(output.path, encoding)
            previous = replace(previous, encoding=encoding)
        language = settings.source if self.source_digest else output.target
        if language == AUTO and known and not served:  # detection would have no model to favour
            language = known.language or AUTO
        passages = (each for record in self.records for each in record.passages)
        forms = {each.form for each in passages if each.identity != UNKNOWN_SOURCE}
        file = SourceFile(
            stream=self._open(output.source if self.source_digest else output.path),
            name=str(output.source),
            source=language,
            target=output.target,
            encoding=encoding,
            keep_anchors=settings.keep_anchors,
            kept_languages="third",  # in an output, kept words of the target look like passages
            with_figures=True,
            limits=settings.limits,
            previous=previous,
            had_key=lambda key: key_digest(key) in forms,
            is_in_place=output.is_in_place,
        )
        self.source = read_and_detect(file, settings.format, served)
        if not self.source.format.holds_all_languages:
            if output.is_in_place:
                raise InputError(f"the translation would overwrite {output.source}")
            if self.exists and settings.anew:
                raise InputError("that was asked for")
        self.current: PreparedFile | None = None
        if previous and not self.source.is_catalogue:
            is_readable = self.source.document.reads_back_exactly
            if not known and (settings.force or not is_readable):
                raise InputError(f"{output.path} was not written by this project{_ADVICE}")
            self.current = self.read_output(previous.stream) if is_readable else None

    def _open(self, path: Path) -> BinaryIO:
        return self._stack.enter_context(open_binary(path))

    def _as_output(self, stream: BinaryIO) -> SourceFile:
        language = normalise_code(self.output.target)
        return SourceFile(
            stream=stream,
            name=str(self.output.path),
            source=language,
            target=language,
            with_figures=True,
            limits=FileLimits(characters=None),  # it may be longer than its source
        )

    def _fit(self, record: OutputRecord) -> tuple[bool, int]:
        found = sum(1 if each in self.lines.sketches else -1 for each in record.digests())
        return record.digest == self.digest, found

    def _passages(self) -> list[Passage]:
        """What a state of version 1 lacks of a line is taken from the output, if that has it."""
        if not self.record:
            return []
        # A text file's heading comes twice if two branches have added it, or changed it.
        records = [self.record] if self.record.source_digest else self.records
        passages = [passage for record in records for passage in record.passages]
        if self.record.source_digest == self.source_digest:
            passages = _as_read_now(passages, list(self.identities.values()))
        known = self.lines.sketches
        return [
            p if p.words else replace(p, lines=tuple(known.get(e.digest, e) for e in p.lines))
            for p in passages
        ]


def _as_read_now(passages: Sequence[Passage], identities: Sequence[str]) -> list[Passage]:
    """An earlier release may have read a passage of the very same file in another way."""
    old, new = {each.identity for each in passages}, set(identities)
    if len(passages) != len(identities):
        return list(passages)
    return [
        each if each.identity in new or name in old else replace(each, identity=name, sentences=())
        for each, name in zip(passages, identities, strict=True)
    ]
