"""Submits sentences to the engine, for one direction of one model."""

import asyncio
import math
from collections.abc import Callable, Sequence

from dragoman.engine.futures import run_blocking
from dragoman.engine.machine.planning import ModelPlan
from dragoman.engine.tasks import Hypothesis, Priority, SearchOptions, SentenceFuture, Source, Task
from dragoman.errors import InputError
from dragoman.models.bundle import Bundle
from dragoman.models.manifest import Direction

Enqueue = Callable[[Sequence[Task]], None]
Sentences = Sequence[Sequence[int]]


class ModelHandle:
    """Queues sentences, given as bare token ids. It adds the prefix and the end mark."""

    def __init__(
        self, bundle: Bundle, direction: Direction, plan: ModelPlan, greedy: Enqueue, beam: Enqueue
    ) -> None:
        """`greedy` queues plain greedy searches, and `beam` all others."""
        self._greedy, self._beam = greedy, beam
        self._layout = plan.layout
        self._prefix = bundle.prefix_ids(direction)
        self._longest_output = bundle.manifest.search.longest_output
        self.max_source_tokens = plan.layout.source_length - len(self._prefix) - 1
        self.max_beam_size = plan.main.rows

    def submit(
        self, sentences: Sentences, options: SearchOptions, *, bulk: bool = False
    ) -> list[SentenceFuture]:
        """Queue one request's sentences, and return futures of the running event loop.

        Results are best first. Bulk work gives way to other work, without starving.
        """
        self._check(options)
        priority = Priority.BULK if bulk else Priority.INTERACTIVE
        tasks = [self._task(tokens, options, priority) for tokens in sentences]
        if tasks:
            (self._beam if options.beam_size > 1 or options.steers else self._greedy)(tasks)
        return [task.future for task in tasks]

    def decode(
        self, sentences: Sentences, options: SearchOptions, *, bulk: bool = False
    ) -> list[list[Hypothesis]]:
        """Submit sentences and wait for their results, for a caller that has no event loop."""

        async def wait() -> list[list[Hypothesis]]:
            return await asyncio.gather(*self.submit(sentences, options, bulk=bulk))

        return run_blocking(wait())

    def longest_output(self, source_tokens: int) -> int:
        """Return the length at which a translation is cut off, its end mark included."""
        longest = min(self._longest_output(source_tokens), self._layout.target_length)
        return max(longest, 2)  # a translation is never empty

    def _task(self, tokens: Sequence[int], options: SearchOptions, priority: Priority) -> Task:
        if len(tokens) > self.max_source_tokens:
            raise InputError(f"a segment has {len(tokens)} tokens; {self.max_source_tokens} fit")
        complete = (*self._prefix, *tokens, self._layout.spec.end_id)
        source = Source(complete, len(self._prefix), options.shortlist)
        task = Task(source, options, self.longest_output(len(tokens)), priority)
        task.future = SentenceFuture(loop=asyncio.get_running_loop())
        return task

    def _check(self, options: SearchOptions) -> None:
        if not 1 <= options.beam_size <= self.max_beam_size:
            raise InputError(f"beam_size must be from 1 to {self.max_beam_size}")
        if not 1 <= options.hypotheses <= options.beam_size:
            raise InputError("cannot return more hypotheses than the beam holds")
        if not all(spellings and all(spellings) for spellings in options.required):
            raise InputError("a required phrase must have tokens")
        if not math.isfinite(options.length_penalty):
            raise InputError("length_penalty must be a finite number")
