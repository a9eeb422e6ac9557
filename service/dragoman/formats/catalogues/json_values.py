"""Parses JSON into values with their offsets, which the standard library's parser lacks."""

import json
import re
from collections.abc import Collection

from dragoman.formats.catalogues.catalogue import Catalogue
from dragoman.formats.catalogues.nested import Member, NestedValue

# Comments and a comma before a closing bracket are not JSON, but editors and loaders allow them.
_GAP = re.compile(r"(?:\s++|//[^\r\n]*+|/\*.*?\*/)*+", re.DOTALL)
_LITERAL = re.compile(r"true|false|null|-?\d++(?:\.\d++)?(?:[eE][-+]?\d++)?")
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"', re.DOTALL)
_LONE_SURROGATE = re.compile(r"[\ud800-\udfff]")


def parse_json(catalogue: Catalogue, opaque: Collection[str] = ()) -> NestedValue:
    """What lies under an `opaque` key is only checked, which is far quicker."""
    return _Parser(catalogue, opaque).document()


def within(value: NestedValue | None, *keys: str) -> NestedValue | None:
    """The value at a path of keys, if there is one."""
    for key in keys:
        members = value.members or () if value else ()
        value = next((member.value for member in members if member.key == key), None)
    return value


def string_within(value: NestedValue | None, *keys: str) -> str:
    found = within(value, *keys)
    return found.string or "" if found else ""


class _Parser:
    def __init__(self, catalogue: Catalogue, opaque: Collection[str]) -> None:
        self._opaque = opaque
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
                inner = self._skipped() if key in self._opaque else self._value(depth + 1)
                value.members.append(Member(key, key_start, key_end, inner))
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

    def _skipped(self) -> NestedValue:
        self._peek()
        start = self._position
        try:
            _, self._position = json.JSONDecoder().raw_decode(self._text, start)
        except (ValueError, RecursionError) as error:
            self._position = getattr(error, "pos", start)
            raise self._expected("a value") from None
        return NestedValue(start, self._position)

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
