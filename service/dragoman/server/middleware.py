"""What happens around every request: an id, a bounded body, an answer, a count and a log line."""

import logging
import random
import re
import time
from collections.abc import Iterable
from functools import lru_cache

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from dragoman.server.gateway import Gateway
from dragoman.server.http.admission import FREE_BYTES, SHORT_REQUEST_CHARACTERS, Pool, Reservation
from dragoman.server.http.bodies import body_too_large, read_body
from dragoman.server.http.pushback import Pushback
from dragoman.server.http.refusals import CLIENT_LEFT, error_response
from dragoman.server.http.senders import Sender, SenderPolicy
from dragoman.server.http.uploads import UPLOAD_PATHS
from dragoman.server.logs import log_request, request_fields

_PROBES = frozenset({"/health", "/ready", "/metrics"})
_REQUEST_ID = re.compile(rb"[A-Za-z0-9_-]{8,64}")

_LARGE_BODIES = 32  # all but small bodies share the memory of this many of the largest

_EXPOSED = (b"access-control-expose-headers", b"Content-Disposition, Retry-After, X-Request-ID")
# Whether an embedded URL loads would tell another site which names of memories exist.
_NOT_EMBEDDED = ((b"cross-origin-resource-policy", b"same-origin"), (b"x-frame-options", b"DENY"))

_START = "http.response.start"

_Headers = list[tuple[bytes, bytes]]


class _Reply:
    """Adds our headers to whatever reply a request gets, a refusal too, and notes its status."""

    status = 0

    def __init__(self, gateway: Gateway, send: Send, added: _Headers) -> None:
        self._gateway, self._send, self.added = gateway, send, added

    def start(self, status: int, headers: Iterable[tuple[bytes, bytes]]) -> _Headers:
        self.status = status
        if not self._gateway.is_open:  # another process or replica may be
            self.added.append((b"connection", b"close"))
        return [*headers, *self.added]

    async def send(self, message: Message) -> None:
        if message["type"] == _START:
            message["headers"] = self.start(message["status"], message["headers"])
        await self._send(message)


class RequestMiddleware:
    """Gives each request an id and an answer, whatever goes wrong, then counts and logs it.

    It adds to the scope: `gateway`, `header_values` by name, `sender` and, but for uploads, `body`.

    The routes that translate texts are called directly. They read their own parameters and return a
    whole reply, so FastAPI's routing would do nothing for them but double a short request's cost.
    """

    def __init__(self, app: ASGIApp, gateway: Gateway, text_routes: Iterable[BaseRoute]) -> None:
        self._app = app
        self._gateway = gateway
        self._text_routes = {each.path: each for each in text_routes if isinstance(each, Route)}
        self._policy = SenderPolicy(gateway.settings)
        self._pushback = Pushback()
        room = _LARGE_BODIES * gateway.settings.max_body_bytes
        self._bodies = Pool("large", room, 5, gateway.peers, "bodies")
        self._small_bytes = min(FREE_BYTES, gateway.settings.max_body_bytes)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started, gateway = time.perf_counter(), self._gateway
        scope["gateway"] = gateway
        headers = scope["header_values"] = dict(scope["headers"])
        request_id = headers.get(b"x-request-id")  # a proxy's, so that the two logs can be joined
        if not (request_id and _REQUEST_ID.fullmatch(request_id)):
            request_id = b"%016x" % random.getrandbits(64)
        fields: dict[str, object] = {"request_id": request_id.decode()}
        context = request_fields.set(fields)
        reply = _Reply(gateway, send, [(b"x-request-id", request_id)])
        try:
            try:
                response = await self._answer(scope, receive, reply)
            except Exception as error:
                if reply.status:
                    raise
                response = error_response(scope["path"], error)
            if response is not None:
                if response.status_code == 429:
                    await self._hold(scope, response)
                all_headers = reply.start(response.status_code, response.raw_headers)
                connection = scope.get("connection")
                if not (
                    connection and connection.send_whole(reply.status, all_headers, response.body)
                ):
                    await send({"type": _START, "status": reply.status, "headers": all_headers})
                    await send({"type": "http.response.body", "body": response.body})
        finally:
            self._report(scope, fields, reply.status or CLIENT_LEFT, time.perf_counter() - started)
            request_fields.reset(context)

    async def _answer(self, scope: Scope, receive: Receive, reply: _Reply) -> Response | None:
        """Give the reply, or None if FastAPI has sent it."""
        path, headers, settings = scope["path"], scope["header_values"], self._gateway.settings
        # Under any name the page may load its scripts, with which it then shows the refusal.
        if not path.startswith("/static/"):
            sender = scope["sender"] = self._policy.sender_of(headers)
            if sender.origin:
                reply.added += await self._let_read(sender, headers[b"origin"])
                if scope["method"] == "OPTIONS":
                    return _preflight_reply(headers)
            elif path.startswith("/memories"):
                reply.added += _NOT_EMBEDDED

        route = self._text_routes.get(path) if scope["method"] == "POST" else None
        if route is None and UPLOAD_PATHS.fullmatch(path):
            await self._app(scope, receive, reply.send)
            return None
        connection = scope.get("connection")
        if (declared := headers.get(b"content-length", b"")).isdigit():
            size = float(declared)  # int() refuses very long numbers
            if route and size + len(scope["query_string"]) <= SHORT_REQUEST_CHARACTERS:
                # The gateway would refuse it too, but only after reading and parsing.
                pool = self._gateway.admission.short
                if (pool.full or (connection and connection.is_surplus)) and self._gateway.is_open:
                    return _refusal_by(pool, path)
            if size > settings.max_body_bytes:
                raise body_too_large(settings.max_body_bytes)

        if route and connection and (body := connection.take_body(self._small_bytes)) is not None:
            scope["body"], scope["route"] = body, route
            return await route.endpoint(Request(scope, receive))  # type: ignore[no-any-return]
        with Reservation(self._bodies) as held:
            scope["body"] = await read_body(receive, held, settings)
            if route:
                scope["route"] = route
                return await route.endpoint(Request(scope, receive))  # type: ignore[no-any-return]
            await self._app(scope, receive, reply.send)
            return None

    async def _let_read(self, sender: Sender, origin: bytes) -> _Headers:
        """Let the origin read the reply, or refuse the request: a form needs no preflight."""
        if not sender.may_translate:
            if not await self._gateway.keys.are_required():
                sender.require_welcome()
            if self._gateway.settings.cors_origin:
                return []  # the key decides, and only the sites that are named may read the reply
        return [(b"access-control-allow-origin", origin), (b"vary", b"Origin"), _EXPOSED]

    async def _hold(self, scope: Scope, refusal: Response) -> None:
        retry_after = float(refusal.headers.get("retry-after", 1))
        address, port = scope.get("client") or ("", 0)
        scope["body"] = scope["fields"] = None  # no pool counts their memory any more
        await self._pushback.hold((address, port), retry_after)

    def _report(self, scope: Scope, fields: dict[str, object], status: int, seconds: float) -> None:
        routed = "route" in scope
        if scope["path"] in self._text_routes:
            route = scope["path"]
        else:
            route = scope["route"].path if routed else "none"  # the path is the client's own text
        self._gateway.metrics.answered(route, status, seconds)
        # A flood of refusals must not become a flood of log lines.
        quiet = route in _PROBES or (status == 429 and not routed)
        fields["route"], fields["status"] = route, status
        fields["seconds"] = int(seconds * 1e4) / 1e4
        log_request(logging.DEBUG if quiet else logging.INFO, fields)


@lru_cache(maxsize=16)
def _refusal_by(pool: Pool, path: str) -> Response:
    return error_response(path, pool.refusal())


def _preflight_reply(headers: dict[bytes, bytes]) -> Response:
    asked = headers.get(b"access-control-request-headers", b"").decode("latin-1")
    allowed = {
        "access-control-allow-methods": "GET, POST, PUT, PATCH, DELETE",
        "access-control-allow-headers": asked,
        "access-control-max-age": "600",
    }
    return Response(headers=allowed)
