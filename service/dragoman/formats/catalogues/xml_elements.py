"""Reads XML into elements that know their offsets, so that the text can be edited in place."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from xml.parsers import expat
from xml.sax.saxutils import escape

from dragoman.common.files import declare_utf8
from dragoman.errors import InputError
from dragoman.formats.catalogues.catalogue import Catalogue, line_start, space_before
from dragoman.formats.source_file import SourceFile

_TAG = re.compile(r"""<(?:[^>"']++|"[^"]*+"|'[^']*+')*+>""")
_ATTRIBUTE = re.compile(r"""\s++([^\s=]++)\s*+=\s*+("[^"]*+"|'[^']*+')""")
_TAG_END = re.compile(r"\s*+/?>\Z")
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


@dataclass(frozen=True)
class Verbatim:
    """A comment, a processing instruction or a reference to an entity."""

    raw: str


@dataclass(eq=False)
class XmlElement:
    name: str  # with its prefix
    attributes: Mapping[str, str]
    start: int
    start_tag: str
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
    return escape(_NOT_IN_XML.sub("", text), {"\r": "&#13;"})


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


class _ElementReader:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._text = catalogue.text
        self._data = catalogue.text.encode()
        self._bytes_read = self._characters_read = 0
        self._stack = [XmlElement("", {}, 0, "")]
        self._comments = (0, -1)  # the latest run of comments that starts a line
        self._parser = parser = expat.ParserCreate("utf-8")
        parser.buffer_text = True
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = lambda text: self._stack[-1].children.append(text)
        parser.CommentHandler = lambda _: self._verbatim("-->")
        parser.ProcessingInstructionHandler = lambda *_: self._verbatim("?>")
        parser.EntityDeclHandler = self._check_entity
        # With a default handler, expat passes references to entities on instead of expanding them.
        parser.DefaultHandler = self._other

    def read(self) -> XmlElement:
        try:
            self._parser.Parse(self._data, True)
        except expat.ExpatError as error:
            reason = expat.errors.messages[error.code]
            raise InputError(f"line {error.lineno}: the XML is malformed: {reason}") from None
        return next(self._stack[0].elements())

    def _offset(self) -> int:
        """Expat counts bytes."""
        index = self._parser.CurrentByteIndex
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
        element = XmlElement(name, attributes, start, self._tag_at(start))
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

    def _check_entity(self, name: str, is_parameter: bool, value: str | None, *_: object) -> None:
        """Android's files often name the app in an entity. Anything cleverer is refused."""
        if is_parameter or value is None or "&" in value:
            raise InputError(
                f"line {self._parser.CurrentLineNumber}: the entity {name} refers to another "
                "entity or to a file, which is not supported"
            )
