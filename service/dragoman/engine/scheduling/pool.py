"""The workers' threads, from start to stop."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import count

from dragoman.engine.failures import unloaded
from dragoman.engine.monitoring import EngineStatus
from dragoman.engine.scheduling.scheduler import Scheduler
from dragoman.engine.scheduling.worker import Replica, Worker
from dragoman.errors import EngineError

NewReplica = Callable[[int, Callable[[], bool]], Replica]

# Some errors, such as most of CUDA's, fail every later step until the process is restarted.
HOPELESS_FAILURES = 20


class WorkerPool:
    """Runs one single-threaded worker on each core, which beats one worker with many threads."""

    def __init__(self, workers: int, least_share: int = 1) -> None:
        self.scheduler = Scheduler(workers, least_share)
        self._workers = [Worker(number, self.scheduler) for number in range(workers)]
        self._threads = [
            threading.Thread(target=worker.run, name=f"dragoman-worker-{number}", daemon=True)
            for number, worker in enumerate(self._workers)
        ]
        self._model_numbers = count()
        for thread in self._threads:
            thread.start()

    def add(self, new_replica: NewReplica) -> int:
        """Have each worker make its replica of a model, and return the model's number."""
        model = next(self._model_numbers)
        others_are_idle = self.scheduler.others_are_idle
        try:
            self._on_each_worker(lambda worker: worker.add(new_replica(model, others_are_idle)))
        except Exception:
            self.remove(model)
            raise
        self.scheduler.open_model(model)
        return model

    def remove(self, model: int) -> None:
        """Remove a model from every worker. Its waiting and running sentences fail."""
        self.scheduler.close_model(model)
        with suppress(EngineError):  # the workers have stopped, and dropped everything
            self._on_each_worker(lambda worker: worker.remove(model, unloaded()))

    def status(self) -> EngineStatus:
        now = time.monotonic()
        return EngineStatus(
            alive=all(thread.is_alive() for thread in self._threads)
            and all(worker.failures_in_a_row < HOPELESS_FAILURES for worker in self._workers),
            waiting=self.scheduler.waiting(),
            running=self.scheduler.running(),
            rows_in_use=sum(
                batch.live_rows for worker in self._workers for batch in worker.batches
            ),
            stalled_seconds=max(now - (worker.turn_started or now) for worker in self._workers),
        )

    def stop(self) -> bool:
        """Fail all work, and return whether every worker has ended."""
        self.scheduler.close()
        for thread in self._threads:
            if thread is not threading.current_thread():
                thread.join(timeout=30)  # a worker that hangs must not keep the process alive
        return not any(thread.is_alive() for thread in self._threads)

    def _on_each_worker(self, action: Callable[[Worker], None]) -> None:
        futures = [
            self.scheduler.submit_command(number, partial(action, worker))
            for number, worker in enumerate(self._workers)
        ]
        for future in futures:
            future.result()
