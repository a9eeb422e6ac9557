"""What the quality score is made from: how well the words of two sentences find partners.

Each piece is matched with the most similar piece on the other side, as in BERTScore. A word that
was dropped, added or mistaken finds no good partner.
"""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import regex
from sentencepiece import SentencePieceProcessor

from dragoman.engine.graph.projection import Floats
from dragoman.text.core.marked import overwrite
from dragoman.text.core.words import UNSPACED
from dragoman.text.prepare.patterns import find_syntaxes
from dragoman.translating.quality.sentence_encoder import Encoded

# In nats. Words that are commoner than this, such as articles, often have no partner anyway.
_LEAST_CONTENT = 9.0
_BLOCK = 1024  # pieces; in a longer text, a partner is looked for only at about the same place
_WORD_CHARACTER = regex.compile(r"\w")
_UNCAPITALISED_WORD = regex.compile(r"(?<![\p{L}\p{M}\d])(?!\p{Lu})[\p{L}\p{M}]++(?!\d)")


class Signals(NamedTuple):
    match: float  # the mean similarity of a piece to its partner, with rare pieces counting more
    worst_word: float  # the same for the content word, on either side, that fares worst
    repeated: float  # the share of the translation that repeats itself more than the source does
    copied: float  # 0 if up to half of its words are the source's own, and 1 if all are


class _Piece(NamedTuple):
    weight: float
    starts_word: bool


class SignalReader:
    def __init__(self, tokenizer: SentencePieceProcessor) -> None:
        self._tokenizer = tokenizer
        self._piece = cache(self._describe)

    def read(self, texts: tuple[str, str], source: Encoded, translation: Encoded) -> Signals:
        """Score how much of each sentence the other covers. Neither may be empty."""
        ours, theirs = _unit_rows(source.states), _unit_rows(translation.states)
        recall, worst_of_source = self._side(source.pieces, _best_partners(ours, theirs))
        precision, worst = self._side(translation.pieces, _best_partners(theirs, ours))
        return Signals(
            match=(recall + precision) / 2,
            worst_word=min(worst_of_source, worst),
            repeated=max(0.0, _repetition(translation.pieces) - _repetition(source.pieces)),
            copied=max(0.0, 2 * _copied_share(*texts) - 1),
        )

    def _side(self, pieces: Sequence[int], similarity: Floats) -> tuple[float, float]:
        weights, starts = np.array([self._piece(piece) for piece in pieces]).T
        starts[0] = True
        words = np.flatnonzero(starts)
        word_weights = np.add.reduceat(weights, words)
        word_similarity = np.add.reduceat(weights * similarity, words) / word_weights
        content = word_similarity[word_weights > _LEAST_CONTENT]
        worst = (content if len(content) else word_similarity).min()
        return float(weights @ similarity / weights.sum()), float(worst)

    def _describe(self, piece: int) -> _Piece:
        """Weigh a piece by its rarity, which is minus its score in the vocabulary."""
        text: str = self._tokenizer.id_to_piece(piece)
        is_word = any(character.isalnum() for character in text)
        weight = max(1.0, -self._tokenizer.get_score(piece)) if is_word else 1.0
        return _Piece(weight, not _WORD_CHARACTER.match(text) or bool(UNSPACED.match(text)))


def prose_of(text: str) -> str:
    """The text with its placeholders, addresses and tags blanked."""
    return overwrite(text, ((span.start, span.end) for span in find_syntaxes(text)), " ")


def _unit_rows(states: Floats) -> Floats:
    rows: Floats = states / np.linalg.norm(states, axis=1, keepdims=True)
    return rows


def _best_partners(rows: Floats, others: Floats) -> Floats:
    """For each row, its highest cosine with any of the others."""
    best = []
    for start in range(0, len(rows), _BLOCK):
        first = max(0, start * len(others) // len(rows) - _BLOCK)
        last = (start + _BLOCK) * len(others) // len(rows) + _BLOCK
        best.append((rows[start : start + _BLOCK] @ others[first:last].T).max(axis=1))
    return np.concatenate(best)


def _repetition(pieces: Sequence[int]) -> float:
    neighbours = list(pairwise(pieces))
    return 1 - len(set(neighbours)) / len(neighbours) if neighbours else 0.0


def _copied_share(source: str, translation: str) -> float:
    """The share of the translation's words that are the source's. Names don't count."""
    own = set(_UNCAPITALISED_WORD.findall(source))
    words = _UNCAPITALISED_WORD.findall(prose_of(translation))
    return sum(word in own for word in words) / len(words) if len(words) > 1 else 0.0
