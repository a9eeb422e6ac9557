"""Where to cut a sentence that is too long, or that the model fails on as a whole."""

import re
from collections.abc import Iterable, Sequence

from dragoman.text.core.content import Break, Role
from dragoman.text.core.marked import Marked, Span
from dragoman.text.core.words import WORD, Range

# Best first. What a pattern matches is copied, so that neither side ends in a dangling comma.
_SEPARATORS = (
    re.compile(r"(?<=[^\W\d]{3}[.!?]) |(?<=[.!?][\"”)]) |(?<=[。！？])"),
    re.compile(r"[;:] | (?:--?|[–—]) |—|[；：]"),
    re.compile(r", |(?<=,[\"”]) |[，、]| (?=\()"),
)
_BRACKET = re.compile("[()（）]")
_PENALTY_PER_RANK = 0.2  # as a share of the sentence's length
_WINDOW = 300  # characters: about what a segment holds


def at_clause(sentence: Marked) -> list[Marked] | None:
    """Two clauses and their separator, if there is punctuation to cut at."""
    shadow = sentence.outside_spans("x")
    first, last = _first_and_last_word(shadow)
    choices = [
        (abs(match.start() / len(shadow) - 0.5) + rank * _PENALTY_PER_RANK, match.span())
        for rank, pattern in enumerate(_SEPARATORS)
        for match in pattern.finditer(shadow)
        if first.end <= match.start() and match.end() <= last.start
    ]
    return sentence.cut(min(choices)[1]) if choices else None


def anywhere(sentence: Marked) -> list[Marked] | None:
    """Smaller pieces, cut as gently as may be. None for a single word."""
    shadow = sentence.outside_spans("x")
    if len(shadow) > 4 * _WINDOW and (cuts := _windows(shadow)):
        return sentence.cut(cuts)
    if pieces := at_clause(sentence) or at_breaks(sentence):
        return pieces
    spaces = [index for index, character in enumerate(shadow) if character == " "]
    ends = [word.end() for word in WORD.finditer(shadow) if word.end() < len(shadow)]
    offsets = spaces or ends
    if not offsets:
        return None
    return sentence.cut([min(offsets, key=lambda offset: abs(2 * offset - len(shadow)))])


def at_breaks(sentence: Marked) -> list[Marked] | None:
    return _cut_inside(sentence, (at for at, mark in sentence.marks if mark.strength >= Break.WRAP))


def at_tags(sentence: Marked) -> list[Marked] | None:
    tags = (at for at, mark in sentence.marks if mark.role in (Role.OPEN, Role.CLOSE))
    return _cut_inside(sentence, tags)


def at_brackets(sentence: Marked) -> list[Marked] | None:
    brackets = _BRACKET.finditer(sentence.outside_spans("x"))
    return _cut_inside(sentence, (edge for bracket in brackets for edge in bracket.span()))


def around(sentence: Marked, spans: Sequence[Span]) -> list[Marked] | None:
    return _cut_inside(sentence, (edge for span in spans for edge in (span.start, span.end)))


def _cut_inside(sentence: Marked, offsets: Iterable[int]) -> list[Marked] | None:
    inside_spans = {at for span in sentence.spans for at in range(span.start + 1, span.end)}
    usable = sorted(set(offsets) - inside_spans - {0, len(sentence.text)})
    return sentence.cut(usable) if usable else None


def _first_and_last_word(text: str) -> tuple[Range, Range]:
    words = [Range(*word.span()) for word in WORD.finditer(text)] or [Range(0, len(text))]
    return words[0], words[-1]


def _windows(text: str) -> list[int]:
    """Where to cut a very long text. Halving again and again would not take linear time."""
    cuts: list[int] = []
    position = 0
    while len(text) - position > 2 * _WINDOW:
        low, high = position + _WINDOW // 3, position + _WINDOW
        found = (pattern.search(text, low, high) for pattern in _SEPARATORS)
        if separator := next(filter(None, found), None):
            position = separator.end()
        elif (space := text.rfind(" ", low, high)) >= 0:
            position = space
        else:
            word = WORD.match(text, high)  # a span is one word here, so it is never cut
            position = word.end() if word else high
        cuts.append(position)
    return [cut for cut in cuts if cut < len(text)]
