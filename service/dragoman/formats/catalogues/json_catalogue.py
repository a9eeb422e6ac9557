"""JSON catalogues: flat, nested, i18next, ICU, ARB, and those of browser extensions."""

import json
import re
from dataclasses import dataclass
from pathlib import PurePath

from dragoman.formats.catalogues.catalogue import Catalogue
from dragoman.formats.catalogues.merging import CatalogueFormat
from dragoman.formats.catalogues.nested import Member, NestedReader, NestedValue
from dragoman.formats.document import Document
from dragoman.formats.source_file import SourceFile

# Comments and a comma before a closing bracket are not JSON, but editors and loaders allow them.
_GAP = re.compile(r"(?:\s++|//[^\r\n]*+|/\*.*?\*/)*+", re.DOTALL)
_LITERAL = re.compile(r"true|false|null|-?\d++(?:\.\d++)?(?:[eE][-+]?\d++)?")
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"', re.DOTALL)
_LONE_SURROGATE = re.compile(r"[\ud800-\udfff]")
_ELISION = re.compile(r"(?<=\w)'(?=[{<])")


def read_json(file: SourceFile) -> Document:
    return CatalogueFormat(_read, indents=True).parse(file)


def _read(catalogue: Catalogue) -> None:
    root = _Parser(catalogue).document()
    text = catalogue.text
    syntax = _JsonSyntax(text.isascii() and "\\u" in text)
    NestedReader(catalogue, syntax, _text_key(catalogue, root)).read(root)


def _text_key(catalogue: Catalogue, root: NestedValue) -> str | None:
    """The key that holds the text, where each message is an object with notes beside it."""
    shapes = [{each.key for each in member.value.members or ()} for member in root.members or ()]
    if shapes and all("defaultMessage" in shape for shape in shapes):
        return "defaultMessage"  # FormatJS
    allowed = {"message", "description", "placeholders"}
    fits = shapes and all("message" in shape and shape <= allowed for shape in shapes)
    is_extension = PurePath(catalogue.file.name).name == "messages.json" or any(
        "placeholders" in shape for shape in shapes
    )
    return "message" if fits and is_extension else None


@dataclass(frozen=True)
class _JsonSyntax:
    is_ascii: bool

    def key(self, name: str) -> str:
        return json.dumps(name, ensure_ascii=self.is_ascii)

    def string(self, text: str, like: NestedValue, parent: NestedValue) -> str:
        if not _ELISION.search(like.string or ""):
            text = _ELISION.sub("’", text)  # ICU reads l'{name} as a quotation
        return json.dumps(text, ensure_ascii=self.is_ascii)


class _Parser:
    """The standard library's parser gives no offsets."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._text = catalogue.text
        self._position = 0

    def document(self) -> NestedValue:
        root = self._value(1)
        if self._peek():
            raise self._expected("the end of the file")
        return root

    def _value(self, depth: int) -> NestedValue:
        first, start = self._peek(), self._position
        value = NestedValue(start, start, separator=",")
        if first == "{":
            value.members = []
            while self._has_more("}", is_first=not value.members, depth=depth):
                key_start, key = self._position, self._string()
                key_end = self._position
                self._take(":")
                value.members.append(Member(key, key_start, key_end, self._value(depth + 1)))
        elif first == "[":
            value.items = []
            while self._has_more("]", is_first=not value.items, depth=depth):
                value.items.append(self._value(depth + 1))
        elif first == '"':
            value.string = self._string()
        elif literal := _LITERAL.match(self._text, start):
            self._position = literal.end()
        else:
            raise self._expected("a value")
        value.end = self._position
        return value

    def _has_more(self, closing: str, *, is_first: bool, depth: int) -> bool:
        """Step over the opening bracket or a comma, and over the closing bracket if it follows."""
        self._catalogue.check_depth(self._position, depth)
        if is_first:
            self._position += 1
        elif self._peek() != closing:
            self._take(",")
        if self._peek() != closing:
            return True
        self._position += 1
        return False

    def _string(self) -> str:
        if not (quoted := _STRING.match(self._text, self._position)):
            raise self._expected("a string in double quotes")
        try:
            string: str = json.loads(quoted[0])
        except json.JSONDecodeError as error:
            reason = error.msg.removesuffix(" at").lower()
            raise self._catalogue.error(self._position + error.pos, reason) from None
        if _LONE_SURROGATE.search(string):
            raise self._catalogue.error(self._position, "this string has half of a surrogate pair")
        self._position = quoted.end()
        return string

    def _peek(self) -> str:
        gap = _GAP.match(self._text, self._position)
        self._position = gap.end() if gap else self._position
        return self._text[self._position : self._position + 1]

    def _take(self, character: str) -> None:
        if self._peek() != character:
            raise self._expected(repr(character))
        self._position += 1

    def _expected(self, what: str) -> Exception:
        return self._catalogue.error(self._position, f"the JSON is malformed: expected {what}")
