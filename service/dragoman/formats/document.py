"""What a file format implements: a reader that turns a `SourceFile` into a `ParsedFile`."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import BinaryIO, Protocol, TypeAlias

from dragoman.common.files import Decoded, decode
from dragoman.common.languages import standard_tag
from dragoman.formats.reading_budget import DEFAULT_MAX_CHARACTERS, Signs, spend, spend_on_signs
from dragoman.text.core.passages import Break, Mark, Markup, Passage
from dragoman.text.options import KeptLanguages
from dragoman.text.results import TextWarning

# Running text. A `str` is unescaped text, and a `Mark` is markup that the model never sees.
Content: TypeAlias = Sequence[str | Mark]


@dataclass(frozen=True, kw_only=True)
class FileLimits:
    """Past any of these, a file is refused."""

    size: int = 200 * 2**20  # bytes
    unpacked_size: int = 2**30  # bytes, of all the parts of an archive
    characters: int | None = DEFAULT_MAX_CHARACTERS  # it also sizes the `reading_budget`
    parts: int = 20_000  # of an archive
    depth: int = 256  # of nested elements, objects and lists


@dataclass(frozen=True, kw_only=True)
class SourceFile:
    """A file to read, and what it is read for."""

    stream: BinaryIO  # seekable, at its start, and open until the translation has been written
    name: str
    source: str  # a language code, never "auto"
    target: str
    asked_target: str | None = None  # as the user spelt it, perhaps with a region
    encoding: str | None = None  # as the user named it
    keep_anchors: bool = False  # of Markdown headings, since other files may link to them
    kept_languages: KeptLanguages = "other"
    limits: FileLimits = FileLimits()
    signs: Signs = ()  # of its format, once that is known
    previous: "SourceFile | None" = None  # an earlier translation, for a catalogue to merge with
    warnings: list[TextWarning] = field(default_factory=list)  # about its encoding

    @property
    def target_tag(self) -> str:
        """The target language as it is written into a file: "de", "pt-BR", "zh-Hant"."""
        return standard_tag(self.asked_target or self.target)

    def text(self) -> str:
        """The whole file, without its byte-order mark and with its line ends as they are."""
        spend(size=self.stream.seek(0, os.SEEK_END))
        self.stream.seek(0)
        decoded = decode(self.stream.read(), self.encoding, self.name)
        spend_on_signs(decoded.text, self.signs)
        self.warnings.extend(encoding_warnings(decoded))
        return decoded.text


@dataclass(frozen=True, eq=False)
class Unit:
    """Text that is translated as a whole: a paragraph, a cell, a message or one plural form."""

    content: Content
    place: str  # for warnings: "line 12", "key menu.open", "cell Prices!B4", "slide 3"
    key: str | None = None  # a catalogue's name for it, unique in the file
    syntax: str | None = None  # the text format of content without marks: "text" (ICU), "html"
    line_end: Break = Break.LINE  # what a line end within its text means
    previous: Content | None = None  # what `SourceFile.previous` holds under the same key


# A translation holds each of its unit's marks once: the same objects, still well nested.
# A unit that has none is written as `SourceFile.previous` has it, or else as it was read.
Translations: TypeAlias = Mapping[Unit, Content]


class LineLayout(Protocol):
    """How a project finds a text file's units again in its translation.

    Where units end with sentences, translating can move their edges, but not those of the lines.
    """

    is_cut: bool  # whether the tags at a line's edge lie outside it

    def lines(self) -> Sequence[Unit]:
        """The file's text, in pieces whose number does not change as it is translated."""

    def lines_of(self, translation: Content) -> Sequence[Content]:
        """The same pieces, of one unit's translation."""

    def outline(self) -> set[str]:
        """What is not translated: code blocks, settings, timings, the tags of blocks."""


@dataclass
class ParsedFile:
    units: Sequence[Unit]  # in reading order
    write: Callable[[Translations, BinaryIO], None]  # to an empty, seekable stream
    warnings: list[TextWarning] = field(default_factory=list)  # `write` may add to them
    layout: LineLayout | None = None
    displaced: list[str] = field(default_factory=list)  # what `write` has dropped of `previous`


def encoding_warnings(decoded: Decoded) -> list[TextWarning]:
    return (
        [TextWarning("encoding_guessed", decoded.warning, "whole file")] if decoded.warning else []
    )


def text_of(content: Content) -> str:
    """The text without its marks."""
    return "".join(node for node in content if isinstance(node, str))


def marks_of(content: Content) -> list[Mark]:
    return [node for node in content if isinstance(node, Mark)]


def merged(content: Content) -> list[str | Mark]:
    """The same content with neighbouring strings joined, and no empty ones."""
    nodes: list[str | Mark] = []
    for is_text, group in groupby(content, lambda node: isinstance(node, str)):
        run = list(group)
        nodes += [text_of(run)] if is_text else run
    return [node for node in nodes if node != ""]


def spelling_of(parts: Sequence[str | Mark | Markup | Passage]) -> str:
    """Text and markup in one string, with the markup as its file spelt it."""
    return "".join(map(_spelling, parts))


def detached(content: Content) -> list[str | Mark]:
    """The content with marks that know only their role and spelling, and so need no file."""
    return [
        node if isinstance(node, str) else Mark(node.role, (Markup(spelling_of(node.parts)),))
        for node in content
    ]


def _spelling(part: str | Mark | Markup | Passage) -> str:
    if isinstance(part, str):
        return part
    if isinstance(part, Markup):
        return part.raw
    return spelling_of(part.parts if isinstance(part, Mark) else part.original)
