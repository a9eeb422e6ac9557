"""Decodes the strings that a font of the source shows: each code's text and width."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache
from statistics import fmean
from string import ascii_lowercase
from typing import Any, NamedTuple

import regex
import uharfbuzz as hb
from pypdf._codecs.core_font_metrics import CORE_FONT_METRICS

from dragoman.formats.pdf.content.character_maps import CMap, codec_of, simple_encoding
from dragoman.formats.pdf.content.font_traits import traits_of
from dragoman.formats.pdf.limits import take_steps
from dragoman.formats.pdf.objects import (
    Resource,
    array,
    entry,
    matrix,
    number,
    resolved,
    stream_data,
)

UNMAPPED = "\ufffd"
_SUBSET_TAG = re.compile(r"^/?([A-Z]{6}\+)?")
_NO_TEXT = regex.compile(r"[[\p{Cc}\p{Co}\p{Cs}\p{Cn}\ufffd]--\s]", regex.V1)
_PRESENTATION_FORM = re.compile("[\u2f00-\u2fd5\ufb00-\ufdff\ufe70-\ufefc]")  # such as ligatures
_BYTE, _PAIR = re.compile(b"(?s)."), re.compile(b"(?s)..?")
_USUAL_WIDTH = 0.52  # ems, of a letter
_MOST_CODES = 2**16


class Character(NamedTuple):
    code: bytes
    text: str
    width: float  # in text space, at a size of 1


class SourceFont:
    def __init__(self, value: Any) -> None:
        self.resource = Resource.of(value)
        self.is_type3 = entry(value, "/Subtype") == "/Type3"
        self._is_composite = entry(value, "/Subtype") == "/Type0"
        self._glyphs = next(iter(array(entry(value, "/DescendantFonts"))), value)
        descriptor = entry(self._glyphs, "/FontDescriptor")
        name = entry(self._glyphs, "/BaseFont") or entry(descriptor, "/FontName") or ""
        name = _SUBSET_TAG.sub("", str(name))
        encoding = entry(value, "/Encoding")
        cmap_name = encoding if isinstance(encoding, str) else ""
        self.is_vertical = cmap_name.endswith("-V") or entry(encoding, "/WMode") == 1
        self._to_unicode = CMap(stream_data(entry(value, "/ToUnicode")))
        self._to_cid = CMap(stream_data(encoding))
        self._codec = codec_of(cmap_name) if self._is_composite else None
        self._character = cache(self._read_character)
        self.em = 1.0  # in text space
        if self._is_composite:
            self._widths = dict(_cid_widths(array(entry(self._glyphs, "/W"))))
            self._default_width = number(entry(self._glyphs, "/DW"), 1000) / 1000
            self._encoding = {} if entry(value, "/ToUnicode") else _own_map(self._glyphs)
        else:
            self._encoding = simple_encoding(value, name)
            self._read_simple_widths(value, name)
        take_steps(500 + 4 * len(self._widths) + len(self._encoding))
        self.letter_widths = {
            text: width / self.em
            for code, width in self._widths.items()
            if width and len(text := self._text(code)) == 1 and text in ascii_lowercase
        }
        self.traits = traits_of(name, descriptor, self.letter_widths)

    def decode(self, string: bytes) -> list[Character]:
        return list(map(self._character, self._codes(string)))

    def _read_simple_widths(self, font: Any, name: str) -> None:
        unit = abs(matrix(entry(font, "/FontMatrix"))[0]) if self.is_type3 else 0.001
        listed = enumerate(array(entry(font, "/Widths")), int(number(entry(font, "/FirstChar"))))
        self._widths = {code: number(width) * unit for code, width in listed}
        self._default_width = number(entry(font, "/FontDescriptor", "/MissingWidth")) * unit
        if not self._widths:  # one of the standard fonts, which viewers know
            known = CORE_FONT_METRICS.get(name, CORE_FONT_METRICS["Helvetica"]).character_widths
            for code, text in self._encoding.items():
                self._widths[code] = known.get(text or "", known.get(chr(code % 256), 500)) * unit
        elif self.is_type3 and any(self._widths.values()):  # its units may be pixels
            em = abs(fmean(filter(None, self._widths.values()))) / _USUAL_WIDTH
            self.em = em if em and not 0.4 < em < 2.5 else 1.0

    def _codes(self, string: bytes) -> Iterable[bytes]:
        spaces = self._to_cid.code_spaces
        if self._codec:
            codec = self._codec
            return [each.encode(codec, "replace") for each in string.decode(codec, "replace")]
        if not spaces:
            return (_PAIR if self._is_composite else _BYTE).findall(string)
        codes, start = [], 0
        while start < len(string):
            lengths = (len(lo) for lo, hi in spaces if lo <= string[start : start + len(lo)] <= hi)
            codes.append(string[start : (start := start + next(lengths, 1))])
        return codes

    def _read_character(self, code: bytes) -> Character:
        value = int.from_bytes(code)
        if self._codec:
            # Adobe's collections begin with ASCII, and their other glyphs are mostly square.
            text = code.decode(self._codec, "replace")
            is_ascii = text.isascii() and len(text) == 1
            width = self._widths.get(ord(text) - 31, 0.5) if is_ascii else self._default_width
        else:
            text = self._text(value)
            width = self._widths.get(self._to_cid.cid(value), self._default_width)
        text = _PRESENTATION_FORM.sub(lambda form: unicodedata.normalize("NFKC", form[0]), text)
        return Character(code, text, width)

    def _text(self, code: int) -> str:
        for text in (self._to_unicode.text(code), self._encoding.get(code)):
            if text is not None and not _NO_TEXT.search(text):
                return text
        return UNMAPPED


def _cid_widths(listed: list[Any]) -> Iterator[tuple[int, float]]:
    items, left = map(resolved, listed), _MOST_CODES
    for first in items:
        start, following = int(number(first)), next(items, None)
        if isinstance(following, list):
            yield from enumerate((number(each) / 1000 for each in following), start)
        else:
            width = number(next(items, None)) / 1000
            cids = range(start, min(int(number(following)) + 1, start + left))
            left -= len(cids)
            yield from ((cid, width) for cid in cids)


def _own_map(font: Any) -> dict[int, str | None]:
    """The text of each CID by the embedded font's own table, which a subset often lacks."""
    program = stream_data(entry(font, "/FontDescriptor", "/FontFile2"))
    if not program or entry(font, "/CIDToGIDMap") not in (None, "/Identity"):
        return {}
    face = hb.Face(program)
    glyph_of = hb.Font(face).get_nominal_glyph
    return {glyph_of(each): chr(each) for each in sorted(face.unicodes, reverse=True)}
