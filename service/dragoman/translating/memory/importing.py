"""Reads the entries of a TMX, PO or XLIFF file as a stream, so that its size does not matter."""

from collections.abc import Iterator
from pathlib import PurePath
from typing import BinaryIO

from dragoman.common.files import decode_stream
from dragoman.errors import InputError
from dragoman.translating.memory.entries import Entry
from dragoman.translating.memory.po_entries import read_po_entries
from dragoman.translating.memory.tmx import TmxEntries
from dragoman.translating.memory.xliff_entries import XliffEntries

_EXTENSIONS = (".tmx", ".po", ".xlf", ".xliff")


def read_entries(
    stream: BinaryIO, name: str, *, source: str | None = None, target: str | None = None
) -> Iterator[Entry]:
    """The name's extension gives the format. The languages count where the file names none."""
    extension = PurePath(name).suffix.lower()
    if extension not in _EXTENSIONS:
        raise InputError(f"{name} is no memory: its name must end in {', '.join(_EXTENSIONS)}")
    with decode_stream(stream, name) as text:
        try:
            if extension == ".po":
                yield from read_po_entries(text, source, target)
            else:
                reader = TmxEntries() if extension == ".tmx" else XliffEntries(source, target)
                yield from reader.read(text)
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
