"""What the engine tells about itself."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class EngineStatus:
    alive: bool  # every worker is running, and none fails step after step
    waiting: int  # sentences in the queue
    running: int  # sentences in a batch
    rows_in_use: int  # cache rows held; zero whenever nothing is running
    stalled_seconds: float  # since work last made progress; zero when there is none


@dataclass(frozen=True, kw_only=True)
class EngineInfo:
    """What is really in use, as opposed to what was asked for."""

    device: str
    precision: str
    workers: int
    cuda_graphs: bool
    shortlist: bool
    kernels: bool
    segment_tokens: int
