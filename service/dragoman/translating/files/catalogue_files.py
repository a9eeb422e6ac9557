"""Tells which translations of one file are a project's work, since they need a state."""

from codecs import BOM_UTF8
from collections.abc import Sequence
from pathlib import Path

from dragoman.common.files import open_binary
from dragoman.common.languages import AUTO, ENGLISH, normalise_code
from dragoman.formats.recognition import HEAD_BYTES, recognise
from dragoman.formats.source_file import FileLimits, SourceFile
from dragoman.formats.table import Format
from dragoman.translating.files.file_translation import read_and_detect


def needs_a_state(source: Path, output: Path, format: str | None, *, is_shared: bool) -> bool:
    """Whether a catalogue goes from a file on the disk into another or, if shared, into itself.

    Only a state tells which messages' sources have changed.
    """
    if not (source.is_file() and output.parent.is_dir()):
        return False
    if output.exists() and not (output.is_file() and (is_shared or not output.samefile(source))):
        return False
    return is_shared or _format_of(source, format).is_catalogue


def holds_all_languages(
    path: Path,
    format: str | None,
    source: str,
    targets: Sequence[str],
    encoding: str | None,
    limits: FileLimits,
) -> bool:
    """Whether the targets can share a file with the source. A table's headings decide that."""
    if not path.is_file():
        return False
    if (found := _format_of(path, format)).name not in ("csv", "tsv"):
        return found.holds_all_languages
    encoding = encoding_in_place(path, encoding)
    # No model is there yet to help detection, which begins with the English column.
    sources = (ENGLISH, AUTO) if normalise_code(source) == AUTO else (source,)

    def has_columns(source: str, target: str) -> bool:
        with open_binary(path) as stream:
            file = SourceFile(
                stream=stream,
                name=str(path),
                source=source,
                target=target,
                encoding=encoding,
                limits=limits,
            )
            return read_and_detect(file, format, ()).format.holds_all_languages

    return all(any(has_columns(each, target) for each in sources) for target in targets)


def encoding_in_place(path: Path, stated: str | None) -> str | None:
    """The stated one, until a translation has rewritten the file in UTF-8 with its mark."""
    with open_binary(path) as stream:
        return None if stream.read(len(BOM_UTF8)) == BOM_UTF8 else stated


def _format_of(path: Path, format: str | None) -> Format:
    with open_binary(path) as stream:
        return recognise(str(path), stream.read(HEAD_BYTES), format)
