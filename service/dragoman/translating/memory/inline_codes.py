"""Spells a segment of TMX or XLIFF, with its inline codes, as one side of an entry."""

from collections.abc import Mapping

from dragoman.errors import InputError
from dragoman.formats.catalogues.xml_elements import XmlElement
from dragoman.translating.memory.entries import LONGEST_ENTRY, VARIABLE

_WRAPPERS = frozenset({"g", "pc", "hi"})
_OPENERS = frozenset({"bpt", "bx", "sc"})
_CLOSERS = frozenset({"ept", "ex", "ec"})
_CODES = _OPENERS | _CLOSERS | {"ph", "x", "it", "ut"}


def segment_text(segment: XmlElement, numbers: dict[str, int]) -> str:
    """Spell a segment. A code keeps its own spelling if that is a tag or a placeholder.

    Any other is spelt `<g1>`, `</g1>` or `<x1/>`. Both sides of an entry share `numbers`.
    """
    spelling = _Spelling(numbers)
    spelling.read(segment)
    if len(text := "".join(spelling.pieces)) > LONGEST_ENTRY:
        raise InputError(
            f"line {segment.line}: a segment is longer than {LONGEST_ENTRY:,} characters"
        )
    return text


class _Spelling:
    def __init__(self, numbers: dict[str, int]) -> None:
        self.pieces: list[str] = []
        self._numbers = numbers
        self._codes = 0
        self._closers: list[str | None] = []  # None where the closing code has its own spelling

    def read(self, element: XmlElement) -> None:
        for child in element.children:
            if not isinstance(child, XmlElement):
                self.pieces.append(str(child))
            elif child.local_name in _CODES:
                own = child.text() or child.attributes.get("equiv-text", "")
                self._add_code(child.local_name, child.attributes, own)
            elif child.local_name in _WRAPPERS:
                self._open(child.attributes)
                self.read(child)
                self.pieces.append((self._closers.pop() or "") if self._closers else "")
            else:
                self.read(child)

    def _add_code(self, name: str, attributes: Mapping[str, str], own: str) -> None:
        known = VARIABLE.fullmatch(own)
        is_known = bool(known and not known["number"])
        if name in _CLOSERS and self._closers:
            self.pieces.append(self._closers.pop() or own)
        elif is_known:
            self.pieces.append(own)
            self._closers += [None] * (name in _OPENERS)
        elif name in _OPENERS:
            self._open(attributes)
        else:
            self.pieces.append(f"<x{self._number(attributes)}/>")

    def _open(self, attributes: Mapping[str, str]) -> None:
        number = self._number(attributes)
        self.pieces.append(f"<g{number}>")
        self._closers.append(f"</g{number}>")

    def _number(self, attributes: Mapping[str, str]) -> int:
        """Codes are paired across the two sides by their names or, without any, in order."""
        self._codes += 1
        name = attributes.get("x") or attributes.get("id") or attributes.get("i")
        return self._numbers.setdefault(name or f"#{self._codes}", len(self._numbers) + 1)
