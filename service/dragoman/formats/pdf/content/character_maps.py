"""Tells which text a font's codes stand for: by a CMap, an encoding, or the names of glyphs."""

import re
from bisect import bisect_right
from typing import Any

from pypdf._codecs import adobe_glyphs, charset_encoding

from dragoman.formats.pdf.content.operators import operators
from dragoman.formats.pdf.objects import array, entry, number, resolved, stream_data

_UNICODE_NAME = re.compile(r"uni((?:[\dA-F]{4})+)|u([\dA-F]{4,5})")
_BUILT_IN = re.compile(rb"dup\s+(\d{1,3})\s*(/[\w.]+)\s+put")
# Adobe's predefined CMaps, by a part of their names.
_CODECS = {
    "UCS2": "utf-16-be",
    "UTF16": "utf-16-be",
    "UTF8": "utf-8",
    "RKSJ": "cp932",
    "GB": "gb18030",
    "B5": "big5hkscs",
    "KSC": "cp949",
    "EUC": "euc_jp",
}


class CMap:
    """A map from codes to text (`ToUnicode`), or from codes to CIDs."""

    def __init__(self, data: bytes) -> None:
        self.code_spaces: list[tuple[bytes, bytes]] = []
        self._single: dict[int, bytes | float] = {}
        self._ranges: list[tuple[int, int, object]] = []
        for operator, operands, _, _ in operators(data):
            pairs = zip(operands[::2], operands[1::2], strict=False)
            if operator == b"endcodespacerange":
                self.code_spaces += [
                    (low, high) for low, high in pairs if _are_codes(low, high) and low
                ]
            elif operator in (b"endbfchar", b"endcidchar"):
                self._single |= {int.from_bytes(code): to for code, to in pairs if _are_codes(code)}
            elif operator in (b"endbfrange", b"endcidrange"):
                triples = zip(operands[::3], operands[1::3], operands[2::3], strict=False)
                self._ranges += [
                    (int.from_bytes(low), int.from_bytes(high), to)
                    for low, high, to in triples
                    if _are_codes(low, high)
                ]
        self._ranges.sort(key=lambda each: each[0])

    def text(self, code: int) -> str | None:
        found = self._look_up(code)
        if not isinstance(found, bytes):
            return None
        return found.decode("latin-1" if len(found) == 1 else "utf-16-be", "replace")

    def cid(self, code: int) -> int:
        found = self._look_up(code)
        return int(found) if isinstance(found, float) else code

    def _look_up(self, code: int) -> bytes | float | None:
        if code in self._single:
            return self._single[code]
        index = bisect_right(self._ranges, code, key=lambda each: each[0]) - 1
        if index < 0 or code > self._ranges[index][1]:
            return None
        offset, first = code - self._ranges[index][0], self._ranges[index][2]
        if isinstance(first, list):
            listed: object = first[offset] if offset < len(first) else None
            return listed if isinstance(listed, bytes) else None
        if isinstance(first, bytes):
            return ((int.from_bytes(first) + offset) % (1 << 8 * len(first))).to_bytes(len(first))
        return first + offset if isinstance(first, float) else None


def _are_codes(*values: object) -> bool:
    return all(isinstance(value, bytes) for value in values)


def codec_of(cmap_name: str) -> str | None:
    return next((codec for part, codec in _CODECS.items() if part in cmap_name), None)


def simple_encoding(font: Any, name: str) -> dict[int, str | None]:
    """The text of each code of a font whose codes are single bytes."""
    encoding = entry(font, "/Encoding")
    base = encoding if isinstance(encoding, str) else entry(encoding, "/BaseEncoding")
    table: dict[int, str | None] = {}
    if isinstance(base, str) and base in charset_encoding:
        table |= enumerate(charset_encoding[base])
    elif f"/{name}" in charset_encoding:  # Symbol and ZapfDingbats
        table |= enumerate(charset_encoding[f"/{name}"])
    elif built_in := _built_in_encoding(font):
        table |= built_in
    elif not _has_private_codes(font):
        table |= enumerate(charset_encoding["/StandardEncoding"])
    code = 0
    for each in map(resolved, array(entry(encoding, "/Differences"))):
        if isinstance(each, str):
            # pdfTeX names the glyphs of its bitmap fonts after their codes.
            table[code] = chr(code % 256) if each == f"/a{code}" else _text_of_glyph(each)
            code += 1
        else:
            code = int(number(each))
    return table


def _built_in_encoding(font: Any) -> dict[int, str | None]:
    header = stream_data(entry(font, "/FontDescriptor", "/FontFile")).partition(b"eexec")[0]
    return {int(code): _text_of_glyph(name.decode()) for code, name in _BUILT_IN.findall(header)}


def _has_private_codes(font: Any) -> bool:
    """Whether the program that made a subset has numbered its glyphs as it pleased."""
    is_symbolic = int(number(entry(font, "/FontDescriptor", "/Flags"))) & 4
    kind = entry(font, "/Subtype")
    return kind == "/Type3" or (kind == "/TrueType" and bool(is_symbolic))


def _text_of_glyph(name: str) -> str | None:
    """By the rules of the Adobe Glyph List: "f_i.alt" is "fi"."""
    text = ""
    for part in name[1:].partition(".")[0].split("_"):
        if known := adobe_glyphs.get(f"/{part}"):
            text += known
        elif spelt := _UNICODE_NAME.fullmatch(part):
            four_digits = bytes.fromhex(spelt[1] or "").decode("utf-16-be", "replace")
            text += four_digits or chr(int(spelt[2], 16))
        else:
            return None
    return text
