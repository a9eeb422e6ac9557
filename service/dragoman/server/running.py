"""The life of a server process: listen, load the models, serve, drain, exit."""

import asyncio
import errno
import gc
import logging
import os
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import TYPE_CHECKING

import prometheus_client
import uvicorn

from dragoman.errors import InputError
from dragoman.server.app import create_app
from dragoman.server.gateway import Gateway
from dragoman.server.http.connections import allow_many_connections, guarded_protocol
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
# For an engine to recover, as it does when a translating process is replaced.
RECOVERY_SECONDS = 15

logger = logging.getLogger(__name__)


def run(settings: ServerSettings) -> None:
    """Serves until SIGTERM or Ctrl-C. A second signal abandons the work in progress.

    If the engine dies, the process ends with status 1, for whatever started it to start it again.
    """
    gateway = Gateway(settings)
    with listen(settings) as listener, serving_metrics(gateway):
        configure_logs(settings.log_level)
        allow_many_connections()
        prometheus_client.disable_created_metrics()  # type: ignore[no-untyped-call]
        server = Server(gateway, _load_and_freeze)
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


def _load_and_freeze(gateway: Gateway) -> "TranslationService":
    service = load_service(gateway)
    # A full collection stops every decoding thread, so spare it all that lives as long as we do.
    gc.freeze()
    return service


def listen(settings: ServerSettings) -> socket.socket:
    host, port = settings.host, settings.port
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    with _explaining(host, port, "--port"):
        listener = socket.create_server((host, port), family=family)
    if hasattr(socket, "TCP_USER_TIMEOUT"):
        # Connections inherit this, and Linux then drops a client that stops reading its reply.
        milliseconds = min(int(settings.read_timeout * 1000), 2**31 - 1)
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, milliseconds)
    return listener


@contextmanager
def serving_metrics(gateway: Gateway) -> Iterator[None]:
    """Serves all the series on `--metrics-port`, if there is one, during the block."""
    host, port = gateway.settings.host, gateway.settings.metrics_port
    if port is None:
        yield
        return
    with _explaining(host, port, "--metrics-port"):
        server, _ = prometheus_client.start_http_server(port, host, gateway.metrics)
    with server:
        try:
            yield
        finally:
            server.shutdown()


@contextmanager
def _explaining(host: str, port: int, option: str) -> Iterator[None]:
    try:
        yield
    except (OSError, TypeError) as error:  # TypeError: a name that no host can have
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            message = f"port {port} is already in use; choose another with {option}"
            raise InputError(message) from None
        raise InputError(f"cannot listen on {host}, port {port}: {error}") from None


class Server(uvicorn.Server):
    """uvicorn's server, answering probes while the models load and while the work drains."""

    def __init__(self, gateway: Gateway, load: Loader) -> None:
        config = uvicorn.Config(
            create_app(gateway),
            http=guarded_protocol(gateway.settings.read_timeout),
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

    def serve_on(self, listener: socket.socket) -> None:
        # A daemon, so that a signal need not wait for a download.
        threading.Thread(target=self._open, args=[_url(listener)], name="load", daemon=True).start()
        try:
            self.run([listener])
        finally:
            if not self.engine_died:
                self._gateway.close()
        if self._load_error is not None:
            raise self._load_error

    async def serve(self, sockets: list[socket.socket] | None = None) -> None:
        async with self._gateway.background_work():
            await super().serve(sockets)

    async def on_tick(self, counter: int) -> bool:
        if counter % 10 == 0:  # once a second
            self._watch_engine()
        return await super().on_tick(counter)

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """Starts to drain. uvicorn's would raise the signal again, but a clean stop exits 0."""
        self.force_exit = self.should_exit
        self.should_exit = True
        self._gateway.drain()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        if self._load_error is None and not self.engine_died:
            logger.info("draining", extra={"fields": {"requests": self._gateway.in_progress}})
            # The deadline of each request bounds this wait.
            while self._gateway.in_progress and not (self.force_exit or self.engine_died):
                await asyncio.sleep(0.1)
                self._watch_engine()
            await asyncio.sleep(_LAST_CALL_SECONDS)
        await super().shutdown(sockets)

    def _watch_engine(self) -> None:
        if not (fault := self._gateway.has_opened and self._gateway.engine_fault()):
            self._unwell_since = None
        elif self._unwell_since is None:
            self._unwell_since = time.monotonic()
        elif time.monotonic() - self._unwell_since > RECOVERY_SECONDS:
            logger.error("stopping, because %s", fault)
            self.engine_died = self.should_exit = True
            self._gateway.drain()
            self.config.timeout_graceful_shutdown = 0  # requests get 500 now, as none will finish

    def _open(self, url: str) -> None:
        try:
            service = self._load(self._gateway)
        except Exception as error:
            self._load_error = error
            self.should_exit = True
            return
        finally:
            self.loading = False
        self._gateway.open(service)
        fields = {
            "url": url,
            "models": [bundle.name for bundle in service.bundles],
            "device": service.engine.info.device,
            "precision": service.engine.info.precision,
        }
        logger.info("ready", extra={"fields": fields})


def _url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
