"""Reads XML into elements: whole, with offsets for editing it in place, or as a stream."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import TextIO
from xml.sax.saxutils import escape

from dragoman.common.encodings import declare_utf8
from dragoman.errors import InputError
from dragoman.formats.catalogues.catalogue import Catalogue, line_start, space_before
from dragoman.formats.source_file import SourceFile
from dragoman.formats.xml_parser import XmlParser, fit_for_xml

_TAG = re.compile(r"""<(?:[^>"']++|"[^"]*+"|'[^']*+')*+>""")
_ATTRIBUTE = re.compile(r"""\s++([^\s=]++)\s*+=\s*+("[^"]*+"|'[^']*+')""")
_TAG_END = re.compile(r"\s*+/?>\Z")
_CHUNK = 2**16  # characters
_DEEPEST = 256
_LARGEST_IN_A_STREAM = 2**22  # bytes of one element


@dataclass(frozen=True)
class Verbatim:
    """A comment, a processing instruction or a reference to an entity."""

    raw: str


@dataclass(eq=False, slots=True)
class XmlElement:
    name: str  # with its prefix
    attributes: Mapping[str, str]
    line: int = 0
    start: int = 0  # a stream gives no offsets or tags
    start_tag: str = ""
    end_tag: str = ""  # empty for `<name/>`
    end: int = 0
    comments_start: int | None = None  # of the comments on the lines just above it
    children: list["XmlElement | Verbatim | str"] = field(default_factory=list)

    @property
    def local_name(self) -> str:
        return self.name.rpartition(":")[2]

    @property
    def inner(self) -> tuple[int, int]:
        return self.start + len(self.start_tag), self.end - len(self.end_tag)

    def elements(self, *local_names: str) -> Iterator["XmlElement"]:
        """The children that have one of these names, or all of them."""
        for child in self.children:
            if isinstance(child, XmlElement) and (
                not local_names or child.local_name in local_names
            ):
                yield child

    def find(self, local_name: str) -> "XmlElement | None":
        return next(self.elements(local_name), None)

    def text(self) -> str:
        parts = (each.text() if isinstance(each, XmlElement) else each for each in self.children)
        return "".join(part for part in parts if isinstance(part, str))


def decode_xml(file: SourceFile) -> str:
    return declare_utf8(file.text())


def escape_text(text: str) -> str:
    return escape(fit_for_xml(text), {"\r": "&#13;"})


def with_attributes(start_tag: str, values: Mapping[str, str]) -> str:
    """The tag with these attributes changed or added, and the others as they were spelt."""
    missing = {name: '"' + escape(value, {'"': "&quot;"}) + '"' for name, value in values.items()}

    def change(match: re.Match[str]) -> str:
        return match[0].removesuffix(match[2]) + missing.pop(match[1], match[2])

    tag = _ATTRIBUTE.sub(change, start_tag)
    added = "".join(f" {name}={value}" for name, value in missing.items())
    return _TAG_END.sub(lambda end: added + end[0], tag)


def opened(start_tag: str) -> str:
    """`<name/>` as `<name>`."""
    return _TAG_END.sub(">", start_tag)


def read_root(catalogue: Catalogue) -> XmlElement:
    return _ElementReader(catalogue).read()


def stream_elements(
    text: TextIO, root: str, names: Collection[str]
) -> Iterator[tuple[Sequence[XmlElement], XmlElement]]:
    """Yield each element with one of these local names, with its ancestors. Keep nothing else."""
    parser = XmlParser()  # whatever the text declares, it has been decoded
    stack: list[XmlElement] = []
    found: list[tuple[Sequence[XmlElement], XmlElement]] = []
    held: XmlElement | None = None
    held_from = 0

    def start(name: str, attributes: dict[str, str]) -> None:
        nonlocal held, held_from
        element = XmlElement(name, attributes, parser.line)
        if not stack and element.local_name != root:
            raise InputError(f"line {parser.line}: the root element must be <{root}>")
        if len(stack) > _DEEPEST:
            raise InputError(f"line {parser.line}: the XML is nested more than {_DEEPEST} deep")
        if held:
            stack[-1].children.append(element)
        elif element.local_name in names:
            held, held_from = element, parser.expat.CurrentByteIndex
        stack.append(element)

    def end(_: str) -> None:
        nonlocal held
        if (element := stack.pop()) is held:
            found.append((tuple(stack), element))
            held = None

    parser.expat.StartElementHandler, parser.expat.EndElementHandler = start, end
    parser.expat.CharacterDataHandler = lambda run: stack[-1].children.append(run) if held else None
    for chunk in chain(iter(lambda: text.read(_CHUNK), ""), [""]):
        parser.feed(chunk.encode(), is_last=not chunk)
        yield from found
        found.clear()
        if held and parser.expat.CurrentByteIndex - held_from > _LARGEST_IN_A_STREAM:
            limit = f"{_LARGEST_IN_A_STREAM:,} bytes"
            raise InputError(f"line {held.line}: a <{held.name}> is larger than {limit}")


class _ElementReader:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._text = catalogue.text
        self._data = catalogue.text.encode()
        self._bytes_read = self._characters_read = 0
        self._stack = [XmlElement("", {})]
        self._comments = (0, -1)  # the latest run of comments that starts a line
        self._parser = XmlParser(plain_entities=True)
        parser = self._parser.expat
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = lambda text: self._stack[-1].children.append(text)
        parser.CommentHandler = lambda _: self._verbatim("-->")
        parser.ProcessingInstructionHandler = lambda *_: self._verbatim("?>")
        # With a default handler, expat passes references to entities on instead of expanding them.
        parser.DefaultHandler = self._other

    def read(self) -> XmlElement:
        self._parser.feed(self._data, is_last=True)
        return next(self._stack[0].elements())

    def _offset(self) -> int:
        """Expat counts bytes."""
        index = self._parser.expat.CurrentByteIndex
        self._characters_read += len(self._data[self._bytes_read : index].decode())
        self._bytes_read = index
        return self._characters_read

    def _tag_at(self, offset: int) -> str:
        tag = _TAG.match(self._text, offset)
        assert tag
        return tag[0]

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        start = self._offset()
        self._catalogue.check_depth(start, len(self._stack))
        element = XmlElement(name, attributes, self._parser.line, start, self._tag_at(start))
        element.comments_start = self._comments_above(start)
        self._stack[-1].children.append(element)
        self._stack.append(element)

    def _end(self, name: str) -> None:
        element = self._stack.pop()
        element.end = element.start + len(element.start_tag)
        if not element.start_tag.endswith("/>"):
            element.end_tag = self._tag_at(start := self._offset())
            element.end = start + len(element.end_tag)

    def _verbatim(self, terminator: str) -> None:
        start = self._offset()
        end = self._text.index(terminator, start) + len(terminator)
        self._stack[-1].children.append(Verbatim(self._text[start:end]))
        if "\n" in line_start(self._text, start):
            self._comments = self._comments_above(start) or start, end

    def _comments_above(self, offset: int) -> int | None:
        space = space_before(self._text, offset)
        start, end = self._comments
        return start if end == offset - len(space) and space.count("\n") <= 1 else None

    def _other(self, raw: str) -> None:
        if raw.startswith("&"):
            self._stack[-1].children.append(Verbatim(raw))
