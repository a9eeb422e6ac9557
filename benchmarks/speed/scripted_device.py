"""How busy the host keeps a GPU. The real workers, search and back end drive a scripted device."""

import argparse
import asyncio
import gc
import hashlib
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks.speed.report import Row
from benchmarks.speed.synthetic import VOCABULARY, endless_bundle
from dragoman.engine.backend import Capacity
from dragoman.engine.graph.layout import SEATS
from dragoman.engine.loading.graph_store import graph_folder
from dragoman.engine.machine.planning import layout_for
from dragoman.engine.onnx.device_access import GpuAccess
from dragoman.engine.onnx.onnx_backend import OnnxBackend
from dragoman.engine.onnx.runtime import SessionSettings, to_device
from dragoman.engine.onnx.sessions import Sessions
from dragoman.engine.scheduling.batch import Batch
from dragoman.engine.scheduling.policy import LEAST_GPU_SHARE
from dragoman.engine.scheduling.pool import WorkerPool
from dragoman.engine.scheduling.worker import Replica
from dragoman.engine.settings import EngineSettings
from dragoman.engine.tasks import Priority, SearchOptions, SentenceFuture, Source, Task

_STEP_SECONDS = 0.001
_SENTENCES = 12_000  # for batches of 1,024 rows
_LENGTH_SPREAD = 0.2  # a translation is up to this much shorter or longer than its source


class _ScriptedDevice:
    """Spins without the GIL, as a thread that waits for CUDA does. A sleep would overshoot."""

    def __init__(self) -> None:
        self.starts: list[float] = []
        self.seconds: list[float] = []
        self._rounds = 1000

    def step(self) -> None:
        self.starts.append(time.perf_counter())
        before = time.thread_time()  # leaves out the wait for the GIL afterwards
        hashlib.pbkdf2_hmac("sha256", b"", b"", self._rounds)
        self.seconds.append(time.thread_time() - before)
        self._rounds = round(self._rounds * (_STEP_SECONDS / self.seconds[-1]) ** 0.5)


def device_use(options: argparse.Namespace, work: Path) -> Iterator[Row]:
    """A step takes the device 1 ms. The encoder and the copies take it no time at all."""
    bundle = endless_bundle(work / "bundle", 64, 64, 1, layers=1)
    layout = layout_for(bundle.manifest, EngineSettings(), "float16")
    sessions = Sessions(graph_folder(bundle, layout), layout, SessionSettings())
    for beam_size, rows in ((4, 1024), (4, 512), (1, 1024)):
        for workers in (1, 2):
            with _core_for_the_device():
                busy, per_second = _run(sessions, workers, rows, beam_size)
            yield {
                "scenario": "scripted device",
                "engine": "Dragoman",
                "beam": beam_size,
                "workers": workers,
                "rows": rows,
                "busy": round(busy, 2),
                "per_second": round(per_second),
            }


@contextmanager
def _core_for_the_device() -> Iterator[None]:
    """Keeps workers off the core that spins, where a machine with few cores would wake them."""
    cores = os.sched_getaffinity(0)
    GpuAccess().run(lambda: os.sched_setaffinity(0, {min(cores)}))
    os.sched_setaffinity(0, cores - {min(cores)} or cores)
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def _run(sessions: Sessions, workers: int, rows: int, beam_size: int) -> tuple[float, float]:
    """The share of the time that the device was busy, and the sentences done in a second."""
    generator, device = np.random.default_rng(0), _ScriptedDevice()

    def run_graph(session: object, *_: object) -> None:
        if session is sessions.decoder:
            device.step()

    def new_batch(rows: int) -> Batch:
        capacity = Capacity(rows, rows // SEATS, 4 * rows)
        backend = OnnxBackend(lambda: sessions, capacity, fixed_sizes=True, access=GpuAccess())
        log_probs, tokens = (buffer.read() for buffer in backend._results_for(9))
        log_probs[:] = -generator.exponential(2, log_probs.shape).cumsum(axis=1)
        tokens[:] = 3 + generator.choice(VOCABULARY - 3, tokens.shape, replace=False)
        return Batch("scripted", backend, sessions.layout, capacity)

    def new_replica(model: int, _: Callable[[], bool]) -> Replica:
        return Replica(model, new_batch(rows), new_batch(64))

    def new_task(length: int) -> Task:
        ratio = generator.uniform(1 - _LENGTH_SPREAD, 1 + _LENGTH_SPREAD)
        return Task(Source((5,) * length), search, round(ratio * length), Priority.BULK)

    gc.freeze()  # as the server does
    search = SearchOptions(beam_size=beam_size)
    # The shortest are decoded last, so this thread sleeps on its first task until near the end.
    tasks = [*map(new_task, sorted(generator.integers(10, 50, _SENTENCES * rows // 1024).tolist()))]
    memory = to_device(np.zeros(1, np.float16), "cpu")
    pool = WorkerPool(workers, LEAST_GPU_SHARE)
    with (
        patch("onnxruntime.InferenceSession.run_with_iobinding", run_graph),
        patch("onnxruntime.IOBinding.get_outputs", lambda _: [memory]),
    ):
        asyncio.run(_decode(pool, pool.add(new_replica), tasks))
        pool.stop()
    starts, loaded = device.starts, len(device.starts) * 9 // 10  # in the tail, batches run empty
    busy = sum(device.seconds[:loaded]) / (starts[loaded] - starts[0])
    return busy, len(tasks) / (starts[-1] - starts[0])


async def _decode(pool: WorkerPool, model: int, tasks: list[Task]) -> None:
    for task in tasks:
        task.future = SentenceFuture()
    pool.scheduler.submit(model, tasks)
    for task in tasks:
        await task.future
