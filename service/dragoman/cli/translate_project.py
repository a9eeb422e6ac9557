"""`dragoman translate` for a project: a folder, several languages, or both."""

import asyncio
import logging
import sys
from collections.abc import Sequence
from contextlib import ExitStack, nullcontext
from pathlib import Path

from dragoman.cli.console import progress_bar, show_error, warn
from dragoman.cli.streams import STREAM
from dragoman.cli.translate_one import TranslateOrder
from dragoman.cli.warning_log import WarningLog
from dragoman.errors import DragomanError, InputError
from dragoman.projects.outputs import (
    LANGUAGE,
    Listing,
    Output,
    PathPatterns,
    default_state_path,
    list_outputs,
)
from dragoman.projects.project import Outcome, Project
from dragoman.projects.settings import ProjectSettings
from dragoman.projects.state import StateFile, have_git_keep_both_sides, locked
from dragoman.projects.survey import Finding, Survey
from dragoman.text.results import TextWarning
from dragoman.translating.files.unit_translation import UnitTranslator

logger = logging.getLogger("dragoman.projects")


def translate_project(
    order: TranslateOrder,
    log: WarningLog,
    settings: ProjectSettings,
    patterns: PathPatterns,
    *,
    state: Path | None,
    check: bool,
    wait: bool,
    is_shared: bool,
) -> None:
    """Update or check a project's outputs. With `wait`, it queues behind another run.

    With `is_shared`, the output is one file that holds all languages, and may be the input.
    """
    if STREAM in (order.input, order.output):
        raise InputError(
            f"a project needs a file or folder to read, and -o, as in 'docs/{LANGUAGE}'"
        )
    if not order.input.exists():
        raise InputError(f"cannot read {order.input}: No such file or directory")
    state = state or default_state_path(order.input, order.output)
    with nullcontext() if check else locked(state, wait=wait):
        file = StateFile(state)
        written = sorted({record.target for record in file.all_records()})
        if is_shared:
            listing = Listing([Output(order.input, order.output, each) for each in order.targets])
        else:
            listing = list_outputs(order.input, order.output, order.targets, written, patterns)
        if file.is_damaged:
            message = "it cannot be read, so it is rebuilt from the files"
            log.add(str(state), None, [TextWarning("state_rebuilt", message)])
        for path, kind in listing.unread.items():
            message = f"this is {kind}, and was not translated"
            log.add(str(path), None, [TextWarning("not_translated", message, "whole file")])
        survey = Survey(listing.outputs, file, settings)
        for orphan in survey.orphans:
            logger.info("%s is left as it is, though %s is gone", orphan.path, orphan.source)
        due = []
        for each in survey.findings:
            if not check and (each.changes or (settings.scores and each.lacks_scores)):
                due.append(each.output)
            else:
                log.add(str(each.output.source), each.output.target, each.warnings)
        outcomes: list[Outcome] = []
        if check:
            _fail_if_stale(survey.findings, names_languages=is_shared)
        else:
            survey.shelve_what_has_moved()
            have_git_keep_both_sides(state)
            file.save()
            project = Project(file, settings, survey.shelf)
            outcomes = _update(project, due, order, log) if due else []
            file.tidy()
            file.save()
    _sum_up(outcomes, len({each.path for each in listing.outputs}))


def _fail_if_stale(findings: Sequence[Finding], *, names_languages: bool) -> None:
    for each in findings:
        name = f"{each.output.path}" + f" ({each.output.target})" * names_languages
        for change in each.changes:
            print(f"{name}: {change}".encode(errors="backslashreplace").decode())
    sys.stdout.flush()
    if count := sum(bool(each.changes) for each in findings):
        raise DragomanError(f"translations out of date: {count}")


def _update(
    project: Project, due: Sequence[Output], order: TranslateOrder, log: WarningLog
) -> list[Outcome]:
    outcomes: list[Outcome] = []
    shares: dict[Output, float] = {}
    done = 0.0

    def advance(output: Output, share: float) -> None:
        nonlocal done
        share = max(share, shares.get(output, 0.0))
        done, shares[output] = done + share - shares.get(output, 0.0), share
        progress(round(done, 6), len(due))

    try:
        with ExitStack() as stack:
            translators = {}
            if not all(output.is_asset for output in due):
                service = stack.enter_context(order.open_service())
                translators = {
                    target: UnitTranslator(service, options, memory=order.memory)
                    for target, options in order.options.items()
                }
            with progress_bar("files") as progress:
                asyncio.run(project.update(due, translators, outcomes.append, advance))
    finally:
        for outcome in outcomes:
            if outcome.error:
                show_error(str(outcome.error))
            else:
                log.add(str(outcome.output.source), outcome.output.target, outcome.warnings)
            if outcome.copy:
                warn(f"{outcome.output.path} was replaced; the old file is now {outcome.copy}")
    return outcomes


def _sum_up(outcomes: Sequence[Outcome], outputs: int) -> None:
    done = [outcome for outcome in outcomes if not outcome.error]
    written = {each.output.path: each.output for each in done if each.is_written}
    failed = {each.output.path for each in outcomes if each.error}
    copied = sum(each.is_asset for each in written.values())
    summary = f"Files: {len(written) - copied} written, " + f"{copied} copied, " * bool(copied)
    summary += f"{outputs - len(failed.union(written))} up to date"
    translated, kept = sum(each.translated for each in done), sum(each.kept for each in done)
    if translated or kept:
        summary += f". Passages: {translated} translated, {kept} kept"
    logger.info("%s.", summary)
    if failed:
        raise DragomanError(f"files that could not be written: {len(failed)}")
