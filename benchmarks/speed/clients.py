"""HTTP clients that cost little, since they share the cores with the server that they measure."""

import json
import selectors
import socket
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

from benchmarks.server_process import LOOPBACK, ServerProcessError

_PATIENCE_SECONDS = 3600


@dataclass
class _Client:
    connection: socket.socket
    request: int = 0
    received: bytes = b""


def post_all(port: int, bodies: Sequence[object], clients: int) -> list[dict[str, Any]]:
    """Posts each body to /translate. A client sends its next as soon as it has its reply."""
    requests = iter(enumerate(map(_request, bodies)))
    replies: dict[int, dict[str, Any]] = {}

    def send_next(client: _Client) -> None:
        if following := next(requests, None):
            client.request, client.received = following[0], b""
            client.connection.sendall(following[1])

    with selectors.DefaultSelector() as selector, ExitStack() as connections:
        for _ in range(clients):
            connection = connections.enter_context(socket.create_connection((LOOPBACK, port)))
            client = _Client(connection)
            selector.register(connection, selectors.EVENT_READ, client)
            send_next(client)
        while len(replies) < len(bodies):
            if not (ready := selector.select(_PATIENCE_SECONDS)):
                raise ServerProcessError("the server does not answer")
            for key, _ in ready:
                if (reply := _receive(key.data)) is not None:
                    replies[key.data.request] = reply
                    send_next(key.data)
    return [replies[number] for number in range(len(bodies))]


def _request(body: object) -> bytes:
    content = json.dumps(body).encode()
    head = f"POST /translate HTTP/1.1\r\nhost: {LOOPBACK}\r\ncontent-type: application/json\r\n"
    return f"{head}content-length: {len(content)}\r\n\r\n".encode() + content


def _receive(client: _Client) -> dict[str, Any] | None:
    """The reply, once all of it has come."""
    if not (data := client.connection.recv(2**20)):
        raise ServerProcessError("the server closed a connection")
    client.received += data
    head, complete, body = client.received.partition(b"\r\n\r\n")
    if not complete or len(body) < int(head.lower().partition(b"content-length:")[2].split()[0]):
        return None
    reply: dict[str, Any] = json.loads(body)
    if "error" in reply:
        raise ServerProcessError(f"the server refused a request: {reply['error']}")
    return reply
