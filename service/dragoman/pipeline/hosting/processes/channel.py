"""Pickled messages over a socket pair, for an event loop. Both ends are our own processes."""

import asyncio
import pickle
import socket
from collections.abc import Callable
from typing import Any

_LENGTH_BYTES = 8


class Channel:
    """Make it in the loop that is to use it. `on_close` is called once the other end has gone."""

    def __init__(
        self, end: socket.socket, on_message: Callable[[Any], None], on_close: Callable[[], None]
    ) -> None:
        self._socket = end
        self._on_message = on_message
        self._on_close = on_close
        self._received = bytearray()
        self._unsent = bytearray()
        self._closed = False
        self._loop = asyncio.get_running_loop()
        end.setblocking(False)
        self._loop.add_reader(end, self._read)

    def send(self, message: object) -> None:
        """Messages sent in one turn of the loop share a system call."""
        data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
        if not self._unsent:
            self._loop.call_soon(self._write)
        self._unsent += len(data).to_bytes(_LENGTH_BYTES) + data

    def _write(self) -> None:
        if self._closed:
            return
        try:
            del self._unsent[: self._socket.send(self._unsent)]
        except BlockingIOError:
            pass
        except OSError:
            self._close()
            return
        if self._unsent:
            self._loop.add_writer(self._socket, self._write)
        else:
            self._loop.remove_writer(self._socket)

    def _read(self) -> None:
        try:
            data = self._socket.recv(2**18)
        except BlockingIOError:
            return
        except OSError:
            data = b""
        if not data:
            self._close()
        received = self._received
        received += data
        while len(received) >= (end := _LENGTH_BYTES + int.from_bytes(received[:_LENGTH_BYTES])):
            message = pickle.loads(received[_LENGTH_BYTES:end])
            del received[:end]
            self._on_message(message)

    def _close(self) -> None:
        self._closed = True
        self._loop.remove_reader(self._socket)
        self._loop.remove_writer(self._socket)
        self._socket.close()
        self._on_close()
