"""What the service asks of whoever runs our own models: this process, or several others."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

from dragoman.engine.monitoring import EngineInfo, EngineStatus
from dragoman.model.bundle import Bundle
from dragoman.model.manifest import Direction
from dragoman.pipeline.progress import OnProgress
from dragoman.text.options import TextOptions
from dragoman.text.results import DocumentTranslation


@dataclass(frozen=True, kw_only=True)
class HostReport:
    status: EngineStatus
    info: EngineInfo
    cache_hits: int = 0
    cache_misses: int = 0
    checks: Counter[tuple[str, str]] = field(default_factory=Counter)  # by check and outcome
    loaded: frozenset[str] = frozenset()  # the models' folders
    processes: int = 1
    # What the observers of other processes have counted: those that run, and those that ended.
    snapshots: tuple[object, ...] = ()
    final_snapshots: tuple[object, ...] = ()


class ModelHost(Protocol):
    async def translate(
        self,
        bundle: Bundle,
        direction: Direction,
        texts: Sequence[str],
        options: TextOptions,
        on_progress: OnProgress | None,
    ) -> list[DocumentTranslation]:
        """Loads the model if need be."""

    def report(self) -> HostReport:
        """Never waits for a step."""

    def close(self) -> None: ...
