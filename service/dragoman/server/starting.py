"""Decides how many processes serve, and starts them."""

import logging
import os

from dragoman.engine.loading.devices import choose_device
from dragoman.engine.machine import hardware
from dragoman.engine.machine.planning import MB, memory_budget
from dragoman.errors import DeviceError, InputError
from dragoman.server.logs import configure_logs
from dragoman.server.settings import ServerSettings
from dragoman.translating.translators.remote.endpoint import is_remote

# What one process's Python keeps busy, with single sentences for Firefox's smallest model.
CORES_A_PROCESS = 3
_LEAST_MB_A_PROCESS = 1024  # its interpreter, a few models, and batches for every core

logger = logging.getLogger(__name__)


def serve(settings: ServerSettings) -> None:
    if (count := process_count(settings)) > 1:
        configure_logs(settings.log_level)
        if choose_device(settings.engine)[0] == "cpu":
            from dragoman.server.processes.supervisor import supervise

            try:
                return supervise(_share_of(settings, count), count)
            except DeviceError as error:
                if settings.processes:
                    raise
                logger.warning("serving in one process, because in each of %d, %s", count, error)
        elif settings.processes:
            raise InputError("a GPU is used by one process; leave out --processes")
    from dragoman.server import running  # the supervisor need not load FastAPI

    return running.run(settings)


def process_count(settings: ServerSettings) -> int:
    """Give the number for a CPU: as few as keep the cores busy, since each has its own batches."""
    if os.name != "posix":
        if (settings.processes or 1) > 1:
            raise InputError("this system runs one process; leave out --processes")
        return 1
    if settings.processes:
        return settings.processes
    if any(map(is_remote, [*settings.model, settings.escalate_to or ""])):
        return 1  # each would make as many calls at once as the model's `concurrency` allows
    by_cores = round((settings.threads or hardware.usable_cores()) / CORES_A_PROCESS)
    return max(1, min(by_cores, _budget_mb(settings) // _LEAST_MB_A_PROCESS))


def _share_of(settings: ServerSettings, count: int) -> ServerSettings:
    """Divide the memory, but not the threads: idle ones sleep, and a large file needs them all."""
    memory_mb = max(1, _budget_mb(settings) // count)
    return settings.model_copy(update={"device": "cpu", "memory_mb": memory_mb})


def _budget_mb(settings: ServerSettings) -> int:
    return memory_budget(settings.engine, "cpu") // MB
