"""A running batch, which sentences join and leave at every step."""

import math
import time
from collections.abc import Sequence

from dragoman.engine.backend import Backend, Capacity
from dragoman.engine.jobs import Hypothesis, Job, Priority
from dragoman.engine.monitoring import EngineObserver
from dragoman.engine.scheduling.policy import steps_in_a_turn
from dragoman.engine.search.beam_search import BeamSearch
from dragoman.engine.search.row_placement import Placement
from dragoman.errors import EngineError
from dragoman.graph.layout import Layout

Outcome = tuple[Job, list[Hypothesis] | Exception]


class Batch:
    """The sentences being decoded together. Each has room reserved for its whole beam."""

    _admitted_tokens: int  # since the last step

    def __init__(self, model: str, backend: Backend, layout: Layout, capacity: Capacity) -> None:
        self.model = model
        self.capacity = capacity
        self._backend = backend
        self._layout = layout
        self._row_step_seconds = math.inf  # in the latest turn
        self._reset()

    def __len__(self) -> int:
        return len(self._jobs)

    @property
    def room(self) -> Capacity:
        slots = self.capacity.slots - self._search.placement.live_slots
        return Capacity(self.capacity.rows - self._reserved, slots, self.capacity.encoder_tokens)

    @property
    def live_rows(self) -> int:
        return self._search.placement.live_rows

    def admit(self, jobs: Sequence[Job], observer: EngineObserver) -> None:
        started = time.monotonic()
        self._jobs.update(jobs)
        self._count(jobs, +1)
        self._search.add(jobs)
        observer.admitted(self.model, [started - job.submitted_at for job in jobs])
        self._admitted_tokens += sum(len(job.source.tokens) for job in jobs)

    def step(self, observer: EngineObserver) -> list[Outcome]:
        started, rows = time.monotonic(), self.live_rows
        done = self._search.step(steps_in_a_turn(self._row_step_seconds * rows))
        seconds, steps = time.monotonic() - started, self._search.steps_taken
        self._row_step_seconds = seconds / steps / rows
        for _ in range(steps):
            observer.stepped(self.model, seconds / steps, rows, self.capacity.rows)
        if self._admitted_tokens:  # only now is the encoder sure to have run
            observer.encoded(self.model, self._backend.encoder_seconds, self._admitted_tokens)
            self._admitted_tokens = 0
        if best := [sentence.results[0] for sentence in done if sentence.results]:
            observer.generated(self.model, len(best), sum(len(result.tokens) for result in best))
        jobs = [sentence.job for sentence in done]
        self._jobs.difference_update(jobs)
        self._count(jobs, -1)
        return [(sentence.job, sentence.results or self._no_result()) for sentence in done]

    def abandon_cancelled(self) -> None:
        self._search.abandon_cancelled()

    def fail(self, error: Exception) -> list[Outcome]:
        """Empty the batch. What is left in the caches is overwritten before it is read."""
        outcomes: list[Outcome] = [(job, error) for job in self._jobs]
        self._reset()
        return outcomes

    def _reset(self) -> None:
        spec = self._layout.spec
        placement = Placement(self.capacity.rows, self._layout.target_length, spec.start_id)
        self._search = BeamSearch(self._backend, placement, spec.end_id)
        self._jobs: set[Job] = set()
        self._reserved = 0
        self._admitted_tokens = 0
        self.bulk_sentences = 0

    def _count(self, jobs: Sequence[Job], sign: int) -> None:
        self._reserved += sign * sum(job.rows for job in jobs)
        self.bulk_sentences += sign * sum(job.priority is Priority.BULK for job in jobs)

    def _no_result(self) -> EngineError:
        return EngineError(f"{self.model} gave scores that are not finite")
