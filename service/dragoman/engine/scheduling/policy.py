"""The scheduling policy: every decision about who decodes next, and nothing else.

There are no threads, locks or tensors here. Sentences arrive as interactive or as bulk work, and
wait in a queue for each. These are the decisions, in the order that a worker meets them:

1. Which of the worker's batches has the next turn? `FairClock`
2. Is it worth admitting sentences now? `is_worth_admitting`
3. How many may this worker take, beside the others? `even_share`
4. From which queue, and into which batch? `BatchChoice`
5. Which sentences of that queue? `WaitingLine`

Greedy sentences on the native runner follow the same rules in C: see `native/runner/queue.h`.
"""

import heapq
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Protocol, TypeVar

from dragoman.engine.backend import Capacity
from dragoman.engine.tasks import Priority, Task

AnyBatch = TypeVar("AnyBatch", bound=Hashable)

# Interactive work gets this many times the time, and the admissions, that bulk work gets.
INTERACTIVE_WEIGHT = 4

# On a GPU, the second worker starts at this many sentences: with the default beam, half a batch.
LEAST_GPU_SHARE = 128

_LOOK_AHEAD = 16  # how far beyond a full admission to look for sentences of similar length


class RunningBatch(Protocol):
    """What the policy sees of a batch."""

    capacity: Capacity
    bulk_sentences: int

    @property
    def room(self) -> Capacity: ...

    def __len__(self) -> int: ...


@dataclass(frozen=True)
class Offer:
    """What a queue has for one worker."""

    first: Task
    count: int  # the most that the worker may take


class FairClock:
    """Shares a worker's time: the batch that has used least, by weight, goes next."""

    def __init__(self) -> None:
        self._now = 0.0
        self._used: defaultdict[Hashable, float] = defaultdict(float)

    def choose(self, ready: Sequence[AnyBatch]) -> AnyBatch:
        batch = min(ready, key=self._used.__getitem__)
        self._now = max(self._now, self._used[batch])  # one that was idle has saved nothing up
        return batch

    def charge(self, batch: Hashable, seconds: float, priority: Priority) -> None:
        weight = INTERACTIVE_WEIGHT if priority is Priority.INTERACTIVE else 1
        self._used[batch] = self._now + seconds / weight

    def forget(self, batch: Hashable) -> None:
        self._used.pop(batch, None)


def is_worth_admitting(batch: RunningBatch) -> bool:
    """Wait until an eighth of the batch is free: the encoder is wasteful on one sentence."""
    room, capacity = batch.room, batch.capacity
    return room.rows * 8 >= capacity.rows and room.slots * 8 >= capacity.slots


def even_share(
    *, waiting: int, running: Counter[int], worker: int, workers: int, least: int
) -> int:
    """How many waiting sentences would bring one worker up to its share of all of them.

    A share is never under `least`. Workers that have one device between them gain nothing by
    splitting a small batch, so no more of them start than can each have that many.
    """
    total = running.total() + waiting
    share = max(-(-total // workers), least)
    busy = sum(count > 0 for count in running.values())
    if not running[worker] and busy * least >= total:
        return 0
    return min(waiting, share - running[worker])


class BatchChoice:
    """Says which queue each of a worker's two batches for a model admits from, if any.

    A step takes longer the more rows it has, so a lone sentence inside a document's batch would
    crawl. It goes into the small express batch instead.
    """

    def __init__(self, main: RunningBatch, express: RunningBatch) -> None:
        self._main = main
        self._express = express
        self._admissions_since_bulk = 0

    def queue_for(
        self, batch: RunningBatch, interactive: Offer | None, bulk: Offer | None
    ) -> Priority | None:
        goes_express = interactive is not None and self._goes_express(interactive)
        if batch is self._express:
            return Priority.INTERACTIVE if goes_express else None
        if interactive is None or goes_express:
            return Priority.BULK if bulk else None
        if bulk and self._admissions_since_bulk >= INTERACTIVE_WEIGHT:
            return Priority.BULK
        return Priority.INTERACTIVE

    def note_admission(self, batch: RunningBatch, priority: Priority) -> None:
        if batch is self._main:
            was_bulk = priority is Priority.BULK
            self._admissions_since_bulk = 0 if was_bulk else self._admissions_since_bulk + 1

    def _goes_express(self, offer: Offer) -> bool:
        room = self._express.room
        if not fits(offer.first, room):
            return False
        if self._main.bulk_sentences:
            return True
        # Without bulk work to avoid, one batch is better than two.
        return not self._main and offer.count * offer.first.rows <= room.rows


class WaitingLine:
    """One queue. It is fair between requests, and sends sentences of similar length together.

    A request's sentences draw consecutive tickets from the one being served, so requests take turns
    and a new one never waits for the whole of an old one. The lowest ticket always goes first,
    which is why nothing starves.
    """

    def __init__(self) -> None:
        self._heap: list[tuple[int, int, Task]] = []  # ticket, then order of arrival
        self._arrivals = count()
        self._now_serving = 0

    def __len__(self) -> int:
        return len(self._heap)

    def first(self) -> Task:
        return self._heap[0][-1]

    def add(self, request: Sequence[Task]) -> None:
        """Queue a request, longest first, so that it doesn't end on one long sentence alone."""
        by_length = sorted(request, key=lambda task: -len(task.source.tokens))
        for ticket, task in enumerate(by_length, start=self._now_serving + 1):
            heapq.heappush(self._heap, (ticket, next(self._arrivals), task))

    def take(self, room: Capacity, most: int) -> list[Task]:
        """The first in line, and as many of similar length as fit. Nothing overtakes the first."""
        if not self._heap or most < 1 or not fits(self.first(), room):
            return []
        most = min(most, room.slots)
        front = [heapq.heappop(self._heap) for _ in range(min(len(self), most + _LOOK_AHEAD))]
        self._now_serving = max(self._now_serving, front[0][0])
        length = len(front[0][-1].source.tokens)

        taken: list[Task] = []
        rows, slots, tokens = room.rows, room.slots, room.encoder_tokens
        for entry in sorted(front, key=lambda entry: abs(len(entry[-1].source.tokens) - length)):
            task = entry[-1]
            size = len(task.source.tokens) * task.slots
            has_room = task.rows <= rows and task.slots <= slots and size <= tokens
            if not taken or (has_room and len(taken) < most):
                taken.append(task)
                rows, slots, tokens = rows - task.rows, slots - task.slots, tokens - size
            else:
                heapq.heappush(self._heap, entry)
        return taken

    def drop_cancelled(self) -> None:
        self._heap = [entry for entry in self._heap if not entry[-1].future.cancelled()]
        heapq.heapify(self._heap)

    def clear(self) -> list[Task]:
        tasks, self._heap = [entry[-1] for entry in self._heap], []
        return tasks


def fits(task: Task, room: Capacity) -> bool:
    return task.rows <= room.rows and task.slots <= room.slots
