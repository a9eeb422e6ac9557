"""Locust users that write HTTP themselves: one to send cheaply, and one to hang up."""

import json
import random
import re
import socket
import time
from types import SimpleNamespace

import gevent.pool
from locust import between, task
from user import REFUSED, TranslationUser, find_fault

from benchmarks.server_process import LOOPBACK

_LENGTH = re.compile(rb"\r\ncontent-length: (\d+)")
_REUSE_SECONDS = 20


class _RawUser(TranslationUser):
    abstract = True

    def connect(self) -> socket.socket:
        return socket.create_connection((LOOPBACK, int(str(self.host).rpartition(":")[2])))

    def request_for(self, text: str) -> bytes:
        body = json.dumps(self.fields | {"q": text})
        head = f"POST /translate HTTP/1.1\r\nhost: {LOOPBACK}\r\ncontent-length: {len(body)}\r\n"
        return f"{head}content-type: application/json\r\n\r\n{body}".encode()


class Quitter(_RawUser):
    """Sends a request, or half of one, and hangs up."""

    wait_time = between(1, 4)

    @task
    def hang_up(self) -> None:
        request = self.request_for(self.texts.document(random.choice((100, 5_000, 50_000))))
        with self.connect() as connection:
            connection.sendall(request[: random.choice((len(request) // 2, None, None))])
            gevent.sleep(random.uniform(0, 2))


class Flood(_RawUser):
    """Sends at a fixed rate however slowly it is answered, as many independent clients would.

    At this rate Locust's own client would take a good part of the cores that are being measured.
    """

    per_second: float

    @task
    def flood(self) -> None:
        self._idle: list[tuple[socket.socket, float]] = []
        requests, due = gevent.pool.Group(), time.monotonic()
        try:
            while True:
                requests.spawn(self._ask, self.texts.sentence())
                due += 1 / self.per_second
                gevent.sleep(max(0, due - time.monotonic()))
        finally:
            requests.kill()

    def _ask(self, text: str) -> None:
        started = time.monotonic()
        try:
            head, body = self._exchange(self.request_for(text))
            status = int(head.split()[1])
            fault = _find_fault(text, status, head, body)
        except (OSError, ValueError) as error:
            status, body, fault = 0, b"", type(error).__name__
        self.environment.events.request.fire(
            request_type="POST",
            name="sentence" + REFUSED * (status == 429),
            response_time=(time.monotonic() - started) * 1000,
            response_length=len(body),
            response=SimpleNamespace(status_code=status),
            exception=fault,
        )

    def _exchange(self, request: bytes) -> tuple[bytes, bytes]:
        if self._idle and time.monotonic() - self._idle[-1][1] > _REUSE_SECONDS:
            self._idle.clear()  # even the newest is about to be closed by the server
        connection = self._idle.pop()[0] if self._idle else self.connect()
        try:
            connection.sendall(request)
            reply = _read_reply(connection)
        except BaseException:
            connection.close()
            raise
        self._idle.append((connection, time.monotonic()))
        return reply


def _read_reply(connection: socket.socket) -> tuple[bytes, bytes]:
    data = b""
    while chunk := connection.recv(65_536):
        data += chunk
        head, gap, body = data.partition(b"\r\n\r\n")
        if gap and (length := _LENGTH.search(head)) and len(body) >= int(length[1]):
            return head, body
    raise ConnectionResetError


def _find_fault(text: str, status: int, head: bytes, body: bytes) -> str | None:
    if status == 429:
        return None if b"\r\nretry-after: " in head else "429 without Retry-After"
    if status == 200:
        return find_fault(text, json.loads(body).get("translatedText"))
    return f"status {status}"
