"""The stretches of a unit that may be looked up: whole sentences, alone or together."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from dragoman.text.core.content import Break, Content, Mark, Role, merged, text_of
from dragoman.text.core.marked import Marked, join
from dragoman.text.core.words import LETTER, ends_sentence
from dragoman.text.prepare.segmenting import FULL_LINE
from dragoman.translating.memory.entries import LONGEST_ENTRY

_BULLET_OR_SPACE = re.compile(r"(?:[-*•]|\d{1,3}[.)])?\s++")


@dataclass
class Sentence:
    """The pieces of a sentence and of the white space after it, and how firmly it is set off."""

    pieces: list[Marked]
    start: Break = Break.HARD


class Stretch(NamedTuple):
    """The sentences from `first` up to `end`, and what stands around their words."""

    first: int
    end: int
    before: Content
    words: Content
    after: Content


def whole_sentences(split: Sequence[Sequence[Marked]]) -> list[Sentence]:
    """Rejoin the model's sentences where they were cut within a sentence or a pair of tags."""
    sentences: list[Sentence] = []
    depth, before = 0, Marked("")
    for pieces in split:
        marked = join(pieces)
        start = max((mark.strength for at, mark in marked.marks if not at), default=Break.SPACE)
        if not sentences:
            sentences.append(Sentence(list(pieces)))
        elif depth or not _starts_anew(before, marked, start):
            sentences[-1].pieces += pieces
        else:
            gap = pieces[0].text == " " and all(mark.width for _, mark in pieces[0].marks)
            sentences[-1].pieces += pieces[:gap]
            sentences.append(Sentence(list(pieces[gap:]), start))
        roles = [mark.role for _, mark in marked.marks if not mark.is_derived]
        depth, before = depth + roles.count(Role.OPEN) - roles.count(Role.CLOSE), marked
    return sentences


def _starts_anew(before: Marked, sentence: Marked, start: Break) -> bool:
    at_the_cut = [mark for at, mark in before.marks if at == len(before.text)]
    at_the_cut += [mark for at, mark in sentence.marks if at <= 1]
    if not (sentence.text and before.text) or any(mark.is_the_space for mark in at_the_cut):
        return False
    is_small = (letter := LETTER.match(sentence.text.lstrip(" "))) and letter[0].islower()
    is_label = start is Break.LINE and len(before.text) < FULL_LINE
    return start is Break.HARD or ((is_label or ends_sentence(before.text)) and not is_small)


def stretches(sentences: Sequence[Sentence]) -> Iterator[Stretch]:
    """Yield the whole unit, its paragraphs, its lines and its sentences, in that order."""
    contents = [join(sentence.pieces).content() for sentence in sentences]
    ranges = [(0, len(sentences))]
    for least in (Break.HARD, Break.LINE, Break.SPACE):
        cuts = [index for index, sentence in enumerate(sentences) if sentence.start >= least]
        ranges += pairwise([*cuts, len(sentences)])
    for first, end in dict.fromkeys(ranges):
        content = merged(node for each in contents[first:end] for node in each)
        if len(text_of(content)) <= LONGEST_ENTRY:
            stripped, peeled = _strip(content), peel(content)
            for around in [stripped] if stripped[1] == peeled[1] else [stripped, peeled]:
                if text_of(around[1]):
                    yield Stretch(first, end, *around)


def _strip(content: Content) -> tuple[Content, Content, Content]:
    """Split off the white space at both ends."""
    nodes = [
        piece
        for node in content
        for piece in (_with_edges_apart(node) if isinstance(node, str) else [node])
        if piece
    ]
    words = [
        index
        for index, node in enumerate(nodes)
        if (node.strip() if isinstance(node, str) else node.role is not Role.SPACE)
    ]
    start, end = (words[0], words[-1] + 1) if words else (0, 0)
    return nodes[:start], merged(nodes[start:end]), nodes[end:]


def _with_edges_apart(text: str) -> tuple[str, ...]:
    return text.partition(words) if (words := text.strip()) else (text,)


def peel(words: Content) -> tuple[Content, Content, Content]:
    """Split a sentence from its bullet, and from the tags and pictures around the whole of it."""
    before: list[str | Mark] = []
    after: list[str | Mark] = []
    inner = list(words)
    while inner:
        first, last = inner[0], inner[-1]
        if _stands_aside(first):
            before.append(inner.pop(0))
        elif _stands_aside(last):
            after.insert(0, inner.pop())
        elif _is_wrapped(inner):
            before.append(inner.pop(0))
            after.insert(0, inner.pop())
        elif isinstance(first, str) and (lead := _BULLET_OR_SPACE.match(first)):
            before.append(lead[0])
            inner[:1] = merged([first[lead.end() :]])
        elif isinstance(last, str) and last[-1].isspace():
            after.insert(0, last[len(last.rstrip()) :])
            inner[-1:] = merged([last.rstrip()])
        else:
            break
    return before, inner, after


def _stands_aside(node: str | Mark) -> bool:
    return isinstance(node, Mark) and node.role not in (Role.OPEN, Role.CLOSE, Role.OBJECT)


def _is_wrapped(nodes: Content) -> bool:
    depth = 0
    for index, node in enumerate(nodes):
        if isinstance(node, Mark):
            depth += (node.role is Role.OPEN) - (node.role is Role.CLOSE)
        if not depth:
            return 0 < index == len(nodes) - 1
    return False
