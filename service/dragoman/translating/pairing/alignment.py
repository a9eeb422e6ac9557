"""Aligns two sequences of passages, in about linear time.

Passages that are equal, and unique on both sides, are anchors, as in a patience diff. Between two
anchors, dynamic programming finds the pairs whose words, lengths and kinds agree best. It searches
a band around the diagonal, which widens only if the best path reaches its edge.
"""

import math
from bisect import bisect_left
from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from dragoman.common.turns import checkpoint
from dragoman.translating.pairing.sketch import ALIKE, Sketch, likeness

_Pair = tuple[int, int]

# The parts of a pair's score. Leaving a passage without a partner scores nothing.
_ANY_PAIR = 3.0
_SAME_WORDS = 6.0
_SAME_TEXT = 3.0
_OTHER_KIND = -2.0
_WORST_LENGTH = -2.9  # even so, a passage was more likely rewritten than replaced
_LENGTH_VARIANCE = 6.8  # for each letter (Gale and Church, 1993)

_MARGIN = 8  # passages on each side of the band, at first
_WIDEST = 256
_LONG_STRETCH = 64  # passages, beyond which similar ones serve as anchors too
_SAMPLE = 4  # words by which similar passages find each other


class Item(NamedTuple):
    sketch: Sketch
    kind: str | None = None  # such as a heading or a cell; None fits any
    doubt: float = 0  # is taken off the score, if the passage may well have no partner


def align(left: Sequence[Item], right: Sequence[Item]) -> dict[int, int]:
    """Pair the items of `left` with those of `right`, by index. Only equal ones may have moved."""
    ours, theirs = ([item.sketch.digest for item in side] for side in (left, right))
    unique = _unique_pairs(ours, theirs)
    anchors = _longest_rising(unique)
    pairs = dict(unique)
    # A passage that one side has more often than the other takes part, and may stay alone.
    taken = set(pairs.values())
    for rows, columns in _between(anchors, len(left), len(right)):
        rows, columns = [i for i in rows if i not in pairs], [j for j in columns if j not in taken]
        for end in (-1, 0):  # equal ones beside an anchor go with it
            while rows and columns and ours[rows[end]] == theirs[columns[end]]:
                pairs[rows.pop(end)] = columns.pop(end)
        found = _align_stretch([left[i] for i in rows], [right[j] for j in columns])
        pairs |= {rows[i]: columns[j] for i, j in found}
    equal = {i: j for i, j in pairs.items() if ours[i] == theirs[j]}
    equal |= _pair_the_rest(ours, theirs, equal)
    taken = set(equal.values())
    return {i: j for i, j in pairs.items() if j not in taken} | equal


def pair_equal(left: Sequence[str], right: Sequence[str]) -> dict[int, int]:
    """Pair equal strings. Where one comes several times, its neighbours decide."""
    ours, theirs = ([Item(Sketch(each, 0, 0)) for each in side] for side in (left, right))
    return {i: j for i, j in align(ours, theirs).items() if left[i] == right[j]}


def length_misfit(one: int, other: int) -> float:
    """By how many standard deviations two lengths differ, if one translates the other."""
    return abs(one - other) / math.sqrt(_LENGTH_VARIANCE * (one + other) / 2 or 1)


def _unique_pairs(left: Sequence[Hashable], right: Sequence[Hashable]) -> list[_Pair]:
    ours, theirs = Counter(left), Counter(right)
    places = {key: j for j, key in enumerate(right) if theirs[key] == 1 == ours[key]}
    return [(i, places[key]) for i, key in enumerate(left) if key in places]


def _pair_the_rest(
    left: Sequence[str], right: Sequence[str], pairs: dict[int, int]
) -> dict[int, int]:
    free: defaultdict[str, deque[int]] = defaultdict(deque)
    for j in sorted(set(range(len(right))) - set(pairs.values())):
        free[right[j]].append(j)
    return {i: free[key].popleft() for i, key in enumerate(left) if i not in pairs and free[key]}


def _longest_rising(pairs: Sequence[_Pair]) -> list[_Pair]:
    """The most pairs that are in order on both sides."""
    ends: list[int] = []
    ranks = []
    for _, j in pairs:
        ranks.append(rank := bisect_left(ends, j))
        ends[rank : rank + 1] = [j]
    chain: list[_Pair] = []
    for pair, rank in zip(reversed(pairs), reversed(ranks), strict=True):
        if rank == len(ends) - len(chain) - 1:
            chain.append(pair)
    return chain[::-1]


def _between(
    anchors: Sequence[_Pair], rows: int, columns: int
) -> Iterator[tuple[list[int], list[int]]]:
    for (i, j), (next_i, next_j) in pairwise([(-1, -1), *anchors, (rows, columns)]):
        if next_i > i + 1 and next_j > j + 1:
            yield list(range(i + 1, next_i)), list(range(j + 1, next_j))


def _align_stretch(left: Sequence[Item], right: Sequence[Item]) -> Iterator[_Pair]:
    anchors = []
    if min(len(left), len(right)) > _LONG_STRETCH:
        samples = ([_sample(item.sketch.words) for item in side] for side in (left, right))
        anchors = _longest_rising(
            [
                (i, j)
                for i, j in _unique_pairs(*samples)
                if left[i].sketch.words.bit_count() >= 2 * _SAMPLE
                and likeness(left[i].sketch.words, right[j].sketch.words) > ALIKE
            ]
        )
    yield from anchors
    for rows, columns in _between(anchors, len(left), len(right)):
        margin, path = _MARGIN, None
        while path is None:
            path = _best_path([left[i] for i in rows], [right[j] for j in columns], margin)
            margin *= 4
        yield from ((rows[i], columns[j]) for i, j in path)


def _sample(words: int) -> int:
    """The lowest hashes, which similar sets are likely to share (MinHash)."""
    rest = words
    for _ in range(_SAMPLE):
        rest &= rest - 1
    return words ^ rest


def _best_path(left: Sequence[Item], right: Sequence[Item], margin: int) -> list[_Pair] | None:
    """The pairs in order whose scores add up to most. None if the band may be too narrow."""
    rows, columns = len(left), len(right)
    reach = min(abs(rows - columns) + margin, _WIDEST) + columns // rows
    centres = (i * columns // rows for i in range(rows + 1))
    bands = [range(max(at - reach, 0), min(at + reach, columns) + 1) for at in centres]
    # Row i holds the best scores of left[:i] with right[:j], for each j of its band.
    best = [[0.0] * len(bands[0])]

    def score_at(i: int, j: int) -> float:
        return best[i][j - bands[i].start] if j in bands[i] else -math.inf

    for i, item in enumerate(left, start=1):
        checkpoint()
        row, score = [], -math.inf
        for j in bands[i]:
            paired = score_at(i - 1, j - 1) + _score(item, right[j - 1]) if j else 0.0
            row.append(score := max(score, score_at(i - 1, j), paired))
        best.append(row)
    path, i, j = [], rows, columns
    while i and j:
        if reach < _WIDEST and j in (bands[i][0], bands[i][-1]) and j != columns:
            return None
        if score_at(i, j) == score_at(i, j - 1):
            j -= 1
        elif score_at(i, j) == score_at(i - 1, j):
            i -= 1
        else:
            i, j = i - 1, j - 1
            path.append((i, j))
    return path


def _score(one: Item, other: Item) -> float:
    ours, theirs = one.sketch, other.sketch
    score = _ANY_PAIR - one.doubt + _SAME_WORDS * likeness(ours.words, theirs.words)
    if ours.digest == theirs.digest:
        score += _SAME_TEXT
    elif ours.length and theirs.length:
        score += max(-(length_misfit(ours.length, theirs.length) ** 2) / 2, _WORST_LENGTH)
    if one.kind != other.kind and None not in (one.kind, other.kind):
        score += _OTHER_KIND
    return score
