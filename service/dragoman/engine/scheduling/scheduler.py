"""Holds the queues under a lock. It is the one place where callers and workers meet."""

import threading
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Any

from dragoman.engine.backend import Capacity
from dragoman.engine.failures import stopped
from dragoman.engine.jobs import AlignmentJob, Job, Priority, settle
from dragoman.engine.scheduling.policy import Offer, WaitingLine, even_share

_Queue = tuple[int, Priority]  # a model, and a priority


class Scheduler:
    """Workers and models are known by number. Bulk and interactive work wait in separate lines."""

    def __init__(self, workers: int) -> None:
        self.cancellations = 0  # only ever grows: a worker looks for them when it has changed
        self.closed = False
        self._workers = workers
        self._idle_workers = 0
        self._changed = threading.Condition()
        self._lines: defaultdict[_Queue, WaitingLine] = defaultdict(WaitingLine)
        self._alignments: defaultdict[_Queue, deque[AlignmentJob]] = defaultdict(deque)
        self._running: dict[Priority, Counter[int]] = {each: Counter() for each in Priority}

    def submit(self, model: int, request: Sequence[Job]) -> None:
        """The jobs of one request all have the same priority."""
        if not request:
            return
        for job in request:
            job.future.add_done_callback(self._note_cancellation)
        with self._changed:
            self._refuse_if_closed()
            self._lines[model, request[0].priority].add(request)
            self._changed.notify_all()

    def submit_alignment(self, model: int, job: AlignmentJob) -> None:
        with self._changed:
            self._refuse_if_closed()
            self._alignments[model, job.priority].append(job)
            self._changed.notify_all()

    def offer(self, worker: int, model: int, priority: Priority) -> Offer | None:
        with self._changed:
            line, running = self._lines[model, priority], self._running[priority]
            if not line:
                return None
            count = even_share(
                waiting=len(line),
                running=running.total(),
                running_here=running[worker],
                workers=self._workers,
            )
            return Offer(line.first(), count) if count > 0 else None

    def take(self, worker: int, model: int, priority: Priority, room: Capacity) -> list[Job]:
        with self._changed:
            offer = self.offer(worker, model, priority)
            jobs = self._lines[model, priority].take(room, offer.count) if offer else []
            self._running[priority][worker] += len(jobs)
            return jobs

    def release(self, worker: int, jobs: Sequence[Job]) -> None:
        with self._changed:
            for job in jobs:
                self._running[job.priority][worker] -= 1

    def has_alignment(self, model: int, priority: Priority) -> bool:
        with self._changed:
            return bool(self._alignments[model, priority])

    def take_alignment(self, model: int, priority: Priority) -> AlignmentJob | None:
        with self._changed:
            jobs = self._alignments[model, priority]
            return jobs.popleft() if jobs else None

    def drop_cancelled(self) -> None:
        with self._changed:
            for line in self._lines.values():
                line.drop_cancelled()

    def wait_until(self, has_work: Callable[[], bool]) -> None:
        with self._changed:
            self._idle_workers += 1
            self._changed.wait_for(lambda: self.closed or has_work())
            self._idle_workers -= 1

    def others_are_idle(self) -> bool:
        return self._idle_workers == self._workers - 1 and not self.waiting()

    def waiting(self) -> int:
        with self._changed:
            return sum(map(len, self._lines.values()))

    def running(self) -> int:
        with self._changed:
            return sum(by_worker.total() for by_worker in self._running.values())

    def close(self) -> None:
        with self._changed:
            self.closed = True
            futures: list[Future[Any]] = [
                job.future for line in self._lines.values() for job in line.clear()
            ]
            futures += [job.future for jobs in self._alignments.values() for job in jobs]
            self._alignments.clear()
            self._changed.notify_all()
        for future in futures:
            settle(future, stopped())

    def _refuse_if_closed(self) -> None:
        if self.closed:
            raise stopped()

    def _note_cancellation(self, future: Future[Any]) -> None:
        if future.cancelled():
            with self._changed:
                self.cancellations += 1
