"""A worker: one thread that admits, steps and retires, turn after turn."""

import time
from collections.abc import Callable, Sequence, Sized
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
    running: Sized  # the sentences that it has begun
    has_waiting: Callable[[], bool]
    run: Callable[[], None]
    priority: Callable[[], Priority]


class Worker:
    def __init__(self, number: int, scheduler: Scheduler) -> None:
        self.observer = EngineObserver()
        self.turn_started: float | None = None
        self.failures_in_a_row = 0
        self.batches: list[Batch] = []
        self._number = number
        self._scheduler = scheduler
        self._replicas: dict[int, tuple[Replica, list[_Task]]] = {}
        self._clock = FairClock()
        self._cancellations = 0

    def run(self) -> None:
        commands = self._scheduler.commands[self._number]
        try:
            while not self._scheduler.closed:
                if commands:
                    self._obey()
                elif not self.take_turn():
                    self._scheduler.wait_until(lambda: bool(commands or self._ready_tasks()))
        finally:
            for model in list(self._replicas):
                self.remove(model, stopped())

    def add(self, replica: Replica) -> None:
        self._replicas[replica.model] = replica, self._tasks_of(replica)
        self.batches = [*self.batches, replica.express, replica.main]

    def remove(self, model: int, error: Exception) -> None:
        """Sentences that are still running fail with `error`."""
        if model not in self._replicas:
            return
        replica, tasks = self._replicas.pop(model)
        batches = replica.express, replica.main
        self.batches = [batch for batch in self.batches if batch not in batches]
        for task in tasks:
            self._clock.forget(task)
        for batch in batches:
            self._deliver(batch.fail(error))

    def take_turn(self) -> bool:
        """Run one task once. False if there is nothing to do."""
        self._drop_cancelled()
        ready = self._ready_tasks()
        if not ready:
            return False
        task = self._clock.choose(ready)
        self.turn_started = started = time.monotonic()
        task.run()
        self.turn_started = None
        self._clock.charge(task, time.monotonic() - started, task.priority())
        return True

    def _obey(self) -> None:
        if command := self._scheduler.take_command(self._number):
            action, future = command
            try:
                action()
            except Exception as error:
                settle(future, error)
            else:
                settle(future, None)

    def _ready_tasks(self) -> list[_Task]:
        waiting = self._scheduler.models_waiting
        return [
            task
            for model, (_, tasks) in self._replicas.items()
            for task in tasks
            if task.running or (model in waiting and task.has_waiting())
        ]

    def _tasks_of(self, replica: Replica) -> list[_Task]:
        def decoding(batch: Batch) -> _Task:
            return _Task(
                running=batch,
                has_waiting=lambda: self._queue_for(replica, batch) is not None,
                run=partial(self._decode, replica, batch),
                priority=lambda: Priority.BULK if batch.bulk_sentences else Priority.INTERACTIVE,
            )

        def aligning(priority: Priority) -> _Task:
            return _Task(
                running=(),
                has_waiting=partial(self._scheduler.has_alignment, replica.model, priority),
                run=partial(self._align, replica, priority),
                priority=lambda: priority,
            )

        return [decoding(replica.express), decoding(replica.main), *map(aligning, Priority)]

    def _decode(self, replica: Replica, batch: Batch) -> None:
        try:
            if replica.model in self._scheduler.models_waiting:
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
        bulk = offer(Priority.BULK) if batch is replica.main else None
        return replica.choice.queue_for(batch, offer(Priority.INTERACTIVE), bulk)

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
