"""The life of a translating process. It ends when the first process closes its socket."""

import asyncio
import gc
import logging
import signal
import socket
from contextlib import closing, suppress
from dataclasses import replace
from multiprocessing.connection import Connection
from pathlib import Path

from dragoman.engine.monitoring import Telemetry
from dragoman.errors import DragomanError, EngineError
from dragoman.model.bundle import Bundle, open_bundle
from dragoman.pipeline.hosting.local_models import LocalModels
from dragoman.pipeline.hosting.processes.channel import Channel
from dragoman.pipeline.hosting.processes.messages import (
    Cancel,
    Finished,
    KeepGlossary,
    Progressed,
    Setup,
    Translate,
)
from dragoman.text.glossary import Glossary
from dragoman.text.results import DocumentTranslation

REPORT_SECONDS = 0.25

logger = logging.getLogger(__name__)


def run_child(setup: Setup, calls: socket.socket, reports: Connection) -> None:
    """Sends a report once it is ready and then regularly, or else the error that stopped it."""
    # These reach the whole group of processes. The first one drains, and needs us until it has.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    telemetry = setup.start_telemetry()
    try:
        bundles = {path: open_bundle(path) for path in (*setup.pinned, *setup.preloaded)}
        pinned = [bundles[path] for path in setup.pinned]
        preloaded = [bundles[path] for path in setup.preloaded]
        models = LocalModels(
            pinned, setup.settings, setup.cache_size, telemetry.observer, preloaded
        )
    except DragomanError as error:
        reports.send(error)
        return
    gc.freeze()
    with closing(models):
        asyncio.run(_Child(models, bundles).serve(calls, reports, telemetry))


class _Child:
    _channel: Channel

    def __init__(self, models: LocalModels, bundles: dict[Path, Bundle]) -> None:
        self._models = models
        self._bundles = {path: (0, bundle) for path, bundle in bundles.items()}
        self._glossaries: dict[int, Glossary] = {}
        self._tasks: dict[int, asyncio.Task[None]] = {}

    async def serve(self, calls: socket.socket, reports: Connection, telemetry: Telemetry) -> None:
        closed = asyncio.Event()
        self._channel = Channel(calls, self._receive, closed.set)
        with suppress(BrokenPipeError):
            while not closed.is_set():
                reports.send(replace(self._models.report(), snapshots=(telemetry.snapshot(),)))
                with suppress(TimeoutError):
                    await asyncio.wait_for(closed.wait(), REPORT_SECONDS)

    def _receive(self, message: Translate | KeepGlossary | Cancel) -> None:
        if isinstance(message, KeepGlossary):
            self._glossaries[message.slot] = Glossary(message.entries)
        elif isinstance(message, Translate):
            # Looked up now, since a later message may fill the slot again.
            slot = message.glossary_slot
            glossary = None if slot is None else self._glossaries[slot]
            self._tasks[message.call] = asyncio.create_task(self._answer(message, glossary))
        elif task := self._tasks.pop(message.call, None):
            task.cancel()

    async def _answer(self, asked: Translate, glossary: Glossary | None) -> None:
        outcome: list[DocumentTranslation] | Exception
        try:
            outcome = await self._translate(asked, glossary)
        except DragomanError as error:
            outcome = error
        except Exception:
            logger.exception("a translation failed")
            outcome = EngineError("internal error; the server's log has the details")
        self._tasks.pop(asked.call, None)
        self._channel.send(Finished(asked.call, outcome))

    async def _translate(
        self, asked: Translate, glossary: Glossary | None
    ) -> list[DocumentTranslation]:
        revision, bundle = self._bundles.get(asked.bundle, (None, None))
        if bundle is None or revision != asked.revision:
            bundle = open_bundle(asked.bundle)
            self._bundles[asked.bundle] = asked.revision, bundle

        def send_progress(done: int, total: int) -> None:
            self._channel.send(Progressed(asked.call, done, total))

        return await self._models.translate(
            bundle,
            bundle.manifest.directions[asked.direction],
            asked.texts,
            asked.options if glossary is None else replace(asked.options, glossary=glossary),
            send_progress if asked.wants_progress else None,
        )
