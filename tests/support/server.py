"""Real servers on loopback: in a thread of the tests, or as `dragoman serve` in a process."""

import asyncio
import json
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.client import HTTPResponse
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx
from prometheus_client import generate_latest
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.server_process import launch_server
from dragoman.models.bundle import Bundle
from dragoman.server.gateway import Gateway
from dragoman.server.listening import listen
from dragoman.server.running import Loader, Server
from dragoman.server.settings import ServerSettings
from dragoman.translating.service import TranslationService

PATIENCE_SECONDS = 120  # only a broken test waits this long
DRAGOMAN = str(Path(sys.executable).with_name("dragoman"))


@dataclass
class ServerAt:
    url: str  # without a final slash
    client: httpx.Client  # takes paths: client.get("/ready")
    metrics_url: str = field(default="/metrics", kw_only=True)

    def translate(self, q: object = "Hello.", **fields: object) -> httpx.Response:
        body = {"q": q, "source": "en", "target": "de"} | fields
        return self.client.post("/translate", json=body)

    def connect(self) -> socket.socket:
        return socket.create_connection(("127.0.0.1", self.client.base_url.port), PATIENCE_SECONDS)

    def send_only(self, q: object, **fields: object) -> socket.socket:
        """Asks for a translation without waiting for it. Close the result, or `read_reply`."""
        body = json.dumps({"q": q, "source": "en", "target": "de"} | fields)
        head = f"POST /translate HTTP/1.1\r\nhost: x\r\ncontent-length: {len(body)}\r\n"
        connection = self.connect()
        connection.sendall(f"{head}content-type: application/json\r\n\r\n{body}".encode())
        return connection

    def all_metrics(self) -> str:
        return self.client.get(self.metrics_url).text

    def metric(self, name: str, **labels: str) -> float:
        """The sum of the series that have this name and at least these labels."""
        families = text_string_to_metric_families(self.all_metrics())
        samples = [each for family in families for each in family.samples if each.name == name]
        assert samples, f"there is no series named {name}"
        return sum(each.value for each in samples if labels.items() <= each.labels.items())


def read_reply(connection: socket.socket) -> tuple[int, bytes]:
    with HTTPResponse(connection) as reply:
        reply.begin()
        return reply.status, reply.read()


@dataclass
class RunningServer(ServerAt):
    gateway: Gateway

    def all_metrics(self) -> str:
        return generate_latest(self.gateway.metrics).decode()


@contextmanager
def running_server(
    models: Sequence[Bundle] | Loader, *, wait: bool = True, **settings: Any
) -> Iterator[RunningServer]:
    """Serves the bundles, or whatever service the function returns. Keywords are settings."""
    folder = TemporaryDirectory()
    defaults = {"port": 0, "device": "cpu", "threads": 1, "database_url": _database_in(folder.name)}
    gateway = Gateway(ServerSettings(**(defaults | settings)))
    server = _ServerWithoutLastCall(gateway, models if callable(models) else _loader(models))
    with folder, listen(gateway.settings) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.serve_on, args=[listener], daemon=True)
        thread.start()
        try:
            with _client(url) as client:
                if wait:
                    wait_until(lambda: client.get("/ready").is_success or not thread.is_alive())
                yield RunningServer(url, client, gateway)
        finally:
            server.should_exit = server.force_exit = True
            thread.join(PATIENCE_SECONDS)


class _ServerWithoutLastCall(Server):
    """Stops at once, which saves every test half a second."""

    async def shutdown(self, sockets: object = None) -> None:
        self.stop_listening()
        for connection in list(self.server_state.connections):
            connection.transport.abort()
        await asyncio.sleep(0)


def _loader(bundles: Sequence[Bundle]) -> Loader:
    def load(gateway: Gateway) -> TranslationService:
        settings = gateway.settings
        return TranslationService(bundles, settings.engine, settings.cache_size)

    return load


@dataclass
class ServedByCommand(ServerAt):
    process: subprocess.Popen[bytes]
    log: Path  # standard output and standard error


@contextmanager
def server_process(folder: Path, *options: str, **variables: str) -> Iterator[ServedByCommand]:
    """Runs the real command on a free port, and waits until it is ready."""
    log = folder / "server.log"
    variables = {"DRAGOMAN_DATABASE_URL": _database_in(folder)} | variables
    with (
        launch_server(options, log, variables, PATIENCE_SECONDS) as server,
        _client(server.url) as client,
    ):
        yield ServedByCommand(server.url, client, server.process, log)


def _database_in(folder: str | Path) -> str:
    return f"sqlite:///{folder}/dragoman.db"


def _client(url: str) -> httpx.Client:
    # Without TLS settings to load, a client is made in a millisecond.
    return httpx.Client(base_url=url, timeout=PATIENCE_SECONDS, trust_env=False, verify=False)


def wait_until(
    condition: Callable[[], object], pause: float = 0.02, patience: float = PATIENCE_SECONDS
) -> None:
    give_up = time.monotonic() + patience
    while not condition():
        assert time.monotonic() < give_up, "the condition never came true"
        time.sleep(pause)


def free_port() -> int:
    """For a program that cannot pick its own and say which."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]
