"""What the readers of TMX and XLIFF share: parsing as a stream, and spelling inline codes."""

from collections.abc import Iterator, Mapping
from typing import TextIO
from xml.parsers import expat

from dragoman.errors import InputError
from dragoman.translating.memory.entries import LONGEST_ENTRY, VARIABLE, Entry

_CHUNK = 2**16  # characters
_DEEPEST = 256

_WRAPPERS = frozenset({"g", "pc", "hi"})
_OPENERS = frozenset({"bpt", "bx", "sc"})
_CLOSERS = frozenset({"ept", "ex", "ec"})
_CODES = _OPENERS | _CLOSERS | {"ph", "x", "it", "ut"}


class SegmentText:
    """Gathers one side of an entry. A code keeps its own spelling if that is a tag or placeholder.

    Any other is spelt `<g1>`, `</g1>` or `<x1/>`. Both sides share `numbers`.
    """

    def __init__(self, numbers: dict[str, int]) -> None:
        self.depth = 0
        self._numbers = numbers
        self._pieces: list[str] = []
        self._length = 0
        self._codes = 0
        self._closers: list[str | None] = []  # None where the closing code has its own spelling
        self._code: tuple[int, Mapping[str, str], int] | None = None  # depth, attributes, start

    @property
    def text(self) -> str:
        return "".join(self._pieces)

    def add(self, characters: str) -> None:
        self._pieces.append(characters)
        self._length += len(characters)
        if self._length > LONGEST_ENTRY:
            raise InputError(f"a segment is longer than {LONGEST_ENTRY:,} characters")

    def start(self, name: str, attributes: Mapping[str, str]) -> None:
        self.depth += 1
        if self._code:
            return
        if name in _CODES:
            self._code = self.depth, attributes, len(self._pieces)
        elif name in _WRAPPERS:
            self._open(attributes)

    def end(self, name: str) -> None:
        if self._code and self._code[0] == self.depth:
            _, attributes, start = self._code
            own = "".join(self._pieces[start:]) or attributes.get("equiv-text", "")
            del self._pieces[start:]
            self._code = None
            self._add_code(name, attributes, own)
        elif not self._code and name in _WRAPPERS and self._closers:
            self.add(self._closers.pop() or "")
        self.depth -= 1

    def _add_code(self, name: str, attributes: Mapping[str, str], own: str) -> None:
        known = VARIABLE.fullmatch(own)
        is_known = bool(known and not known["number"])
        if name in _CLOSERS and self._closers:
            self.add(self._closers.pop() or own)
        elif is_known:
            self.add(own)
            self._closers += [None] * (name in _OPENERS)
        elif name in _OPENERS:
            self._open(attributes)
        else:
            self.add(f"<x{self._number(attributes)}/>")

    def _open(self, attributes: Mapping[str, str]) -> None:
        number = self._number(attributes)
        self.add(f"<g{number}>")
        self._closers.append(f"</g{number}>")

    def _number(self, attributes: Mapping[str, str]) -> int:
        """Codes are paired across the two sides by their names or, without any, in order."""
        self._codes += 1
        name = attributes.get("x") or attributes.get("id") or attributes.get("i")
        return self._numbers.setdefault(name or f"#{self._codes}", len(self._numbers) + 1)


class XmlEntries:
    """A subclass handles the elements outside segments, and adds to `found`."""

    root: str

    def __init__(self) -> None:
        self.found: list[Entry] = []
        self.path: list[str] = []
        self.segment: SegmentText | None = None  # set to gather the element that has just begun

    def start(self, name: str, attributes: Mapping[str, str]) -> None:
        raise NotImplementedError

    def end(self, name: str, text: str) -> None:
        raise NotImplementedError

    def read(self, text: TextIO) -> Iterator[Entry]:
        parser = expat.ParserCreate("utf-8")  # whatever the text declares, it has been decoded
        parser.buffer_text = True
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = self._characters
        parser.EntityDeclHandler = _refuse_entity
        try:
            while chunk := text.read(_CHUNK):
                parser.Parse(chunk.encode())
                yield from self.found
                self.found.clear()
            parser.Parse(b"", True)
            yield from self.found
        except expat.ExpatError as error:
            reason = expat.errors.messages[error.code]
            raise InputError(f"line {error.lineno}: the XML is malformed: {reason}") from None
        except InputError as error:
            raise InputError(f"line {parser.CurrentLineNumber}: {error}") from None

    def _start(self, name: str, attributes: Mapping[str, str]) -> None:
        name = name.rpartition(":")[2]
        if not self.path and name != self.root:
            raise InputError(f"the root element must be <{self.root}>")
        if len(self.path) + (self.segment.depth if self.segment else 0) > _DEEPEST:
            raise InputError(f"the XML is nested more than {_DEEPEST} deep")
        if self.segment:
            self.segment.start(name, attributes)
        else:
            self.path.append(name)
            self.start(name, attributes)

    def _end(self, name: str) -> None:
        if self.segment and self.segment.depth:
            self.segment.end(name.rpartition(":")[2])
        else:
            self.end(self.path.pop(), self.segment.text if self.segment else "")
            self.segment = None

    def _characters(self, characters: str) -> None:
        if self.segment:
            self.segment.add(characters)


def _refuse_entity(*_: object) -> None:
    raise InputError("XML that declares entities is not supported")
