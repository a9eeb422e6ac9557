"""A running batch, which sentences join and leave at every step."""

import time
from collections.abc import Sequence

from dragoman.engine.backend import Backend, Capacity
from dragoman.engine.failures import not_finite
from dragoman.engine.futures import Outcome
from dragoman.engine.graph.layout import Layout
from dragoman.engine.search.beam_search import BeamSearch
from dragoman.engine.search.row_placement import Placement
from dragoman.engine.statistics import Statistics
from dragoman.engine.tasks import Priority, Task


class Batch:
    """The sentences being decoded together. Each has room reserved for its whole beam."""

    _admitted_tokens: int  # since the last step

    def __init__(self, model: str, backend: Backend, layout: Layout, capacity: Capacity) -> None:
        self.model = model
        self.capacity = capacity
        self._backend = backend
        self._layout = layout
        self.statistics = Statistics()
        self._reset()

    def __len__(self) -> int:
        return len(self._tasks)

    @property
    def room(self) -> Capacity:
        slots = self.capacity.slots - self._search.placement.live_slots
        return Capacity(self.capacity.rows - self._reserved, slots, self.capacity.encoder_tokens)

    @property
    def live_rows(self) -> int:
        return self._search.placement.live_rows

    def admit(self, tasks: Sequence[Task]) -> None:
        started = time.monotonic()
        self._tasks.update(tasks)
        self._count(tasks, +1)
        self._search.add(tasks)
        for task in tasks:
            self.statistics.wait_seconds.observe(started - task.submitted_at)
        self._admitted_tokens += sum(len(task.source.tokens) for task in tasks)

    def step(self) -> list[tuple[Task, Outcome]]:
        started, rows, statistics = time.monotonic(), self.live_rows, self.statistics
        done = self._search.step()
        statistics.step_seconds.observe(time.monotonic() - started)
        statistics.occupancy.observe(rows / self.capacity.rows)
        if self._admitted_tokens:  # only now is the encoder sure to have run
            statistics.encoder_seconds.observe(self._backend.encoder_seconds)
            statistics.source_tokens += self._admitted_tokens
            self._admitted_tokens = 0
        if not done:
            return []
        best = [sentence.results[0] for sentence in done if sentence.results]
        statistics.finished += len(best)
        statistics.target_tokens += sum(len(result.tokens) for result in best)
        tasks = [sentence.task for sentence in done]
        self._tasks.difference_update(tasks)
        self._count(tasks, -1)
        return [(sentence.task, sentence.results or not_finite(self.model)) for sentence in done]

    def abandon_cancelled(self) -> None:
        self._search.abandon_cancelled()

    def fail(self, error: Exception) -> list[tuple[Task, Outcome]]:
        """Empty the batch. What is left in the caches is overwritten before it is read."""
        outcomes: list[tuple[Task, Outcome]] = [(task, error) for task in self._tasks]
        self._reset()
        return outcomes

    def _reset(self) -> None:
        spec = self._layout.spec
        placement = Placement(self.capacity.rows, self._layout.target_length, spec.start_id)
        self._search = BeamSearch(self._backend, placement, spec.end_id)
        self._tasks: set[Task] = set()
        self._reserved = 0
        self._admitted_tokens = 0
        self.bulk_sentences = 0

    def _count(self, tasks: Sequence[Task], sign: int) -> None:
        self._reserved += sign * sum(task.rows for task in tasks)
        self.bulk_sentences += sign * sum(task.priority is Priority.BULK for task in tasks)
