"""The one way from any API's routes to the translator, so that all obey the same rules."""

import asyncio
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

from starlette.requests import Request

from dragoman.database.location import locate
from dragoman.database.records import DocumentRecord
from dragoman.errors import InputError
from dragoman.server.accounts.key_ring import ANYONE, Caller, KeyRing, key_in, read_keys
from dragoman.server.accounts.throttling import RateLimiter
from dragoman.server.accounts.usage_meter import UsageMeter
from dragoman.server.document_jobs.job_queue import JobQueue
from dragoman.server.document_jobs.job_request import JobRequest
from dragoman.server.document_jobs.job_runner import JobRunner
from dragoman.server.http.admission import DEFAULT_QUEUE_CHARACTERS, Admission, FileTurns
from dragoman.server.http.deadlines import Deadline
from dragoman.server.http.misspellings import field_warnings_of, parse_noting_names
from dragoman.server.http.parameters import Body, read_parameters
from dragoman.server.http.refusals import ClientLeftError, RefusalError
from dragoman.server.http.senders import sender_of
from dragoman.server.http.uploads import Upload, Uploads
from dragoman.server.logs import note
from dragoman.server.metrics import Metrics
from dragoman.server.settings import ServerSettings
from dragoman.server.storage import DatabaseAccess
from dragoman.server.stored_choices import NO_CHOICES, StoredChoiceFinder, StoredChoices

if TYPE_CHECKING:
    from dragoman.translating.service import Translation, TranslationService

MAX_BEAM_SIZE = 8

# A step takes well under a second, so this much silence is no mere slow moment.
STALLED_SECONDS = 30


class Gateway:
    """Applies keys, limits and deadlines to requests, from `open` until `drain`."""

    def __init__(self, settings: ServerSettings) -> None:
        self.settings = settings
        self.metrics = Metrics()
        self.storage = DatabaseAccess(locate(settings.database_url))
        self.keys = KeyRing(read_keys(settings), self.storage, always=settings.require_key)
        self.usage = UsageMeter(self.storage)
        self._finder = StoredChoiceFinder(self.storage)
        self.jobs = JobQueue(settings, self.storage, self.usage, self._finder)
        self.importing = asyncio.Lock()  # one memory at a time, since each takes a core
        self.draining = False
        self.in_progress = 0
        self.admission = Admission(0)  # sized in `open`, once the device is known
        self._rate_limiter = RateLimiter()
        self._uploads = Uploads(settings)
        self._reading = FileTurns()
        self._service: TranslationService | None = None

    def open(self, service: "TranslationService") -> None:
        default = DEFAULT_QUEUE_CHARACTERS[service.engine.info.device]
        self.admission = Admission(self.settings.queue_characters or default)
        self.metrics.watch(service, self.admission)
        self._service = service

    @asynccontextmanager
    async def background_work(self) -> AsyncIterator[None]:
        """Runs document jobs during the block, and stores the last usage after it."""
        tasks = [asyncio.create_task(each) for each in (self._run_jobs(), self.storage.keep_tidy())]
        try:
            yield
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks, timeout=5)
            await self.usage.flush()

    def drain(self) -> None:
        """Refuses new work. What is in progress carries on."""
        self.draining = True

    def close(self) -> None:
        self.drain()
        if self._service is not None:
            self._service.close()
        self.storage.close()

    @property
    def service(self) -> "TranslationService":
        if self._service is None:
            raise RefusalError(503, "the server is starting; try again shortly", retry_after=1)
        return self._service

    @property
    def has_opened(self) -> bool:
        return self._service is not None

    def require_open(self) -> "TranslationService":
        if self.draining:
            raise RefusalError(503, "the server is shutting down; try again", retry_after=1)
        return self.service

    def engine_fault(self) -> str | None:
        """Says what is wrong with the engine, if anything is."""
        status = self.service.engine.status()
        if not status.alive:
            return "a decoding thread has stopped or keeps failing"
        if status.stalled_seconds > STALLED_SECONDS:
            return f"work is waiting and nothing has progressed for {status.stalled_seconds:.0f} s"
        return None

    async def accept(self, request: Request, model: type[Body], *, is_poll: bool = False) -> Body:
        """Checks the key and the rate limit, which spares polls, and returns the parameters."""
        self.require_open()
        parameters = await read_parameters(request, self.settings)
        key = key_in(request.headers) or parameters.values.get("api_key")
        await self._admit(request, key, is_poll=is_poll)
        return parse_noting_names(request, parameters, model)

    @asynccontextmanager
    async def accept_file(
        self, request: Request, model: type[Body], max_bytes: int
    ) -> AsyncIterator[tuple[Body, Upload]]:
        """As `accept`, for a form with a file. A key in the header is checked before it is read."""
        self.require_open()
        key = key_in(request.headers)
        caller = None
        if key or not await self.keys.are_required():
            caller = await self._admit(request, key)
            _require_known_host(request)
        sender = caller.name if caller and caller.name else _address_of(request)
        with self.keeping_open():
            async with self._uploads.receive(request, max_bytes, sender) as (parameters, upload):
                if caller is None:
                    await self._admit(request, parameters.values.get("api_key"))
                    _require_known_host(request)
                yield parse_noting_names(request, parameters, model), upload

    async def submit(
        self, request: Request, asked: JobRequest, upload: Upload, secret: str
    ) -> DocumentRecord:
        """Makes a job of a file from `accept_file`, unless its client leaves meanwhile."""
        caller = caller_of(request) if asked.choices == NO_CHOICES else trusted_caller_of(request)
        async with AsyncExitStack() as turn:
            async with Deadline(request, self.settings.deadline):
                await turn.enter_async_context(self._reading.take(caller.name, upload.size))
                job = await self.jobs.examine(self.service, caller, asked, upload, secret)
            job = replace(job, warnings=tuple(map(asdict, field_warnings_of(request))))
            await self.jobs.add(job, caller, upload)  # cancelling would not stop the database
        if await request.is_disconnected():
            await self.jobs.withdraw(job)
            raise ClientLeftError
        return job

    async def find_job(self, request: Request, id: str, secret: str = "") -> DocumentRecord:
        """Finds a job of the caller of a request that has been through `accept`."""
        _require_known_host(request)
        return await self.jobs.find(id, owner=caller_of(request).name, secret=secret)

    async def translate(
        self,
        request: Request,
        texts: Sequence[str],
        *,
        source: str,
        target: str,
        model: str | None = None,
        options: dict[str, Any],
        choices: StoredChoices = NO_CHOICES,
    ) -> "list[Translation]":
        """Translates the texts of a request that has been through `accept`.

        `options` are the arguments of `TextOptions` that the request gave.
        """
        caller = caller_of(request) if choices == NO_CHOICES else trusted_caller_of(request)
        characters = sum(map(len, texts))
        chosen = self.settings.text_options(options, caller.name)
        glossary_size = sum(len(a) + len(b) for a, b in (chosen.glossary or {}).items())
        async with (
            self.usage.reserving(caller, characters),
            self.working_on(request, texts, extra_characters=glossary_size),
        ):
            chosen, memory = await self._finder.apply(caller.name, choices, source, target, chosen)
            translations = await self.service.translate(
                texts, source=source, target=target, model=model, options=chosen, memory=memory
            )
            self.usage.count(caller, characters)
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
        with self.admission.reserve(characters + extra_characters, len(texts)), self.keeping_open():
            async with Deadline(request, self.settings.deadline):
                yield

    @contextmanager
    def keeping_open(self) -> Iterator[None]:
        """Marks work that a stopping server waits for."""
        self.in_progress += 1
        try:
            yield
        finally:
            self.in_progress -= 1

    async def _admit(self, request: Request, key: object, *, is_poll: bool = False) -> Caller:
        address = _address_of(request)
        caller = ANYONE
        if await self.keys.are_required():
            caller = await self.keys.identify(key, address)
            note(caller=caller.name)
        else:
            sender_of(request).require_welcome()
        request.scope["caller"] = caller
        per_minute = self.settings.rate_limit if caller.rate_limit is None else caller.rate_limit
        if per_minute and not is_poll:
            self._rate_limiter.take(caller.name or address, per_minute)
        return caller

    async def _run_jobs(self) -> None:
        await self.keys.are_required()  # so that the database opens while the models load
        while self._service is None:
            await asyncio.sleep(0.1)
        await JobRunner(
            self._service, self.settings, self.storage, self.jobs, self._finder, self.metrics
        ).run()


def gateway_of(request: Request) -> Gateway:
    gateway: Gateway = request.app.state.gateway
    return gateway


def caller_of(request: Request) -> Caller:
    """Who sent a request that has been through `accept`."""
    caller: Caller = request.scope["caller"]
    return caller


def trusted_caller_of(request: Request) -> Caller:
    """As `caller_of`, for a request that reaches glossaries, memories or usage."""
    if (caller := caller_of(request)) is ANYONE:
        sender_of(request).require_trusted()
    return caller


def _require_known_host(request: Request) -> None:
    """Guards the files of a server without keys, for a request that has been through `accept`."""
    if caller_of(request) is ANYONE:
        sender_of(request).require_known_host()


def _address_of(request: Request) -> str:
    return request.client.host if request.client else ""


def _check_limit(what: str, amount: int, limit: int) -> None:
    if amount > limit:
        raise InputError(f"the request has {amount:,} {what} and the limit is {limit:,}; split it")
