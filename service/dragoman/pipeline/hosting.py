"""Decides how many processes translate, and starts them."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from dragoman.engine.machine import hardware
from dragoman.engine.machine.planning import MB, memory_budget
from dragoman.engine.monitoring import EngineObserver, Telemetry
from dragoman.engine.onnx.devices import choose_device
from dragoman.engine.settings import EngineSettings
from dragoman.errors import DeviceError, InputError
from dragoman.model.bundle import Bundle
from dragoman.pipeline.local_models import LocalModels
from dragoman.pipeline.model_host import ModelHost

logger = logging.getLogger(__name__)

# With the smallest model, Python holds the GIL for about a quarter of a sentence's time.
_CORES_A_PROCESS = 3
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
    if processes and (count := _count(processes.count, settings)) > 1:
        from dragoman.pipeline.processes.messages import Setup
        from dragoman.pipeline.processes.process_group import ProcessGroup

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


def _count(asked: int | None, settings: EngineSettings) -> int:
    threads = settings.threads or hardware.usable_cores()
    by_memory = memory_budget(settings, "cpu") // MB // _LEAST_MB_A_PROCESS
    count = asked or min(round(threads / _CORES_A_PROCESS), by_memory)
    if count > 1 and choose_device(settings)[0] == "cuda":
        if asked:
            raise InputError("a GPU is used by one process; leave out --processes")
        return 1
    return count
