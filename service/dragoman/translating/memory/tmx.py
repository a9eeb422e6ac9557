"""TMX, in which translation tools exchange their memories."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from importlib.metadata import version
from typing import TextIO
from xml.sax.saxutils import escape, quoteattr

from dragoman.common.languages import normalise_code
from dragoman.errors import InputError
from dragoman.formats.catalogues.xml_elements import XmlElement, stream_elements
from dragoman.formats.xml_parser import fit_for_xml
from dragoman.translating.memory.entries import NAMELESS_CODE, Entry
from dragoman.translating.memory.inline_codes import segment_text

_ANY_LANGUAGE = "*all*"
_MOST_LANGUAGES = 256
_CODE = re.compile(f"({NAMELESS_CODE.pattern})")


def read_tmx(text: TextIO) -> Iterator[Entry]:
    """Yield entries from each unit's source language to its others, or else in every direction."""
    file_source = _ANY_LANGUAGE
    for _, element in stream_elements(text, "tmx", ("header", "tu")):
        if element.local_name == "header":
            file_source = element.attributes.get("srclang") or _ANY_LANGUAGE
            continue
        texts, stated = _by_language(element), element.attributes.get("srclang") or file_source
        for source in [each for each in texts if _same(each, stated)] or texts:
            others = (target for target in texts if not _same(source, target))
            yield from (Entry(source, target, texts[source], texts[target]) for target in others)


def _by_language(unit: XmlElement) -> dict[str, str]:
    texts: dict[str, str] = {}
    numbers: dict[str, int] = {}
    for variant in unit.elements("tuv"):
        if not (language := variant.attributes.get("xml:lang") or variant.attributes.get("lang")):
            raise InputError(f"line {variant.line}: a <tuv> has no xml:lang")
        if len(texts) >= _MOST_LANGUAGES:
            raise InputError(f"line {unit.line}: a <tu> has more than {_MOST_LANGUAGES} languages")
        for segment in variant.elements("seg"):
            if (text := segment_text(segment, numbers)).strip():
                texts[language] = text
    return texts


@lru_cache(maxsize=1024)
def _same(code: str, other: str) -> bool:
    return normalise_code(code) == normalise_code(other)


def write_tmx(entries: Iterable[Entry]) -> Iterator[bytes]:
    """A TMX 1.4 file, piece by piece."""
    yield (
        '<?xml version="1.0" encoding="UTF-8"?>\n<tmx version="1.4">\n'
        f'<header creationtool="Dragoman" creationtoolversion="{version("dragoman")}" '
        f'segtype="sentence" o-tmf="Dragoman" adminlang="en" srclang="{_ANY_LANGUAGE}" '
        'datatype="plaintext"/>\n<body>\n'
    ).encode()
    for entry in entries:
        source, target = quoteattr(entry.source_language), quoteattr(entry.target_language)
        unit = (
            f"<tu srclang={source}>"
            f"<tuv xml:lang={source}><seg>{_segment(entry.source)}</seg></tuv>"
            f"<tuv xml:lang={target}><seg>{_segment(entry.target)}</seg></tuv></tu>\n"
        )
        yield fit_for_xml(unit, "\ufffd").encode()
    yield b"</body>\n</tmx>\n"


def _segment(text: str) -> str:
    pieces = _CODE.split(text)  # text, code, text, ...
    return "".join(
        _element(piece) if index % 2 else escape(piece, {"\r": "&#13;"})
        for index, piece in enumerate(pieces)
    )


def _element(code: str) -> str:
    number = code.strip("</gx>")
    if code.startswith("<x"):
        return f'<ph x="{number}"/>'
    return f'<ept i="{number}"/>' if code.startswith("</") else f'<bpt i="{number}" x="{number}"/>'
