"""Joins the words that a line's end has broken, for the model to read."""

from collections.abc import Iterator, Sequence

import regex

from dragoman.text.core.content import Break, Role
from dragoman.text.core.marked import Placed
from dragoman.text.core.requests import Lexicon
from dragoman.text.core.rewriting import Edit

_SOFT_HYPHEN = "\u00ad"
_FIRST_HALF = regex.compile(r"(?r)(\p{L}{2,40})([-‐]?)")
_SECOND_HALF = regex.compile(r" (\p{L}+)")
_BETWEEN_IDEOGRAPHS = regex.compile(r"(?<=[\p{scx=Han}\p{scx=Hira}\p{scx=Kana}，]) (?=[^ -~])")
_HYPHENATED = regex.compile(r"\p{L}{2}[-‐] \p{L}")


def is_hyphenated(before: str, after: str) -> bool:
    """Whether one line ends in a hyphen, and the next carries on with the word."""
    return bool(_HYPHENATED.fullmatch(f"{before[-3:]} {after[:1]}"))


def join_broken_words(text: str, marks: Sequence[Placed], lexicon: Lexicon) -> Iterator[Edit]:
    """Takes out line ends within words. A compound such as "well-known" keeps its hyphen."""
    soft = {offset for offset, mark in marks if mark.parts == (_SOFT_HYPHEN,)}
    for offset, mark in marks:
        if mark.role is not Role.SPACE or mark.strength < Break.FOLD:
            continue
        if _BETWEEN_IDEOGRAPHS.match(text, offset):
            yield Edit(offset, offset + 1, "")
            continue
        first, second = _FIRST_HALF.match(text, 0, offset), _SECOND_HALF.match(text, offset)
        if not first or not second or not (first[2] or offset in soft):
            continue
        apart = lexicon.likelihood(first[1]) + lexicon.likelihood(second[1])
        is_one_word = second[1].islower() and lexicon.likelihood(first[1] + second[1]) >= apart
        yield Edit(offset - len(first[2]) if is_one_word else offset, offset + 1, "")
