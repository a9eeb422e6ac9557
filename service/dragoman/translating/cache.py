"""Remembers what the model said, so that a repeated sentence is decoded once."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from cachetools import LRUCache

from dragoman.text.core.requests import Candidate
from dragoman.translating.results import DocumentTranslation

DEFAULT_CACHE_SIZE = 10_000
_ENTRY_BYTES = 1024  # about what a sentence and its translation take


class _Entry(NamedTuple):
    value: Any
    sentences: int
    weight: int


class SentenceCache:
    """An LRU cache of decoded sentences and of whole short texts, for one event loop.

    Candidates lie under the masked sentence, so sentences that differ only in their placeholders
    share an entry. A short text's finished translation saves the text layer's work too.
    """

    def __init__(self, size: int) -> None:
        self.size = size
        self.hits = 0  # of sentences
        self.misses = 0
        self._entries = LRUCache[Hashable, _Entry](size, getsizeof=lambda entry: entry.weight)

    def candidates(self, key: Hashable) -> Sequence[Candidate] | None:
        if not self.size:
            return None
        found: Sequence[Candidate] | None = self._get(key)
        self.misses += found is None
        return found

    def keep_candidates(self, key: Hashable, candidates: Sequence[Candidate]) -> None:
        attention = sum([each.attention.weights.nbytes for each in candidates if each.attention])
        self._put(key, _Entry(candidates, 1, 1 + -(-attention // _ENTRY_BYTES)))

    def translation(self, key: Hashable) -> DocumentTranslation | None:
        found: DocumentTranslation | None = self._get(key)
        return found

    def keep_translation(self, key: Hashable, translation: DocumentTranslation) -> None:
        weight = 1 + 2 * len(translation.text) // _ENTRY_BYTES
        self._put(key, _Entry(translation, translation.sentences, weight))

    def _get(self, key: Hashable) -> Any:
        if key not in self._entries:
            return None
        entry = self._entries[key]
        self.hits += entry.sentences
        return entry.value

    def _put(self, key: Hashable, entry: _Entry) -> None:
        if entry.weight <= self.size:
            self._entries[key] = entry
