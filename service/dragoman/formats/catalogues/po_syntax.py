"""The syntax of gettext's PO files: entries with their offsets, and quoted strings."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from sys import intern
from typing import TextIO

from dragoman.formats.splicing import Lines

_QUOTED = r'"(?:[^"\\\r\n]++|\\[^\r\n])*+"'
_STRING = re.compile(_QUOTED)
_TOKEN = re.compile(
    rf"""\s*+(?:
        (?P<comment>\#[^\r\n]*+)
      | (?P<field>(?P<keyword>msgctxt|msgid_plural|msgid|msgstr\[\d{{1,3}}\]|msgstr|domain)
                  (?:\s*+{_QUOTED})++)
      | (?P<other>\S) )""",
    re.VERBOSE,
)
_FIELD_ORDER = re.compile(r"(?:msgctxt )?msgid (?:msgstr|msgid_plural(?: msgstr\[\d+\])+)")
_ESCAPE = re.compile(r"(?:\\(?:[0-7]{1,3}|x[0-9a-fA-F]{1,2}))++|\\(.)")
_BYTE = re.compile(r"\\(x?)(\w+)")
_LETTERS = dict(zip('ntrabfv"\\', '\n\t\r\a\b\f\v"\\', strict=True))
_ESCAPED = str.maketrans({character: "\\" + letter for letter, character in _LETTERS.items()})
_BLOCK, _LONGEST_BLOCK = 2**16, 2**21  # characters of a stream that are parsed at once
_WIDTH = 79  # gettext's own
_LINE = re.compile(r"[^\n]*+\n|[^\n]++")
_WORD = re.compile(r"[^ ]*+ ++|[^ ]++")


@dataclass(slots=True)
class Field:
    value: str
    start: int
    end: int


@dataclass(slots=True)
class PoEntry:
    comments: list[Field] = field(default_factory=list)
    fields: dict[str, Field] = field(default_factory=dict)  # by keyword, in order

    def value(self, keyword: str) -> str:
        return self.fields[keyword].value if keyword in self.fields else ""

    @property
    def key(self) -> str:
        """The context and the message, joined as gettext joins them."""
        context = self.value("msgctxt") + "\x04" if "msgctxt" in self.fields else ""
        return context + self.value("msgid")

    @property
    def translations(self) -> list[Field]:
        return [each for keyword, each in self.fields.items() if keyword.startswith("msgstr")]

    @property
    def flag_lines(self) -> list[Field]:
        return [comment for comment in self.comments if comment.value.startswith("#,")]

    @property
    def flags(self) -> list[str]:
        return [flag.strip() for line in self.flag_lines for flag in line.value[2:].split(",")]

    @property
    def fields_start(self) -> int:
        return next(iter(self.fields.values())).start

    @property
    def start(self) -> int:
        return self.comments[0].start if self.comments else self.fields_start

    @property
    def end(self) -> int:
        return self.translations[-1].end


def read_entries(lines: Lines) -> Iterator[PoEntry]:
    """Yield the live entries. Obsolete ones (`#~`) are passed over, with their comments."""
    entry, position, is_whole = PoEntry(), 0, False
    while token := _TOKEN.match(lines.text, position):
        position = token.end()
        if token["other"]:
            raise lines.error(position - 1, "expected msgid, msgstr, a string or a comment")
        keyword = token["keyword"] or ""
        if is_whole and not keyword.startswith("msgstr"):
            yield _checked(entry, lines)
            entry = PoEntry()
        is_whole = keyword.startswith("msgstr")
        if comment := token["comment"]:
            entry.comments.append(Field(comment, *token.span("comment")))
            if comment.startswith("#~"):
                entry.comments.clear()
        elif keyword in entry.fields:
            raise lines.error(token.start("field"), f"this entry has {keyword} twice")
        elif keyword != "domain":
            entry.fields[intern(keyword)] = Field(_unquote(token["field"]), *token.span("field"))
    if entry.fields:
        yield _checked(entry, lines)


def stream_entries(text: TextIO) -> Iterator[tuple[Lines, PoEntry]]:
    """Yield the entries of a file of any size, each with the block that its offsets are in."""
    for block in _blocks(text):
        for entry in read_entries(block):
            yield block, entry


def _blocks(text: TextIO) -> Iterator[Lines]:
    block: list[str] = []
    first, size, has_ended = 1, 0, False
    while line := text.readline(_LONGEST_BLOCK + 1):
        start = line.lstrip()
        if start.startswith(("#", "msg")):
            if has_ended and size > _BLOCK and not start.startswith("msgstr"):
                yield Lines("".join(block), first)
                block, first, size = [], first + len(block), 0
            has_ended = start.startswith(("msgstr", "#~"))
        block.append(line)
        if (size := size + len(line)) > _LONGEST_BLOCK:
            limit = f"{_LONGEST_BLOCK:,} characters"
            raise Lines("", first + len(block) - 1).error(0, f"an entry is longer than {limit}")
    yield Lines("".join(block), first)


def write_field(keyword: str, value: str, newline: str) -> str:
    """Broken after line feeds and at spaces, as gettext's tools do."""
    lines = [line.translate(_ESCAPED) for line in _LINE.findall(value)]
    if len(lines) <= 1 and len(whole := f'{keyword} "{"".join(lines)}"') <= _WIDTH:
        return whole
    wrapped = [f'"{piece}"' for line in lines for piece in _wrap(line)]
    return newline.join([f'{keyword} ""', *wrapped])


def _wrap(line: str) -> Iterator[str]:
    piece = ""
    for word in _WORD.findall(line):
        if piece and len(piece) + len(word) + len('""') > _WIDTH:
            yield piece
            piece = ""
        piece += word
    yield piece


def _checked(entry: PoEntry, lines: Lines) -> PoEntry:
    if not _FIELD_ORDER.fullmatch(found := " ".join(entry.fields)):
        expected = "msgid and msgstr, or msgid, msgid_plural and msgstr[0]"
        raise lines.error(entry.fields_start, f"an entry needs {expected}, not {found}")
    return entry


def _unquote(strings: str) -> str:
    if "\\" not in strings:
        return "".join(strings.split('"')[1::2])
    return "".join(_ESCAPE.sub(_unescape, each[1:-1]) for each in _STRING.findall(strings))


def _unescape(escape: re.Match[str]) -> str:
    if escape[1]:
        return _LETTERS.get(escape[1], escape[0])
    codes = (int(digits, 16 if x else 8) % 256 for x, digits in _BYTE.findall(escape[0]))
    return bytes(codes).decode(errors="replace")
