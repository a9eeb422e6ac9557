"""YAML catalogues, as Rails and others keep them. Each string keeps its style of quoting."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

import yaml

from dragoman.errors import InputError
from dragoman.formats.catalogues.catalogue import Catalogue, space_before
from dragoman.formats.catalogues.merging import CatalogueFormat
from dragoman.formats.catalogues.nested import Member, NestedReader, NestedValue
from dragoman.formats.document import Document
from dragoman.formats.source_file import SourceFile

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_STRING_TAG = "tag:yaml.org,2002:str"
_PROPERTIES = re.compile(r"(?:[&!]\S*+\s++)*+")  # an anchor and a tag, before the value itself
_BLOCK = re.compile(r"([|>][^\r\n]*+)\s*[\r\n]( *+)")
_BLANK_LINES = re.compile(r"(?:[ \t]*+[\r\n])*+")
_UNPRINTABLE = re.compile(r"[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


def read_yaml(file: SourceFile) -> Document:
    return CatalogueFormat(_read, indents=True).parse(file)


def _read(catalogue: Catalogue) -> None:
    try:
        root = _YamlReader(catalogue).document()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(f"line {line}: the YAML is malformed: {error.problem}") from None
    except yaml.reader.ReaderError as error:
        raise InputError(f"the YAML is malformed: {error.reason}") from None
    NestedReader(catalogue, _YamlSyntax(catalogue)).read(root)


class _YamlReader:
    """Works on the parser's events, so that no alias is expanded and no tag builds an object."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._text = catalogue.text
        self._events: Iterator[yaml.Event] = yaml.parse(catalogue.text, _LOADER)
        self._resolver = yaml.resolver.Resolver()

    def document(self) -> NestedValue:
        roots = [self._value(e, 1) for e in self._events if isinstance(e, yaml.NodeEvent)]
        roots = [root for root in roots if root.start < root.end]
        if len(roots) > 1:
            raise self._catalogue.error(roots[1].start, "a catalogue is one YAML document")
        return roots[0] if roots else NestedValue(len(self._text), len(self._text))

    def _value(self, event: yaml.Event, depth: int) -> NestedValue:
        start, end = _span(event)
        self._catalogue.check_depth(start, depth)
        if isinstance(event, yaml.ScalarEvent):
            return self._scalar(event)
        if not isinstance(event, yaml.CollectionStartEvent):
            return NestedValue(start, end, is_alias=True)
        value = NestedValue(start, end, separator="," if event.flow_style else "")
        inner: list[tuple[yaml.Event, NestedValue]] = []
        while not isinstance(following := next(self._events), yaml.CollectionEndEvent):
            inner.append((following, self._value(following, depth + 1)))
        # A block ends only where the next thing begins, which is behind that thing's comments.
        value.end = _span(following)[1] if event.flow_style else inner[-1][1].end
        if isinstance(event, yaml.SequenceStartEvent):
            value.items = [item for _, item in inner]
            return value
        value.members, before = [], start
        for (name, key), (_, member) in zip(inner[::2], inner[1::2], strict=True):
            first = _span(name)[0]
            comments = self._comments_above(before if value.members else None, first)
            text = name.value if isinstance(name, yaml.ScalarEvent) else ""
            value.members.append(Member(text, first, key.end, member, comments))
            before = member.end
        return value

    def _scalar(self, event: yaml.ScalarEvent) -> NestedValue:
        start, end = _span(event)
        if not event.value:
            return NestedValue(start, end)
        if (event.anchor or event.tag) and (properties := _PROPERTIES.match(self._text, start)):
            start = properties.end()
        tag = event.tag or self._resolver.resolve(yaml.ScalarNode, event.value, event.implicit)  # type: ignore[no-untyped-call]
        is_symbol = not event.style and event.value.startswith(":")  # Ruby's, as in `:year`
        is_text = tag in (_STRING_TAG, "!") and not is_symbol
        end -= len(space_before(self._text, end))
        return NestedValue(start, end, event.value if is_text else None)

    def _comments_above(self, earliest: int | None, offset: int) -> int | None:
        """Where the unbroken run of comment lines above a key starts."""
        first = None
        while (space := space_before(self._text, offset)).count("\n") == 1:
            line = self._text.rfind("\n", 0, offset - len(space)) + 1
            above = self._text[line : offset - len(space)]
            if line < (earliest or 0) or not above.lstrip().startswith("#"):
                break
            first = offset = line + len(above) - len(above.lstrip())
        return first


def _span(event: yaml.Event) -> tuple[int, int]:
    assert event.start_mark and event.end_mark
    return event.start_mark.index, event.end_mark.index


@dataclass(frozen=True)
class _YamlSyntax:
    catalogue: Catalogue

    def key(self, name: str) -> str:
        """Norwegian's `no` must be quoted, or it is read as false."""
        return name if _reads_as(name, name) else _double_quoted(name)

    def string(self, text: str, like: NestedValue, parent: NestedValue) -> str:
        original = self.catalogue.text[like.start : like.end]
        if block := _BLOCK.match(original):
            return self._block(text, block[1], block[2], like.end) or _double_quoted(text)
        if original.startswith("'"):
            written = "'" + text.replace("'", "''") + "'"
        elif original.startswith('"') or parent.separator or text.startswith(":"):
            return _double_quoted(text)
        else:
            written = text
        return written if "\n" not in text and _reads_as(written, text) else _double_quoted(text)

    def _block(self, text: str, header: str, indent: str, end: int) -> str | None:
        """None if the text cannot be a block of this kind."""
        body = text.rstrip("\n")
        if header.startswith(">"):  # where a single line end is a space
            body = re.sub(r"\n++", lambda ends: ends[0] + "\n", body)
        lines = [header, *(line and indent + line for line in body.split("\n"))]
        # Whether the string ends in line feeds also depends on what follows it in the file.
        following = _BLANK_LINES.match(self.catalogue.text, end)
        fits = _reads_as("\n".join(lines) + (following[0] if following else ""), text)
        return self.catalogue.newline.join(lines) if fits else None


def _reads_as(written: str, text: str) -> bool:
    try:
        return bool(yaml.load(f"key: {written}", _LOADER) == {"key": text})
    except (yaml.YAMLError, ValueError):  # the latter for what looks like a date and is none
        return False


def _double_quoted(text: str) -> str:
    quoted = json.dumps(text, ensure_ascii=False)
    return _UNPRINTABLE.sub(lambda character: f"\\u{ord(character[0]):04x}", quoted)
