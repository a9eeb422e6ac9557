"""The life of a server process: listen, load the models, serve, drain, exit."""

import asyncio
import gc
import logging
import os
import socket
import sys
import threading
import time
from collections.abc import Callable
from functools import partial
from types import FrameType
from typing import TYPE_CHECKING

import uvicorn

from dragoman.server.app import create_app
from dragoman.server.gateway import Gateway
from dragoman.server.http.accepting import Acceptor
from dragoman.server.http.connections import allow_many_connections, guarded_protocol
from dragoman.server.listening import listen, serving_metrics, url_of
from dragoman.server.logs import configure_logs
from dragoman.server.settings import ServerSettings

if TYPE_CHECKING:
    from dragoman.translating.service import TranslationService

Loader = Callable[[Gateway], "TranslationService"]

# Longer than the minute for which load balancers commonly keep an idle connection to reuse.
_KEEP_ALIVE_SECONDS = 75
# For requests already on their way to get a 503, and not a broken connection.
_LAST_CALL_SECONDS = 0.5
# For the last replies to be read.
_CLOSING_SECONDS = 10
# For an engine to recover, as it does from a run of failed steps.
RECOVERY_SECONDS = 15
# Pairs whose tables are built at the start. A multilingual model has thousands.
_MOST_PREPARED = 4

logger = logging.getLogger(__name__)


def run(settings: ServerSettings) -> None:
    """Serves until SIGTERM or Ctrl-C. A second signal abandons the work in progress.

    If the engine dies, the process ends with status 1, for whatever started it to start it again.
    """
    gateway = Gateway(settings)
    with listen(settings) as listener, serving_metrics(settings, gateway.metrics):
        configure_logs(settings.log_level)
        run_server(Server(gateway, load_and_freeze), listener)


def run_server(server: "Server", listener: socket.socket) -> None:
    allow_many_connections()
    server.serve_on(listener)
    if server.loading or server.engine_died:
        # Python's own exit would end a thread inside ONNX Runtime, which aborts the process, or
        # wait for one that hangs.
        logging.shutdown()
        os._exit(int(server.engine_died))


def load_service(gateway: Gateway) -> "TranslationService":
    # Imported here, so that the port is open and answering while ONNX Runtime loads.
    from dragoman.translating.opening import open_service

    settings = gateway.settings
    return open_service(
        settings.model,
        settings.pairs,
        settings.engine,
        settings.cache_size,
        escalate_to=settings.escalate_to,
        escalate_below=settings.escalate_below,
    )


def load_and_freeze(gateway: Gateway) -> "TranslationService":
    from dragoman.text.prepare.language_tables import load_tables

    service = load_service(gateway)
    directions = [way for bundle in service.pool.loaded for way in bundle.manifest.directions]
    for direction in directions[:_MOST_PREPARED]:
        load_tables(direction.source, direction.target)
    # A full collection stops every decoding thread, so spare it all that lives as long as we do.
    gc.freeze()
    # Translating makes no cycles, yet looking for them every 700 objects took a twelfth of Python's
    # time. Full collections come about as often as by default.
    gc.set_threshold(5000, 3, 2)
    return service


class Server(uvicorn.Server):
    """uvicorn's server, answering probes while the models load and while the work drains."""

    def __init__(self, gateway: Gateway, load: Loader) -> None:
        self._protocol = guarded_protocol(gateway.settings.read_timeout)
        config = uvicorn.Config(
            create_app(gateway).outermost,
            http=self._protocol,
            # Windows' default loop cannot watch a socket for `Acceptor`.
            loop="asyncio:SelectorEventLoop" if sys.platform == "win32" else "auto",
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,  # it would hold query strings
            server_header=False,
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=_CLOSING_SECONDS,
        )
        super().__init__(config)
        self.loading = True
        self.engine_died = False
        self._unwell_since: float | None = None
        self._gateway = gateway
        self._load = load
        self._load_error: Exception | None = None
        self._was_signalled = False

    def serve_on(self, listener: socket.socket) -> None:
        self._listener, self._url = listener, url_of(listener)
        # A daemon, so that a signal need not wait for a download.
        threading.Thread(target=self._open, name="load", daemon=True).start()
        try:
            self.run([])
        finally:
            if not self.engine_died:
                self._gateway.close()
        if self._load_error is not None:
            raise self._load_error

    async def serve(self, sockets: list[socket.socket] | None = None) -> None:
        async with self._gateway.background_work():
            await super().serve(sockets)

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        state, protocol = self.server_state, self._protocol
        self._acceptor = Acceptor(
            self._listener,
            partial(protocol, self.config, state, self.lifespan.state),
            state.connections.__len__,
            self._gateway.peers,
        )

    async def on_tick(self, counter: int) -> bool:
        self.keep_watch()
        return await super().on_tick(counter)

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """Starts to drain. uvicorn's would raise the signal again, but a clean stop exits 0."""
        self.stop(at_once=self._was_signalled)
        self._was_signalled = True

    def stop(self, *, at_once: bool = False) -> None:
        self.should_exit = True
        self.force_exit |= at_once
        self._gateway.drain()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        if self._load_error is None and not self.engine_died:
            logger.info("draining", extra={"fields": {"requests": self._gateway.in_progress}})
            # The deadline of each request bounds this wait.
            while self._gateway.in_progress and not (self.force_exit or self.engine_died):
                await asyncio.sleep(0.1)
                self.keep_watch()
            await asyncio.sleep(_LAST_CALL_SECONDS)
        self.stop_listening()
        await super().shutdown(sockets)

    def stop_listening(self) -> None:
        self._acceptor.switch(on=False)
        self._listener.close()

    def keep_watch(self) -> None:
        """Runs ten times a second."""
        self._watch_engine()
        self._acceptor.switch(on=self.should_accept())

    def should_accept(self) -> bool:
        return True

    def announce(self, fields: dict[str, object]) -> None:
        logger.info("ready", extra={"fields": {"url": self._url, **fields}})

    @property
    def is_unwell(self) -> bool:
        return self._unwell_since is not None

    def _watch_engine(self) -> None:
        if not (fault := self._gateway.has_opened and self._gateway.engine_fault()):
            self._unwell_since = None
        elif self._unwell_since is None:
            self._unwell_since = time.monotonic()
        elif time.monotonic() - self._unwell_since > RECOVERY_SECONDS:
            logger.error("stopping, because %s", fault)
            self.engine_died = True
            self.stop()
            self.config.timeout_graceful_shutdown = 0  # requests get 500 now, as none will finish

    def _open(self) -> None:
        try:
            service = self._load(self._gateway)
        except Exception as error:
            self._load_error = error
            self.should_exit = True
            return
        finally:
            self.loading = False
        self._gateway.open(service)
        fields: dict[str, object] = {
            "models": [bundle.name for bundle in service.bundles],
            "device": service.engine.info.device,
            "precision": service.engine.info.precision,
        }
        self.announce(fields)
