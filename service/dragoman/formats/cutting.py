"""Cuts running text between its sentences, with no model at hand.

It cuts only where it is certain, and never within a pair of tags. The text layer cuts the rest.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

import sentencex

from dragoman.formats.document import Content, merged
from dragoman.text.core.passages import OBJECT_CHARACTER, Break, Mark, Role
from dragoman.text.prepare.patterns import find_blocks

_SPACES = re.compile(r"(\s++|(?<=[。！？])(?![」』）”。！？]))")
_LINE_ENDS = re.compile(r"((?<!\s)[^\S\r\n]*+[\r\n]\s*+)")
_LINE_END = re.compile(r"\r\n?|\n")
_FULL_LINE = 40  # characters: a shorter line was ended on purpose


@dataclass
class WordsAndGap:
    """Words, and the white space that follows them."""

    words: list[str | Mark] = field(default_factory=list)
    gap: list[str | Mark] = field(default_factory=list)


def cut_lines(content: Content) -> list[WordsAndGap]:
    """Cuts at every line end. Only the first piece can be without words."""
    return _cut(content, _LINE_ENDS)


def trim(content: Content) -> list[WordsAndGap]:
    """Cuts off only the white space at the two ends."""
    pieces = _cut(content, _SPACES)
    lead = [] if pieces[0].words else [pieces.pop(0)]
    nodes = [node for piece in pieces for node in (*piece.words, *piece.gap)]
    gap = pieces[-1].gap if pieces else []
    return [*lead, WordsAndGap(merged(nodes[: len(nodes) - len(gap)]), gap)]


def cut_sentences(
    content: Content, language: str, line_end: Break, *, at_lines_only: bool = False
) -> list[WordsAndGap]:
    """Cuts between sentences. Only the first piece can be without words."""
    pieces = _cut(content, _LINE_ENDS if at_lines_only else _SPACES)
    texts = [_shown(piece.words) + " " * bool(piece.gap) for piece in pieces]
    strengths = [strength_of(piece.gap, line_end) for piece in pieces]
    ends = _sentence_ends(texts, strengths, language)
    blocks = find_blocks("".join(texts))[::-1]  # such as fenced code, with blank lines in it
    sentences = [WordsAndGap()]
    offset = line_start = 0
    for index, piece in enumerate(pieces):
        sentences[-1].words += [*sentences[-1].gap, *piece.words]
        sentences[-1].gap = piece.gap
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
            sentences.append(WordsAndGap())
    return [WordsAndGap(merged(sentence.words), sentence.gap) for sentence in sentences]


def _cut(content: Content, separator: re.Pattern[str]) -> list[WordsAndGap]:
    pieces = [WordsAndGap()]
    depth, is_cut = 0, False
    for node, is_space in _tokens(content, separator):
        if is_space and not depth:
            pieces[-1].gap += [node] if node else []
            is_cut = True
            continue
        if is_cut:
            pieces.append(WordsAndGap())
            is_cut = False
        pieces[-1].words.append(node)
        if isinstance(node, Mark):
            depth += (node.role is Role.OPEN) - (node.role is Role.CLOSE)
    return pieces


def _tokens(content: Content, separator: re.Pattern[str]) -> Iterator[tuple[str | Mark, bool]]:
    for node in merged(content):
        if isinstance(node, Mark):
            yield node, node.role is Role.SPACE
        else:
            for index, part in enumerate(separator.split(node)):
                if part or index % 2:
                    yield part, not part.strip()


def _shown(words: Content) -> str:
    return "".join(
        _LINE_END.sub(" ", node)
        if isinstance(node, str)
        else (" " if node.role is Role.SPACE else OBJECT_CHARACTER * node.width)
        for node in words
    )


def strength_of(gap: Content, line_end: Break) -> Break:
    """How firmly white space parts two pieces."""
    line_ends = sum(len(_LINE_END.findall(node)) for node in gap if isinstance(node, str))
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
