"""TMX, in which translation tools exchange their memories."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from importlib.metadata import version
from xml.sax.saxutils import escape, quoteattr

from dragoman.common.languages import normalise_code
from dragoman.errors import InputError
from dragoman.translating.memory.entries import NAMELESS_CODE, Entry
from dragoman.translating.memory.xml_entries import SegmentText, XmlEntries

_ANY_LANGUAGE = "*all*"
_MOST_LANGUAGES = 256
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_CODE = re.compile(f"({NAMELESS_CODE.pattern})")


class TmxEntries(XmlEntries):
    """Entries lead from a unit's source language to each other; without one, in every direction."""

    root = "tmx"

    def __init__(self) -> None:
        super().__init__()
        self._file_source = self._unit_source = _ANY_LANGUAGE
        self._language = ""
        self._texts: dict[str, str] = {}
        self._numbers: dict[str, int] = {}

    def start(self, name: str, attributes: Mapping[str, str]) -> None:
        if name == "seg":
            self.segment = SegmentText(self._numbers)
        elif name == "tuv":
            self._language = attributes.get("xml:lang") or attributes.get("lang") or ""
            if not self._language:
                raise InputError("a <tuv> has no xml:lang")
            if len(self._texts) >= _MOST_LANGUAGES:
                raise InputError(f"a <tu> has more than {_MOST_LANGUAGES} languages")
        elif name == "tu":
            self._unit_source = attributes.get("srclang") or self._file_source
            self._texts, self._numbers = {}, {}
        elif name == "header":
            self._file_source = attributes.get("srclang") or _ANY_LANGUAGE

    def end(self, name: str, text: str) -> None:
        if name == "seg" and text.strip():
            self._texts[self._language] = text
        elif name == "tu":
            sources = [each for each in self._texts if _same(each, self._unit_source)]
            self.found += [
                Entry(source, target, self._texts[source], self._texts[target])
                for source in sources or self._texts
                for target in self._texts
                if not _same(source, target)
            ]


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
        yield _NOT_XML.sub("\ufffd", unit).encode()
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
