"""Finds which lines of a file stand for which lines of an earlier version of it."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise

from dragoman.projects.fingerprints import likeness

_MOST_COMPARISONS = 250_000  # for one stretch of edited lines
_ANY_PAIR = 0.01  # an edited line is likelier than a deleted one and an added one


def pair_equal(old: Sequence[str], new: Sequence[str]) -> tuple[dict[int, int], dict[int, int]]:
    """Pairs equal items: those that kept their order, and then those that moved."""
    blocks = SequenceMatcher(None, old, new).get_matching_blocks()
    stayed = {block.a + n: block.b + n for block in blocks for n in range(block.size)}
    free: defaultdict[str, deque[int]] = defaultdict(deque)
    for index in sorted(set(range(len(new))) - set(stayed.values())):
        free[new[index]].append(index)
    rest = (index for index in range(len(old)) if index not in stayed)
    return stayed, {index: free[old[index]].popleft() for index in rest if free[old[index]]}


def pair_lines(old: Sequence[str], new: Sequence[str]) -> dict[int, int]:
    """Pairs fingerprints: equal ones first, and then edited ones between the same neighbours."""
    stayed, moved = pair_equal(old, new)
    pairs = stayed | moved
    taken = set(moved.values())
    for before, after in pairwise([(-1, -1), *stayed.items(), (len(old), len(new))]):
        left = [index for index in range(before[0] + 1, after[0]) if index not in moved]
        right = [index for index in range(before[1] + 1, after[1]) if index not in taken]
        if left and right:
            edited = _pair_alike([old[index] for index in left], [new[index] for index in right])
            pairs |= {left[one]: right[other] for one, other in edited}
    return pairs


def _pair_alike(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[int, int]]:
    """The pairs, in order, whose likeness adds up to most."""
    if len(old) * len(new) > _MOST_COMPARISONS:
        yield from ((index, index) for index in range(min(len(old), len(new))))
        return
    # best[i][j] is the most that old[i:] and new[j:] can score.
    best = [[0.0] * (len(new) + 1) for _ in range(len(old) + 1)]

    def paired(i: int, j: int) -> float:
        return best[i + 1][j + 1] + likeness(old[i], new[j]) + _ANY_PAIR

    for i in reversed(range(len(old))):
        for j in reversed(range(len(new))):
            best[i][j] = max(paired(i, j), best[i + 1][j], best[i][j + 1])
    i = j = 0
    while i < len(old) and j < len(new):
        if best[i][j] == paired(i, j):
            yield i, j
            i, j = i + 1, j + 1
        elif best[i][j] == best[i + 1][j]:
            i += 1
        else:
            j += 1
