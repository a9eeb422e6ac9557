"""Finds words and phrases that follow themselves, as in a model's loop."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

_LONGEST_PERIOD = 40  # words, or characters of a script without spaces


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
