"""Brings one catalogue's translation up to date for `Translator`, as a project of one file."""

from collections.abc import Callable, Coroutine, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from typing import Any

from dragoman.common.copies import copy_names
from dragoman.common.languages import normalise_code
from dragoman.errors import InputError
from dragoman.formats.document import Unit
from dragoman.formats.source_file import SourceFile
from dragoman.projects.fingerprints import file_digest
from dragoman.projects.outputs import STATE_NAME, Output
from dragoman.projects.project import Outcome, Project
from dragoman.projects.settings import ProjectSettings
from dragoman.projects.state import StateFile, have_git_keep_both_sides, locked
from dragoman.projects.survey import Survey
from dragoman.text.core.content import text_of
from dragoman.translating.files.file_translation import FileTranslation
from dragoman.translating.files.unit_translation import (
    TextTranslator,
    TranslatedUnits,
    UnitTranslator,
)
from dragoman.translating.progress import OnProgress

# Runs work on the service's event loop, and waits for it.
Run = Callable[[Callable[[TextTranslator], Coroutine[Any, Any, None]]], None]


@dataclass
class _Tally:
    on_progress: OnProgress | None = None
    characters: int = 0
    model: str | None = None


@dataclass(frozen=True)
class _TallyingTranslator(UnitTranslator):
    """Adds up the rounds in which a project asks for translations."""

    tally: _Tally = field(default_factory=_Tally)

    async def translate(
        self, file: SourceFile, units: Sequence[Unit], on_progress: OnProgress | None = None
    ) -> TranslatedUnits:
        tally, before = self.tally, self.tally.characters

        def advance(done: int, total: int) -> None:
            if tally.on_progress:
                tally.on_progress(before + done, before + total)

        translated = await super().translate(file, units, advance)
        tally.characters += sum(len(text_of(unit.content)) for unit in units)
        tally.model = tally.model or translated.model
        return translated


def update_catalogue(
    run: Run, output: Output, settings: ProjectSettings, on_progress: OnProgress | None, **how: Any
) -> FileTranslation:
    """`how` has the other arguments of `UnitTranslator`."""
    tally, outcomes = _Tally(on_progress), list[Outcome]()

    async def update(service: TextTranslator) -> None:
        translators = {output.target: _TallyingTranslator(service, tally=tally, **how)}
        await project.update([output], translators, outcomes.append, lambda *_: None)

    try:
        with locked(path := output.path.with_name(STATE_NAME), wait=True):
            state, replaced = StateFile(path), file_digest(output.path)
            project = Project(state, settings, Survey([output], state, settings).shelf)
            run(update)
            [outcome] = outcomes
            if outcome.error:
                raise outcome.error
            [record] = state.records_of(output)
            have_git_keep_both_sides(path)
            state.tidy()
            state.save()
    except OSError as error:
        raise InputError(f"cannot write {output.path}: {error.strerror}") from None
    copies = takewhile(Path.exists, copy_names(output.path)) if outcome.is_written else ()
    return FileTranslation(
        source=record.language,
        target=normalise_code(output.target),
        format=record.format,
        characters=tally.characters,
        model=tally.model,
        warnings=tuple(outcome.warnings),
        kept=outcome.kept,
        copy=next((each for each in copies if file_digest(each) == replaced), None),
    )
