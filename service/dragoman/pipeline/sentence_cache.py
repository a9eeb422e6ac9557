"""Remembers what the model said, so that a repeated sentence is decoded once."""

import threading
from collections import OrderedDict
from collections.abc import Hashable, Sequence

from dragoman.errors import InputError
from dragoman.text.core.requests import Candidate

DEFAULT_CACHE_SIZE = 10_000


class SentenceCache:
    """The `size` most recently used results; size 0 turns it off. Safe to share between threads.

    It holds raw candidates under the masked sentence, so the text layer's options need not be in
    the key, and sentences that differ only in their placeholders share an entry.
    """

    def __init__(self, size: int) -> None:
        if size < 0:
            raise InputError("the cache size must be 0 (off) or more")
        self.size = size
        self.hits = 0
        self.misses = 0
        self._entries: OrderedDict[Hashable, Sequence[Candidate]] = OrderedDict()
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._entries)

    def get(self, key: Hashable) -> Sequence[Candidate] | None:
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

    def put(self, key: Hashable, candidates: Sequence[Candidate]) -> None:
        if not self.size:
            return
        with self._lock:
            self._entries[key] = candidates
            self._entries.move_to_end(key)
            if len(self._entries) > self.size:
                self._entries.popitem(last=False)
