"""A worker: one thread that admits, steps and retires, turn after turn."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from dragoman.engine.failures import report_failure, stopped
from dragoman.engine.jobs import AlignmentJob, Priority, settle
from dragoman.engine.monitoring import EngineObserver
from dragoman.engine.scheduling.batch import Batch, Outcome
from dragoman.engine.scheduling.policy import BatchChoice, FairClock, is_worth_admitting
from dragoman.engine.scheduling.scheduler import Scheduler


@dataclass
class Replica:
    """One worker's own batches for one model. The weights are shared with the other workers."""

    model: int
    main: Batch
    express: Batch
    align: Callable[[AlignmentJob], NDArray[np.float32]]

    def __post_init__(self) -> None:
        self.choice = BatchChoice(self.main, self.express)


@dataclass(eq=False)
class _Task:
    has_work: Callable[[], bool]
    run: Callable[[], None]
    priority: Callable[[], Priority]


class Worker:
    def __init__(self, number: int, scheduler: Scheduler, replicas: Sequence[Replica]) -> None:
        self.observer = EngineObserver()
        self.turn_started: float | None = None
        self.failures_in_a_row = 0
        self.batches = [batch for replica in replicas for batch in (replica.express, replica.main)]
        self._number = number
        self._scheduler = scheduler
        self._tasks = [task for replica in replicas for task in self._tasks_of(replica)]
        self._clock = FairClock()
        self._cancellations = 0

    def run(self) -> None:
        try:
            while not self._scheduler.closed:
                if not self.take_turn():
                    self._scheduler.wait_until(lambda: any(task.has_work() for task in self._tasks))
        finally:
            for batch in self.batches:
                self._deliver(batch.fail(stopped()))
            for task in self._tasks:  # they point back here, and would keep the models in memory
                self._clock.forget(task)
            self._tasks.clear()

    def take_turn(self) -> bool:
        """Run one task once. False if there is nothing to do."""
        self._drop_cancelled()
        ready = [task for task in self._tasks if task.has_work()]
        if not ready:
            return False
        task = self._clock.choose(ready)
        self.turn_started = started = time.monotonic()
        task.run()
        self.turn_started = None
        self._clock.charge(task, time.monotonic() - started, task.priority())
        return True

    def _tasks_of(self, replica: Replica) -> list[_Task]:
        def decoding(batch: Batch) -> _Task:
            return _Task(
                has_work=lambda: bool(batch) or self._queue_for(replica, batch) is not None,
                run=partial(self._decode, replica, batch),
                priority=lambda: Priority.BULK if batch.bulk_sentences else Priority.INTERACTIVE,
            )

        def aligning(priority: Priority) -> _Task:
            return _Task(
                has_work=partial(self._scheduler.has_alignment, replica.model, priority),
                run=partial(self._align, replica, priority),
                priority=lambda: priority,
            )

        return [decoding(replica.express), decoding(replica.main), *map(aligning, Priority)]

    def _decode(self, replica: Replica, batch: Batch) -> None:
        try:
            self._admit(replica, batch)
            outcomes = batch.step(self.observer) if batch else []
            self.failures_in_a_row = 0
        except Exception as error:
            self.failures_in_a_row += 1
            outcomes = batch.fail(report_failure(error))
            self.observer.failed(batch.model, len(outcomes))
        self._deliver(outcomes)

    def _admit(self, replica: Replica, batch: Batch) -> None:
        if not is_worth_admitting(batch) or not (priority := self._queue_for(replica, batch)):
            return
        if jobs := self._scheduler.take(self._number, replica.model, priority, batch.room):
            replica.choice.note_admission(batch, priority)
            batch.admit(jobs, self.observer)

    def _queue_for(self, replica: Replica, batch: Batch) -> Priority | None:
        offer = partial(self._scheduler.offer, self._number, replica.model)
        return replica.choice.queue_for(batch, offer(Priority.INTERACTIVE), offer(Priority.BULK))

    def _align(self, replica: Replica, priority: Priority) -> None:
        job = self._scheduler.take_alignment(replica.model, priority)
        if job is None or job.future.cancelled():
            return
        try:
            settle(job.future, replica.align(job))
        except Exception as error:
            settle(job.future, report_failure(error))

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
