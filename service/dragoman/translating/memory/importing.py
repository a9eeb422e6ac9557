"""Reads the entries of a TMX, PO or XLIFF file as a stream, so that its size does not matter."""

import re
from collections.abc import Callable, Iterator
from pathlib import PurePath
from typing import BinaryIO, TextIO

from dragoman.common.encodings import decode_stream
from dragoman.common.languages import ENGLISH, normalise_code
from dragoman.errors import InputError
from dragoman.formats.catalogues.po_syntax import stream_entries
from dragoman.formats.catalogues.xliff_segments import UNITS, inherited_from, segments_of
from dragoman.formats.catalogues.xml_elements import stream_elements
from dragoman.translating.memory.entries import BILINGUAL, LONGEST_ENTRY, Entry
from dragoman.translating.memory.inline_codes import segment_text
from dragoman.translating.memory.tmx import read_tmx

_PO_LANGUAGE = re.compile(r"^(X-Source-)?Language: *+([\w-]++)", re.MULTILINE)


def read_entries(
    stream: BinaryIO,
    name: str,
    *,
    source: str | None = None,
    target: str | None = None,
    warn: Callable[[str], None] | None = None,  # if the encoding is a guess
) -> Iterator[Entry]:
    """Read a file in the format of its extension. The languages count where it names none."""
    extension = PurePath(name).suffix.lower()
    if extension not in BILINGUAL:
        raise InputError(
            f"{name} is no memory without its translation; only {', '.join(BILINGUAL)} hold both"
        )
    languages = [normalise_code(source or ENGLISH), normalise_code(target)] if target else []
    with decode_stream(stream, name, languages=languages, warn=warn) as text:
        try:
            if extension == ".tmx":
                yield from read_tmx(text)
            else:
                yield from (_read_po if extension == ".po" else _read_xliff)(text, source, target)
        except InputError as error:
            raise InputError(f"{name}: {error}") from None


def _read_po(text: TextIO, source: str | None, target: str | None) -> Iterator[Entry]:
    for lines, entry in stream_entries(text):
        translations = [each.value for each in entry.translations]
        originals = entry.value("msgid"), entry.value("msgid_plural")
        if max(map(len, (*originals, *translations))) > LONGEST_ENTRY:
            raise lines.error(entry.start, f"a message is longer than {LONGEST_ENTRY:,} characters")
        if not originals[0]:
            named = dict(_PO_LANGUAGE.findall(translations[0]))
            source, target = named.get("X-Source-") or source, named.get("") or target
        # With more than two plural forms, the English text does not say which of them is meant.
        elif "fuzzy" not in entry.flags and len(translations) <= 2:
            for pair in zip(originals, (translations[0], translations[-1]), strict=True):
                if all(map(str.strip, pair)):
                    if not target:
                        raise lines.error(entry.start, "the header names no Language")
                    yield Entry(source or ENGLISH, target, *pair)


def _read_xliff(text: TextIO, source: str | None, target: str | None) -> Iterator[Entry]:
    for ancestors, unit in stream_elements(text, "xliff", UNITS):
        for segment in segments_of(unit, inherited_from(ancestors)):
            if not segment.target or segment.is_unfinished:
                continue
            numbers: dict[str, int] = {}
            texts = segment_text(segment.source, numbers), segment_text(segment.target, numbers)
            if all(map(str.strip, texts)):
                stated = segment.stated_languages
                first, second = stated[0] or source, stated[1] or target
                if not (first and second):
                    missing = "target" if first else "source"
                    raise InputError(f"line {unit.line}: the file names no {missing} language")
                yield Entry(first, second, *texts)
