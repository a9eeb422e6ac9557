"""Drives the text layer's generators, answering their requests from a translator and the cache."""

import asyncio
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar

from dragoman.common.threads import perform
from dragoman.errors import EngineError
from dragoman.pipeline.sentences.sentence_cache import RecentlyUsed, SentenceCache
from dragoman.sentence_translators.interface import Aligner, DecodingOptions, SentenceTranslator
from dragoman.text.core.requests import Align, Decode, Request, Steps

T = TypeVar("T")

_MOST_AWAITED = 32
_HEAD_START = 128  # sentences, for the engine to work on while the others are prepared


@dataclass(frozen=True, kw_only=True)
class DriverSettings:
    """Who answers one request's sentences, and how."""

    translator: SentenceTranslator
    cache: SentenceCache
    cache_key: Hashable  # tells this model, direction and owner from the cache's other users
    options: DecodingOptions
    retry_options: DecodingOptions
    bulk: bool


@dataclass(eq=False)
class _Suspended:
    """A generator, and the replies that have come for its last requests."""

    index: int
    steps: Steps[Any]
    replies: list[Any] = field(default_factory=list)
    missing: int = 0


_Waiting = list[tuple[_Suspended, int]]  # generators, each with the number of its request
_Miss = tuple[str, Hashable, _Waiting]  # a sentence, and its key in the cache


class _Pending(NamedTuple):
    """Where a future's result is to be cached, and who waits for it."""

    cache: RecentlyUsed[Any]
    key: Hashable
    waiting: _Waiting


class Driver(Generic[T]):
    """Resumes each generator as soon as its own replies are in, so retries join the batch."""

    def __init__(self, settings: DriverSettings, generators: Sequence[Steps[T]]) -> None:
        self._settings = settings
        self._total = len(generators)
        self._ready = [_Suspended(index, steps) for index, steps in enumerate(generators)]
        self._results: dict[int, T] = {}
        self._pending: dict[Future[Any], _Pending] = {}
        self._in_flight: dict[Hashable, _Waiting] = {}
        self._completed: deque[Future[Any]] = deque()
        self._awaited = 0  # completed futures at which to wake up; 0 when awake
        self._failed = False
        self._loop = asyncio.get_running_loop()
        self._wake = asyncio.Event()

    async def run(self, on_progress: Callable[[int, int], None] | None, *, heavy: bool) -> list[T]:
        most = _HEAD_START
        try:
            while len(self._results) < self._total:
                if not self._ready:
                    await self._collect()
                    continue
                ready, self._ready = self._ready[:most], self._ready[most:]
                most = self._total
                await perform(partial(self._resume, ready), heavy=heavy)
                if on_progress:
                    on_progress(len(self._results), self._total)
        finally:
            for future in list(self._pending):
                future.cancel()
        return [self._results[index] for index in range(self._total)]

    def _resume(self, ready: Sequence[_Suspended]) -> None:
        """Their sentences go out in one call, so that they can be sorted by length."""
        settings = self._settings
        misses: defaultdict[DecodingOptions, list[_Miss]] = defaultdict(list)
        for asker in ready:
            for number, request in enumerate(self._next_requests(asker)):
                if isinstance(request, Decode):
                    options = self._options_for(request)
                    if miss := self._look_up(request.text, options, asker, number):
                        misses[options].append(miss)
                else:
                    self._align(request, asker, number)
        for options, batch in misses.items():
            sentences = [sentence for sentence, _, _ in batch]
            futures = settings.translator.translate(sentences, options, bulk=settings.bulk)
            for future, (_, key, waiting) in zip(futures, batch, strict=True):
                self._watch(future, _Pending(settings.cache, key, waiting))

    def _options_for(self, request: Decode) -> DecodingOptions:
        options = self._settings.retry_options if request.whole_beam else self._settings.options
        if request.required or request.no_repeat_ngram:
            return replace(
                options, required=request.required, no_repeat_ngram=request.no_repeat_ngram
            )
        return options

    def _next_requests(self, asker: _Suspended) -> Sequence[Request]:
        try:
            requests = asker.steps.send(asker.replies) if asker.replies else next(asker.steps)
        except StopIteration as stop:
            self._results[asker.index] = stop.value
            return ()
        asker.replies, asker.missing = [None] * len(requests), len(requests)
        return requests

    def _look_up(
        self, sentence: str, options: DecodingOptions, asker: _Suspended, number: int
    ) -> _Miss | None:
        cache, key = self._settings.cache, (self._settings.cache_key, options, sentence)
        if key in self._in_flight:
            self._in_flight[key].append((asker, number))
        elif (candidates := cache.get(key)) is not None:
            self._deliver(asker, number, candidates)
        else:
            waiting = [(asker, number)]
            if cache.size:  # with the cache off, every repeat is really decoded
                self._in_flight[key] = waiting
            return sentence, key, waiting
        return None

    def _align(self, request: Align, asker: _Suspended, number: int) -> None:
        translator, cache = self._settings.translator, self._settings.cache.alignments
        key = (self._settings.cache_key, request.text, request.candidate.tokens)
        if not isinstance(translator, Aligner):
            self._deliver(asker, number, None)
        elif (attention := cache.get(key)) is not None:
            self._deliver(asker, number, attention)
        else:
            future = translator.align(request.text, request.candidate, bulk=self._settings.bulk)
            self._watch(future, _Pending(cache, key, [(asker, number)]))

    def _watch(self, future: Future[Any], pending: _Pending) -> None:
        self._pending[future] = pending
        future.add_done_callback(self._on_done)

    def _on_done(self, future: Future[Any]) -> None:
        """Runs on a worker's thread, perhaps after the request and its event loop have gone."""
        self._completed.append(future)
        if future.cancelled() or future.exception() is not None:
            self._failed = True
        if self._awaited and (self._failed or len(self._completed) >= self._awaited):
            self._awaited = 0
            with suppress(RuntimeError):
                self._loop.call_soon_threadsafe(self._wake.set)

    async def _collect(self) -> None:
        """Waits for several replies while there are many to come, since waking up is costly."""
        self._wake.clear()
        self._awaited = awaited = min(len(self._pending) // 4 + 1, _MOST_AWAITED)
        if len(self._completed) < awaited and not self._failed:
            await self._wake.wait()
        self._awaited = 0
        while self._completed:
            future = self._completed.popleft()
            cache, key, waiting = self._pending.pop(future)
            if future.cancelled():
                raise EngineError("the engine dropped a sentence that was still wanted")
            result = future.result()
            if result:  # a translator that is out of reach has no candidates, for now
                cache.put(key, result)
            self._in_flight.pop(key, None)
            for asker, number in waiting:
                self._deliver(asker, number, result)

    def _deliver(self, asker: _Suspended, number: int, reply: object) -> None:
        asker.replies[number] = reply
        asker.missing -= 1
        if not asker.missing:
            self._ready.append(asker)
