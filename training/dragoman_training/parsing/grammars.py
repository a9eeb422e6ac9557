"""Which tokens may come next, if the output is to be a tree over exactly the sentence's words.

The search asks at every step, so no place in the beam is spent on an impossible tree.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from itertools import accumulate

from dragoman.engine.tasks import Tokens
from dragoman_training.parsing.in_order import (
    LEFT_NODE,
    LEFT_WORD,
    PACE,
    RIGHT_NODE,
    RIGHT_WORD,
    WAIT,
)
from dragoman_training.parsing.linear import DEEPEST


class BracketGrammar:
    """Allows only trees whose brackets match, with a tag for each word, and that end in time."""

    def __init__(self, symbols: Mapping[int, str], end_id: int) -> None:
        tokens = {symbol: token for token, symbol in symbols.items()}
        self._closer_of = {
            token: tokens[f"){symbol[1:]}"]
            for token, symbol in symbols.items()
            if symbol[0] == "(" and f"){symbol[1:]}" in tokens
        }
        self._tags = {token for token, symbol in symbols.items() if symbol[0] not in "()"}
        self._end_id = end_id

    def allowed(self, pieces: Sequence[int], max_length: int, history: Tokens) -> Set[int]:
        words_left, closers = len(pieces), []
        for token in history:
            if token in self._tags:
                words_left -= 1
            elif token in self._closer_of:
                closers.append(self._closer_of[token])
            else:
                closers.pop()
        if not words_left:
            return {closers[-1] if closers else self._end_id}

        allowed = set(self._tags)
        if closers and history[-1] not in self._closer_of:
            allowed.add(closers[-1])
        shortest = len(history) + words_left + len(closers) + 1  # with the end mark
        if shortest + 2 <= max_length and len(closers) + 1 < DEEPEST:
            allowed.update(self._closer_of)
        return allowed


class InOrderGrammar:
    """Allows only alternating words and nodes, in which each node can still get its right child."""

    def __init__(self, symbols: Mapping[int, str], end_id: int) -> None:
        self._of_kind: defaultdict[str, set[int]] = defaultdict(set)
        for token, symbol in symbols.items():
            self._of_kind[symbol[0]].add(token)
        self._end_id = end_id

    def allowed(self, pieces: Sequence[int], max_length: int, history: Tokens) -> Set[int]:
        """List the tokens that may follow. `pieces`, each word's count, fixes the length."""
        piece, is_node = divmod(len(history), PACE)
        word_ends = list(accumulate(pieces))
        if piece + 1 not in word_ends:
            return self._of_kind[WAIT]
        words_left = len(word_ends) - word_ends.index(piece + 1) - 1  # after this one
        if is_node and not words_left:
            return {self._end_id}

        # A left node starts a subtree that lacks its right edge, and a right word completes one.
        unfinished = self._count(LEFT_NODE, history) - self._count(RIGHT_WORD, history)
        left, right = (LEFT_NODE, RIGHT_NODE) if is_node else (LEFT_WORD, RIGHT_WORD)
        allowed: set[int] = set()
        if unfinished + is_node <= words_left:
            allowed |= self._of_kind[left]
        if unfinished:
            allowed |= self._of_kind[right]
        return allowed

    def _count(self, kind: str, history: Tokens) -> int:
        return sum(map(self._of_kind[kind].__contains__, history))
