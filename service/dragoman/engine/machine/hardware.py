"""What this process may use of the machine's processor and memory. Containers see the host's."""

import logging
import math
import os
import platform
from functools import cache
from pathlib import Path

from dragoman.engine.native import library

logger = logging.getLogger(__name__)

_CGROUP = Path("/sys/fs/cgroup")


def usable_cores(cgroup: Path = _CGROUP) -> int:
    """Cores that the process may run on, within its quota. More threads would be throttled."""
    has_affinity = hasattr(os, "sched_getaffinity")
    cores = len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1
    quota = _numbers(cgroup / "cpu.max") or [
        *_numbers(cgroup / "cpu/cpu.cfs_quota_us"),
        *_numbers(cgroup / "cpu/cpu.cfs_period_us"),
    ]
    if len(quota) == 2:  # without a limit, the quota reads "max" or "-1"
        cores = min(cores, math.ceil(quota[0] / quota[1]))
    return max(cores, 1)


def usable_memory(cgroup: Path = _CGROUP) -> int | None:
    """The bytes that the process may use, or None where the system does not say."""
    limits = _numbers(cgroup / "memory.max") + _numbers(cgroup / "memory/memory.limit_in_bytes")
    if hasattr(os, "sysconf"):
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    return min(limits, default=None)


def cpu_name() -> str:
    return _cpu_info().get("model name") or platform.processor() or platform.machine()


def cpu_features() -> list[str]:
    """The features that decide the speed of int8 and float32 products."""
    wanted = ("avx2", "avx512f", "avx512_vnni", "avx_vnni", "amx_int8", "asimddp", "i8mm")
    return [feature for feature in wanted if feature in _flags()]


def int8_saturates() -> bool:
    """Whether pairs of uint8 × int8 products are added in 16 bits, as on x86 without VNNI."""
    is_x86 = platform.machine().lower() in ("x86_64", "amd64")
    has_vnni = any(feature.endswith("vnni") for feature in cpu_features())
    return is_x86 and not has_vnni


def instruction_sets() -> list[str]:
    """The kernels' instruction sets that this CPU has, fastest first."""
    sets = library.INSTRUCTION_SETS
    return [name for name in library.native_sets() if _flags() >= sets[name].features]


@cache
def kernel_set() -> str | None:
    """The fastest instruction set that this CPU has and that the kernels were compiled for."""
    chosen = next(filter(library.is_loadable, instruction_sets()), None)
    if instruction_sets() and chosen is None:
        logger.warning("the compiled kernels do not load, so int8 is slow; run `dragoman doctor`")
    return chosen


def _flags() -> set[str]:
    return set((_cpu_info().get("flags") or _cpu_info().get("Features", "")).split())


@cache
def _cpu_info() -> dict[str, str]:
    lines = (line.partition(":") for line in _read(Path("/proc/cpuinfo")).splitlines())
    return {key.strip(): value.strip() for key, _, value in lines}


def _numbers(path: Path) -> list[int]:
    return [int(word) for word in _read(path).split() if word.isdigit()]


def _read(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""
