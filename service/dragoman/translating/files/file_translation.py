"""Translates a whole file: reads it into units, translates those, and writes the result."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path, PurePath
from typing import Any, BinaryIO

from dragoman.common.copies import replacing
from dragoman.common.files import open_binary
from dragoman.common.languages import AUTO, ENGLISH, normalise_code
from dragoman.common.threads import off_the_loop
from dragoman.formats.prepared_file import PreparedFile, read_file
from dragoman.formats.source_file import FileLimits, SourceFile
from dragoman.text.core.content import text_of
from dragoman.text.options import TextOptions
from dragoman.text.results import TextWarning
from dragoman.translating.files.exclusions import Exclusions
from dragoman.translating.files.existing_output import Merge, merge_with
from dragoman.translating.files.unit_translation import (
    TextTranslator,
    TranslatedUnits,
    UnitTranslator,
)
from dragoman.translating.memory.entries import Memory
from dragoman.translating.progress import OnProgress
from dragoman.translating.routing.passage_languages import chief_source, passage_languages

_VOTING_PASSAGES = 100


@dataclass(frozen=True, kw_only=True)
class FileTranslation:
    """What became of one file."""

    source: str  # as detected, if "auto" was asked for
    target: str
    format: str
    characters: int  # of the text that was translated
    model: str | None = None
    warnings: tuple[TextWarning, ...] = ()
    kept: int = 0  # messages of the existing catalogue that it was merged into
    copy: Path | None = None  # of the file that it replaced


async def prepare_file(
    stream: BinaryIO,
    name: str,
    *,
    source: str,
    target: str,
    format: str | None = None,
    encoding: str | None = None,
    limits: FileLimits = FileLimits(),  # noqa: B008 (it is frozen)
    served: Collection[str] = (),
) -> PreparedFile:
    """Reads a file, or refuses it. Detection favours the `served` languages."""
    file = SourceFile(
        stream=stream, name=name, source=source, target=target, encoding=encoding, limits=limits
    )
    return await off_the_loop(lambda: read_and_detect(file, format, served))


def read_and_detect(file: SourceFile, format: str | None, served: Collection[str]) -> PreparedFile:
    """Reads a file whose source language may be "auto"."""
    source, target = normalise_code(file.source), normalise_code(file.target)
    file = replace(file, target=target, asked_target=file.target)
    if source != AUTO:
        return read_file(replace(file, source=source, is_source_stated=True), format)
    passages = _passages(file, format)
    main = _language_of(passages, served, target)
    languages = passage_languages(passages, main, {*served, target})
    source = chief_source(passages, languages, main, target)
    others = dict(zip(passages, languages, strict=True))
    others = {text: language for text, language in others.items() if language != source}
    prepared = read_file(replace(file, source=source, other_languages=others), format)
    if source == target and prepared.characters:
        message = "the file seems to be in the target language already; if not, name its language"
        prepared.file.warnings.append(TextWarning("not_translated", message, "whole file"))
    return prepared


def _passages(file: SourceFile, format: str | None) -> list[str]:
    whole = read_file(replace(file, source=ENGLISH, kept_languages="none"), format)
    return [text_of(unit.content) for unit in whole.document.units]


def _language_of(passages: Sequence[str], served: Collection[str], target: str) -> str:
    from dragoman.text.detection import detect, detect_items

    if not (found := detect("\n".join(passages), {*served, target})):
        return target  # without words, there is nothing to translate
    if found[0].language in served:
        return found[0].language
    # A few long passages, such as quotations or lorem ipsum, can outweigh all the others.
    sample = passages[:: 1 + len(passages) // _VOTING_PASSAGES]
    votes = Counter(each.best.language for each in detect_items(sample, served, target) if each)
    winners = [language for language, _ in votes.most_common(1) if language in served]
    return winners[0] if winners else found[0].language


async def translate_file(
    service: TextTranslator,
    prepared: PreparedFile,
    output: BinaryIO,
    *,
    options: TextOptions,
    model: str | None = None,
    memory: Memory | None = None,
    on_progress: OnProgress | None = None,
    on_units: Callable[[TranslatedUnits], None] | None = None,
    exclusions: Exclusions = Exclusions(),  # noqa: B008 (it is frozen)
) -> FileTranslation:
    """Translates as bulk work, and writes to an empty stream. Cancelling stops the decoding."""
    units = [unit for unit in prepared.document.units if unit.previous is None]
    translator = UnitTranslator(service, options, model, memory)
    left_out = await off_the_loop(lambda: exclusions.units_of(prepared.document))
    wanted = [unit for unit in units if unit not in left_out]
    translated = await translator.translate(prepared.file, wanted, on_progress)
    translated.contents |= {u: u.content for u in units if u in left_out and u.key is not None}
    await off_the_loop(lambda: prepared.write(translated.contents, output))
    if on_units:
        on_units(translated)
    return FileTranslation(
        source=prepared.file.source,
        target=prepared.file.target,
        format=prepared.format.name,
        characters=sum(len(text_of(unit.content)) for unit in wanted),
        kept=len(prepared.document.units) - len(units),
        model=translated.model,
        warnings=(*prepared.warnings, *chain.from_iterable(translated.warnings.values())),
    )


async def translate_path(
    service: TextTranslator,
    path: Path,
    output: Path,
    *,
    source: str,
    target: str,
    format: str | None,
    encoding: str | None,
    merge: bool,
    limits: FileLimits,
    **how: Any,
) -> FileTranslation:
    """Like `translate_file`, for files on disk. The output is written whole or not at all."""
    with open_binary(path) as stream:
        prepared = await prepare_file(
            stream,
            str(path),
            source=source,
            target=target,
            format=format,
            encoding=encoding,
            limits=limits,
            served=service.sources(target) if normalise_code(source) == AUTO else (),
        )
        existing = Merge(prepared, output)
        if merge:
            existing = await off_the_loop(lambda: merge_with(prepared, path, output))
        with replacing(output, existing.holds_the_output) as new:
            result = await translate_file(service, existing.prepared, new.stream, **how)
    return replace(result, copy=new.copy)


def output_name(name: str, target: str) -> str:
    """What a file's translation is called: `report.de.docx`. A template becomes a catalogue."""
    path = PurePath(name)
    return f"{path.stem}.{target}{translated_suffix(path.suffix)}"


def translated_suffix(suffix: str) -> str:
    return ".po" if suffix.lower() == ".pot" else suffix
