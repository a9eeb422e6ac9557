"""What happens around every request: an id, a bounded body, an answer, a count and a log line."""

import asyncio
import logging
import random
import re
import time
from collections.abc import Iterable

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from dragoman.server.gateway import Gateway
from dragoman.server.http.admission import SHORT_REQUEST_CHARACTERS, Pool, Reservation
from dragoman.server.http.refusals import CLIENT_LEFT, ClientLeftError, RefusalError, error_response
from dragoman.server.http.senders import Sender, SenderPolicy
from dragoman.server.http.uploads import UPLOAD_PATHS
from dragoman.server.logs import log_request, request_fields
from dragoman.server.settings import ServerSettings

_PROBES = frozenset({"/health", "/ready", "/metrics"})
_TRANSLATION_PATHS = frozenset({"/translate", "/v2/translate"})
_REQUEST_ID = re.compile(rb"[A-Za-z0-9_-]{8,64}")

_LARGE_BODIES = 32  # all but small bodies share the memory of this many of the largest

_EXPOSED = (b"access-control-expose-headers", b"Content-Disposition, Retry-After, X-Request-ID")
# Whether an embedded URL loads would tell another site which names of memories exist.
_NOT_EMBEDDED = ((b"cross-origin-resource-policy", b"same-origin"), (b"x-frame-options", b"DENY"))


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
        request_id = _request_id(scope)
        context = request_fields.set({"request_id": request_id})
        status = None
        # For whatever reply the request gets, a refusal too.
        headers = scope["reply_headers"] = [(b"x-request-id", request_id.encode())]

        async def send_marked(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                if self._gateway.draining:
                    headers.append((b"connection", b"close"))
                message["headers"] = [*message["headers"], *headers]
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

    def _report(self, scope: Scope, status: int, seconds: float) -> None:
        routed = "route" in scope
        if scope["path"] in _TRANSLATION_PATHS:
            route = scope["path"]
        else:
            route = scope["route"].path if routed else "none"  # the path is the client's own text
        self._gateway.metrics.answered(route, status, seconds)
        # A flood of refusals must not become a flood of log lines.
        quiet = route in _PROBES or (status == 429 and not routed)
        fields: dict[str, object] = {"route": route, "status": status, "seconds": round(seconds, 4)}
        log_request(logging.DEBUG if quiet else logging.INFO, fields)


class SiteMiddleware:
    """Notes who sent a request, and answers a browser's questions about other sites (CORS)."""

    def __init__(self, app: ASGIApp, gateway: Gateway) -> None:
        self._app = app
        self._gateway = gateway
        self._policy = SenderPolicy(gateway.settings)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        # Under any name the page may load its scripts, with which it then shows the refusal.
        if scope["type"] == "http" and not scope["path"].startswith("/static/"):
            sender = scope["sender"] = self._policy.sender_of(scope)
            if sender.origin:
                await self._let_read(sender, scope)
                if scope["method"] == "OPTIONS":
                    app = _preflight_reply(scope)
            elif scope["path"].startswith("/memories"):
                scope["reply_headers"] += _NOT_EMBEDDED
        await app(scope, receive, send)

    async def _let_read(self, sender: Sender, scope: Scope) -> None:
        """Lets the origin read the reply, or refuses the request: a form needs no preflight."""
        if not sender.may_translate:
            if not await self._gateway.keys.are_required():
                sender.require_welcome()
            if self._gateway.settings.cors_origin:
                return  # the key decides, and only the sites that are named may read the reply
        allowed = (b"access-control-allow-origin", _header(scope, b"origin"))
        scope["reply_headers"] += [allowed, (b"vary", b"Origin"), _EXPOSED]


class SheddingMiddleware:
    """Refuses a short request unread while its pool is full.

    The gateway would refuse it too, but only after routing and parsing. Under a flood those would
    take a good part of the cores from decoding.
    """

    def __init__(self, app: ASGIApp, gateway: Gateway) -> None:
        self._app = app
        self._gateway = gateway

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        pool = self._gateway.admission.short
        if pool.full and not self._gateway.draining and _is_short_translation(scope):
            raise pool.refusal()
        await self._app(scope, receive, send)


class BodyMiddleware:
    """Reads the body before any route does, limiting its size and time while it streams in."""

    def __init__(self, app: ASGIApp, settings: ServerSettings) -> None:
        self._app = app
        self._max_bytes = settings.max_body_bytes
        self._seconds = settings.read_timeout
        self._memory = Pool("large", _LARGE_BODIES * settings.max_body_bytes, retry_after=5)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or UPLOAD_PATHS.fullmatch(scope["path"]):
            await self._app(scope, receive, send)
            return
        self._check_size(_declared_size(scope) or 0)
        with Reservation(self._memory) as held:
            unread = [await self._read(receive, held)]

            async def replay() -> Message:
                if unread:
                    return {"type": "http.request", "body": unread.pop(), "more_body": False}
                return await receive()

            await self._app(scope, replay, send)

    async def _read(self, receive: Receive, held: Reservation) -> bytes:
        body = bytearray()
        try:
            async with asyncio.timeout(self._seconds):
                while (message := await receive())["type"] == "http.request":
                    body += message.get("body", b"")
                    self._check_size(len(body))
                    held.grow_to(len(body))
                    if not message.get("more_body"):
                        return bytes(body)
        except TimeoutError:
            raise RefusalError(408, f"the body did not arrive within {self._seconds:g} s") from None
        raise ClientLeftError

    def _check_size(self, size: float) -> None:
        if size > self._max_bytes:
            raise RefusalError(413, f"the body is over the limit of {self._max_bytes:,} bytes")


class ShortcutMiddleware:
    """Calls the two routes that translate texts directly.

    They read their own parameters and write their own replies, so FastAPI's routing and resolving
    of dependencies would do nothing for them but take a third of a request's time in HTTP code.
    """

    def __init__(self, app: ASGIApp, routes: Iterable[BaseRoute]) -> None:
        self._app = app
        self._routes = {route.path: route for route in routes if isinstance(route, Route)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") != "POST" or scope["path"] not in self._routes:
            await self._app(scope, receive, send)
            return
        route = scope["route"] = self._routes[scope["path"]]
        response = await route.endpoint(Request(scope, receive))
        await response(scope, receive, send)


def _preflight_reply(scope: Scope) -> Response:
    headers = {
        "access-control-allow-methods": "GET, POST, PUT, PATCH, DELETE",
        "access-control-allow-headers": Request(scope).headers.get(
            "access-control-request-headers", ""
        ),
        "access-control-max-age": "600",
    }
    return Response(headers=headers)


def _is_short_translation(scope: Scope) -> bool:
    if scope.get("method") != "POST" or scope["path"] not in _TRANSLATION_PATHS:
        return False
    size = _declared_size(scope)
    return size is not None and size + len(scope["query_string"]) <= SHORT_REQUEST_CHARACTERS


def _request_id(scope: Scope) -> str:
    """Makes an id, or keeps a proxy's so that its log and ours can be joined."""
    given = _header(scope, b"x-request-id")
    return given.decode() if _REQUEST_ID.fullmatch(given) else random.randbytes(8).hex()


def _declared_size(scope: Scope) -> float | None:
    declared = _header(scope, b"content-length")
    return float(declared) if declared.isdigit() else None  # int() refuses very long numbers


def _header(scope: Scope, wanted: bytes) -> bytes:
    for name, value in scope["headers"]:
        if name == wanted:
            return bytes(value)
    return b""
