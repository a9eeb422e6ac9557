"""Java's `.properties`, whose values with arguments are patterns of `MessageFormat`."""

import re
from collections.abc import Callable, Iterator
from functools import partial

from dragoman.formats.catalogues import message_format as patterns
from dragoman.formats.catalogues import printf
from dragoman.formats.catalogues.catalogue import Catalogue, CatalogueEntry
from dragoman.formats.catalogues.merging import CatalogueFormat
from dragoman.formats.document import Document, Translations, Unit
from dragoman.formats.source_file import SourceFile
from dragoman.formats.splicing import spell
from dragoman.text.core.content import Content
from dragoman.text.results import TextWarning

_NEXT_LINE = r"\\(?:\r\n?+|\n)[ \t\f]*+"
_GAP = rf"(?:[ \t\f]|{_NEXT_LINE})*+"
_LINE = re.compile(
    rf"""[ \t\f]*+(?:(?P<comment>[\#!][^\r\n]*+)
    | (?P<key>(?:[^\\=:\ \t\f\r\n]++|{_NEXT_LINE}|\\.)*+){_GAP}[=:]?+{_GAP}
      (?P<value>(?:[^\\\r\n]++|{_NEXT_LINE}|\\.|\\\Z)*+))(?:\r\n?|\n|\Z)""",
    re.VERBOSE,
)
_ESCAPE = re.compile(rf"{_NEXT_LINE}|((?:\\u[0-9a-fA-F]{{4}})++)|\\(.?)")
_LETTERS = {"t": "\t", "n": "\n", "r": "\r", "f": "\f"}
_ESCAPED = str.maketrans({"\\": r"\\"} | {sign: "\\" + name for name, sign in _LETTERS.items()})
_BEYOND_ASCII = re.compile(r"[^\0-~]")
_UNPRINTABLE = re.compile(r"[\0-\x1f\x7f-\xa0]")


def read_properties(file: SourceFile) -> Document:
    return CatalogueFormat(_read, _decode).parse(file)


def _decode(file: SourceFile) -> str:
    """As Java does, take what is not UTF-8 for Latin-1. Its escapes hold in either encoding."""
    text = file.text(legacy="cp1252")
    file.stream.seek(0)
    return text if file.stream.read().endswith(text.encode()) else _BEYOND_ASCII.sub(_by_code, text)


def _read(catalogue: Catalogue) -> None:
    pairs = list(_pairs(catalogue))
    values = [_unescape(catalogue, pair, "value") for pair, _ in pairs]
    # Some programs format every message, and their files show it in those without arguments.
    plain = [value for value in values if "'" in value and not patterns.is_pattern(value)]
    always = bool(plain) and not any(map(patterns.has_lone_apostrophe, plain))
    # A file of ASCII may be read as Latin-1, so its translation is ASCII too.
    is_ascii = catalogue.text.isascii() and (catalogue.earlier or catalogue).text.isascii()
    earlier = {e.key: e.held for e in catalogue.earlier.root.walk()} if catalogue.earlier else {}
    entries = catalogue.root.children = []
    for (pair, comment), value in zip(pairs, values, strict=True):
        key = catalogue.unique(_unescape(catalogue, pair, "key"))
        entries.append(entry := CatalogueEntry(key, pair.start("key"), pair.end("value"), comment))
        if value.strip() in ("", "true", "false"):
            continue
        entry.held, write = _read_value(key, value, always=always)
        if earlier.get(key) and earlier[key].keys() != entry.held.keys():
            catalogue.keep_other_forms(f"key {key}")
            continue
        if key in entry.held and patterns.has_choice(value):
            message = "the branches of its choices were kept as they are"
            catalogue.warnings.append(TextWarning("not_translated", message, f"key {key}"))
        units = [catalogue.add(Unit(c, f"key {key}", key=k)) for k, c in entry.held.items()]
        catalogue.edit(*pair.span("value"), partial(_write, units, write, is_ascii=is_ascii))


def _pairs(catalogue: Catalogue) -> Iterator[tuple[re.Match[str], int | None]]:
    """Each key and value, with the start of the comments just above it."""
    comment = None
    for line in _LINE.finditer(catalogue.text):
        if line["comment"]:
            comment = line.start("comment") if comment is None else comment
            continue
        if line["key"] or line["value"]:
            yield line, comment
        comment = None


def _read_value(
    key: str, value: str, *, always: bool
) -> tuple[dict[str, Content], Callable[[list[Content]], str]]:
    """A value's texts by key, and what joins their translations."""
    if choice := patterns.Choice.read(value):
        texts = {f"{key}[{limit}]": content for limit, content in choice.branches.items()}
        return texts, lambda found: choice.write(dict(zip(choice.branches, found, strict=True)))
    is_pattern = patterns.is_pattern(value)
    if is_pattern and patterns.has_lone_apostrophe(value):
        return {key: [value]}, lambda found: patterns.write_safely(found[0])
    if is_pattern or (always and "''" in value):
        return {key: patterns.read_pattern(value)}, lambda found: patterns.write_pattern(found[0])
    if printf.has_arguments(value):
        return {key: [value]}, lambda found: spell(printf.escape_new_percents([value], found[0]))
    return {key: [value]}, lambda found: (patterns.write_safely if always else spell)(found[0])


def _write(
    units: list[Unit], join: Callable[[list[Content]], str], found: Translations, *, is_ascii: bool
) -> str | None:
    contents = [found.get(unit, unit.content) for unit in units]
    if contents == [unit.content for unit in units]:
        return None
    text = _UNPRINTABLE.sub(_by_code, join(contents).translate(_ESCAPED))
    text = _BEYOND_ASCII.sub(_by_code, text) if is_ascii else text
    return "\\" + text if text.startswith((" ", "=", ":")) else text


def _unescape(catalogue: Catalogue, pair: re.Match[str], group: str) -> str:
    def unescape(escape: re.Match[str]) -> str:
        if escape[1]:
            return bytes.fromhex(escape[1].replace("\\u", "")).decode("utf-16-be", "replace")
        if escape[2] == "u":
            raise catalogue.error(pair.start(group), "\\u must be followed by four hex digits")
        return _LETTERS.get(escape[2], escape[2] or "")

    return _ESCAPE.sub(unescape, pair[group])


def _by_code(character: re.Match[str]) -> str:
    return "\\u" + character[0].encode("utf-16-be").hex(" ", 2).upper().replace(" ", "\\u")
