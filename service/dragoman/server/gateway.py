"""The one way from any API's routes to the translator, so that all obey the same rules."""

import asyncio
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import asdict, replace
from itertools import chain
from typing import TYPE_CHECKING, Any

from starlette.requests import Request

from dragoman.database.location import locate
from dragoman.database.records import DocumentRecord
from dragoman.errors import InputError
from dragoman.server.accounts.key_ring import ANYONE, Caller, KeyRing, key_in
from dragoman.server.accounts.throttling import RateLimiter
from dragoman.server.accounts.usage_meter import UsageMeter
from dragoman.server.document_jobs.job_queue import JobQueue
from dragoman.server.document_jobs.job_request import JobRequest
from dragoman.server.document_jobs.job_runner import JobRunner
from dragoman.server.health import own_fault
from dragoman.server.http.admission import DEFAULT_QUEUE_CHARACTERS, Admission, FileTurns, Pool
from dragoman.server.http.deadlines import Deadline, Deadlines
from dragoman.server.http.misspellings import field_warnings_of, parse_noting_names
from dragoman.server.http.parameters import Body, Parameters, read_parameters
from dragoman.server.http.refusals import ClientLeftError, RefusalError
from dragoman.server.http.senders import sender_of
from dragoman.server.http.uploads import Upload, Uploads
from dragoman.server.logs import note
from dragoman.server.metrics import Metrics
from dragoman.server.peers import Peers, Phase
from dragoman.server.settings import ServerSettings, read_keys
from dragoman.server.storage import DatabaseAccess
from dragoman.server.stored_choices import NO_CHOICES, StoredChoiceFinder, StoredChoices

if TYPE_CHECKING:
    from dragoman.translating.reports import Translation
    from dragoman.translating.service import TranslationService

MAX_BEAM_SIZE = 8

_LOADING, _SERVING = Phase.LOADING, Phase.SERVING  # an enum's members are slow to look up


class Gateway:
    """Applies keys, limits and deadlines to requests, from `open` until `drain`."""

    def __init__(self, settings: ServerSettings, peers: Peers | None = None) -> None:
        self.settings = settings
        self.peers = peers = peers or Peers()
        self.metrics = Metrics()
        self.storage = DatabaseAccess(locate(settings.database_url))
        self.keys = KeyRing(read_keys(settings), self.storage, peers, always=settings.require_key)
        self.usage = UsageMeter(self.storage, peers)
        self.finder = StoredChoiceFinder(self.storage)
        self.jobs = JobQueue(settings, self.storage, self.usage, self.finder)
        self.importing = asyncio.Lock()  # one memory at a time, since each takes a core
        self.draining = False
        self.in_progress = 0
        self.deadlines = Deadlines(settings.deadline)
        self.admission = Admission(0, peers)  # sized in `open`, once the device is known
        self._rate_limiter = RateLimiter(peers)
        self._uploads = Uploads(settings, peers)
        self._reading = FileTurns()
        self._service: TranslationService | None = None

    def open(self, service: "TranslationService") -> None:
        default = DEFAULT_QUEUE_CHARACTERS[service.engine.info.device]
        self.admission = Admission(self.settings.queue_characters or default, self.peers)
        self.metrics.watch(service, self.admission)
        self._service = service
        self.peers.join()
        if self.peers.count == 1:  # or else the supervisor says so, once all have loaded
            self.peers.phase = _SERVING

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
        if self._service is None or self.peers.phase == _LOADING:
            raise _starting()
        return self._service

    @property
    def has_opened(self) -> bool:
        return self._service is not None and self.peers.phase != _LOADING

    @property
    def is_open(self) -> bool:
        return self.peers.phase == _SERVING and self._service is not None and not self.draining

    def require_open(self) -> None:
        if self.is_open:
            return
        if self.draining or self.peers.phase > _SERVING:
            raise RefusalError(503, "the server is shutting down; try again", retry_after=1)
        raise _starting()

    def engine_fault(self) -> str | None:
        """Says what is wrong with this process's engine, if anything is."""
        return own_fault(self.service.engine.status(), self.peers)

    async def accept(
        self,
        request: Request,
        model: type[Body],
        parameters: Parameters | None = None,  # if the route has read them already
        *,
        is_poll: bool = False,
    ) -> Body:
        """Checks the key and the rate limit, which spares polls, and returns the parameters."""
        self.require_open()
        parameters = parameters or await read_parameters(request, self.settings)
        await self._admit(request, key_in(request.scope, parameters.values), is_poll=is_poll)
        return parse_noting_names(request, parameters, model)

    @asynccontextmanager
    async def accept_file(
        self, request: Request, model: type[Body], max_bytes: int
    ) -> AsyncIterator[tuple[Body, Upload]]:
        """As `accept`, for a form with a file. A key outside the form is checked first."""
        self.require_open()
        key = key_in(request.scope, {})
        caller = None
        if key or not await self.keys.are_required():
            caller = await self._admit(request, key)
            _require_known_host(request)
        sender = caller.name if caller and caller.name else _address_of(request)
        with self.keeping_open():
            async with self._uploads.receive(request, max_bytes, sender) as (parameters, upload):
                if caller is None:
                    await self._admit(request, key_in(request.scope, parameters.values))
                    _require_known_host(request)
                yield parse_noting_names(request, parameters, model), upload

    async def submit(
        self, request: Request, asked: JobRequest, upload: Upload, secret: str
    ) -> DocumentRecord:
        """Makes a job of a file from `accept_file`, unless its client leaves meanwhile."""
        caller = caller_of(request) if asked.choices == NO_CHOICES else trusted_caller_of(request)
        async with AsyncExitStack() as turn:
            with Deadline(self.deadlines, request):
                await turn.enter_async_context(self._reading.take(caller.name, upload.size))
                job = await self.jobs.examine(self.service, caller, asked, upload, secret)
            job = replace(job, warnings=tuple(map(asdict, field_warnings_of(request))))
            await self.jobs.add(job, caller, upload)  # cancelling would not stop the database
        if await request.is_disconnected():
            await self.jobs.withdraw(job)
            raise ClientLeftError
        return job

    @asynccontextmanager
    async def reading_file(self, request: Request, size: int) -> AsyncIterator[None]:
        """Gives the caller its turn to read a stored file, until the deadline or a disconnect."""
        with self.keeping_open(), Deadline(self.deadlines, request):
            async with self._reading.take(caller_of(request).name, size):
                yield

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
        chosen, memory = self.settings.text_options(options, caller.name), None
        if has_quota := caller.quota is not None:
            await self.usage.reserve(caller, characters)
        try:
            pool, amount = self._begin_work(len(texts), characters, chosen.glossary)
            try:
                with Deadline(self.deadlines, request):
                    if choices != NO_CHOICES:
                        found = self.finder.apply(caller.name, choices, source, target, chosen)
                        chosen, memory = await found
                    translations = await self.service.translate(
                        texts,
                        source=source,
                        target=target,
                        model=model,
                        options=chosen,
                        memory=memory,
                    )
            finally:
                self._end_work(pool, amount)
            self.usage.count(caller, characters)
        finally:
            if has_quota:
                self.usage.release(caller, characters)
        self.metrics.characters += characters
        if has_quota:
            await self.usage.store()
        return translations

    @contextmanager
    def working_on(self, request: Request, texts: Sequence[str]) -> Iterator[None]:
        """Holds a place in the queue, and cancels the block at the deadline or on a disconnect."""
        pool, amount = self._begin_work(len(texts), sum(map(len, texts)), None)
        try:
            with Deadline(self.deadlines, request):
                yield
        finally:
            self._end_work(pool, amount)

    @contextmanager
    def keeping_open(self) -> Iterator[None]:
        """Marks work that a stopping server waits for."""
        self.in_progress += 1
        try:
            yield
        finally:
            self.in_progress -= 1

    def _begin_work(
        self, items: int, characters: int, terms: Mapping[str, str] | None
    ) -> tuple[Pool, int]:
        self.require_open()
        note(items=items, characters=characters)
        if items > self.settings.max_items:
            raise _over_limit("items", items, self.settings.max_items)
        if characters > self.settings.max_characters:
            raise _over_limit("characters", characters, self.settings.max_characters)
        if terms:
            characters += sum(map(len, chain(terms, terms.values())))
        place = self.admission.take(characters, items)
        self.in_progress += 1
        return place

    def _end_work(self, pool: Pool, amount: int) -> None:
        self.in_progress -= 1
        pool.add(-amount)

    async def _admit(self, request: Request, key: object, *, is_poll: bool = False) -> Caller:
        caller = ANYONE
        if await self.keys.are_required():
            caller = await self.keys.identify(key, _address_of(request))
            note(caller=caller.name)
        else:
            sender_of(request).require_welcome()
        request.scope["caller"] = caller
        per_minute = self.settings.rate_limit if caller.rate_limit is None else caller.rate_limit
        if per_minute and not is_poll:
            self._rate_limiter.take(caller.name or _address_of(request), per_minute)
        return caller

    async def _run_jobs(self) -> None:
        await self.keys.are_required()  # so that the database opens while the models load
        while not self.has_opened:
            await asyncio.sleep(0.1)
        await JobRunner(
            self.service, self.settings, self.storage, self.jobs, self.finder, self.metrics
        ).run()


def gateway_of(request: Request) -> Gateway:
    gateway: Gateway = request.scope["gateway"]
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
    client = request.scope.get("client")
    return str(client[0]) if client else ""


def _starting() -> RefusalError:
    return RefusalError(503, "the server is starting; try again shortly", retry_after=1)


def _over_limit(what: str, amount: int, limit: int) -> InputError:
    message = f"the request has {amount:,} {what} and the limit is {limit:,}; split it"
    return InputError(message, code="too_large")
