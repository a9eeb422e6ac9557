"""Brings one output up to date: what can be kept of it, what must be translated, and its record."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from dragoman.common.files import open_binary
from dragoman.common.languages import normalise_code
from dragoman.errors import InputError
from dragoman.formats.document import Unit
from dragoman.formats.prepared_file import PreparedFile, read_file
from dragoman.formats.source_file import FileLimits, SourceFile
from dragoman.formats.table import Format
from dragoman.projects.existing import Existing, Findings, find_in_catalogue, find_in_document
from dragoman.projects.fingerprints import (
    file_digest,
    form,
    identity,
    line_fingerprint,
    outline_digest,
)
from dragoman.projects.line_pairing import pair_equal
from dragoman.projects.outputs import Output
from dragoman.projects.reuse import reuse, take_back
from dragoman.projects.state import OutputRecord, PassageRecord, SetAside, WarningRecord
from dragoman.text.core.content import Content
from dragoman.translating.files.file_translation import read_and_detect
from dragoman.translating.files.unit_translation import TranslatedUnits


@dataclass(frozen=True, kw_only=True)
class ProjectSettings:
    source: str  # a language, or "auto"
    format: str | None = None
    encoding: str | None = None
    force: bool = False  # overwrite what the project did not write, or can no longer read
    retranslate: bool = False  # all that no person has corrected or approved
    keep_anchors: bool = False
    limits: FileLimits = field(default_factory=FileLimits)


class Update:
    """Reads the source and the output on creation. Their files stay open as long as `stack`."""

    def __init__(
        self,
        output: Output,
        record: OutputRecord | None,
        settings: ProjectSettings,
        stack: ExitStack,
        served: Collection[str] = (),
    ) -> None:
        self.output = output
        self._record = record
        self._settings = settings
        self._stack = stack
        # Taken before the files are read, so that a later change is never taken for one we saw.
        self._source_digest = file_digest(output.source) or ""
        self.replaces = file_digest(output.path)
        self._exists = self.replaces is not None and output.path.stat().st_size > 0
        self.findings = Findings()
        self._translations: dict[Unit, Content] = {}
        self._passages: dict[Unit, PassageRecord] = {}
        self._warnings: list[WarningRecord] = []
        self.taken_back: list[str] = []
        self._open_keys: set[str | None] = set()  # those that a catalogue does not mark as finished
        try:
            self._read(served)
        except InputError:
            if not (settings.force and self._exists):
                raise
            self._exists = False
            self._read(served)
        self._identities = [identity(unit) for unit in self.prepared.document.units]

    def corrections_without_source(self) -> Iterator[tuple[str, Existing]]:
        """Each with the name under which it is set aside."""
        present = set(self._identities)
        for each in self.findings.passages:
            if each.record.is_corrected and each.content and each.record.identity not in present:
                yield (
                    aside_name(self.output.target, self.prepared.format, each.record.identity),
                    each,
                )

    def keep_existing(self, set_aside: Mapping[str, SetAside]) -> list[Unit]:
        """Keeps each translation whose source is the same, and returns the units without one."""
        found = self.findings.passages
        stayed, moved = pair_equal([each.record.identity for each in found], self._identities)
        own = {new: found[old] for old, new in (stayed | moved).items()}
        anywhere = {
            each.record.identity: each for each in sorted(found, key=_is_corrected) if each.content
        }
        by_key = {each.record.form: each.record for each in found}
        units = self.prepared.document.units
        for index, (unit, name) in enumerate(zip(units, self._identities, strict=True)):
            if unit.previous is not None:
                lines = (line_fingerprint(unit.previous),)
                passage = by_key.get(form(unit), PassageRecord(name, form(unit), True, lines))
                if passage.identity == name and not self._is_redone(unit, passage):
                    self._passages[unit] = passage  # the catalogue keeps its entry as it stands
                    continue
            existing = own.get(index) or anywhere.get(name)
            aside = aside_name(self.output.target, self.prepared.format, name)
            if not existing and aside in set_aside:
                existing = take_back(name, set_aside[aside])
                self.taken_back.append(aside)
            if existing and not self._is_redone(unit, existing.record):
                self._keep(unit, existing)
        return [unit for unit in units if unit not in self._passages]

    def uncorrected(self) -> dict[Unit, PassageRecord]:
        """The passages that `keep_existing` has kept as a model wrote them."""
        return {unit: each for unit, each in self._passages.items() if not each.is_corrected}

    def warnings_on_kept(self, again: TranslatedUnits) -> Iterator[WarningRecord]:
        """Those of a second translation, wherever that came out as the kept one."""
        for unit, passage in self.uncorrected().items():
            if self._lines(again.contents.get(unit, unit.content)) == passage.lines:
                for warning in again.warnings.get(unit, ()):
                    yield WarningRecord.of(passage.identity, warning)

    def write(
        self, translated: TranslatedUnits, stream: BinaryIO, source_name: str
    ) -> OutputRecord:
        """Writes the new output. The record still lacks its digest."""
        self.prepared.write({**self._translations, **translated.contents}, stream)
        earlier: dict[str, list[WarningRecord]] = {}
        for warning in self._record.warnings if self._record else ():
            earlier.setdefault(warning.passage, []).append(warning)
        passages = []
        for unit, name in zip(self.prepared.document.units, self._identities, strict=True):
            if kept := self._passages.get(unit):
                old = () if kept.is_corrected else earlier.pop(name, ())
                self._warnings += [each.model_copy(update={"place": unit.place}) for each in old]
            content = translated.contents.get(unit, unit.content)
            passages.append(kept or PassageRecord(name, form(unit), False, self._lines(content)))
            self._warnings += [
                WarningRecord.of(name, each) for each in translated.warnings.get(unit, ())
            ]
        return OutputRecord(
            source=source_name,
            target=self.output.target,
            source_digest=self._source_digest,
            digest="",
            outline=outline_digest(self.prepared.document),
            is_catalogue=self.prepared.format.is_catalogue,
            passages=[str(passage) for passage in passages],
            warnings=[
                *(WarningRecord.of("", each) for each in self.prepared.warnings),
                *self._warnings,
            ],
        )

    def _read(self, served: Collection[str]) -> None:
        output, settings, record = self.output, self._settings, self._record
        file = SourceFile(
            stream=self._stack.enter_context(open_binary(output.source)),
            name=str(output.source),
            source=settings.source,
            target=output.target,
            encoding=settings.encoding,
            keep_anchors=settings.keep_anchors,
            kept_languages="third",  # in an output, kept words of the target look like passages
            limits=settings.limits,
            previous=open_output(output.path, output.target, self._stack) if self._exists else None,
        )
        self.prepared: PreparedFile = read_and_detect(file, settings.format, served)
        format = self.prepared.format
        if not file.previous:
            return
        if format.is_catalogue and record:
            others: list[Unit] = []
            with suppress(InputError):  # it was good enough to merge with
                others += read_file(file.previous, format.name).document.units
            self._open_keys = {unit.key for unit in others}
            self.findings = find_in_catalogue(record, self.prepared.document.units, others)
        elif record:
            current = read_file(file.previous, format.name)
            self.findings = find_in_document(
                record, current, is_edited=self.replaces != record.digest
            )
        elif not format.is_catalogue:
            raise InputError(
                f"{output.path} was not written by this project; --force overwrites it"
            )

    def _is_redone(self, unit: Unit, passage: PassageRecord) -> bool:
        is_open = unit.previous is None or unit.key in self._open_keys
        return self._settings.retranslate and is_open and not passage.is_corrected

    def _keep(self, unit: Unit, existing: Existing) -> None:
        kept = reuse(existing, unit, is_cut=self.prepared.document.is_cut)
        if kept:
            self._translations[unit] = kept.content
            self._passages[unit] = existing.record._replace(form=form(unit))
        if existing.record.is_corrected and not (kept and kept.is_whole):
            self.findings.stray_edits.append(unit.place)

    def _lines(self, content: Content) -> tuple[str, ...]:
        lines = self.prepared.document.lines_of(content)
        return tuple(line_fingerprint(line) for line in lines if line)


def open_output(path: Path, target: str, stack: ExitStack) -> SourceFile:
    """An output, to be read as a file in the target language."""
    language = normalise_code(target)
    stream = stack.enter_context(open_binary(path))
    limits = FileLimits(characters=None)  # it may be longer than its source
    return SourceFile(
        stream=stream, name=str(path), source=language, target=language, limits=limits
    )


def aside_name(target: str, format: Format, identity: str) -> str:
    return f"{target} {format.name} {identity}"


def _is_corrected(existing: Existing) -> bool:
    return existing.record.is_corrected
