"""Each sentence's lexical shortlist: the target tokens that the output layer scores for it.

A list comes from its own sentence alone, so a translation does not depend on its batch.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from dragoman.engine.backend import Indices
from dragoman.engine.jobs import Source
from dragoman.graph.layout import Layout

_ALWAYS = 128  # the first tokens of a vocabulary are the end mark and the commonest pieces


class SentenceShortlists:
    def __init__(self, table: NDArray[np.uint16], layout: Layout, entries: int) -> None:
        """Make room for `entries` lists. `table` has the tokens that each source token allows."""
        self._table = table
        self._size = layout.spec.target_vocabulary_size
        capacity = min(_ALWAYS + layout.source_length * table.shape[1], self._size)
        self._lists = np.zeros((entries, capacity), np.uint16)
        self._lengths = np.zeros(entries, np.int32)
        self.inputs = {"shortlists": self._lists, "shortlist_lengths": self._lengths}

    def fill(self, entries: Indices, sources: Sequence[Source]) -> None:
        for entry, source in zip(entries.tolist(), sources, strict=True):
            allowed = np.zeros(self._size, bool)
            allowed[:_ALWAYS] = True
            allowed.put(self._table.take(source.tokens, axis=0), True)
            (tokens,) = allowed.nonzero()
            self._lists[entry, : len(tokens)] = tokens
            self._lengths[entry] = len(tokens)
