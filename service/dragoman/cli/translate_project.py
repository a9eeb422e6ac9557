"""`dragoman translate` for a project: a folder, several languages, or both."""

import asyncio
import logging
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

from dragoman.cli.console import progress_bar, show_error
from dragoman.cli.streams import STREAM
from dragoman.cli.translate_one import TranslateOrder
from dragoman.cli.warning_log import WarningLog
from dragoman.errors import DragomanError, InputError
from dragoman.projects.outputs import LANGUAGE, Output, default_state_path, list_outputs
from dragoman.projects.project import Outcome, Project
from dragoman.projects.state import StateFile, locked
from dragoman.projects.update import ProjectSettings
from dragoman.text.results import TextWarning
from dragoman.translating.files.unit_translation import UnitTranslator

logger = logging.getLogger("dragoman.projects")


def translate_project(
    order: TranslateOrder,
    log: WarningLog,
    *,
    state: Path | None,
    check: bool,
    force: bool,
    retranslate: bool,
    recall: bool,
) -> None:
    """With `recall`, outputs that are up to date repeat the warnings of their writing."""
    if STREAM in (order.input, order.output):
        raise InputError(
            f"a project needs a file or folder to read, and -o, as in 'docs/{LANGUAGE}'"
        )
    if not order.input.exists():
        raise InputError(f"cannot read {order.input}: No such file or directory")
    state = state or default_state_path(order.input, order.output)
    with nullcontext() if check else locked(state):
        file = StateFile(state)
        written = sorted({record.target for record in file.state.outputs.values()})
        listing = list_outputs(order.input, order.output, order.targets, written)
        settings = ProjectSettings(
            source=order.source,
            format=order.format,
            encoding=order.encoding,
            limits=order.limits,
            force=force,
            retranslate=retranslate,
            keep_anchors=order.input.is_dir(),
        )
        project = Project(listing.outputs, file, settings)
        for path, kind in listing.unread.items():
            message = f"this is {kind}, and was skipped"
            log.add(str(path), None, [TextWarning("not_translated", message, "whole file")])
        for orphan in project.orphans():
            logger.info("%s is left as it is, though %s is gone", orphan.path, orphan.source)
        stale = {}
        for output in listing.outputs:
            if reason := "it was asked for" if retranslate else project.staleness(output):
                stale[output] = reason
            elif recall:
                log.add(str(output.source), output.target, project.open_warnings(output))
        if check:
            _fail_if_stale(stale)
        is_scoring = not check and any(each.quality for each in order.options.values())
        has_work = stale or (is_scoring and project.unscored())
        outcomes = _update(project, list(stale), order, log, is_scoring) if has_work else []
    _sum_up(outcomes, len(listing.outputs), listing.others)


def _fail_if_stale(stale: dict[Output, str]) -> None:
    for output, reason in stale.items():
        print(f"{output.path}: {reason}")
    sys.stdout.flush()
    if stale:
        raise DragomanError(f"translations out of date: {len(stale)}")


def _update(
    project: Project,
    stale: Sequence[Output],
    order: TranslateOrder,
    log: WarningLog,
    is_scoring: bool,
) -> list[Outcome]:
    outcomes: list[Outcome] = []
    shares: dict[Output, float] = {}
    done = 0.0

    def advance(output: Output, share: float) -> None:
        nonlocal done
        done, shares[output] = done + share - shares.get(output, 0.0), share
        progress(round(done, 6), len(stale))

    async def work() -> None:
        await project.update(stale, translators, outcomes.append, advance)
        for output in project.unscored() if is_scoring else ():
            warnings = await project.score(output, translators[output.target])
            log.add(str(output.source), output.target, warnings)

    try:
        with order.open_service() as service:
            if count := project.set_corrections_aside(stale):
                logger.info("Corrections whose source has changed or moved: %d", count)
            translators = {
                target: UnitTranslator(service, options, memory=order.memory)
                for target, options in order.options.items()
            }
            with progress_bar("files") as progress:
                asyncio.run(work())
    finally:
        for outcome in outcomes:
            if outcome.error:
                show_error(str(outcome.error))
            else:
                log.add(str(outcome.output.source), outcome.output.target, outcome.warnings)
    return outcomes


def _sum_up(outcomes: Sequence[Outcome], outputs: int, others: int) -> None:
    written = [outcome for outcome in outcomes if not outcome.error]
    summary = f"Files: {len(written)} written, {outputs - len(outcomes)} up to date"
    summary += f", {others} of other kinds skipped" if others else ""
    if written:
        translated, kept = sum(o.translated for o in written), sum(o.kept for o in written)
        summary += f". Passages: {translated} translated, {kept} kept"
    logger.info("%s.", summary)
    if failed := len(outcomes) - len(written):
        raise DragomanError(f"files that could not be written: {failed}")
