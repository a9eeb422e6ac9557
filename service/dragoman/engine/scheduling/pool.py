"""The workers' threads, from start to stop."""

import atexit
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future

from dragoman.engine.monitoring import EngineObserver, EngineStatus
from dragoman.engine.scheduling.scheduler import Scheduler
from dragoman.engine.scheduling.worker import Replica, Worker

NewReplica = Callable[[int, Callable[[], bool]], Replica]

# Some errors, such as most of CUDA's, fail every later step until the process is restarted.
HOPELESS_FAILURES = 20


class WorkerPool:
    """Runs one single-threaded worker on each core, which beats one worker with many threads."""

    def __init__(self, models: Sequence[NewReplica], workers: int) -> None:
        self.scheduler = Scheduler(workers)
        started: list[Future[Worker]] = [Future() for _ in range(workers)]
        self._threads = [
            threading.Thread(
                target=self._work,
                args=(number, models, future),
                name=f"dragoman-worker-{number}",
                daemon=True,
            )
            for number, future in enumerate(started)
        ]
        for thread in self._threads:
            thread.start()
        # A daemon thread that is inside ONNX Runtime as Python exits would abort the process.
        atexit.register(self.stop)
        try:
            self._workers = [future.result() for future in started]
        except BaseException:
            self.stop()
            raise

    def report_to(self, observer: EngineObserver) -> None:
        for worker in self._workers:
            worker.observer = observer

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

    def stop(self) -> None:
        atexit.unregister(self.stop)
        self.scheduler.close()
        for thread in self._threads:
            if thread is not threading.current_thread():
                thread.join(timeout=30)  # a worker that hangs must not keep the process alive

    def _work(self, number: int, models: Sequence[NewReplica], started: Future[Worker]) -> None:
        try:
            others_are_idle = self.scheduler.others_are_idle
            replicas = [
                new_replica(model, others_are_idle) for model, new_replica in enumerate(models)
            ]
        except Exception as error:
            started.set_exception(error)
            return
        worker = Worker(number, self.scheduler, replicas)
        started.set_result(worker)
        worker.run()
