"""A worker: one thread that admits, steps and retires, turn after turn.

For each model it has a main batch and a small express batch. A step takes longer the more rows it
has, so a lone sentence inside a document's batch would crawl. In the express batch it does not.
"""

import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from dragoman.engine.batch import Batch, Outcome
from dragoman.engine.jobs import AlignmentJob, settle
from dragoman.engine.monitoring import EngineObserver
from dragoman.engine.planning import OUT_OF_MEMORY, is_out_of_memory
from dragoman.engine.scheduler import Scheduler, stopped
from dragoman.engine.waiting import fits
from dragoman.errors import EngineError

logger = logging.getLogger(__name__)

# Interactive work gets this many times the time, and the admissions, that bulk work gets.
INTERACTIVE_WEIGHT = 4


@dataclass
class Desk:
    """What one worker has of one model."""

    model: int
    main: Batch
    express: Batch
    align: Callable[[AlignmentJob], NDArray[np.float32]]
    admissions_since_bulk: int = 0


@dataclass
class _Task:
    has_work: Callable[[], bool]
    run: Callable[[], None]
    is_bulk: Callable[[], bool]
    used: float = 0.0  # seconds, by weight: the task that has used least goes next


class Worker:
    def __init__(self, number: int, scheduler: Scheduler, desks: Sequence[Desk]) -> None:
        self.observer = EngineObserver()
        self.turn_started: float | None = None
        self.failures_in_a_row = 0
        self.batches = [batch for desk in desks for batch in (desk.express, desk.main)]
        self._number = number
        self._scheduler = scheduler
        self._tasks = [task for desk in desks for task in self._tasks_of(desk)]
        self._clock = 0.0
        self._cancellations = 0

    def run(self) -> None:
        try:
            while not self._scheduler.closed:
                if not self.take_turn():
                    self._scheduler.wait_until(lambda: any(task.has_work() for task in self._tasks))
        finally:
            for batch in self.batches:
                self._deliver(batch.fail(stopped()))
            self._tasks.clear()  # they point back here, which would keep the models in memory

    def take_turn(self) -> bool:
        """Run one task once. False if there is nothing to do."""
        self._drop_cancelled()
        ready = [task for task in self._tasks if task.has_work()]
        if not ready:
            return False
        task = min(ready, key=lambda task: task.used)
        self._clock = max(self._clock, task.used)  # a task that was idle has saved nothing up
        self.turn_started = started = time.monotonic()
        task.run()
        self.turn_started = None
        weight = 1 if task.is_bulk() else INTERACTIVE_WEIGHT
        task.used = self._clock + (time.monotonic() - started) / weight
        return True

    def _tasks_of(self, desk: Desk) -> list[_Task]:
        def decoding(batch: Batch) -> _Task:
            return _Task(
                has_work=lambda: bool(batch) or self._line_for(desk, batch) is not None,
                run=partial(self._decode, desk, batch),
                is_bulk=lambda: batch.bulk_sentences > 0,
            )

        def aligning(bulk: bool) -> _Task:
            return _Task(
                has_work=partial(self._scheduler.has_alignment, desk.model, bulk=bulk),
                run=partial(self._align, desk, bulk),
                is_bulk=lambda: bulk,
            )

        return [decoding(desk.express), decoding(desk.main), aligning(False), aligning(True)]

    def _decode(self, desk: Desk, batch: Batch) -> None:
        try:
            self._admit(desk, batch)
            outcomes = batch.step(self.observer) if batch else []
            self.failures_in_a_row = 0
        except Exception as error:
            self.failures_in_a_row += 1
            outcomes = batch.fail(_failure(error))
            self.observer.failed(batch.model, len(outcomes))
        self._deliver(outcomes)

    def _admit(self, desk: Desk, batch: Batch) -> None:
        if batch.room.rows * 8 < batch.capacity.rows:
            return  # the encoder is more efficient on a few sentences than on one
        bulk = self._line_for(desk, batch)
        if bulk is None:
            return
        if jobs := self._scheduler.take(self._number, desk.model, batch.room, bulk=bulk):
            if batch is desk.main:
                desk.admissions_since_bulk = 0 if bulk else desk.admissions_since_bulk + 1
            batch.admit(jobs, self.observer)

    def _line_for(self, desk: Desk, batch: Batch) -> bool | None:
        """Whether this batch should admit bulk work (True), interactive work (False) or none."""
        first, count = self._scheduler.offer(self._number, desk.model, bulk=False)
        main, room = desk.main, desk.express.room
        # Without bulk work to avoid, one batch is better than two.
        goes_express = (
            first is not None
            and fits(first, room)
            and (main.bulk_sentences > 0 or (not main and count * first.rows <= room.rows))
        )
        if batch is desk.express:
            return False if goes_express else None
        has_interactive = first is not None and not goes_express
        has_bulk = self._scheduler.offer(self._number, desk.model, bulk=True)[0] is not None
        if has_interactive and has_bulk:
            return desk.admissions_since_bulk >= INTERACTIVE_WEIGHT
        return has_bulk if has_interactive or has_bulk else None

    def _align(self, desk: Desk, bulk: bool) -> None:
        job = self._scheduler.take_alignment(desk.model, bulk=bulk)
        if job is None or job.future.cancelled():
            return
        try:
            settle(job.future, desk.align(job))
        except Exception as error:
            settle(job.future, _failure(error))

    def _drop_cancelled(self) -> None:
        if self._cancellations != self._scheduler.cancellations:
            self._cancellations = self._scheduler.cancellations
            self._scheduler.drop_cancelled()
            for batch in self.batches:
                batch.abandon_cancelled()

    def _deliver(self, outcomes: Sequence[Outcome]) -> None:
        if outcomes:
            self._scheduler.release(self._number, [job for job, _ in outcomes])
        for job, outcome in outcomes:
            settle(job.future, outcome)


def _failure(error: Exception) -> EngineError:
    # No text gets this far down, so the message is safe to log. Only it says what a GPU objects to.
    logger.error("a batch failed: %s", " ".join(str(error).split()), exc_info=error)
    if is_out_of_memory(error):
        return EngineError(OUT_OF_MEMORY)
    return EngineError(f"decoding failed ({type(error).__name__}); the log has the details")
