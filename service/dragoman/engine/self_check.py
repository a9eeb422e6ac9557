"""Checks at the start that a GPU decodes some probe sentences as the CPU does."""

import asyncio
import gc
import logging
from collections.abc import Callable

import numpy as np

from dragoman.engine.failures import OUT_OF_MEMORY, is_out_of_memory
from dragoman.engine.futures import run_blocking
from dragoman.engine.loading.graph_store import graph_folder
from dragoman.engine.loading.standalone import standalone_search
from dragoman.engine.machine.planning import layout_for
from dragoman.engine.probes import probe_sources
from dragoman.engine.scheduling.pool import WorkerPool
from dragoman.engine.settings import EngineSettings
from dragoman.engine.tasks import Hypothesis, Priority, SearchOptions, SentenceFuture, Task
from dragoman.errors import DeviceError, ModelError
from dragoman.models.bundle import Bundle

logger = logging.getLogger(__name__)

_PROBES = 8
_TOLERANCE = 0.03  # of a score; float16 is expected to stay ten times as close
_STRAYS = 2  # a near tie can send a healthy search down another path


class SelfCheck:
    def __init__(self, bundle: Bundle, settings: EngineSettings) -> None:
        self._bundle = bundle
        self._settings = settings
        self._expected = self._scores_on_cpu(bundle)

    def load(self, pool: WorkerPool, add_model: Callable[[bool], int]) -> tuple[int, bool]:
        """Load and check a model. Returns its number, and whether it uses CUDA graphs.

        `add_model` adds it to the pool, with or without them.
        """
        if self._settings.cuda_graphs:
            try:
                return self._add_and_check(pool, add_model, capture=True), True
            except DeviceError as error:
                logger.warning("CUDA graphs are switched off, because with them %s", error)
            gc.collect()  # give the first attempt's memory back to the device
        try:
            return self._add_and_check(pool, add_model, capture=False), False
        except DeviceError as error:
            raise DeviceError(f"the GPU failed its self-check: {error}") from None

    def _add_and_check(
        self, pool: WorkerPool, add_model: Callable[[bool], int], *, capture: bool
    ) -> int:
        model = None
        try:
            model = add_model(capture)
            run_blocking(self._check(pool, model, Priority.INTERACTIVE))  # the express batch
            run_blocking(self._check(pool, model, Priority.BULK))  # the main one
        except Exception as error:
            if model is not None:
                pool.remove(model)
            if isinstance(error, ModelError):
                raise
            cause = OUT_OF_MEMORY if is_out_of_memory(error) else " ".join(str(error).split())
            raise DeviceError(cause) from None
        return model

    async def _check(self, pool: WorkerPool, model: int, priority: Priority) -> None:
        bundle, expected = self._bundle, self._expected
        tasks = self._tasks(bundle, priority)
        for task in tasks:
            task.future = SentenceFuture()
        pool.scheduler.submit(model, tasks)
        async with asyncio.timeout(120):
            scores = [(await task.future)[0].score for task in tasks]
        strays = np.count_nonzero(~np.isclose(scores, expected, rtol=_TOLERANCE, atol=_TOLERANCE))
        if strays > _STRAYS:
            raise DeviceError(
                f"{bundle.name} scores {strays} of {_PROBES} probes differently than on the CPU"
            )

    def _scores_on_cpu(self, bundle: Bundle) -> list[float]:
        layout = layout_for(bundle.manifest, self._settings, "float32")
        tasks = self._tasks(bundle, Priority.INTERACTIVE)
        done: dict[Task, list[Hypothesis]] = {}
        rows = sum(task.rows for task in tasks)
        with standalone_search(graph_folder(bundle, layout), layout, rows) as (search, _):
            search.add(tasks)
            while search.sentences:
                done |= {sentence.task: sentence.results for sentence in search.step()}
        if not all(done.values()):
            raise ModelError(f"{bundle.name} gives scores that are not finite")
        return [done[task][0].score for task in tasks]

    def _tasks(self, bundle: Bundle, priority: Priority) -> list[Task]:
        """Probes that end in their order of admission, so the rest move as the batch shrinks."""
        layout = layout_for(bundle.manifest, self._settings, "float32")
        sources = probe_sources(bundle, _PROBES, layout.source_length)
        sources.sort(key=lambda source: -len(source.tokens))
        return [
            Task(source, SearchOptions(), min(4 + index, layout.target_length), priority)
            for index, source in enumerate(sources)
        ]
