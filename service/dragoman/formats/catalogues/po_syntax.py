"""The syntax of gettext's PO files: entries with their offsets, and quoted strings."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from dragoman.formats.catalogues.catalogue import Catalogue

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
_WIDTH = 79  # gettext's own
_LINE = re.compile(r"[^\n]*+\n|[^\n]++")
_WORD = re.compile(r"[^ ]*+ ++|[^ ]++")


@dataclass(frozen=True)
class Field:
    value: str
    start: int
    end: int


@dataclass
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


def read_entries(catalogue: Catalogue) -> Iterator[PoEntry]:
    """The live entries. Obsolete ones (`#~`) are passed over, with their comments."""
    entry, position = PoEntry(), 0
    while token := _TOKEN.match(catalogue.text, position):
        position = token.end()
        if token["other"]:
            raise catalogue.error(position - 1, "expected msgid, msgstr, a string or a comment")
        keyword = token["keyword"] or ""
        if entry.translations and not keyword.startswith("msgstr"):
            yield _checked(entry, catalogue)
            entry = PoEntry()
        if comment := token["comment"]:
            entry.comments.append(Field(comment, *token.span("comment")))
            if comment.startswith("#~"):
                entry.comments.clear()
        elif keyword in entry.fields:
            raise catalogue.error(token.start("field"), f"this entry has {keyword} twice")
        elif keyword != "domain":
            entry.fields[keyword] = Field(_unquote(token["field"]), *token.span("field"))
    if entry.fields:
        yield _checked(entry, catalogue)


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


def _checked(entry: PoEntry, catalogue: Catalogue) -> PoEntry:
    if not _FIELD_ORDER.fullmatch(found := " ".join(entry.fields)):
        expected = "msgid and msgstr, or msgid, msgid_plural and msgstr[0]"
        raise catalogue.error(entry.fields_start, f"an entry needs {expected}, not {found}")
    return entry


def _unquote(strings: str) -> str:
    return "".join(_ESCAPE.sub(_unescape, each[1:-1]) for each in _STRING.findall(strings))


def _unescape(escape: re.Match[str]) -> str:
    if escape[1]:
        return _LETTERS.get(escape[1], escape[0])
    codes = (int(digits, 16 if x else 8) % 256 for x, digits in _BYTE.findall(escape[0]))
    return bytes(codes).decode(errors="replace")
