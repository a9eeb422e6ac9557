"""A worker: one thread that admits, steps and retires, turn after turn."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from dragoman.engine.failures import report_failure, stopped
from dragoman.engine.futures import Outcome, settle
from dragoman.engine.scheduling.batch import Batch
from dragoman.engine.scheduling.policy import BatchChoice, FairClock, is_worth_admitting
from dragoman.engine.scheduling.scheduler import Scheduler
from dragoman.engine.tasks import Priority, Task


@dataclass
class Replica:
    """One worker's own batches for one model. The weights are shared with the other workers."""

    model: int
    main: Batch
    express: Batch

    def __post_init__(self) -> None:
        self.choice = BatchChoice(self.main, self.express)


class Worker:
    def __init__(self, number: int, scheduler: Scheduler) -> None:
        self.turn_started: float | None = None
        self.failures_in_a_row = 0
        self.batches: list[Batch] = []
        self._number = number
        self._scheduler = scheduler
        self._replicas: dict[int, Replica] = {}
        self._clock = FairClock()
        self._cancellations = 0

    def run(self) -> None:
        commands = self._scheduler.commands[self._number]
        try:
            while not self._scheduler.closed:
                if commands:
                    self._obey()
                elif not self.take_turn():
                    self._scheduler.wait_until(lambda: bool(commands or self._ready_batches()))
        finally:
            for model in list(self._replicas):
                self.remove(model, stopped())

    def add(self, replica: Replica) -> None:
        self._replicas[replica.model] = replica
        self.batches = [*self.batches, replica.express, replica.main]

    def remove(self, model: int, error: Exception) -> None:
        """Drop a model's batches. Sentences that are still running fail with `error`."""
        if model not in self._replicas:
            return
        replica = self._replicas.pop(model)
        batches = replica.express, replica.main
        self.batches = [batch for batch in self.batches if batch not in batches]
        for batch in batches:
            self._clock.forget(batch)
            self._deliver(batch.fail(error))

    def take_turn(self) -> bool:
        """Give one batch a turn. False if there is nothing to do."""
        self._drop_cancelled()
        if not (ready := self._ready_batches()):
            return False
        batch = self._clock.choose(list(ready))
        self.turn_started = started = time.monotonic()
        self._decode(ready[batch], batch)
        self.turn_started = None
        priority = Priority.BULK if batch.bulk_sentences else Priority.INTERACTIVE
        self._clock.charge(batch, time.monotonic() - started, priority)
        return True

    def _obey(self) -> None:
        if command := self._scheduler.take_command(self._number):
            action, future = command
            try:
                action()
            except Exception as error:
                future.set_exception(error)
            else:
                future.set_result(None)

    def _ready_batches(self) -> dict[Batch, Replica]:
        waiting = self._scheduler.models_waiting
        return {
            batch: replica
            for model, replica in self._replicas.items()
            for batch in (replica.express, replica.main)
            if batch or (model in waiting and self._queue_for(replica, batch))
        }

    def _decode(self, replica: Replica, batch: Batch) -> None:
        try:
            if replica.model in self._scheduler.models_waiting:
                self._admit(replica, batch)
            outcomes = batch.step() if batch else []
            self.failures_in_a_row = 0
        except Exception as error:
            self.failures_in_a_row += 1
            outcomes = batch.fail(report_failure(error))
            batch.statistics.failed += len(outcomes)
        self._deliver(outcomes)

    def _admit(self, replica: Replica, batch: Batch) -> None:
        if not is_worth_admitting(batch) or not (priority := self._queue_for(replica, batch)):
            return
        if tasks := self._scheduler.take(self._number, replica.model, priority, batch.room):
            replica.choice.note_admission(batch, priority)
            batch.admit(tasks)

    def _queue_for(self, replica: Replica, batch: Batch) -> Priority | None:
        offer = partial(self._scheduler.offer, self._number, replica.model)
        bulk = offer(Priority.BULK) if batch is replica.main else None
        return replica.choice.queue_for(batch, offer(Priority.INTERACTIVE), bulk)

    def _drop_cancelled(self) -> None:
        if self._cancellations != self._scheduler.cancellations:
            self._cancellations = self._scheduler.cancellations
            self._scheduler.drop_cancelled()
            for batch in self.batches:
                batch.abandon_cancelled()

    def _deliver(self, outcomes: Sequence[tuple[Task, Outcome]]) -> None:
        if outcomes:
            self._scheduler.release(self._number, [task for task, _ in outcomes])
            settle([(task.future, outcome) for task, outcome in outcomes])
