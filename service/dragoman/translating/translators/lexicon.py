"""Offers a SentencePiece vocabulary to the text layer as a `Lexicon`."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from dragoman.models.vocabulary import Vocabulary
from dragoman.text.core.requests import UNKNOWN, Ranges

_PADDED_UNKNOWN = re.compile(f" ?{UNKNOWN} ?")  # SentencePiece puts a space on either side
_LOWEST_LOG_PROBABILITY = -100.0
_UNSPELLABLE = -1000.0


@dataclass(frozen=True)
class OpenLexicon:
    """The `Lexicon` of a remote model, whose vocabulary is unknown: it spells everything."""

    language: str
    has_byte_fallback: bool = False

    def spells(self, text: str) -> bool:
        return True

    def likelihood(self, word: str) -> float:
        return 0.0

    def count_tokens(self, text: str) -> int:
        """An estimate, by the usual four bytes a token."""
        return -(-len(text.encode()) // 4)


class VocabularyLexicon:
    def __init__(self, vocabulary: Vocabulary, language: str) -> None:
        self.language = language
        self._vocabulary = vocabulary
        pieces = vocabulary.sentencepiece
        # A unigram model scores its pieces by log-probability, and a BPE model by minus their rank.
        middle = pieces.get_piece_size() // 2
        self._ranked = pieces.get_score(middle) < _LOWEST_LOG_PROBABILITY
        self.has_byte_fallback = bool(vocabulary.byte_values)
        self._fallbacks = {vocabulary.unknown_id, *vocabulary.byte_values}
        # SentencePiece scores a byte 0, which would be certainty.
        self._byte_score: float = pieces.get_score(pieces.get_piece_size() - 1)
        self.encode = vocabulary.encode
        self._width = cache(vocabulary.width)

    def spells(self, text: str) -> bool:
        ids = self._vocabulary.encode(text)
        return bool(ids) and self._fallbacks.isdisjoint(ids)

    def likelihood(self, word: str) -> float:
        pieces = self._vocabulary.sentencepiece
        numbers = pieces.encode(word)
        if pieces.unk_id() in numbers:
            return _UNSPELLABLE
        scores = [self._byte_score if pieces.is_byte(n) else pieces.get_score(n) for n in numbers]
        # By Zipf's law, the piece of rank r makes up about a tenth over r of all text.
        return float(
            sum(-math.log(10 * (1 - score)) if self._ranked else score for score in scores)
        )

    def count_tokens(self, text: str) -> int:
        return len(self.encode(text))

    def decode(self, ids: Sequence[int]) -> str:
        text = self._vocabulary.decode(self._vocabulary.without_broken_bytes(ids))
        if UNKNOWN in text:
            text = _PADDED_UNKNOWN.sub(UNKNOWN, text).strip()
        # Only a plain space is printable white space.
        return text if text.isprintable() and "  " not in text else " ".join(text.split())

    def token_ranges(self, ids: Sequence[int], text: str) -> Ranges:
        """Find where each token lies in `text`. A bare word start goes with the next word."""
        bounds: list[int] = []
        start = position = 0
        for width in map(self._width, self._vocabulary.without_broken_bytes(ids)):
            if width is not None:  # else a further byte of the same character
                start = position + text.startswith(" ", position)
                position = start + width
            bounds += start, position if position > start else start + 1
        return np.array(bounds, np.int32).reshape(-1, 2)
