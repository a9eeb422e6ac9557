"""Where each beam's history and each sentence's source lie in the caches.

Fused attention runs on the first n entries of a cache, so live entries are kept at the front. Apart
from that, as little as possible moves: the cache is never reordered to follow the beams.
"""

from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from dragoman.engine.backend import Copies, Indices
from dragoman.engine.graph.layout import SEATS

NONE = -1

Scalar = TypeVar("Scalar", bound=np.generic)


@dataclass(frozen=True)
class Children:
    """The beams that go on to the next step, each a parent extended by a token."""

    sentences: Indices  # in ascending order
    parents: Indices  # beams, as flat indices into Placement.rows
    tokens: NDArray[np.integer]
    lengths: Indices  # generated tokens, this one included


class Placement:
    def __init__(self, rows: int, max_length: int, start_id: int) -> None:
        self.rows = np.empty((0, 1), np.intp)  # [sentence, place in the beam]
        self.slots = np.empty((0, 1), np.intp)  # [sentence, place in the beam // SEATS]
        self.live_rows = 0
        self.live_slots = 0
        self.history = np.full((rows, max_length + 1), start_id, np.int32)  # [row, position]

    def add(self, slot_counts: Indices, width: int) -> None:
        """Place new sentences, with one row each, since all their beams would be the same."""
        count = len(slot_counts)
        rows = np.full((count, width), NONE)
        rows[:, 0] = self.live_rows + np.arange(count)
        slots = np.full((count, -(-width // SEATS)), NONE)
        taken = np.arange(slots.shape[1]) < slot_counts[:, None]
        slots[taken] = self.live_slots + np.arange(slot_counts.sum())
        self.rows = append_rows(self.rows, rows, NONE)
        self.slots = append_rows(self.slots, slots, NONE)
        self.live_rows += count
        self.live_slots += int(slot_counts.sum())

    def locate_rows(self) -> tuple[Indices, Indices]:
        """The sentence and the seat of each live row."""
        beams = indices_of(self.rows != NONE)
        beam_of_row = np.empty_like(beams)
        beam_of_row[self.rows.take(beams)] = beams
        width = self.rows.shape[1]
        sentences = beam_of_row // width
        places = beam_of_row - sentences * width
        if width <= SEATS:
            return sentences, self.slots.take(sentences) * SEATS + places
        return sentences, self.slots[sentences, places // SEATS] * SEATS + places % SEATS

    def follow(self, children: Children) -> tuple[Indices, Copies]:
        """Give each child a beam and a row, and say what the cache must copy."""
        parent_rows = self.rows.take(children.parents)
        beams = self._choose_beams(children)
        former_rows = self.rows.take(beams)
        rows = pack(former_rows)

        moved = indices_of(rows != parent_rows)
        sources, targets, stops = parent_rows[moved], rows[moved], children.lengths[moved]
        history = self.history[:, : stops.max(initial=0) + 1]  # the rest is not written yet
        histories = history[sources]
        # A row taken over from a relative already holds their common beginning.
        first_difference = (histories != history[targets]).argmax(axis=1)
        starts = np.where(targets == former_rows[moved], first_difference, 0)

        history[targets] = histories
        self.history[rows, children.lengths] = children.tokens
        self.rows.fill(NONE)
        self.rows.put(beams, rows)
        self.live_rows = len(rows)
        return beams, Copies(sources, targets, starts, stops)

    def release(self, sentences: Indices, lengths: Indices) -> Copies:
        """Free the rows of these sentences, where each has one, and fill the gaps from the end."""
        rows = self.rows[:, 0]
        self.live_rows -= len(sentences)
        freed = rows[sentences]
        rows[sentences] = NONE
        moving = (rows >= self.live_rows).nonzero()[0]
        sources, targets = rows[moving], freed[freed < self.live_rows]
        self.history[targets] = self.history[sources]
        rows[moving] = targets
        return Copies(sources, targets, np.zeros(len(moving), np.intp), lengths[moving])

    def keep(self, sentences: Indices, width: int) -> tuple[Indices, Indices]:
        """Forget the other sentences, whose rows are gone already, and say which slots move."""
        self.rows = self.rows[:, :width].take(sentences, axis=0)
        self.slots = self.slots[:, : -(-width // SEATS)].take(sentences, axis=0)
        taken = self.slots != NONE
        before = self.slots[taken]
        self.slots[taken] = after = pack(before)
        self.live_slots = len(after)
        moved = before != after
        return before[moved], after[moved]

    def _choose_beams(self, children: Children) -> Indices:
        """Assign beams: one child of each parent inherits its beam, the rest take vacant ones."""
        numbers = np.arange(len(children.parents))
        continuing_child = np.full(self.rows.size, NONE)
        continuing_child[children.parents] = numbers  # the last of several children wins
        others = indices_of(continuing_child.take(children.parents) != numbers)

        # The nth of a sentence's other children takes the nth of its vacant beams.
        vacant = indices_of(continuing_child == NONE)
        sentences = children.sentences.take(others)
        nth = np.arange(len(others)) - sentences.searchsorted(sentences)
        beams = children.parents.copy()
        beams[others] = vacant[vacant.searchsorted(sentences * self.rows.shape[1]) + nth]
        return beams


def indices_of(mask: NDArray[np.bool_]) -> Indices:
    """`np.flatnonzero`, without the wrappers that cost more than the work on small arrays."""
    return mask.ravel().nonzero()[0]


def pack(entries: Indices) -> Indices:
    """Renumber n entries as 0 to n - 1. Only those that are NONE or beyond the end change."""
    count = len(entries)
    leaves = indices_of((entries == NONE) | (entries >= count))
    packed = entries.copy()
    packed[leaves] = count
    packed[leaves] = indices_of(np.bincount(packed, minlength=count)[:count] == 0)
    return packed


def append_rows(table: NDArray[Scalar], rows: NDArray[Scalar], filler: float) -> NDArray[Scalar]:
    """Append rows to a table, which is widened with `filler` if they are wider."""
    joined = np.full((len(table) + len(rows), rows.shape[1]), filler, table.dtype)
    joined[: len(table), : table.shape[1]] = table
    joined[len(table) :] = rows
    return joined
