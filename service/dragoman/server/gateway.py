"""Lets the requests of every API through to the translator, under the same rules."""

import asyncio
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager
from itertools import chain
from typing import TYPE_CHECKING, Any

from starlette.requests import Request

from dragoman.database.location import locate
from dragoman.errors import InputError
from dragoman.server.accounts.callers import Callers, caller_of, trusted_caller_of
from dragoman.server.accounts.key_ring import KeyRing, key_in
from dragoman.server.accounts.throttling import RateLimiter
from dragoman.server.accounts.usage_meter import UsageMeter
from dragoman.server.document_jobs.job_queue import JobQueue
from dragoman.server.document_jobs.job_runner import JobRunner
from dragoman.server.health import own_fault
from dragoman.server.http.admission import DEFAULT_QUEUE_CHARACTERS, Admission, FileTurns, Pool
from dragoman.server.http.deadlines import Deadline, Deadlines
from dragoman.server.http.misspellings import parse_noting_names
from dragoman.server.http.parameters import Body, Parameters, read_parameters
from dragoman.server.http.refusals import RefusalError
from dragoman.server.http.uploads import Uploads
from dragoman.server.logs import note
from dragoman.server.metrics import Metrics
from dragoman.server.peers import Peers, Phase
from dragoman.server.settings import ServerSettings, read_keys
from dragoman.server.storage import DatabaseAccess
from dragoman.server.stored_choices import NO_CHOICES, StoredChoiceFinder, StoredChoices

if TYPE_CHECKING:
    from dragoman.translating.reports import Translation
    from dragoman.translating.service import TranslationService

_LOADING, _SERVING = Phase.LOADING, Phase.SERVING  # an enum's members are slow to look up


class Gateway:
    """Applies keys, limits and deadlines to requests, from `open` until `drain`."""

    def __init__(self, settings: ServerSettings, peers: Peers | None = None) -> None:
        self.settings = settings
        self.peers = peers = peers or Peers()
        self.metrics = Metrics()
        self.storage = DatabaseAccess(locate(settings.database_url))
        self.keys = KeyRing(read_keys(settings), self.storage, peers, always=settings.require_key)
        self.callers = Callers(self.keys, RateLimiter(peers), settings.rate_limit)
        self.usage = UsageMeter(self.storage, peers)
        self.finder = StoredChoiceFinder(self.storage)
        self.jobs = JobQueue(settings, self.storage, self.usage, self.finder)
        self.draining = False
        self.in_progress = 0
        self.deadlines = Deadlines(settings.deadline)
        self.admission = Admission(0, peers)  # sized in `open`, once the device is known
        self.uploads = Uploads(settings, peers)
        self.file_turns = FileTurns()
        self.import_turns = FileTurns(4)  # each takes one of the database's eight threads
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
        await self.callers.admit(request, key_in(request.scope, parameters.values), is_poll=is_poll)
        return parse_noting_names(request, parameters, model)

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


def _starting() -> RefusalError:
    return RefusalError(503, "the server is starting; try again shortly", retry_after=1)


def _over_limit(what: str, amount: int, limit: int) -> InputError:
    message = f"the request has {amount:,} {what} and the limit is {limit:,}; split it"
    return InputError(message, code="too_large")
