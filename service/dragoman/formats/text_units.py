"""Divides a document in a text format into units, and writes it again from their translations."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from dragoman.common.pairs import Pair
from dragoman.common.turns import checkpoint
from dragoman.formats.cutting import WordsAndGap, cut_lines, cut_sentences
from dragoman.formats.document import (
    Content,
    Translations,
    Unit,
    detached,
    marks_of,
    merged,
    spelling_of,
    text_of,
)
from dragoman.formats.reading import read_document
from dragoman.text.core.document import merge_text
from dragoman.text.core.passages import Mark, Markup, Part, Passage, Role
from dragoman.text.options import TextOptions
from dragoman.text.results import TextWarning

_READ_AS_ONE_PASSAGE = ("text", "srt")
# What parts two paragraphs, list items or cells of one kind, and nothing else.
_MERE_SEPARATOR = re.compile(r"[\s>#*+-]*+(?:\d++[.)]\s++)?|\s*+</(\w++)>\s*+<\1>\s*+")
_LINE_END = re.compile(r"\r\n?|\n")
_LEAD_LENGTH = 3


@dataclass(frozen=True, eq=False)
class TextUnit(Unit):
    """A unit that can be moved to another file of its format just as it is spelt."""

    literal: Content = ()  # as a translation, this writes the unit exactly as it was read
    gap: Content | None = None  # what joins it to the unit before; None if more lies between them
    lead: str = ""  # how the markup before it ends, which tells a heading from an attribute


class _PassageStart(NamedTuple):
    line: int
    lead: str


class TextUnits:
    """A passage is one unit. Where a format reads all its text as one passage, that is cut up."""

    def __init__(self, text: str, options: TextOptions, languages: Pair) -> None:
        self._document = document = read_document(text, options, languages)
        self.warnings = [replace(w, place=w.place or "whole file") for w in document.warnings]
        self.is_cut = options.format in _READ_AS_ONE_PASSAGE and options.split_sentences
        self._positions = dict(_positions(document.parts, 1))
        self._gaps = dict(_gaps(document.parts))
        self._layout: dict[Passage, Sequence[TextUnit | Content]] = {
            passage: [self._whole(passage)] for passage in document.passages
        }
        if self.is_cut:
            outer = document.passages[-1]
            cut = cut_sentences(outer.nodes, languages[0], outer.line_end, at_lines_only=True)
            self._layout[outer] = list(_cut_up(outer, cut))
        self.units = _units_in(self._layout)

    def lines(self) -> list[TextUnit]:
        """The units, cut at every line end if at all."""
        if not self.is_cut:
            return self.units
        outer = self._document.passages[-1]
        return _units_in({**self._layout, outer: list(_cut_up(outer, cut_lines(outer.nodes)))})

    def lines_of(self, translation: Content) -> list[Content]:
        return [line.words for line in cut_lines(translation)] if self.is_cut else [translation]

    def outline(self) -> set[str]:
        parts = self._document.parts
        if self.is_cut:  # all lies within the one passage, such as a subtitle's timings
            marks = marks_of(self._document.passages[-1].nodes)
            return {line.strip() for line in spelling_of(marks).splitlines() if "->" in line}
        between = "\n".join(part.raw for part in parts if isinstance(part, Markup))
        lines = (line.strip() for line in re.sub(r">\s*+<", ">\n<", between).splitlines())
        return {line for line in lines if not _MERE_SEPARATOR.fullmatch(line)}

    def write(self, translations: Translations) -> str:
        """A unit without a translation stays as it is, and one with an empty one is left out."""
        written: dict[Passage, Markup] = {}

        def resolve(part: Part) -> str | Markup:
            return written[part] if isinstance(part, Passage) else part

        for passage, layout in self._layout.items():
            checkpoint()
            content = _assemble(layout, translations)
            parts = (p for n in content for p in (n.parts if isinstance(n, Mark) else [n]))
            if content == merged(passage.nodes):
                text = spelling_of([*map(resolve, passage.original)])
            elif not text_of(content) and not self._needs_quotes(passage):
                text = spelling_of([*map(resolve, parts)])  # a literal
            else:
                warnings: list[TextWarning] = []
                text = passage.writer(merge_text(map(resolve, parts)), warnings)
                place = f"line {self._positions[passage].line}"
                self.warnings += [replace(warning, place=place) for warning in warnings]
            written[passage] = Markup(text)
        pieces: list[str] = []
        after_passage = 0
        for part in self._document.parts:
            if isinstance(part, Passage) and part in self._gaps and not written[part].raw:
                del pieces[after_passage:]
            pieces.append(spelling_of([resolve(part)]))
            after_passage = len(pieces) if isinstance(part, Passage) else after_passage
        return "".join(pieces)

    def _whole(self, passage: Passage) -> TextUnit:
        line, lead = self._positions[passage]
        return TextUnit(
            merged(passage.nodes),
            f"line {line}",
            line_end=passage.line_end,
            literal=[Mark(Role.AFTER, (Markup(spelling_of(passage.original)),))],
            gap=self._gaps.get(passage),
            lead=lead,
        )

    def _needs_quotes(self, passage: Passage) -> bool:
        """Whether it is an attribute's value that the source has without any."""
        is_quoted = spelling_of(passage.original).startswith(("'", '"'))
        return self._positions[passage].lead.endswith("=") and not is_quoted


def _cut_up(passage: Passage, pieces: Sequence[WordsAndGap]) -> Iterator[TextUnit | Content]:
    line = 1
    gap: Content | None = None
    for piece in pieces:
        checkpoint()
        if words := piece.words:
            place = f"line {line}"
            yield TextUnit(
                words, place, line_end=passage.line_end, literal=detached(words), gap=gap
            )
            gap = piece.gap
        yield piece.gap
        line += _count_lines(spelling_of([*words, *piece.gap]))


def _units_in(layout: Mapping[Passage, Sequence[TextUnit | Content]]) -> list[TextUnit]:
    return [each for pieces in layout.values() for each in pieces if isinstance(each, TextUnit)]


def _assemble(layout: Sequence[TextUnit | Content], translations: Translations) -> list[str | Mark]:
    pieces: list[Content] = []
    for each in layout:
        content = translations.get(each, each.content) if isinstance(each, TextUnit) else each
        if isinstance(each, TextUnit) and not content and pieces and not marks_of(pieces[-1]):
            pieces.pop()  # the white space before a unit goes with it, but no subtitle's timing
        pieces.append(content)
    return merged([node for piece in pieces for node in piece])


def _gaps(parts: Sequence[Markup | Passage]) -> Iterator[tuple[Passage, Content]]:
    between: list[str] | None = None
    for part in parts:
        if isinstance(part, Passage):
            if between is not None and _MERE_SEPARATOR.fullmatch(raw := "".join(between)):
                yield part, [Mark(Role.SPACE, (Markup(raw),))]
            between = []
        elif between is not None:
            between.append(part.raw)


def _positions(
    parts: Sequence[Markup | Passage], line: int
) -> Iterator[tuple[Passage, _PassageStart]]:
    """Where each passage's words begin, for nested passages too."""
    lead = ""
    for part in parts:
        checkpoint()
        raw = spelling_of([part])
        if isinstance(part, Passage):
            yield (
                part,
                _PassageStart(line + _count_lines(raw[: len(raw) - len(raw.lstrip())]), lead),
            )
            yield from _positions(part.original, line)
        lead = (lead + raw).rpartition("\n")[2].strip()[-_LEAD_LENGTH:]
        line += _count_lines(raw)


def _count_lines(text: str) -> int:
    return len(_LINE_END.findall(text))
