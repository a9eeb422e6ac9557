"""How busy the host keeps a GPU. The real workers, search and back end drive a scripted device."""

import argparse
import hashlib
import time
from collections.abc import Callable, Iterator
from concurrent.futures import wait
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks.speed.report import Row
from benchmarks.speed.synthetic import VOCABULARY, endless_bundle
from dragoman.engine.backend import Capacity
from dragoman.engine.jobs import Job, Priority, SearchOptions, Source
from dragoman.engine.machine.planning import layout_for
from dragoman.engine.onnx.device_access import GpuAccess
from dragoman.engine.onnx.graph_store import graph_folder
from dragoman.engine.onnx.onnx_backend import OnnxBackend
from dragoman.engine.onnx.runtime import SessionSettings
from dragoman.engine.onnx.sessions import Sessions
from dragoman.engine.scheduling.batch import Batch
from dragoman.engine.scheduling.policy import LEAST_GPU_SHARE
from dragoman.engine.scheduling.pool import WorkerPool
from dragoman.engine.scheduling.worker import Replica
from dragoman.engine.settings import EngineSettings
from dragoman.graph.layout import SEATS

_STEP_SECONDS = 0.001
_SENTENCES = 12_000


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
    for beam_size in (4, 1):
        for rows in (1024, 512, 256):
            for workers in (1, 2):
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


def _run(sessions: Sessions, workers: int, rows: int, beam_size: int) -> tuple[float, float]:
    """The share of the time that the device was busy, and the sentences done in a second."""
    generator, device = np.random.default_rng(0), _ScriptedDevice()

    def run_graph(session: object, *_: object) -> None:
        if session is sessions.decoder:
            device.step()

    def new_batch(rows: int) -> Batch:
        capacity = Capacity(rows, rows // SEATS, 4 * rows)
        backend = OnnxBackend(lambda: sessions, capacity, fixed_sizes=True, access=GpuAccess())
        log_probs, tokens = (buffer.read() for buffer in backend.results(9))
        log_probs[:] = -generator.exponential(2, log_probs.shape).cumsum(axis=1)
        tokens[:] = generator.integers(3, VOCABULARY, tokens.shape)
        return Batch("scripted", backend, sessions.layout, capacity)

    def new_replica(model: int, _: Callable[[], bool]) -> Replica:
        return Replica(model, new_batch(rows), new_batch(64), lambda job: np.zeros(0, np.float32))

    search = SearchOptions(beam_size=beam_size)
    lengths = generator.integers(10, 50, _SENTENCES * rows // 1024).tolist()
    jobs = [Job(Source((5,) * length), search, length, Priority.BULK) for length in lengths]
    pool = WorkerPool(workers, LEAST_GPU_SHARE)
    with (
        patch("onnxruntime.InferenceSession.run_with_iobinding", run_graph),
        patch("dragoman.engine.onnx.decoder_cache.DecoderCache.write", lambda *_: None),
        patch.object(Sessions, "encode", lambda *_: None),
    ):
        pool.scheduler.submit(pool.add(new_replica), jobs)
        wait([job.future for job in jobs])
        pool.stop()
    starts, loaded = device.starts, len(device.starts) * 9 // 10  # in the tail, batches run empty
    busy = sum(device.seconds[:loaded]) / (starts[loaded] - starts[0])
    return busy, len(jobs) / (starts[-1] - starts[0])
