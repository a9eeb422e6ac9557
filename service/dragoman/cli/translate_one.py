"""`dragoman translate` for one input and one output: as a whole file, or line by line."""

import asyncio
import logging
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

from dragoman.cli.console import progress_bar
from dragoman.cli.streams import (
    STREAM,
    advising_on_encodings,
    input_name,
    open_input,
    open_output,
    write_output,
)
from dragoman.cli.warning_log import WarningLog
from dragoman.common.encodings import decode
from dragoman.common.files import split_lines
from dragoman.common.languages import AUTO, normalise_code
from dragoman.errors import InputError
from dragoman.formats.source_file import FileLimits, SourceFile, encoding_warnings
from dragoman.text.options import TextOptions
from dragoman.translating.files.exclusions import Exclusions
from dragoman.translating.files.existing_output import Merge, merge_with
from dragoman.translating.files.file_translation import read_and_detect, translate_file
from dragoman.translating.files.unit_translation import TextTranslator
from dragoman.translating.memory.entries import Memory

logger = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class TranslateOrder:
    """What the command line asks for."""

    input: Path
    output: Path
    source: str
    targets: list[str]
    format: str | None
    encoding: str | None
    limits: FileLimits
    options: dict[str, TextOptions]  # by target, since each has its own glossary
    memory: Memory | None
    exclusions: Exclusions
    open_service: Callable[[], AbstractContextManager[TextTranslator]]


def translate_whole_file(order: TranslateOrder, log: WarningLog, *, merge: bool) -> None:
    (target,) = order.targets
    with ExitStack() as stack:
        file = _source_file(order, stack.enter_context(open_input(order.input)))
        # A file is refused before any model is loaded. Only detection needs to know them first.
        is_auto = normalise_code(order.source) == AUTO
        service = stack.enter_context(order.open_service()) if is_auto else None
        with advising_on_encodings():
            prepared = read_and_detect(
                file, order.format, service.sources(target) if service else ()
            )
        if order.output == STREAM and sys.stdout.isatty() and prepared.is_archive:
            raise InputError(f"{file.name} cannot be shown in a terminal; name a file with -o")
        existing = Merge(prepared, order.output)
        if merge and order.output != STREAM:
            path = None if order.input == STREAM else order.input
            existing = merge_with(prepared, path, order.output)
        service = service or stack.enter_context(order.open_service())
        with (
            open_output(order.output, existing.holds_the_output) as output,
            progress_bar("characters") as progress,
        ):
            work = translate_file(
                service,
                existing.prepared,
                output,
                options=order.options[target],
                memory=order.memory,
                on_progress=progress,
                exclusions=order.exclusions,
            )
            result = asyncio.run(work)
    if existing.earlier:
        new = len(existing.prepared.document.units) - result.kept
        logger.info(
            "Merged into %s. Messages: %d translated, %d kept.", order.output, new, result.kept
        )
    log.add(file.name, target, result.warnings)


def _source_file(order: TranslateOrder, stream: BinaryIO) -> SourceFile:
    return SourceFile(
        stream=stream,
        name=input_name(order.input),
        source=order.source,
        target=order.targets[0],
        encoding=order.encoding,
        limits=order.limits,
    )


def translate_lines(order: TranslateOrder, log: WarningLog) -> None:
    (target,) = order.targets
    with open_input(order.input) as stream, advising_on_encodings():
        name = input_name(order.input)
        decoded = decode(
            stream.read(), order.encoding, name, languages=[normalise_code(order.source)]
        )
    options = replace(order.options[target], format=order.format or "text", split_sentences=False)
    with order.open_service() as service, progress_bar() as progress:
        work = service.translate(
            split_lines(decoded.text),
            source=order.source,
            target=target,
            options=options,
            memory=order.memory,
            on_progress=progress,
        )
        results = asyncio.run(work)
    log.add(name, target, encoding_warnings(decoded))
    for number, result in enumerate(results, start=1):
        log.add(name, target, [replace(each, place=f"line {number}") for each in result.warnings])
    line_end = "\r\n" if "\r\n" in decoded.text else "\n"
    lines = (result.text.replace("\n", " ") + line_end for result in results)
    write_output(order.output, "".join(lines))
