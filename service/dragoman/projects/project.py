"""A run over a project: translates what is out of date, and replaces the outputs safely."""

import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from dragoman.common.atomic import flush
from dragoman.common.copies import keep_a_copy
from dragoman.common.languages import AUTO, normalise_code
from dragoman.common.tasks import all_or_none
from dragoman.common.threads import off_the_loop
from dragoman.errors import InputError
from dragoman.formats.document import Unit
from dragoman.projects.assets import update_asset
from dragoman.projects.fingerprints import file_digest
from dragoman.projects.outputs import Output
from dragoman.projects.settings import ProjectSettings
from dragoman.projects.shelf import Shelf
from dragoman.projects.sides import Sides
from dragoman.projects.state import StateFile, staging_path
from dragoman.projects.update import Result, Update
from dragoman.text.results import TextWarning
from dragoman.translating.files.unit_translation import TranslatedUnits, UnitTranslator

# Files that are translated side by side share the engine's batches, and one saving of the state.
_FILES_AT_ONCE = 32
_LOSSES_NAMED = 5


@dataclass
class Outcome:
    """What became of one output."""

    output: Output
    error: InputError | None = None
    is_written: bool = False
    copy: Path | None = None  # of the file that it was asked to replace
    translated: int = 0  # passages
    kept: int = 0
    warnings: list[TextWarning] = field(default_factory=list)


@dataclass
class _Staged:
    outcome: Outcome
    result: Result  # without its data, which is on the disk
    replaces: str | None  # the digest of the file that was read


class Project:
    def __init__(self, state: StateFile, settings: ProjectSettings, shelf: Shelf) -> None:
        self._state, self._settings, self._shelf = state, settings, shelf

    async def update(
        self,
        outputs: Sequence[Output],
        translators: Mapping[str, UnitTranslator],
        on_outcome: Callable[[Outcome], None],
        on_progress: Callable[[Output, float], None],
    ) -> None:
        """An output that fails is reported and left as it was, and the others go on."""
        for group in _groups(outputs):
            outcomes = [Outcome(output) for output in group]
            work = (self._stage(e, translators, partial(on_progress, e.output)) for e in outcomes)
            try:
                staged = [each for each in await all_or_none(work) if each]
            except BaseException:
                _clear_away(group)
                raise
            self._commit(staged)
            _clear_away(group)
            for outcome in outcomes:
                on_outcome(outcome)

    async def _stage(
        self,
        outcome: Outcome,
        translators: Mapping[str, UnitTranslator],
        on_progress: Callable[[float], None],
    ) -> _Staged | None:
        """Write the new output beside the old one."""
        output = outcome.output
        try:
            if output.is_asset:
                records, replaces = self._state.records_of(output), file_digest(output.path)
                result = update_asset(output, records, self._state.heading(output))
            else:
                result, replaces = await self._merge(
                    output, translators[output.target], on_progress
                )
            if result.data is not None:
                (staging := staging_path(output.path)).parent.mkdir(parents=True, exist_ok=True)
                staging.write_bytes(result.data)
                flush(staging)
        except (InputError, OSError) as error:
            reason = f"cannot write {output.path}: {getattr(error, 'strerror', '')}"
            outcome.error = error if isinstance(error, InputError) else InputError(reason)
            return None
        finally:
            on_progress(1.0)
        outcome.is_written, outcome.warnings = result.data is not None, result.warnings
        outcome.translated, outcome.kept = result.translated, result.kept
        return _Staged(outcome, replace(result, data=None), replaces)

    async def _merge(
        self, output: Output, translator: UnitTranslator, on_progress: Callable[[float], None]
    ) -> tuple[Result, str | None]:
        is_auto = normalise_code(self._settings.source) == AUTO
        served = translator.service.sources(output.target) if is_auto else ()
        records = self._state.records_of(output)

        async def translate(units: Sequence[Unit]) -> TranslatedUnits:
            file = sides.source.file
            return await translator.translate(file, units, lambda n, of: on_progress(n / of))

        with ExitStack() as stack:
            sides = await off_the_loop(
                lambda: Sides(output, records, self._settings, stack, served)
            )
            update = Update(sides, self._shelf)
            await update.draft(translate)
            heading = self._state.heading(output)
            return await off_the_loop(lambda: update.finish(heading)), sides.digest

    def _commit(self, staged: Sequence[_Staged]) -> None:
        """The state first learns of both versions, so that a kill leaves it fitting either."""
        if pending := [(e.result.record, e.replaces) for e in staged if e.outcome.is_written]:
            self._state.save(pending)
        for each in staged:
            path, outcome = each.outcome.output.path, each.outcome
            if file_digest(path) != each.replaces:
                outcome.error = InputError(f"{path} was edited during the run; run again")
                continue
            if outcome.is_written:
                if each.result.losses:
                    outcome.warnings.append(_not_kept(each.result.losses, keep_a_copy(path)))
                elif each.result.needs_copy:
                    outcome.copy = keep_a_copy(path)
                if path.exists():
                    shutil.copymode(path, staging_path(path))
                staging_path(path).replace(path.resolve())
            self._state.put(each.result.record)
        self._state.save()


def _groups(outputs: Sequence[Output]) -> Iterator[list[Output]]:
    """Languages that share a file take turns, so that each reads what the last has written."""
    group: list[Output] = []
    for output in outputs:
        if len(group) == _FILES_AT_ONCE or any(each.path == output.path for each in group):
            yield group
            group = []
        group.append(output)
    if group:
        yield group


def _clear_away(outputs: Sequence[Output]) -> None:
    for output in outputs:
        with suppress(OSError):
            staging_path(output.path).unlink()


def _not_kept(losses: Sequence[str], copy: Path) -> TextWarning:
    named = list(dict.fromkeys(losses))
    more = f" and {len(named) - _LOSSES_NAMED} more" * (len(named) > _LOSSES_NAMED)
    message = f"the old file is now {copy}, since this could not be kept: "
    return TextWarning("edit_not_kept", message + ", ".join(named[:_LOSSES_NAMED]) + more)
