"""What happens around every request: an id, a bounded body, an answer, a count and a log line."""

import asyncio
import logging
import re
import secrets
import time
from contextlib import ExitStack

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from dragoman.server.admission import Pool
from dragoman.server.gateway import Gateway
from dragoman.server.logs import request_fields
from dragoman.server.refusals import CLIENT_LEFT, RefusalError, error_response
from dragoman.server.settings import ServerSettings

_PROBES = frozenset({"/health", "/ready", "/metrics"})
_REQUEST_ID = re.compile(r"[A-Za-z0-9_-]{8,64}")

# Bodies past the first size share memory for this many of the largest.
_SMALL_BODY_BYTES = 32_768
_LARGE_BODIES = 32

logger = logging.getLogger(__name__)


class ReportingMiddleware:
    """Gives each request an id and an answer, whatever goes wrong, then counts and logs it."""

    def __init__(self, app: ASGIApp, gateway: Gateway) -> None:
        self._app = app
        self._gateway = gateway

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started = time.perf_counter()
        request_id = _request_id(Headers(scope=scope))
        context = request_fields.set({"request_id": request_id})
        status = None

        async def send_marked(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], *self._extra_headers(request_id)]
            await send(message)

        try:
            await self._app(scope, receive, send_marked)
        except Exception as error:
            if status is not None:
                raise
            await error_response(scope["path"], error)(scope, receive, send_marked)
        finally:
            self._report(scope, status or CLIENT_LEFT, time.perf_counter() - started)
            request_fields.reset(context)

    def _extra_headers(self, request_id: str) -> list[tuple[bytes, bytes]]:
        headers = [(b"x-request-id", request_id.encode())]
        if self._gateway.draining:
            headers.append((b"connection", b"close"))
        return headers

    def _report(self, scope: Scope, status: int, seconds: float) -> None:
        # The route's pattern, since the path is the client's own text.
        route = getattr(scope.get("route"), "path", "none")
        self._gateway.metrics.answered(route, status, seconds)
        fields = {"route": route, "status": status, "seconds": round(seconds, 4)}
        level = logging.DEBUG if route in _PROBES else logging.INFO
        logger.log(level, "request", extra={"fields": fields})


def _request_id(headers: Headers) -> str:
    """A proxy's id is kept, so that its log and ours can be joined."""
    given = headers.get("x-request-id", "")
    return given if _REQUEST_ID.fullmatch(given) else secrets.token_hex(8)


class BodyMiddleware:
    """Reads the body before any route does, limiting its size and time while it streams in."""

    def __init__(self, app: ASGIApp, settings: ServerSettings) -> None:
        self._app = app
        self._max_bytes = settings.max_body_bytes
        self._seconds = settings.read_timeout
        self._memory = Pool("large", _LARGE_BODIES * settings.max_body_bytes, retry_after=5)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        declared = Headers(scope=scope).get("content-length", "")
        if declared.isdecimal():
            self._check_size(float(declared))  # int() refuses very long numbers
        with ExitStack() as held:
            unread = [await self._read(receive, held)]

            async def replay() -> Message:
                if unread:
                    return {"type": "http.request", "body": unread.pop(), "more_body": False}
                return await receive()

            await self._app(scope, replay, send)

    async def _read(self, receive: Receive, held: ExitStack) -> bytes:
        body = bytearray()
        reserved = _SMALL_BODY_BYTES
        try:
            async with asyncio.timeout(self._seconds):
                while (message := await receive())["type"] == "http.request":
                    body += message.get("body", b"")
                    self._check_size(len(body))
                    if len(body) > reserved:
                        # In steps, so that a body sent byte by byte makes few reservations.
                        step = len(body) - reserved + _SMALL_BODY_BYTES
                        held.enter_context(self._memory.reserve(step))
                        reserved += step
                    if not message.get("more_body"):
                        return bytes(body)
        except TimeoutError:
            raise RefusalError(408, f"the body did not arrive within {self._seconds:g} s") from None
        raise RefusalError(CLIENT_LEFT, "the client closed the connection")

    def _check_size(self, size: float) -> None:
        if size > self._max_bytes:
            raise RefusalError(413, f"the body is over the limit of {self._max_bytes:,} bytes")
