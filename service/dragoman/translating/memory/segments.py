"""The stretches of a passage that may be looked up: whole sentences, alone or together."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from dragoman.formats.cutting import WordsAndGap, strength_of
from dragoman.formats.document import Content, merged, text_of
from dragoman.text.core.passages import Break, Mark, Role
from dragoman.translating.memory.entries import LONGEST_ENTRY

_BULLET_OR_SPACE = re.compile(r"(?:[-*•]|\d{1,3}[.)])?\s++")


class Stretch(NamedTuple):
    """The sentences from `first` up to `end`, and what stands around their words."""

    first: int
    end: int
    before: Content
    words: Content
    after: Content


def stretches(sentences: Sequence[WordsAndGap], line_end: Break) -> Iterator[Stretch]:
    """The whole passage, its paragraphs, its lines and its sentences, in that order."""
    strengths = [strength_of(sentence.gap, line_end) for sentence in sentences[:-1]]
    start = 0 if sentences[0].words else 1
    ranges = [(start, len(sentences))]
    for least in (Break.HARD, Break.LINE, Break.SPACE):
        cuts = [index + 1 for index, strength in enumerate(strengths) if strength >= least]
        ranges += pairwise([start, *cuts, len(sentences)])
    for first, end in dict.fromkeys(ranges):
        nodes = [node for each in sentences[first:end] for node in (*each.words, *each.gap)]
        words = merged(nodes[: len(nodes) - len(sentences[end - 1].gap)]) if first < end else []
        if 0 < len(text_of(words)) <= LONGEST_ENTRY:
            yield Stretch(first, end, (), words, ())
            before, inner, after = _peel(words)
            if before or after:
                yield Stretch(first, end, before, inner, after)


def _peel(words: Content) -> tuple[Content, Content, Content]:
    """Parts a sentence from its bullet, and from the tags and pictures around the whole of it."""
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
