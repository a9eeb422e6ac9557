"""Accepts connections, in place of the event loop's own server.

libuv accepts one connection in each turn of the loop. Under load a turn takes many milliseconds, so
new connections, probes among them, would wait for seconds in the kernel's queue. Once that is full,
the kernel drops handshakes, and later resets those whose clients believe that they are connected.
"""

import asyncio
import logging
import socket
from collections import deque
from collections.abc import Callable

from dragoman.server.peers import Peers

# Each is a few milliseconds: setting a connection up costs ten times as much as accepting it.
_ACCEPTS_A_TURN = 512
_OPENINGS_A_TURN = 32
_GIVE_WAY_SECONDS = 0.002
_BEYOND_A_SHARE = 4  # connections to take after giving way, if no other process has taken them
_RETRY_SECONDS = 0.1

logger = logging.getLogger(__name__)


class Acceptor:
    """Takes all waiting connections. Of several processes, the one with the fewest goes first."""

    def __init__(
        self,
        listener: socket.socket,
        new_protocol: Callable[[], asyncio.Protocol],
        count_open: Callable[[], int],
        peers: Peers,
    ) -> None:
        listener.setblocking(False)
        self._listener = listener
        self._new_protocol = new_protocol
        self._count_open = count_open
        self._peers = peers
        self._loop = asyncio.get_running_loop()
        self._accepted: deque[socket.socket] = deque()
        self._opening: set[asyncio.Task[None]] = set()
        self._is_on = False
        self._pause: asyncio.TimerHandle | None = None
        self._last_error: int | None = None

    def switch(self, *, on: bool) -> None:
        """Start or stop accepting. Call it often, since it also tells the peers of our load."""
        self._report_load()
        self._peers.accepting[self._peers.place] = on
        if on == self._is_on:
            return
        self._is_on = on
        if on:
            self._loop.add_reader(self._listener.fileno(), self._accept)
        elif self._pause:
            self._pause.cancel()
            self._pause = None
        else:
            self._loop.remove_reader(self._listener.fileno())

    def _accept(self, beyond_share: int = 0) -> None:
        for taken in range(_ACCEPTS_A_TURN):
            self._report_load()
            if taken >= beyond_share and self._peers.is_another_less_busy():
                self._pause_for(_GIVE_WAY_SECONDS)
                return
            try:
                connection, _ = self._listener.accept()
            except BlockingIOError:
                return
            except ConnectionError:
                continue
            except OSError as error:  # typically, too many open files
                if error.errno != self._last_error:
                    logger.warning("cannot accept connections: %s", error.strerror)
                self._last_error = error.errno
                self._pause_for(_RETRY_SECONDS)
                return
            if _may_be_probe(connection):
                self._opening.add(self._loop.create_task(self._open(connection)))
                continue
            if not self._accepted:
                self._loop.call_soon(self._open_some)
            self._accepted.append(connection)

    def _open_some(self) -> None:
        for _ in range(min(len(self._accepted), _OPENINGS_A_TURN)):
            self._opening.add(self._loop.create_task(self._open(self._accepted.popleft())))
        if self._accepted:
            self._loop.call_soon(self._open_some)

    async def _open(self, connection: socket.socket) -> None:
        try:
            await self._loop.connect_accepted_socket(self._new_protocol, connection)
        except OSError:  # the client has gone already
            connection.close()
        finally:
            self._opening.discard(asyncio.current_task())

    def _report_load(self) -> None:
        count = len(self._accepted) + len(self._opening) + self._count_open()
        self._peers.connections[self._peers.place] = count

    def _pause_for(self, seconds: float) -> None:
        self._loop.remove_reader(self._listener.fileno())
        self._pause = self._loop.call_later(seconds, self._resume)

    def _resume(self) -> None:
        self._pause = None
        self._loop.add_reader(self._listener.fileno(), self._accept)
        self._accept(_BEYOND_A_SHARE)


def _may_be_probe(connection: socket.socket) -> bool:
    try:
        connection.setblocking(False)
        return connection.recv(4, socket.MSG_PEEK) in (b"GET ", b"HEAD")
    except OSError:  # nothing has come yet
        return False
