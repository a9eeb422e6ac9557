"""Decides how many processes translate, and starts them."""

import logging
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from dragoman.engine.machine import hardware
from dragoman.engine.machine.planning import MB, memory_budget
from dragoman.engine.monitoring import EngineObserver, Telemetry
from dragoman.engine.onnx.devices import choose_device
from dragoman.engine.settings import EngineSettings
from dragoman.errors import DeviceError, InputError
from dragoman.model.bundle import Bundle
from dragoman.model.weights import weight_shapes
from dragoman.pipeline.hosting.local_models import LocalModels
from dragoman.pipeline.hosting.model_host import ModelHost

logger = logging.getLogger(__name__)

# Python's share of a sentence's time falls as the model's grows. With Firefox's smallest model it
# is a quarter to a half, so one GIL feeds about three cores. docs/performance.md has the figures.
_WEIGHTS_A_CORE = 17e6 / 3
_FEWEST_CORES, _MOST_CORES = 3, 16  # for a process
_LEAST_MB_A_PROCESS = 512  # its interpreter, and a few models


@dataclass(frozen=True)
class Processes:
    """Allows translating in other processes."""

    count: int | None  # None: as many as suit the machine
    start_telemetry: Callable[[], Telemetry]  # called in each, so it must be one that pickles


def start_host(
    pinned: Sequence[Bundle],
    preloaded: Sequence[Bundle],
    settings: EngineSettings,
    cache_size: int,
    observer: EngineObserver | None,
    processes: Processes | None,
) -> ModelHost:
    """The `pinned` models stay loaded. The `preloaded` ones are loaded as far as there is room."""
    if processes and (count := process_count(processes.count, pinned, settings)) > 1:
        from dragoman.pipeline.hosting.processes.messages import Setup
        from dragoman.pipeline.hosting.processes.process_group import ProcessGroup

        setups = [
            Setup(
                pinned=[bundle.path for bundle in pinned],
                preloaded=[bundle.path for bundle in preloaded],
                settings=share,
                cache_size=cache_size,
                start_telemetry=processes.start_telemetry,
            )
            for share in share_out(settings, count)
        ]
        try:
            return ProcessGroup(setups, [*pinned, *preloaded])
        except DeviceError as error:
            if processes.count:
                raise
            logger.warning("translating in one process, because in each of %d, %s", count, error)
    return LocalModels(pinned, settings, cache_size, observer, preloaded)


def share_out(settings: EngineSettings, count: int) -> list[EngineSettings]:
    """Gives each process its part of the threads and the memory."""
    threads = settings.threads or hardware.usable_cores()
    memory_mb = max(memory_budget(settings, "cpu") // MB // count, 1)
    return [
        replace(settings, device="cpu", threads=max((threads + n) // count, 1), memory_mb=memory_mb)
        for n in range(count)
    ]


def process_count(asked: int | None, pinned: Sequence[Bundle], settings: EngineSettings) -> int:
    """As few as keep the cores busy, since one text is translated by one process."""
    threads = settings.threads or hardware.usable_cores()
    by_memory = memory_budget(settings, "cpu") // MB // _LEAST_MB_A_PROCESS
    count = asked or min(round(threads / _cores_a_process(pinned)), by_memory)
    if count > 1 and choose_device(settings)[0] == "cuda":
        if asked:
            raise InputError("a GPU is used by one process; leave out --processes")
        return 1
    return max(count, 1)


def _cores_a_process(pinned: Sequence[Bundle]) -> float:
    def work(bundle: Bundle) -> int:
        weights = sum(map(math.prod, weight_shapes(bundle.spec).values()))
        return weights * bundle.manifest.search.beam_size

    cores = min(map(work, pinned), default=0) / _WEIGHTS_A_CORE
    return min(max(cores, _FEWEST_CORES), _MOST_CORES)
