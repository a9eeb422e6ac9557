"""Divides a plain text or SRT file, which is read as one unit, into a unit for each paragraph.

Projects store digests of these units, so the cuts depend on no model, and may not change.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import BinaryIO

import sentencex

from dragoman.common.turns import checkpoint
from dragoman.formats.document import Document, Translations, Unit
from dragoman.formats.splicing import LINE_END
from dragoman.formats.text_document import TextDocument
from dragoman.text.core.content import (
    OBJECT_CHARACTER,
    Break,
    Content,
    Mark,
    Role,
    count_line_ends,
    detached,
    marks_of,
    merged,
    spelling_of,
    text_of,
)
from dragoman.text.prepare.patterns import find_blocks

_LINE_ENDS = re.compile(r"((?<!\s)[^\S\r\n]*+[\r\n]\s*+)")
_FULL_LINE = 40  # characters: a shorter line was ended on purpose


@dataclass
class _Piece:
    """Words, and the white space that follows them. Only a text's first piece may lack words."""

    words: list[str | Mark] = field(default_factory=list)
    gap: list[str | Mark] = field(default_factory=list)


class Paragraphs(Document):
    is_cut = True

    def __init__(self, whole: TextDocument, language: str) -> None:
        self._whole = whole
        *self._inner, self._outer = whole.units  # the inner ones are the branches of ICU messages
        lines = _lines(self._outer.content)
        self._layout = list(self._cut_up(_paragraphs(lines, language, self._outer.line_end)))
        self.units = [*self._inner, *(each for each in self._layout if isinstance(each, Unit))]
        self.warnings = whole.warnings

    def write(self, translations: Translations, output: BinaryIO) -> None:
        pieces: list[Content] = []
        for each in self._layout:
            content = translations.get(each, each.content) if isinstance(each, Unit) else each
            if isinstance(each, Unit) and not content and pieces and not marks_of(pieces[-1]):
                pieces.pop()  # the white space before a unit goes with it, but no subtitle's timing
            pieces.append(content)
        joined = [node for piece in pieces for node in piece]
        self._whole.write({**translations, self._outer: joined}, output)

    def lines(self) -> list[Unit]:
        layout = self._cut_up(_lines(self._outer.content))
        return [*self._inner, *(each for each in layout if isinstance(each, Unit))]

    def lines_of(self, translation: Content) -> list[Content]:
        return [line.words for line in _lines(translation)]

    def outline(self) -> dict[Unit | None, str]:
        lines = spelling_of(marks_of(self._outer.content)).splitlines()
        gaps: dict[Unit | None, str] = {unit: text_of(unit.gap) for unit in self.units if unit.gap}
        return {**gaps, None: "\n".join(line for line in lines if "->" in line)}

    def _cut_up(self, pieces: Sequence[_Piece]) -> Iterator[Unit | Content]:
        line, line_end = 1, self._outer.line_end
        gap: Content | None = None
        for piece in pieces:
            checkpoint()
            if words := piece.words:
                yield Unit(words, f"line {line}", line_end, literal=detached(words), gap=gap)
                gap = piece.gap
            yield piece.gap
            line += count_line_ends(spelling_of([*words, *piece.gap]))


def _paragraphs(pieces: Sequence[_Piece], language: str, line_end: Break) -> list[_Piece]:
    """Join lines, but for where a sentence certainly ends with its line."""
    texts = [_shown(piece.words) + " " * bool(piece.gap) for piece in pieces]
    strengths = [_strength(piece.gap, line_end) for piece in pieces]
    ends = _sentence_ends(texts, strengths, language)
    blocks = find_blocks("".join(texts))[::-1]  # such as fenced code, with blank lines in it
    paragraphs = [_Piece()]
    offset = line_start = 0
    for index, piece in enumerate(pieces):
        paragraphs[-1].words += [*paragraphs[-1].gap, *piece.words]
        paragraphs[-1].gap = piece.gap
        offset += len(texts[index])
        if index + 1 == len(pieces):
            break
        is_label = (
            strengths[index] is Break.LINE
            and offset - line_start <= _FULL_LINE
            and not texts[index + 1][:1].islower()
        )
        if strengths[index] >= Break.WRAP:
            line_start = offset
        while blocks and blocks[-1].end <= offset:
            blocks.pop()
        in_block = blocks and blocks[-1].start < offset
        if not in_block and (offset in ends or is_label or not piece.words):
            paragraphs.append(_Piece())
    return [_Piece(merged(each.words), each.gap) for each in paragraphs]


def _lines(content: Content) -> list[_Piece]:
    """Cut at every line end that is not within a pair of tags."""
    pieces = [_Piece()]
    depth, is_cut = 0, False
    for node, is_space in _tokens(content):
        if is_space and not depth:
            pieces[-1].gap += [node] if node else []
            is_cut = True
            continue
        if is_cut:
            pieces.append(_Piece())
            is_cut = False
        pieces[-1].words.append(node)
        if isinstance(node, Mark):
            depth += (node.role is Role.OPEN) - (node.role is Role.CLOSE)
    return pieces


def _tokens(content: Content) -> Iterator[tuple[str | Mark, bool]]:
    for node in merged(content):
        if isinstance(node, Mark):
            yield node, node.role is Role.SPACE
        else:
            for index, part in enumerate(_LINE_ENDS.split(node)):
                if part or index % 2:
                    yield part, not part.strip()


def _shown(words: Content) -> str:
    return "".join(
        LINE_END.sub(" ", node)
        if isinstance(node, str)
        else (" " if node.role is Role.SPACE else OBJECT_CHARACTER * node.width)
        for node in words
    )


def _strength(gap: Content, line_end: Break) -> Break:
    """How firmly white space separates two pieces."""
    line_ends = count_line_ends(text_of(gap))
    is_blank_line = line_ends > 1 and line_end >= Break.LOOSE
    of_text = Break.HARD if is_blank_line else line_end if line_ends else Break.SPACE
    return max([of_text, *(node.strength for node in gap if isinstance(node, Mark))])


def _sentence_ends(texts: list[str], strengths: list[Break], language: str) -> set[int]:
    """Where a sentence or a paragraph ends, with the space after it, in the joined texts."""
    hard = [index + 1 for index, strength in enumerate(strengths) if strength is Break.HARD]
    ends = set()
    start = 0
    for first, last in pairwise([0, *hard, len(texts)]):
        run = texts[first:last]
        text = "".join(run)
        for sentence in sentencex.get_sentence_boundaries(language, text) if run[1:] else ():
            end = sentence["end_index"]
            end += text.startswith(" ", end)
            if not text[end : end + 1].islower():
                ends.add(start + end)
        start += len(text)
        ends.add(start)
    return ends
