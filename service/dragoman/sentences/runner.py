"""Drives the text layer's tasks, answering their requests from the engine and the cache."""

import asyncio
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Generic, Protocol, TypeVar

from dragoman.engine.jobs import Hypothesis, SearchOptions
from dragoman.errors import EngineError
from dragoman.sentences.cache import SentenceCache
from dragoman.sentences.lexicon import VocabularyLexicon
from dragoman.text.model import Align, Attention, Candidate, Decode, Request, Steps
from dragoman.threads import off_the_loop

T = TypeVar("T")


async def perform(work: Callable[[], T], *, heavy: bool) -> T:
    """Heavy work must not hold up the event loop, and light work is not worth a thread."""
    return await off_the_loop(work) if heavy else work()


class Lane(Protocol):
    """What is used of `engine.lane.Lane`."""

    max_source_tokens: int
    max_beam_size: int

    def submit(
        self, sentences: Sequence[Sequence[int]], options: SearchOptions, *, bulk: bool = False
    ) -> list[Future[list[Hypothesis]]]: ...

    def align(
        self, source: Sequence[int], target: Sequence[int], *, bulk: bool = False
    ) -> Future[Any]: ...


@dataclass(frozen=True, kw_only=True)
class Decoder:
    """One direction of one model, with one request's settings."""

    lane: Lane
    source: VocabularyLexicon
    target: VocabularyLexicon
    cache: SentenceCache
    cache_key: Hashable  # tells this model and direction from the cache's other users
    search: SearchOptions
    retry_search: SearchOptions
    bulk: bool


@dataclass(eq=False)
class _Task:
    index: int
    steps: Steps[Any]
    requests: Sequence[Request] = ()
    ids: Sequence[tuple[int, ...]] = ()  # of each request's source
    results: list[Any] = field(default_factory=list)
    missing: int = 0


_Waiting = list[tuple[_Task, int]]  # tasks, each with the number of its request
_Miss = tuple[tuple[int, ...], Hashable, _Waiting]  # token ids, and their key in the cache


class Runner(Generic[T]):
    """A task moves on as soon as its own answers are in, so retries join the running batch."""

    def __init__(self, decoder: Decoder, tasks: Sequence[Steps[T]]) -> None:
        self._decoder = decoder
        self._total = len(tasks)
        self._ready = [_Task(index, steps) for index, steps in enumerate(tasks)]
        self._results: dict[int, T] = {}
        # For each future: where its result is to be cached, and which requests wait for it.
        self._pending: dict[Future[Any], tuple[Hashable, _Waiting]] = {}
        self._in_flight: dict[Hashable, _Waiting] = {}
        self._completed: deque[Future[Any]] = deque()
        self._loop = asyncio.get_running_loop()
        self._wake = asyncio.Event()

    async def run(self, on_progress: Callable[[int, int], None] | None, *, heavy: bool) -> list[T]:
        try:
            while len(self._results) < self._total:
                if not self._ready:
                    await self._collect()
                    continue
                ready, self._ready = self._ready, []
                self._submit(await perform(partial(self._advance, ready), heavy=heavy))
                if on_progress:
                    on_progress(len(self._results), self._total)
        finally:
            for future in self._pending:
                future.cancel()
        return [self._results[index] for index in range(self._total)]

    def _advance(self, tasks: Sequence[_Task]) -> list[_Task]:
        """Gives each task its answers. Returns those that ask for more."""
        asking = []
        for task in tasks:
            replies = list(map(self._reply, task.requests, task.ids, task.results))
            try:
                task.requests = task.steps.send(replies) if replies else next(task.steps)
            except StopIteration as stop:
                self._results[task.index] = stop.value
                continue
            task.ids = [tuple(self._decoder.source.encode(r.text)) for r in task.requests]
            task.results, task.missing = [None] * len(task.ids), len(task.ids)
            asking.append(task)
        return asking

    def _reply(self, request: Request, ids: Sequence[int], result: Any) -> object:
        source, target = self._decoder.source, self._decoder.target
        if isinstance(request, Align):
            ranges = source.token_ranges(ids), target.token_ranges(request.candidate.tokens)
            return Attention(*ranges, result.tolist())
        return [Candidate(target.decode(h.tokens), h.score, h.finished, h.tokens) for h in result]

    def _submit(self, tasks: Sequence[_Task]) -> None:
        """All sentences go in one call, so that the engine can sort them by length."""
        decoder = self._decoder
        batches: defaultdict[SearchOptions, list[_Miss]] = defaultdict(list)
        for task in tasks:
            for slot, (request, ids) in enumerate(zip(task.requests, task.ids, strict=True)):
                if isinstance(request, Decode):
                    search = decoder.retry_search if request.whole_beam else decoder.search
                    if miss := self._look_up(ids, search, task, slot):
                        batches[search].append(miss)
                else:
                    future = decoder.lane.align(ids, request.candidate.tokens, bulk=decoder.bulk)
                    self._watch(future, None, [(task, slot)])
        for search, misses in batches.items():
            futures = decoder.lane.submit([ids for ids, _, _ in misses], search, bulk=decoder.bulk)
            for future, (_, key, waiting) in zip(futures, misses, strict=True):
                self._watch(future, key, waiting)

    def _look_up(
        self, ids: tuple[int, ...], search: SearchOptions, task: _Task, slot: int
    ) -> _Miss | None:
        key = (self._decoder.cache_key, search, ids)
        if key in self._in_flight:
            self._in_flight[key].append((task, slot))
        elif (hypotheses := self._decoder.cache.get(key)) is not None:
            self._deliver(task, slot, hypotheses)
        else:
            waiting = [(task, slot)]
            if self._decoder.cache.size:  # with the cache off, every repeat is really decoded
                self._in_flight[key] = waiting
            return ids, key, waiting
        return None

    def _watch(self, future: Future[Any], key: Hashable, waiting: _Waiting) -> None:
        self._pending[future] = key, waiting
        future.add_done_callback(self._on_done)

    def _on_done(self, future: Future[Any]) -> None:
        """Runs on a worker's thread, perhaps after the request and its event loop have gone."""
        self._completed.append(future)
        with suppress(RuntimeError):
            self._loop.call_soon_threadsafe(self._wake.set)

    async def _collect(self) -> None:
        await self._wake.wait()
        self._wake.clear()
        while self._completed:
            future = self._completed.popleft()
            key, waiting = self._pending.pop(future)
            if future.cancelled():
                raise EngineError("the engine dropped a sentence that was still wanted")
            result = future.result()
            if key is not None:
                self._decoder.cache.put(key, result)
                self._in_flight.pop(key, None)
            for task, slot in waiting:
                self._deliver(task, slot, result)

    def _deliver(self, task: _Task, slot: int, result: object) -> None:
        task.results[slot] = result
        task.missing -= 1
        if not task.missing:
            self._ready.append(task)
