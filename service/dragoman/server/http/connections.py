"""Limits on a connection that uvicorn lacks, and that the application is too late to set.

uvicorn does not document the class extended here, so `pyproject.toml` bounds its version. Before
raising the bound, read that class and run `tests/server/test_connections.py`.
"""

import asyncio
import contextlib
import json
from typing import cast

import httptools
from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

MAX_HEAD_BYTES = 65_535  # the longest URL that httptools can parse


def allow_many_connections() -> None:
    """Raises the limit on open files, since a full queue already passes the usual 1,024."""
    # Windows has no such limit, and macOS may refuse.
    with contextlib.suppress(ImportError, ValueError, OSError):
        import resource

        hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))


def guarded_protocol(read_timeout: float) -> type["GuardedProtocol"]:
    """Makes a protocol class with this timeout, since uvicorn passes it no settings of ours."""
    return type("GuardedProtocol", (GuardedProtocol,), {"read_timeout": read_timeout})


class _PairedWrites:
    """Sends a reply's head with its body. uvicorn writes them apart, and each wakes the client."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport = transport
        self._held: bytes | None = None
        self.is_closing = transport.is_closing

    def write(self, data: bytes) -> None:
        if self._held is None:
            self._held = data
            asyncio.get_running_loop().call_soon(self.flush)
        else:
            self._held += data
            self.flush()

    def close(self) -> None:
        self.flush()
        self._transport.close()

    def flush(self) -> None:
        data, self._held = self._held, None
        if data and not self.is_closing():
            self._transport.write(data)


class GuardedProtocol(HttpToolsProtocol):
    """Bounds the size and time of a request's head, and takes one request at a time."""

    read_timeout: float

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._writes = _PairedWrites(transport)
        self._timer: asyncio.TimerHandle | None = None
        self._outside_body = 0  # bytes of head, or of the framing of chunks, since any of the body
        self._pipelined = False
        self._offers_upgrade = False
        self._needs_timer = False
        self._start_timer()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_timer()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        if self._pipelined:
            return
        self._needs_timer = not self._answering()
        self._outside_body += len(data)
        self._unset_keepalive_if_required()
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
            self._offers_upgrade = self.parser.should_upgrade() and b"upgrade" in dict(self.headers)
            if not self._offers_upgrade:
                super().on_headers_complete()
                self.cycle.transport = cast(asyncio.Transport, self._writes)
        self._outside_body = 0

    def on_body(self, body: bytes) -> None:
        self._outside_body = 0
        if not self._pipelined:
            super().on_body(body)

    def on_message_complete(self) -> None:
        if self._offers_upgrade:
            return
        self._needs_timer = False
        self._stop_timer()
        if not self._pipelined:
            super().on_message_complete()
        if not self._answering():
            self._start_timer()  # this body came after its reply, and so ended uvicorn's idle timer

    def on_response_complete(self) -> None:
        self._writes.flush()  # the connection may close before the loop's next turn
        super().on_response_complete()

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
        if self._answering():
            self._start_timer()  # a slow body, which the application is about to refuse with 408
        else:
            self.transport.close()

    def _refuse_long_head(self) -> None:
        self._refuse(431, f"the URL and headers are over {MAX_HEAD_BYTES:,} bytes; use the body")

    def _refuse(self, status: int, message: str) -> None:
        body = json.dumps({"error": message})
        headers = f"content-type: application/json\r\ncontent-length: {len(body)}\r\n"
        reply = f"{headers}connection: close\r\n\r\n{body}"
        self._writes.write(STATUS_LINE[status] + reply.encode())
        self._writes.close()
