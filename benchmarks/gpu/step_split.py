"""Splits the time of a decoding step between the device and the host, under full load."""

import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from typing import Any
from unittest.mock import patch

from dragoman.engine.engine import Engine
from dragoman.engine.onnx.decoder_cache import DecoderCache
from dragoman.engine.onnx.device_access import GpuAccess
from dragoman.engine.onnx.onnx_backend import OnnxBackend
from dragoman.engine.onnx.sessions import Sessions
from dragoman.engine.scheduling.worker import Worker
from dragoman.engine.settings import EngineSettings
from dragoman.engine.tasks import SearchOptions
from dragoman.models.bundle import Bundle


@dataclass
class _Stopwatch:
    clock: Callable[[], float] = time.perf_counter
    seconds: list[float] = field(default_factory=list)  # of each call

    def around(self, method: Callable[..., Any]) -> Callable[..., Any]:
        def timed(*arguments: Any) -> Any:
            started = self.clock()
            result = method(*arguments)
            self.seconds.append(self.clock() - started)
            return result

        return timed


def measure_steps(
    bundle: Bundle, settings: EngineSettings, sources: Sequence[Sequence[int]]
) -> list[str]:
    """Rows for the report.

    The device's time is what its thread spends in calls that wait for it, launches included. The
    host's is the workers' CPU time.
    """
    steps, copies, encoder = _Stopwatch(), _Stopwatch(), _Stopwatch()
    host = _Stopwatch(time.thread_time)
    watched = [
        (OnnxBackend, "_run", steps),
        (DecoderCache, "copy", copies),
        (Sessions, "run_encoder", encoder),
        (DecoderCache, "write", encoder),
        (Worker, "take_turn", host),
    ]
    with ExitStack() as stack:
        # A rehearsal then has a GPU's two workers and its one thread for graphs.
        stack.enter_context(patch("dragoman.engine.onnx.model.DeviceAccess", GpuAccess))
        engine = stack.enter_context(Engine([bundle], replace(settings, threads=2)))
        handle = engine.handle(bundle, bundle.manifest.directions[0])
        fitting = [source[: handle.max_source_tokens] for source in sources]
        search = SearchOptions(beam_size=bundle.manifest.search.beam_size)
        for kind, name, stopwatch in watched:
            stack.enter_context(patch.object(kind, name, stopwatch.around(getattr(kind, name))))
        started = time.perf_counter()
        handle.decode(fitting, search, bulk=True)
        seconds = time.perf_counter() - started
    count = len(steps.seconds)
    on_device, on_host = (1000 * sum(each.seconds) / count for each in (steps, host))
    stepping, copying, encoding = (sum(each.seconds) / seconds for each in (steps, copies, encoder))
    shares = f"{stepping:.0%} in steps, {copying:.0%} in copies, {encoding:.0%} in the encoder"
    return [
        f"| The engine without HTTP | {len(sources) / seconds:,.0f} sentences/s |",
        f"| Mean of {count} steps | device {on_device:.2f} ms, host {on_host:.2f} ms |",
        f"| The device's time | {shares}, {1 - stepping - copying - encoding:.0%} idle |",
    ]
