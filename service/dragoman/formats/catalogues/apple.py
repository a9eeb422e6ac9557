"""Apple's `.strings` files: `"key" = "value";`, with C comments between."""

import re
from functools import partial

from dragoman.formats.catalogues import printf
from dragoman.formats.catalogues.catalogue import Catalogue, CatalogueEntry, line_start
from dragoman.formats.catalogues.merging import CatalogueFormat
from dragoman.formats.document import Document, Unit
from dragoman.formats.source_file import SourceFile
from dragoman.formats.splicing import spell
from dragoman.text.core.content import Content

_COMMENT = r"/\*.*?\*/|//[^\r\n]*+"
_GAP = rf"(?>\s++|{_COMMENT})*+"
_STRING = r""""(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+'|[\w$/:.-]++"""
_SPACE_OR_COMMENT = re.compile(rf"\s++|{_COMMENT}", re.DOTALL)
_PAIR = re.compile(rf"(?P<key>{_STRING}){_GAP}(?:={_GAP}(?P<value>{_STRING}){_GAP})?;", re.DOTALL)
_ESCAPE = re.compile(r"((?:\\[Uu][0-9a-fA-F]{4})++)|\\([0-3][0-7]{2})|\\(.)", re.DOTALL)
_LETTERS = dict(zip('ntrabfv"\\', '\n\t\r\a\b\f\v"\\', strict=True))
_ESCAPED = str.maketrans({character: "\\" + letter for letter, character in _LETTERS.items()})


def read_apple_strings(file: SourceFile) -> Document:
    return CatalogueFormat(_read).parse(file)


def _read(catalogue: Catalogue) -> None:
    text = catalogue.text
    entries = catalogue.root.children = []
    position, comment = 0, None
    while position < len(text):
        if skipped := _SPACE_OR_COMMENT.match(text, position):
            if not skipped[0].isspace():
                starts_line = position == 0 or "\n" in line_start(text, position)
                comment = position if starts_line and comment is None else comment
            elif skipped[0].count("\n") > 1:
                comment = None  # a blank line parts it from the entry
            position = skipped.end()
        elif pair := _PAIR.match(text, position):
            entries.append(_read_pair(catalogue, pair, comment))
            position, comment = pair.end(), None
        else:
            raise catalogue.error(position, 'expected "key" = "value"; or a comment')


def _read_pair(catalogue: Catalogue, pair: re.Match[str], comment: int | None) -> CatalogueEntry:
    key = catalogue.unique(_unquote(pair["key"]))
    value = _unquote(pair["value"] or pair["key"])  # `"key";` means `"key" = "key";`
    entry = CatalogueEntry(key, *pair.span(), comments_start=comment)
    if value:
        entry.held[key] = [value]
        unit = catalogue.add(Unit([value], catalogue.line(pair.start()), key=key))
        if pair["value"]:
            catalogue.edit_value(*pair.span("value"), unit, partial(_quote, value))
        else:
            end = pair.end("key")
            catalogue.edit_value(end, end, unit, lambda content: f" = {_quote(value, content)}")
    return entry


def _quote(source: str, translation: Content) -> str:
    if printf.has_arguments(source):
        translation = printf.escape_new_percents([source], translation)
    return f'"{spell(translation).translate(_ESCAPED)}"'


def _unquote(string: str) -> str:
    return _ESCAPE.sub(_unescape, string[1:-1]) if string[0] in "\"'" else string


def _unescape(escape: re.Match[str]) -> str:
    if escape[1]:
        return bytes.fromhex(re.sub(r"\\[Uu]", "", escape[1])).decode("utf-16-be", "replace")
    return chr(int(escape[2], 8)) if escape[2] else _LETTERS.get(escape[3], escape[3])
