"""Reads a file of any format into a document."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pkgutil import resolve_name
from typing import BinaryIO

from dragoman.common.encodings import EncodingError, declare_utf8
from dragoman.errors import InputError
from dragoman.formats.document import Document, Translations
from dragoman.formats.paragraphs import Paragraphs
from dragoman.formats.reading import read_with_places
from dragoman.formats.reading_budget import reading_budget
from dragoman.formats.recognition import HEAD_BYTES, ZIP, recognise
from dragoman.formats.source_file import SourceFile
from dragoman.formats.table import Format
from dragoman.text.core.content import text_of
from dragoman.text.options import TextOptions
from dragoman.text.results import TextWarning


@dataclass(frozen=True)
class PreparedFile:
    """A file that has been read, and waits for its translations."""

    file: SourceFile
    format: Format
    document: Document
    is_archive: bool = False

    @property
    def source(self) -> str:
        return self.file.source

    @property
    def is_catalogue(self) -> bool:
        """Whether it merges by keys with an earlier translation. A table's headings decide that."""
        return self.format.is_catalogue or self.document.holds_all_languages

    @property
    def characters(self) -> int:
        """How much text there is to translate."""
        return sum(len(text_of(unit.content)) for unit in self.document.units)

    @property
    def warnings(self) -> list[TextWarning]:
        """Those of reading and, once it is done, of writing."""
        return [*dict.fromkeys([*self.file.warnings, *self.document.warnings])]

    def write(self, translations: Translations, output: BinaryIO) -> None:
        with _naming(self.file.name):
            self.document.write(translations, output)


def read_file(file: SourceFile, format: str | None = None) -> PreparedFile:
    """Read a file, or refuse it. Without a `format`, its name and first bytes decide."""
    if file.stream.seek(0, os.SEEK_END) > file.limits.size:
        raise InputError(
            f"{file.name} is over the limit of {file.limits.size:,} bytes", code="too_large"
        )
    file.stream.seek(0)
    head = file.stream.read(HEAD_BYTES)
    found = recognise(file.name, head, format)
    file.stream.seek(0)
    file = replace(file, signs=found.signs, warnings=[])
    with _naming(file.name), reading_budget(file.limits.characters):
        if found.is_text:
            prepared = _read_as_text(file, found)
        else:
            reader: Callable[[SourceFile], Document] = resolve_name(found.reader)
            if (document := reader(file)).holds_all_languages:
                found = replace(found, holds_all_languages=True)
            prepared = PreparedFile(file, found, document, is_archive=head.startswith(ZIP))
    if (limit := file.limits.characters) and (characters := prepared.characters) > limit:
        message = f"{file.name} has {characters:,} characters and the limit is {limit:,}"
        raise InputError(message, code="too_large")
    return prepared


def _read_as_text(file: SourceFile, format: Format) -> PreparedFile:
    text = file.text()
    if format.name in ("html", "xml"):
        text = declare_utf8(text)
    options = TextOptions(
        format=format.name,
        max_depth=file.limits.depth,
        keep_anchors=file.keep_anchors,
        kept_languages=file.kept_languages,
    )
    document = read_with_places(text, options, (file.source, file.target))
    is_one_unit = format.name in ("text", "srt")
    return PreparedFile(
        file, format, Paragraphs(document, file.source) if is_one_unit else document
    )


@contextmanager
def _naming(name: str) -> Iterator[None]:
    """Puts the file's name before an error that lacks it."""
    try:
        yield
    except InputError as error:
        if isinstance(error, EncodingError) or str(error).startswith(name):
            error.code = "unreadable_file"
            raise
        raise InputError(f"{name}: {error}", code="unreadable_file") from None
