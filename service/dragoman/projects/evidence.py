"""Tells which source a person has translated, if both have changed since the last run.

The files do not say whether a correction came before its source's change, or with it. But they
show which sentence was edited, and the model's translations of the two sources differ in some
words, on which the edit takes a side. Each `int` is the words of a `Sketch`.
`python -m benchmarks.pairing` measures these rules.
"""

from collections.abc import Sequence
from enum import Enum, auto
from functools import reduce
from itertools import takewhile
from math import ceil
from operator import eq, or_

from dragoman.translating.pairing.sketch import likeness

_ODDS_FOR_THE_NEW = 2  # an edit leaves the rest of the old text alone, though the model would not
_WORDS_BEYOND_CHANCE = 3
_WORDS_TO_JUDGE = 10
_LEAST_LIKENESS = 0.1


class Verdict(Enum):
    OLD = auto()
    UNSURE = auto()
    LIKELY_NEW = auto()
    NEW = auto()


def judge(
    sentences: Sequence[int],
    before: int,
    drafts: tuple[int, int],
    sources: tuple[Sequence[str], Sequence[str]],
) -> Verdict:
    """Judge the `sentences` of a translation, which had the words `before` at the last run.

    `sources` are the sentences of the old source and the new, and `drafts` the model's
    translations of the two. The old draft is 0 if the model has never seen that source.
    """
    old, new = drafts
    whole, text = reduce(or_, sentences, 0), _where_changed(sentences, *sources)
    added, dropped, news = whole & ~before, before & ~whole, new & ~old & ~before
    is_as_long = len(sentences) == len(sources[0])
    if is_as_long and added and not added & (text | news):
        return Verdict.OLD  # another sentence was edited
    if before and not old and not (added & new or dropped & ~new):
        return Verdict.OLD
    retained, lost, gained = (
        each.bit_count() for each in (text & old & ~new, dropped & old & ~new, text & news)
    )
    if retained > _ODDS_FOR_THE_NEW * gained + ceil(lost / 2):
        return Verdict.OLD
    if retained > gained or (news and not gained):
        return Verdict.UNSURE
    if is_as_long and len(sources[0]) != len(sources[1]):
        return Verdict.LIKELY_NEW
    is_clear = gained >= _WORDS_BEYOND_CHANCE or 2 * gained > news.bit_count()
    return Verdict.NEW if is_clear or (lost and not news) else Verdict.LIKELY_NEW


def sides_with_the_old(text: int, old: int, new: int) -> bool:
    retained, gained = text & old & ~new, text & new & ~old
    return retained.bit_count() > _ODDS_FOR_THE_NEW * gained.bit_count()


def is_unlike(text: int, draft: int) -> bool:
    """Whether two texts have too little in common to translate one source."""
    return draft.bit_count() >= _WORDS_TO_JUDGE and likeness(text, draft) < _LEAST_LIKENESS


def _where_changed(sentences: Sequence[int], old: Sequence[str], new: Sequence[str]) -> int:
    """The words of a translation, less the sentences at its ends whose source is as it was."""
    if len(sentences) in (len(old), len(new)):
        head = _shared(old, new)
        tail = _shared(old[head:][::-1], new[head:][::-1])
        sentences = sentences[head : len(sentences) - tail]
    return reduce(or_, sentences, 0)


def _shared(old: Sequence[str], new: Sequence[str]) -> int:
    return sum(takewhile(bool, map(eq, old, new)))
