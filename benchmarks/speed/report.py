"""What a speed benchmark measures, and the form in which it reports."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# One measurement, written as a line of JSON. Every row has a "scenario" and an "engine".
Row = dict[str, Any]


@dataclass(frozen=True)
class TimedRun:
    outputs: list[Any]  # token ids, or text
    seconds: float
    peak_mb: float
    ready_seconds: float | None = None  # of a server
    cpu_seconds: Sequence[float] = ()  # of each of its processes, from the first on


def peak_mb(process_id: int) -> float:
    status = Path(f"/proc/{process_id}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024
