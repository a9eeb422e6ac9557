"""Runs the text layer's generators, answering their requests from the cache and a translator."""

import asyncio
import time
from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from dragoman.common.threads import turn_on_the_loop
from dragoman.errors import EngineError
from dragoman.text.core.requests import Candidate, Decode, Steps
from dragoman.translating.cache import SentenceCache
from dragoman.translating.progress import OnProgress
from dragoman.translating.translators.interface import DecodingOptions, Pending, SentenceTranslator

T = TypeVar("T")

USUAL_BEAM = 4  # for a retry, and for alternatives from a model whose default is greedy
_SLICE_SECONDS = 0.003  # of work on the event loop, before others get a turn
_FEWEST_STEPS = 8  # in a slice, so that a paragraph's sentences reach the engine together
_MOST_STARTED = 2048  # tasks in progress, which take far more memory than their text


@dataclass(eq=False, slots=True)
class _Task:
    """A generator, and the replies that have come for its last requests."""

    index: int
    steps: Steps[Any]
    replies: list[Any] = field(default_factory=list)
    missing: int = 0


class _Miss(NamedTuple):
    """A sentence that the cache lacks, and the tasks that want it, each by its request's number."""

    text: str
    key: Hashable
    waiting: list[tuple[_Task, int]]


class Driver:
    """Runs one request's tasks on the event loop.

    Each is resumed as soon as its own replies are in, so retries join the running batch.
    """

    def __init__(
        self,
        translator: SentenceTranslator,
        options: DecodingOptions,
        cache: SentenceCache,
        *,
        owner: str,
        bulk: bool,
    ) -> None:
        self._translator = translator
        self._options = options
        self._cache = cache
        self._owner = owner
        self._bulk = bulk
        self._ready: deque[_Task] = deque()
        self._results: dict[int, Any] = {}
        self._misses: dict[Hashable, _Miss] = {}
        self._pending: dict[asyncio.Future[Any], tuple[Pending, _Miss]] = {}
        self._answered: deque[asyncio.Future[Any]] = deque()
        self._wake: asyncio.Future[None] | None = None

    async def run(self, tasks: Sequence[Steps[T]], on_progress: OnProgress | None) -> list[T]:
        """Return each task's result. Cancelling stops the translator's work too."""
        unstarted = deque(_Task(index, steps) for index, steps in enumerate(tasks))
        try:
            while len(self._results) < len(tasks):
                has_more = self._work_a_slice(unstarted)
                if on_progress:
                    on_progress(len(self._results), len(tasks))
                if has_more:
                    await turn_on_the_loop()
                elif self._pending:
                    self._wake = asyncio.get_running_loop().create_future()
                    await self._wake
                    if self._bulk:
                        await turn_on_the_loop()
        finally:
            for future in self._pending:
                future.cancel()
        return [self._results[index] for index in range(len(tasks))]

    def _work_a_slice(self, unstarted: deque[_Task]) -> bool:
        """Resume tasks, submit what they ask for, and say whether time ran out before the work."""
        batches: defaultdict[DecodingOptions, list[_Miss]] = defaultdict(list)
        ends, has_more, steps = time.perf_counter() + _SLICE_SECONDS, False, 0
        while not has_more:
            if self._ready:
                self._resume(self._ready.popleft(), batches)
            # New tasks come first, since the engine must not run dry.
            elif unstarted and unstarted[0].index - len(self._results) < _MOST_STARTED:
                self._resume(unstarted.popleft(), batches)
            elif self._answered:
                self._take_answer(self._answered.popleft())
            else:
                break
            steps += 1
            has_more = steps >= _FEWEST_STEPS and time.perf_counter() > ends
        for options, misses in batches.items():
            texts = [miss.text for miss in misses]
            submitted = self._translator.translate(texts, options, bulk=self._bulk)
            for pending, miss in zip(submitted, misses, strict=True):
                self._pending[pending.future] = pending, miss
                pending.future.add_done_callback(self._on_answer)
        return has_more

    def _resume(self, task: _Task, batches: defaultdict[DecodingOptions, list[_Miss]]) -> None:
        try:
            requests = task.steps.send(task.replies) if task.replies else next(task.steps)
        except StopIteration as stop:
            self._results[task.index] = stop.value
            return
        task.replies, task.missing = [None] * len(requests), len(requests)
        for number, request in enumerate(requests):
            options = self._options_for(request)
            key = request.text, options, self._owner, self._translator.cache_key
            if key in self._misses:
                self._misses[key].waiting.append((task, number))
            elif (candidates := self._cache.candidates(key)) is not None:
                self._deliver([(task, number)], candidates)
            else:
                batches[options].append(miss := _Miss(request.text, key, [(task, number)]))
                if self._cache.size:  # with the cache off, every repeat is really decoded
                    self._misses[key] = miss

    def _options_for(self, request: Decode) -> DecodingOptions:
        options = self._options
        if request.whole_beam:
            width = min(max(options.beam_size, USUAL_BEAM), self._translator.max_beam_size)
            options = options._replace(beam_size=width, hypotheses=width)
        if request.required or request.no_repeat_ngram or request.attention:
            options = options._replace(
                required=request.required,
                no_repeat_ngram=request.no_repeat_ngram,
                attention=request.attention,
            )
        if request.examples and options.guidance:
            guidance = options.guidance._replace(examples=request.examples)
            options = options._replace(guidance=guidance)
        return options

    def _on_answer(self, future: asyncio.Future[Any]) -> None:
        self._answered.append(future)
        if self._wake and not self._wake.done():
            self._wake.set_result(None)

    def _take_answer(self, future: asyncio.Future[Any]) -> None:
        pending, miss = self._pending.pop(future)
        if future.cancelled():
            raise EngineError("the engine dropped a sentence that was still wanted")
        if candidates := pending.candidates():  # a translator that is down has none, for now
            self._cache.keep_candidates(miss.key, candidates)
        self._misses.pop(miss.key, None)
        self._deliver(miss.waiting, candidates)

    def _deliver(self, waiting: Iterable[tuple[_Task, int]], reply: Sequence[Candidate]) -> None:
        for task, number in waiting:
            task.replies[number] = reply
            task.missing -= 1
            if not task.missing:
                self._ready.append(task)
