"""What the engine tells about itself."""

from dataclasses import dataclass
from typing import Protocol


class EngineObserver:
    """Hears of the engine's work, on the workers' threads. Override what is of interest."""

    def admitted(self, model: str, waited_seconds: list[float]) -> None:
        """Sentences left the queue, each after the given wait."""

    def encoded(self, model: str, seconds: float, tokens: int) -> None:
        """The encoder ran once, on this many source tokens."""

    def stepped(self, model: str, seconds: float, rows: int, capacity: int) -> None:
        """The decoder ran one step, on `rows` of the `capacity` rows that the batch can hold."""

    def generated(self, model: str, sentences: int, tokens: int) -> None:
        """Sentences finished, with this many tokens in their best hypotheses."""

    def failed(self, model: str, sentences: int) -> None:
        """An error ended these sentences. The engine carries on."""


class Telemetry(Protocol):
    """An observer in one process, whose counts are read in another."""

    @property
    def observer(self) -> EngineObserver: ...

    def snapshot(self) -> object:
        """All that the observer has counted, in a form that can be pickled."""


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
