"""Floods a server with clients that ask again at once, whatever the answer, and probes /health."""

import argparse
import json
import re
import selectors
import socket
import threading
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import cycle
from pathlib import Path

import psutil

from benchmarks.server_process import LOOPBACK, ServerProcess, launch_server
from benchmarks.speed.report import Row, peak_mb
from dragoman.server.http.connections import allow_many_connections

_PEAK_CLIENTS = (64, 256)
_PROBE_SECONDS = 0.1
_LAST_REPLIES_SECONDS = 60
_LENGTH = re.compile(rb"\r\ncontent-length: (\d+)")


@dataclass
class Outcome:
    # Each status, and the name of each error of a connection.
    replies: Counter[int | str] = field(default_factory=Counter)
    in_time: int = 0  # the successes before the clients stopped asking


def flood_rows(options: argparse.Namespace, work: Path) -> Iterator[Row]:
    languages = {"source": options.source, "target": options.target}
    lines = options.source_file.read_text(encoding="utf-8").splitlines()
    bodies = [{"q": line, **languages} for line in lines]
    serve = ["--model", options.model, "--cache-size", "0", *options.options.split()]
    database = {"DRAGOMAN_DATABASE_URL": f"sqlite:///{work}/dragoman.db"}
    with launch_server(serve, work / "server.log", database) as server:
        first = psutil.Process(server.process.pid)
        keep_asking(server.port, bodies, _PEAK_CLIENTS[0], 1)
        calm = (keep_asking(server.port, bodies, each, options.seconds) for each in _PEAK_CLIENTS)
        peak = max(each.in_time for each in calm)
        for reconnect in (False, True):
            stop = threading.Event()
            with ThreadPoolExecutor(1) as prober:
                waits = prober.submit(_probe_health, server, stop)
                try:
                    outcome = keep_asking(
                        server.port, bodies, options.clients, options.seconds, reconnect=reconnect
                    )
                finally:
                    stop.set()
            yield {
                "scenario": "flood of new connections" if reconnect else "flood",
                "engine": "dragoman",
                "clients": options.clients,
                "peak_per_second": round(peak / options.seconds),
                "share_of_peak": round(outcome.in_time / peak, 2),
                "replies": dict(outcome.replies),
                "health_median_seconds": round(sorted(waits.result())[len(waits.result()) // 2], 3),
                "health_longest_seconds": round(max(waits.result()), 3),
                "peak_mb": round(sum(peak_mb(each.pid) for each in [first, *first.children()])),
            }


def keep_asking(
    port: int, bodies: Sequence[object], clients: int, seconds: float, *, reconnect: bool = False
) -> Outcome:
    """Post the bodies in turn for so long, and then wait for the replies that are still due.

    With `reconnect`, each request has a connection of its own.
    """
    allow_many_connections()
    with selectors.DefaultSelector() as selector:
        crowd = _Crowd(selector, port, bodies, time.monotonic() + seconds, reconnect)
        for _ in range(clients):
            crowd.connect()
        while selector.get_map() and time.monotonic() < crowd.end + _LAST_REPLIES_SECONDS:
            for key, _ in selector.select(1):
                crowd.take_turn(key)
        for key in list(selector.get_map().values()):
            crowd.outcome.replies["unanswered"] += 1
            crowd.hang_up(key.data[0])
    return crowd.outcome


class _Crowd:
    """Clients that cost little, since they share the cores with the server."""

    def __init__(
        self,
        selector: selectors.BaseSelector,
        port: int,
        bodies: Sequence[object],
        end: float,
        reconnect: bool,
    ) -> None:
        self.outcome = Outcome()
        self.end = end
        self._selector = selector
        self._port = port
        self._requests = cycle([_request(body) for body in bodies])
        self._reconnect = reconnect

    def connect(self) -> None:
        connection = socket.socket()
        connection.setblocking(False)
        connection.connect_ex((LOOPBACK, self._port))
        self._selector.register(connection, selectors.EVENT_WRITE, (connection, bytearray()))

    def take_turn(self, key: selectors.SelectorKey) -> None:
        connection, received = key.data
        try:
            if key.events == selectors.EVENT_WRITE:
                self._selector.modify(connection, selectors.EVENT_READ, key.data)
            elif head := _receive(connection, received):
                status = int(head[9:12])
                is_in_time = time.monotonic() < self.end
                self.outcome.replies[status] += 1
                self.outcome.in_time += is_in_time and status == 200
                if self._reconnect or not is_in_time or b"connection: close" in head:
                    self.hang_up(connection)
                    return
            else:
                return
            connection.sendall(next(self._requests))
        except OSError as error:
            self.outcome.replies[type(error).__name__] += 1
            self.hang_up(connection)

    def hang_up(self, connection: socket.socket) -> None:
        self._selector.unregister(connection)
        connection.close()
        if time.monotonic() < self.end:
            self.connect()


def _request(body: object) -> bytes:
    content = json.dumps(body).encode()
    head = f"POST /translate HTTP/1.1\r\nhost: {LOOPBACK}\r\ncontent-type: application/json\r\n"
    return f"{head}content-length: {len(content)}\r\n\r\n".encode() + content


def _receive(connection: socket.socket, received: bytearray) -> bytearray | None:
    """Give the reply's head, once its body has come too."""
    if not (data := connection.recv(65_536)):
        raise ConnectionAbortedError
    received += data
    head, gap, body = received.partition(b"\r\n\r\n")
    if not (gap and (length := _LENGTH.search(head)) and len(body) >= int(length[1])):
        return None
    received.clear()
    return head


def _probe_health(server: ServerProcess, stop: threading.Event) -> list[float]:
    """Time each probe on a new connection, as an orchestrator makes it. A failure is infinite."""
    waits = []
    while not stop.wait(_PROBE_SECONDS):
        started = time.monotonic()
        try:
            is_well = server.get("/health")[0] == 200
        except OSError:
            is_well = False
        waits.append(time.monotonic() - started if is_well else float("inf"))
    return waits
