"""Remembers what the model said, so that a repeated sentence is decoded once."""

import threading
from collections import OrderedDict
from collections.abc import Hashable, Sequence
from typing import Generic, TypeVar

from dragoman.text.core.requests import Attention, Candidate

DEFAULT_CACHE_SIZE = 10_000


Value = TypeVar("Value")


class RecentlyUsed(Generic[Value]):
    """The `size` most recently used values; size 0 keeps none. Safe to share between threads."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.hits = 0
        self.misses = 0
        self._entries: OrderedDict[Hashable, Value] = OrderedDict()
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._entries)

    def get(self, key: Hashable) -> Value | None:
        if not self.size:
            return None
        with self._lock:
            found = self._entries.get(key)
            if found is None:
                self.misses += 1
            else:
                self.hits += 1
                self._entries.move_to_end(key)
            return found

    def put(self, key: Hashable, value: Value) -> None:
        if not self.size:
            return
        with self._lock:
            self._entries[key] = value
            self._entries.move_to_end(key)
            if len(self._entries) > self.size:
                self._entries.popitem(last=False)


class SentenceCache(RecentlyUsed[Sequence[Candidate]]):
    """Holds raw candidates under the masked sentence.

    So the text layer's options need not be in the key, and sentences that differ only in their
    placeholders share an entry.
    """

    def __init__(self, size: int) -> None:
        super().__init__(size)
        # An alignment takes about ten times the memory of a translation.
        self.alignments = RecentlyUsed[Attention](-(-size // 10))
