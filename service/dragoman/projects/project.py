"""A run over a project: find what is out of date, translate it, and replace the outputs safely."""

import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path

from dragoman.common.copies import keep_a_copy
from dragoman.common.files import flush
from dragoman.common.languages import AUTO, normalise_code
from dragoman.common.tasks import all_or_none
from dragoman.common.threads import off_the_loop
from dragoman.errors import InputError
from dragoman.formats.prepared_file import read_file
from dragoman.projects.existing import Existing, find_in_document
from dragoman.projects.fingerprints import file_digest
from dragoman.projects.outputs import Output
from dragoman.projects.reuse import set_aside
from dragoman.projects.state import (
    OutputRecord,
    PassageRecord,
    PendingOutput,
    StateFile,
    staging_path,
)
from dragoman.projects.update import ProjectSettings, Update, aside_name, open_output
from dragoman.text.results import TextWarning
from dragoman.translating.files.unit_translation import UnitTranslator

# Files that are translated side by side share the engine's batches, and one saving of the state.
_FILES_AT_ONCE = 32
_MOST_SET_ASIDE = 1000  # corrections, beyond those of the present run


@dataclass
class Outcome:
    """What became of one output."""

    output: Output
    error: InputError | None = None
    translated: int = 0  # passages
    kept: int = 0
    warnings: list[TextWarning] = field(default_factory=list)


@dataclass
class _Staged:
    outcome: Outcome
    pending: PendingOutput
    stray_edits: Sequence[str]
    taken_back: Sequence[str]


class Project:
    def __init__(
        self, outputs: Sequence[Output], file: StateFile, settings: ProjectSettings
    ) -> None:
        self._outputs = outputs
        self._file = file
        self._state = file.state
        self._settings = settings

    def staleness(self, output: Output) -> str | None:
        """Why an output is out of date, or None if it is not. Nothing is changed."""
        record, digest = self._record(output), file_digest(output.path)
        if digest is None:
            return "it is missing"
        if record is None:
            return "this project has not written it"
        if record.target != output.target or record.source_digest != file_digest(output.source):
            return "its source has changed"
        if digest != record.digest and not output.path.stat().st_size:
            return "it is empty"
        if digest != record.digest and record.is_catalogue:
            try:
                with ExitStack() as stack:
                    units = Update(output, record, self._settings, stack).prepared.document.units
            except InputError:
                return "it cannot be read"
            if any(unit.previous is None for unit in units):
                return "it lacks a message"
        return None

    def open_warnings(self, output: Output) -> list[TextWarning]:
        """The warnings that an output was written with, but for what a person has corrected."""
        record = self._record(output)
        if not record or not record.warnings:
            return []
        if file_digest(output.path) == record.digest:
            return [each.warning for each in record.warnings]
        untouched: set[str] = set()
        with suppress(InputError), ExitStack() as stack:
            found = Update(output, record, self._settings, stack).findings.passages
            untouched = {each.record.identity for each in found if not each.record.is_corrected}
        return [each.warning for each in record.warnings if each.passage in untouched]

    def unscored(self) -> list[Output]:
        """The outputs that hold passages whose quality has not been estimated."""
        return [o for o in self._outputs if (record := self._record(o)) and not record.is_scored]

    async def score(self, output: Output, translator: UnitTranslator) -> list[TextWarning]:
        """Translates an output's uncorrected passages again, only to learn of new warnings."""
        record = self._record(output)
        if record is None or self.staleness(output):
            return []
        with ExitStack() as stack:
            update = Update(output, record, self._settings, stack)
            update.keep_existing({})
            again = await translator.translate(update.prepared.file, list(update.uncorrected()))
        new = [each for each in update.warnings_on_kept(again) if each not in record.warnings]
        record.warnings += new
        record.is_scored = True
        self._file.save()
        return [each.warning for each in new]

    def set_corrections_aside(self, stale: Sequence[Output]) -> int:
        """Saves the corrections whose source has left its file, before any output is replaced."""
        aside = self._state.set_aside
        for name in list(aside)[:-_MOST_SET_ASIDE]:
            del aside[name]
        before = dict(aside)
        for output in (*stale, *self.orphans()):
            with suppress(InputError), ExitStack() as stack:  # its own turn will report the error
                for name, existing in self._corrections_without_source(output, stack):
                    aside.pop(name, None)  # the newest come last
                    aside[name] = set_aside(existing)
        if aside != before or self._file.was_interrupted:
            self._file.save()
        return sum(before.get(name) != each for name, each in aside.items())

    def orphans(self) -> list[Output]:
        """Outputs in this run's languages whose source is gone. They are left as they are."""
        targets = {output.target for output in self._outputs}
        locate = self._file.locate
        records = self._state.outputs.items()
        outputs = (Output(locate(r.source), locate(name), r.target) for name, r in records)
        return [
            o for o in outputs if o.target in targets and o.path.exists() and not o.source.exists()
        ]

    async def update(
        self,
        stale: Sequence[Output],
        translators: Mapping[str, UnitTranslator],
        on_outcome: Callable[[Outcome], None],
        on_progress: Callable[[Output, float], None],
    ) -> None:
        """An output that fails is reported and left as it was, and the others go on."""
        taken_back: list[str] = []
        waiting = iter(stale)
        while group := list(islice(waiting, _FILES_AT_ONCE)):
            outcomes = [Outcome(output) for output in group]
            work = (
                self._stage(
                    each, translators[each.output.target], partial(on_progress, each.output)
                )
                for each in outcomes
            )
            try:
                staged = [each for each in await all_or_none(work) if each]
            except BaseException:
                for output in group:
                    with suppress(OSError):
                        staging_path(output.path).unlink()
                raise
            self._commit(staged)
            taken_back += [name for s in staged if not s.outcome.error for name in s.taken_back]
            for outcome in outcomes:
                on_outcome(outcome)
        gone = [name for name in self._state.outputs if not self._file.locate(name).exists()]
        for name in gone:
            del self._state.outputs[name]
        for name in taken_back:
            self._state.set_aside.pop(name, None)
        if gone or taken_back:
            self._file.save()

    def _record(self, output: Output) -> OutputRecord | None:
        return self._state.outputs.get(self._file.name_of(output.path))

    def _corrections_without_source(
        self, output: Output, stack: ExitStack
    ) -> Iterator[tuple[str, Existing]]:
        record, digest = self._record(output), file_digest(output.path)
        if not record or not digest:
            return
        is_edited = digest != record.digest
        if not is_edited and not any(PassageRecord.parse(p).is_corrected for p in record.passages):
            return
        if output.source.exists():
            yield from Update(output, record, self._settings, stack).corrections_without_source()
        elif not record.is_catalogue:
            current = read_file(
                open_output(output.path, output.target, stack), self._settings.format
            )
            for each in find_in_document(record, current, is_edited=is_edited).passages:
                if each.record.is_corrected and each.content:
                    yield aside_name(output.target, current.format, each.record.identity), each

    async def _stage(
        self, outcome: Outcome, translator: UnitTranslator, on_progress: Callable[[float], None]
    ) -> _Staged | None:
        """Writes the new output beside the old one."""
        output, record = outcome.output, self._record(outcome.output)
        record = record if record and record.target == output.target else None
        is_auto = normalise_code(self._settings.source) == AUTO
        served = translator.service.sources(output.target) if is_auto else ()
        staging = staging_path(output.path)
        try:
            with ExitStack() as stack:
                update = await off_the_loop(
                    lambda: Update(output, record, self._settings, stack, served)
                )
                units = await off_the_loop(lambda: update.keep_existing(self._state.set_aside))
                for name, existing in update.corrections_without_source():  # made since the start
                    self._state.set_aside[name] = set_aside(existing)
                translated = await translator.translate(
                    update.prepared.file, units, lambda done, total: on_progress(done / total)
                )
                staging.parent.mkdir(parents=True, exist_ok=True)
                stream = stack.enter_context(staging.open("w+b"))
                source_name = self._file.name_of(output.source)
                new = await off_the_loop(lambda: update.write(translated, stream, source_name))
            flush(staging)
        except (InputError, OSError) as error:
            reason = f"cannot write {output.path}: {getattr(error, 'strerror', '')}"
            outcome.error = error if isinstance(error, InputError) else InputError(reason)
            with suppress(OSError):
                staging.unlink()
            return None
        finally:
            on_progress(1.0)
        new.digest = file_digest(staging) or ""
        outcome.translated, outcome.kept = len(units), len(new.passages) - len(units)
        outcome.warnings = [each.warning for each in new.warnings]
        were_scored = not update.uncorrected() or bool(record and record.is_scored)
        new.is_scored = were_scored and (translator.options.quality or not units)
        pending = PendingOutput(record=new, replaces=update.replaces)
        return _Staged(outcome, pending, update.findings.stray_edits, update.taken_back)

    def _commit(self, staged: Sequence[_Staged]) -> None:
        """The state first learns of both versions, so that a kill leaves it fitting either."""
        if not staged:
            return
        names = [self._file.name_of(each.outcome.output.path) for each in staged]
        self._state.pending = {name: each.pending for name, each in zip(names, staged, strict=True)}
        self._file.save()
        for name, each in zip(names, staged, strict=True):
            path = each.outcome.output.path
            if file_digest(path) != each.pending.replaces:
                each.outcome.error = InputError(f"{path} was edited during the run; run again")
                continue
            if each.stray_edits:
                each.outcome.warnings.append(_keep_a_copy(path, each.stray_edits))
            if path.exists():
                shutil.copymode(path, staging_path(path))
            staging_path(path).replace(path.resolve())
            self._state.outputs[name] = each.pending.record
        self._state.pending = {}
        self._file.save()
        for each in staged:
            staging_path(each.outcome.output.path).unlink(missing_ok=True)


def _keep_a_copy(path: Path, places: Sequence[str]) -> TextWarning:
    copy = keep_a_copy(path)
    message = f"an edit that belongs to no passage could not be kept; the old file is now {copy}"
    return TextWarning("edit_not_kept", message, ", ".join(list(dict.fromkeys(places))[:5]))
