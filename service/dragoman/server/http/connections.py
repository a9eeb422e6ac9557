"""Limits on a connection that uvicorn lacks, and a short way for a small request and its reply.

uvicorn does not document the class extended here, so `pyproject.toml` bounds its version. Before
raising the bound, read that class and run `tests/server/test_connections.py`.
"""

import asyncio
import contextlib
import json
import time

import httptools
from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from dragoman.server.http.intake import Intake
from dragoman.server.http.refusals import RefusalError

MAX_HEAD_BYTES = 65_535  # the longest URL that httptools can parse
_CLOSE = (b"connection", b"close")


def allow_many_connections() -> None:
    """Raises the limit on open files, since a full queue already passes the usual 1,024."""
    # Windows has no such limit, and macOS may refuse.
    with contextlib.suppress(ImportError, ValueError, OSError):
        import resource

        hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))


def guarded_protocol(read_timeout: float) -> type["GuardedProtocol"]:
    """Makes a protocol class with this timeout, since uvicorn passes it no settings of ours."""
    return type(
        "GuardedProtocol", (GuardedProtocol,), {"read_timeout": read_timeout, "intake": Intake()}
    )


class GuardedProtocol(HttpToolsProtocol):
    """Bounds the size and time of a request's head, and takes one request at a time.

    It puts itself into each scope as `connection`, where `is_lost`, `take_body` and `send_whole` do
    what ASGI's messages do, at a fraction of the cost.
    """

    read_timeout: float
    intake: Intake
    is_lost = False
    is_surplus = False  # see `Intake`
    _unread = b""  # the start of a request that waits in the intake

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._answered_at = time.monotonic()
        self._idle_timer = self.loop.call_later(self.timeout_keep_alive, self._close_if_idle)
        self._timer: asyncio.TimerHandle | None = None
        self._outside_body = 0  # bytes of head, or of the framing of chunks, since any of the body
        self._pipelined = False
        self._offers_upgrade = False
        self._needs_timer = False
        self._start_timer()

    def connection_lost(self, exc: Exception | None) -> None:
        self.is_lost = True
        self._stop_timer()
        self._idle_timer.cancel()
        super().connection_lost(exc)

    def take_body(self, limit: int) -> bytes | None:
        """Give the request's body, if all of it is here and it is no longer than `limit`."""
        cycle = self.cycle
        if cycle.more_body or len(cycle.body) > limit:
            return None
        body = bytes(cycle.body)
        cycle.body.clear()
        return body

    def send_whole(self, status: int, headers: list[tuple[bytes, bytes]], body: bytes) -> bool:
        """Write a reply at once, if it is the usual kind. Its headers are trusted to be valid."""
        cycle = self.cycle
        if self.is_lost or self.flow.write_paused or cycle.scope["method"] == "HEAD":
            return False
        if not cycle.keep_alive or _CLOSE in headers:
            return False
        lines = b"\r\n".join(map(b": ".join, cycle.default_headers + headers))
        self.transport.write(b"%b%b\r\n\r\n%b" % (STATUS_LINE[status], lines, body))
        cycle.response_started = cycle.response_complete = True
        self.on_response_complete()
        return True

    def data_received(self, data: bytes) -> None:
        if self._unread:
            self._unread += data
            self.flow.pause_reading()
        elif data.startswith(b"POST"):  # all work comes so; a body that begins alike just waits too
            self._unread = data
            self.is_surplus = self.intake.add(self._read_unread)
        else:
            self._read(data)

    def _read_unread(self) -> None:
        data, self._unread = self._unread, b""
        if not self.transport.is_closing():
            if self.flow.read_paused:
                self.flow.resume_reading()
            self._read(data)

    def _read(self, data: bytes) -> None:
        if self._pipelined:
            return
        self._needs_timer = self.cycle is None or self.cycle.response_complete
        self._outside_body += len(data)
        self._parse(data)
        if self._needs_timer:  # most requests arrive whole, and need none
            self._start_timer()
        if self._outside_body > MAX_HEAD_BYTES and not self.transport.is_closing():
            self._refuse_long_head()

    def on_message_begin(self) -> None:
        # uvicorn would queue such requests without bound, and miss the first one's disconnect.
        # HTTP lets a server close after one reply instead; the client then sends the rest again.
        if self._answering():
            self._pipelined = True
            self.cycle.keep_alive = False
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        if not self._pipelined:
            names = dict(self.headers)
            self._offers_upgrade = b"upgrade" in names and self.parser.should_upgrade()
            if not self._offers_upgrade:
                # uvicorn wraps the application in what reads these two.
                is_forwarded = b"x-forwarded-for" in names or b"x-forwarded-proto" in names
                self.app = self.config.loaded_app if is_forwarded else self.config.app
                super().on_headers_complete()
                self.scope["connection"] = self  # type: ignore[typeddict-unknown-key]
        self._outside_body = 0

    def on_body(self, body: bytes) -> None:
        self._outside_body = 0
        if not self._pipelined:
            super().on_body(body)

    def on_message_complete(self) -> None:
        if self._offers_upgrade:
            return
        self._needs_timer = False
        if self._timer is not None:
            self._stop_timer()
        if not self._pipelined:
            super().on_message_complete()
        if self.cycle.response_complete:
            self._start_timer()  # this body came after its reply

    def on_response_complete(self) -> None:
        """Unlike uvicorn's, this sets no timer: one serves for the life of the connection."""
        self._answered_at = time.monotonic()
        if self.flow.read_paused and not self.transport.is_closing():
            self.flow.resume_reading()

    def _close_if_idle(self) -> None:
        is_in_use = self._timer or self._unread or self._answering()
        left = self.timeout_keep_alive - (0 if is_in_use else time.monotonic() - self._answered_at)
        if left > 0:
            self._idle_timer = self.loop.call_later(left, self._close_if_idle)
        else:
            self.transport.close()

    def _parse(self, data: bytes) -> None:
        try:
            self.parser.feed_data(data)
        except httptools.HttpParserUpgrade as upgrade:
            if self._offers_upgrade:
                self._parse_without_upgrade(data[upgrade.args[0] :])
        except httptools.HttpParserError:
            if self._outside_body > MAX_HEAD_BYTES:
                self._refuse_long_head()
            else:
                self._refuse(400, "the request is not valid HTTP")

    def _parse_without_upgrade(self, after_head: bytes) -> None:
        """Parses the request again without its offer of HTTP/2, which Java's client always makes.

        The parser would otherwise drop the body.
        """
        method, version = self.parser.get_method(), self.parser.get_http_version().encode()
        lines = [b"%b %b HTTP/%b" % (method, self.url, version)]
        lines += [b"%b: %b" % header for header in self.headers if header[0] != b"upgrade"]
        self.parser = httptools.HttpRequestParser(self)
        self.parser.set_dangerous_leniencies(lenient_data_after_close=True)  # as uvicorn's own
        self._parse(b"\r\n".join([*lines, b"", after_head]))

    def _answering(self) -> bool:
        return self.cycle is not None and not self.cycle.response_complete

    def _start_timer(self) -> None:
        self._timer = self._timer or self.loop.call_later(self.read_timeout, self._time_out)

    def _stop_timer(self) -> None:
        if self._timer is not None:
            self._timer.cancel()
            self._timer = None

    def _time_out(self) -> None:
        self._timer = None
        if self._answering() or self._unread:
            self._start_timer()  # a slow body, which the application is about to refuse with 408
        else:
            self.transport.close()

    def _refuse_long_head(self) -> None:
        self._refuse(431, f"the URL and headers are over {MAX_HEAD_BYTES:,} bytes; use the body")

    def _refuse(self, status: int, message: str) -> None:
        body = json.dumps({"error": message, "code": RefusalError(status, message).code})
        headers = f"content-type: application/json\r\ncontent-length: {len(body)}\r\n"
        reply = f"{headers}connection: close\r\n\r\n{body}"
        self.transport.write(STATUS_LINE[status] + reply.encode())
        self.transport.close()
