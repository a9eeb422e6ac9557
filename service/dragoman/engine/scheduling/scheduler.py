"""Holds the queues under a lock. It is the one place where callers and workers meet."""

import threading
from collections import Counter, deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future

from dragoman.engine.backend import Capacity
from dragoman.engine.failures import stopped, unloaded
from dragoman.engine.futures import settle
from dragoman.engine.scheduling.policy import Offer, WaitingLine, even_share
from dragoman.engine.tasks import Priority, SentenceFuture, Task

# Something that one worker must do between two turns.
Command = tuple[Callable[[], None], Future[None]]


class _ModelQueues:
    def __init__(self) -> None:
        self.sentences = {priority: WaitingLine() for priority in Priority}

    def __bool__(self) -> bool:
        return any(self.sentences.values())

    def clear(self) -> list[Task]:
        return [task for line in self.sentences.values() for task in line.clear()]


class Scheduler:
    """Keeps a queue for each model and priority. Workers and models are known by number."""

    def __init__(self, workers: int, least_share: int = 1) -> None:
        # Workers read these at every step, without the lock.
        self.models_waiting: frozenset[int] = frozenset()
        self.commands = [deque[Command]() for _ in range(workers)]
        self.cancellations = 0  # only ever grows: a worker looks for them when it has changed
        self.closed = False

        self._workers = workers
        self._least_share = least_share
        self._idle_workers = 0
        self._changed = threading.Condition()
        self._queues: dict[int, _ModelQueues] = {}
        self._running: dict[Priority, Counter[int]] = {each: Counter() for each in Priority}

    def open_model(self, model: int) -> None:
        with self._changed:
            self._queues[model] = _ModelQueues()

    def close_model(self, model: int) -> None:
        with self._changed:
            tasks = self._queues.pop(model, _ModelQueues()).clear()
            self._update_waiting(model)
        settle([(task.future, unloaded()) for task in tasks])

    def submit(self, model: int, request: Sequence[Task]) -> None:
        """Queue the tasks of one request, which all have the same priority."""
        for task in request:
            task.future.on_cancel = self._note_cancellation
        with self._changed:
            self._open_queues(model).sentences[request[0].priority].add(request)
            self._update_waiting(model)
            self._changed.notify_all()

    def submit_command(self, worker: int, command: Callable[[], None]) -> Future[None]:
        future: Future[None] = Future()
        with self._changed:
            if self.closed:
                raise stopped()
            self.commands[worker].append((command, future))
            self._changed.notify_all()
        return future

    def take_command(self, worker: int) -> Command | None:
        with self._changed:
            return self.commands[worker].popleft() if self.commands[worker] else None

    def offer(self, worker: int, model: int, priority: Priority) -> Offer | None:
        with self._changed:
            if model not in self.models_waiting:
                return None
            line, running = self._queues[model].sentences[priority], self._running[priority]
            if not line:
                return None
            count = even_share(
                waiting=len(line),
                running=running,
                worker=worker,
                workers=self._workers,
                least=self._least_share,
            )
            return Offer(line.first(), count) if count > 0 else None

    def take(self, worker: int, model: int, priority: Priority, room: Capacity) -> list[Task]:
        with self._changed:
            if not (offer := self.offer(worker, model, priority)):
                return []
            tasks = self._queues[model].sentences[priority].take(room, offer.count)
            self._running[priority][worker] += len(tasks)
            self._update_waiting(model)
            return tasks

    def release(self, worker: int, tasks: Sequence[Task]) -> None:
        with self._changed:
            for task in tasks:
                self._running[task.priority][worker] -= 1

    def drop_cancelled(self) -> None:
        with self._changed:
            for model in self.models_waiting:
                for line in self._queues[model].sentences.values():
                    line.drop_cancelled()
                self._update_waiting(model)

    def wait_until(self, has_work: Callable[[], bool]) -> None:
        with self._changed:
            self._idle_workers += 1
            self._changed.wait_for(lambda: self.closed or has_work())
            self._idle_workers -= 1

    def others_are_idle(self) -> bool:
        return self._idle_workers == self._workers - 1 and not self.models_waiting

    def waiting(self) -> int:
        with self._changed:
            return sum(len(line) for q in self._queues.values() for line in q.sentences.values())

    def running(self) -> int:
        with self._changed:
            return sum(by_worker.total() for by_worker in self._running.values())

    def close(self) -> None:
        with self._changed:
            self.closed = True
            tasks = [task for queues in self._queues.values() for task in queues.clear()]
            self.models_waiting = frozenset()
            for commands in self.commands:
                while commands:
                    commands.pop()[1].set_exception(stopped())
            self._changed.notify_all()
        settle([(task.future, stopped()) for task in tasks])

    def _open_queues(self, model: int) -> _ModelQueues:
        if self.closed:
            raise stopped()
        if model not in self._queues:
            raise unloaded()
        return self._queues[model]

    def _update_waiting(self, model: int) -> None:
        if bool(self._queues.get(model)) != (model in self.models_waiting):
            self.models_waiting ^= {model}

    def _note_cancellation(self, _: SentenceFuture) -> None:
        with self._changed:
            self.cancellations += 1
