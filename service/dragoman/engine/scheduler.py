"""The one place where callers and workers meet. It holds what is waiting, and shares it out."""

import threading
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Any

from dragoman.engine.backend import Capacity
from dragoman.engine.jobs import AlignmentJob, Job, settle
from dragoman.engine.waiting import WaitingLine
from dragoman.errors import EngineError


class Scheduler:
    """Workers and models are known by number. Bulk and interactive work wait in separate lines."""

    def __init__(self, workers: int) -> None:
        self.cancellations = 0  # only ever grows: a worker looks for them when it has changed
        self.closed = False
        self._workers = workers
        self._idle_workers = 0
        self._changed = threading.Condition()
        self._lines: defaultdict[tuple[int, bool], WaitingLine] = defaultdict(WaitingLine)
        self._alignments: defaultdict[tuple[int, bool], deque[AlignmentJob]] = defaultdict(deque)
        self._running: dict[bool, Counter[int]] = {False: Counter(), True: Counter()}

    def submit(self, model: int, request: Sequence[Job], *, bulk: bool) -> None:
        for job in request:
            job.future.add_done_callback(self._note_cancellation)
        with self._changed:
            self._refuse_if_closed()
            self._lines[model, bulk].add(request)
            self._changed.notify_all()

    def submit_alignment(self, model: int, job: AlignmentJob, *, bulk: bool) -> None:
        with self._changed:
            self._refuse_if_closed()
            self._alignments[model, bulk].append(job)
            self._changed.notify_all()

    def offer(self, worker: int, model: int, *, bulk: bool) -> tuple[Job | None, int]:
        """The first in line, and how many sentences would bring this worker up to an even share."""
        with self._changed:
            line = self._lines[model, bulk]
            if not line:
                return None, 0
            running = self._running[bulk]
            even_share = -(-(running.total() + len(line)) // self._workers)
            most = min(len(line), even_share - running[worker])
            return (line.first(), most) if most > 0 else (None, 0)

    def take(self, worker: int, model: int, room: Capacity, *, bulk: bool) -> list[Job]:
        with self._changed:
            _, most = self.offer(worker, model, bulk=bulk)
            jobs = self._lines[model, bulk].take(room, most)
            self._running[bulk][worker] += len(jobs)
            return jobs

    def release(self, worker: int, jobs: Sequence[Job]) -> None:
        with self._changed:
            for job in jobs:
                self._running[job.bulk][worker] -= 1

    def has_alignment(self, model: int, *, bulk: bool) -> bool:
        with self._changed:
            return bool(self._alignments[model, bulk])

    def take_alignment(self, model: int, *, bulk: bool) -> AlignmentJob | None:
        with self._changed:
            jobs = self._alignments[model, bulk]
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


def stopped() -> EngineError:
    return EngineError("the engine has been stopped")
