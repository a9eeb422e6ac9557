"""What a speed benchmark measures, and the form in which it reports."""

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
    cpu_seconds: float = 0  # of a server
    python_seconds: float = 0  # the part of that outside the native runner's threads


def peak_mb(process_id: int) -> float:
    status = Path(f"/proc/{process_id}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024
