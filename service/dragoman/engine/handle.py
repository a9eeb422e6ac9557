"""Submits sentences to the engine, for one direction of one model."""

import math
from collections.abc import Sequence
from concurrent.futures import Future

import numpy as np
from numpy.typing import NDArray

from dragoman.engine.jobs import AlignmentJob, Hypothesis, Job, Priority, SearchOptions, Source
from dragoman.engine.machine.planning import ModelPlan
from dragoman.engine.scheduling.scheduler import Scheduler
from dragoman.errors import InputError
from dragoman.model.bundle import Bundle
from dragoman.model.manifest import Direction


class ModelHandle:
    """Sentences are given as bare token ids: the handle adds the prefix and the end mark.

    Cancelling a future stops its work, even in the middle of decoding. Bulk work gives way to other
    work, without starving.
    """

    def __init__(
        self,
        scheduler: Scheduler,
        model: int,
        plan: ModelPlan,
        bundle: Bundle,
        direction: Direction,
    ) -> None:
        self._scheduler = scheduler
        self._model = model
        self._layout = plan.layout
        self._prefix = bundle.prefix_ids(direction)
        self._longest_output = bundle.manifest.search.longest_output
        self.max_source_tokens = plan.layout.source_length - len(self._prefix) - 1
        self.max_beam_size = plan.main.rows

    def submit(
        self, sentences: Sequence[Sequence[int]], options: SearchOptions, *, bulk: bool = False
    ) -> list[Future[list[Hypothesis]]]:
        """Results are best first. Submit a request in one call, so that it is sorted by length."""
        self._check(options)
        jobs = [self.job(tokens, options, bulk=bulk) for tokens in sentences]
        self._scheduler.submit(self._model, jobs)
        return [job.future for job in jobs]

    def align(
        self, source: Sequence[int], target: Sequence[int], *, bulk: bool = False
    ) -> Future[NDArray[np.float32]]:
        """[target, source]: how each target token's attention is shared among the source's."""
        if len(target) > self._layout.target_length:
            raise InputError(f"cannot align more than {self._layout.target_length} target tokens")
        job = AlignmentJob(
            self._source(source), tuple(target), slice(len(self._prefix), -1), _priority(bulk)
        )
        if source and target:
            self._scheduler.submit_alignment(self._model, job)
        else:
            job.future.set_result(np.zeros((len(target), len(source)), np.float32))
        return job.future

    def job(self, tokens: Sequence[int], options: SearchOptions, *, bulk: bool = False) -> Job:
        max_length = min(self._longest_output(len(tokens)), self._layout.target_length)
        return Job(self._source(tokens), options, max(max_length, 1), _priority(bulk))

    def _source(self, tokens: Sequence[int]) -> Source:
        if len(tokens) > self.max_source_tokens:
            raise InputError(f"a segment has {len(tokens)} tokens; {self.max_source_tokens} fit")
        return Source((*self._prefix, *tokens, self._layout.spec.end_id))

    def _check(self, options: SearchOptions) -> None:
        if not 1 <= options.beam_size <= self.max_beam_size:
            raise InputError(f"beam_size must be from 1 to {self.max_beam_size}")
        if not 1 <= options.hypotheses <= options.beam_size:
            raise InputError("cannot return more hypotheses than the beam holds")
        if not all(spellings and all(spellings) for spellings in options.required):
            raise InputError("a required phrase must have tokens")
        if not math.isfinite(options.length_penalty):
            raise InputError("length_penalty must be a finite number")


def _priority(bulk: bool) -> Priority:
    return Priority.BULK if bulk else Priority.INTERACTIVE
