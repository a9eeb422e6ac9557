"""The one way from any API's routes to the translator, so that all obey the same rules."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

from starlette.requests import Request

from dragoman.errors import InputError
from dragoman.server.http.access import KeyRing, RateLimiter, key_in, read_keys
from dragoman.server.http.admission import DEFAULT_QUEUE_CHARACTERS, Admission
from dragoman.server.http.parameters import Body, Parameters, Upload, read_parameters
from dragoman.server.http.refusals import CLIENT_LEFT, RefusalError
from dragoman.server.logs import note
from dragoman.server.metrics import Metrics
from dragoman.server.settings import ServerSettings
from dragoman.text.options import TextOptions

if TYPE_CHECKING:
    from dragoman.pipeline.service import Translation, TranslationService

MAX_BEAM_SIZE = 8


class Gateway:
    """Applies keys, limits and deadlines to requests, from `open` until `drain`."""

    def __init__(self, settings: ServerSettings) -> None:
        self.settings = settings
        self.keys = KeyRing(read_keys(settings))
        self.metrics = Metrics()
        self.draining = False
        self.in_progress = 0
        self._rate_limiter = RateLimiter(settings.rate_limit)
        self._usage: Counter[str | None] = Counter()
        self._service: TranslationService | None = None
        self.admission = Admission(0)  # sized in `open`, once the device is known

    def open(self, service: "TranslationService") -> None:
        default = DEFAULT_QUEUE_CHARACTERS[service.engine.info.device]
        self.admission = Admission(self.settings.queue_characters or default)
        self.metrics.watch(service, self.admission)
        self._service = service

    def drain(self) -> None:
        """Refuses new work. What is in progress carries on."""
        self.draining = True

    def close(self) -> None:
        self.drain()
        if self._service is not None:
            self._service.close()

    @property
    def service(self) -> "TranslationService":
        if self._service is None:
            raise RefusalError(503, "the server is starting; try again shortly", retry_after=1)
        return self._service

    def require_open(self) -> "TranslationService":
        if self.draining:
            raise RefusalError(503, "the server is shutting down; try again", retry_after=1)
        return self.service

    async def accept(self, request: Request, model: type[Body]) -> Body:
        """Checks the key and the rate limit, and returns the request's parameters."""
        return (await self._admit(request)).parse(model)

    async def accept_file(self, request: Request, model: type[Body]) -> tuple[Body, Upload]:
        """As `accept`, for a multipart form with a part named `file`."""
        parameters = await self._admit(request)
        if not isinstance(file := parameters.values.get("file"), Upload):
            raise InputError("file is required, as one part of a multipart form")
        return parameters.parse(model), file

    async def _admit(self, request: Request) -> Parameters:
        self.require_open()
        parameters = await read_parameters(request, self.settings)
        if self.keys.required:
            key = key_in(request.headers) or parameters.values.get("api_key")
            caller = request.state.caller = self.keys.identify(key)
            note(caller=caller)
        else:
            caller = request.client.host if request.client else ""
        self._rate_limiter.take(caller)
        return parameters

    async def translate(
        self,
        request: Request,
        texts: Sequence[str],
        *,
        source: str,
        target: str,
        model: str | None = None,
        options: TextOptions,
    ) -> "list[Translation]":
        """Translates the texts of a request that has been through `accept`."""
        if options.max_depth != self.settings.max_depth:
            options = replace(options, max_depth=self.settings.max_depth)
        glossary_size = sum(len(a) + len(b) for a, b in (options.glossary or {}).items())
        async with self.working_on(request, texts, extra_characters=glossary_size):
            translations = await self.service.translate(
                texts, source=source, target=target, model=model, options=options
            )
        characters = sum(map(len, texts))
        self._usage[_key_holder(request)] += characters
        self.metrics.characters.inc(characters)
        return translations

    @asynccontextmanager
    async def working_on(
        self, request: Request, texts: Sequence[str], *, extra_characters: int = 0
    ) -> AsyncIterator[None]:
        """Holds a place in the queue, and cancels the block at the deadline or on a disconnect."""
        self.require_open()
        characters = sum(map(len, texts))
        note(items=len(texts), characters=characters)
        _check_limit("items", len(texts), self.settings.max_items)
        _check_limit("characters", characters, self.settings.max_characters)
        with self.admission.reserve(characters + extra_characters, len(texts)):
            self.in_progress += 1
            try:
                async with _while_awaited(request, self.settings.deadline):
                    yield
            finally:
                self.in_progress -= 1

    def characters_translated(self, request: Request) -> int:
        """Counts the characters of this request's key, or everyone's if there are no keys."""
        return self._usage[_key_holder(request)]


def gateway_of(request: Request) -> Gateway:
    gateway: Gateway = request.app.state.gateway
    return gateway


def _key_holder(request: Request) -> str | None:
    return getattr(request.state, "caller", None)


def _check_limit(what: str, amount: int, limit: int) -> None:
    if amount > limit:
        raise InputError(f"the request has {amount:,} {what} and the limit is {limit:,}; split it")


@asynccontextmanager
async def _while_awaited(request: Request, deadline: float) -> AsyncIterator[None]:
    """Cancels the block at the deadline, which a client that leaves brings forward to now."""
    timeout = asyncio.timeout(deadline)

    async def watch_client() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass
        if not timeout.expired():
            timeout.reschedule(0)

    watcher = asyncio.create_task(watch_client())
    try:
        async with timeout:
            yield
    except TimeoutError:
        if not timeout.expired():
            raise
        if watcher.done():
            raise RefusalError(CLIENT_LEFT, "the client closed the connection") from None
        message = f"not finished within the deadline of {deadline:g} s; send less at a time"
        raise RefusalError(504, message) from None
    finally:
        watcher.cancel()
