"""Stands in for the translator where a test of the HTTP layer must decide when work ends."""

import asyncio
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

from dragoman.engine.monitoring import EngineInfo, EngineStatus
from dragoman.translating.cache import SentenceCache
from tests.support.capitals import TakesUnits

HOLD = "hold"  # a request whose first text starts with this waits for `release`

_IDLE = EngineStatus(alive=True, waiting=0, running=0, rows_in_use=0, stalled_seconds=0)
_INFO = EngineInfo(
    device="cpu",
    precision="int8",
    workers=1,
    cuda_graphs=False,
    shortlist=False,
    kernels=False,
    segment_tokens=128,
)


@dataclass
class ScriptedService(TakesUnits):
    """Translates into capitals. Pass it to `running_server` in place of bundles."""

    status: EngineStatus = _IDLE
    error: Exception | None = None
    release: threading.Event = field(default_factory=threading.Event)
    calls: list[dict[str, Any]] = field(default_factory=list)
    held: int = 0
    cancelled: int = 0

    def __call__(self, gateway: object) -> "ScriptedService":
        self.engine = SimpleNamespace(status=lambda: self.status, info=_INFO, statistics=dict)
        self.pool, self.cache, self.checks = SimpleNamespace(loaded=[]), SentenceCache(0), {}
        self.bundles = self.provided_bundles = self.remotes = []
        self.reviser = SimpleNamespace(written={}, escalations={})
        return self

    async def translate(self, texts: Sequence[str], **asked: Any) -> list[SimpleNamespace]:
        self.calls.append({"texts": list(texts), **asked})
        if self.error is not None:
            raise self.error
        if texts and texts[0].startswith(HOLD):
            await self._hold()
        empty = {
            "confidence": None,
            "via": None,
            "alternatives": (),
            "warnings": (),
            "segments": (),
        }
        languages = {"source": asked["source"], "target": asked["target"]}
        return [
            SimpleNamespace(text=text.upper(), model="capitals", **languages, **empty)
            for text in texts
        ]

    def check_guidance(self, *_: object) -> None:
        """It takes any instructions, as a large model does."""

    def close(self) -> None:
        self.release.set()

    async def _hold(self) -> None:
        self.held += 1
        try:
            while not self.release.is_set():
                await asyncio.sleep(0.01)
        except asyncio.CancelledError:
            self.cancelled += 1
            raise
        finally:
            self.held -= 1
