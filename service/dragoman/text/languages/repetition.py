"""Finds words and phrases that follow themselves, as in a model's loop."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from dragoman.common.languages import normalise_code

_LONGEST_PERIOD = 40  # words, or characters of a script without spaces
# Where a doubled word has been seen to be an error, with their word for "and". In many languages
# it is grammar: 谢谢.
_WITHOUT_REDUPLICATION = {"en": "and", "de": "und", "fr": "et", "pt": "e", "ro": "şi"}
_LONGEST_IN_IDIOM = 4  # letters, of a word that "and" doubles: "nach und nach", "more and more"


class Repeat(NamedTuple):
    """`words[first : first + period]` stands `times` times in a row."""

    first: int
    period: int
    times: int


def find_repeats(words: Sequence[str]) -> list[Repeat]:
    """Every run that repeats a pair of neighbours. One doubled word does not: "die die"."""
    if len(set(pairwise(words))) >= len(words) - 1:
        return []
    last_seen: dict[tuple[str, str], int] = {}
    periods = set()
    for index, pair in enumerate(pairwise(words)):
        periods.add(index - last_seen.get(pair, index))
        last_seen[pair] = index
    repeats = []
    for period in sorted(period for period in periods if 0 < period <= _LONGEST_PERIOD):
        run = 0
        for index in range(period, len(words) + 1):
            if index < len(words) and words[index] == words[index - period]:
                run += 1
                continue
            if run >= max(period, 2):
                repeats.append(Repeat(index - run - period, period, run // period + 1))
            run = 0
    return repeats


def is_doubled(words: Sequence[str], language: str) -> bool:
    """Whether a phrase that ends in its first word says that word twice in error."""
    if not (conjunction := _WITHOUT_REDUPLICATION.get(normalise_code(language))):
        return False
    # Any other link makes an idiom: "step by step".
    return len(set(words)) == 1 or (conjunction in words and len(words[0]) > _LONGEST_IN_IDIOM)
