"""Before a GPU serves anyone, it has to decode some probes as the CPU does."""

import gc
import logging
from collections.abc import Callable, Sequence

import numpy as np

from dragoman.engine.crew import Crew
from dragoman.engine.graph_store import graph_folder
from dragoman.engine.jobs import Hypothesis, Job, SearchOptions
from dragoman.engine.planning import OUT_OF_MEMORY, is_out_of_memory, layout_for
from dragoman.engine.probes import probe_sources
from dragoman.engine.runtime import SessionSettings
from dragoman.engine.sessions import Sessions
from dragoman.engine.settings import EngineSettings
from dragoman.engine.solo import solo_search
from dragoman.errors import DeviceError, ModelError
from dragoman.model.bundle import Bundle

logger = logging.getLogger(__name__)

_PROBES = 8
_TOLERANCE = 0.03  # of a score; float16 is expected to stay ten times as close
_STRAYS = 2  # a near tie can send a healthy search down another path


class SelfCheck:
    def __init__(self, bundles: Sequence[Bundle], settings: EngineSettings) -> None:
        self._bundles = bundles
        self._settings = settings
        self._expected = [self._scores_on_cpu(bundle) for bundle in bundles]

    def start(self, start_crew: Callable[[bool], Crew]) -> tuple[Crew, bool]:
        """A crew that has passed, and whether it uses CUDA graphs."""
        if self._settings.cuda_graphs:
            try:
                return self._start_and_check(start_crew, capture=True), True
            except DeviceError as error:
                logger.warning("CUDA graphs are switched off, because with them %s", error)
            gc.collect()  # give the first attempt's memory back to the device
        try:
            return self._start_and_check(start_crew, capture=False), False
        except DeviceError as error:
            raise DeviceError(f"the GPU failed its self-check: {error}") from None

    def _start_and_check(self, start_crew: Callable[[bool], Crew], *, capture: bool) -> Crew:
        crew = None
        try:
            crew = start_crew(capture)
            for model in range(len(self._bundles)):
                self._check(crew, model, bulk=False)  # the express batch
                self._check(crew, model, bulk=True)  # the main one
        except Exception as error:
            if crew is not None:
                crew.stop()
            if isinstance(error, ModelError):
                raise
            cause = OUT_OF_MEMORY if is_out_of_memory(error) else " ".join(str(error).split())
            raise DeviceError(cause) from None
        return crew

    def _check(self, crew: Crew, model: int, *, bulk: bool) -> None:
        bundle, expected = self._bundles[model], self._expected[model]
        jobs = self._jobs(bundle, bulk=bulk)
        crew.scheduler.submit(model, jobs, bulk=bulk)
        scores = [job.future.result(timeout=120)[0].score for job in jobs]
        strays = np.count_nonzero(~np.isclose(scores, expected, rtol=_TOLERANCE, atol=_TOLERANCE))
        if strays > _STRAYS:
            raise DeviceError(
                f"{bundle.name} scores {strays} of {_PROBES} probes differently than on the CPU"
            )

    def _scores_on_cpu(self, bundle: Bundle) -> list[float]:
        layout = layout_for(bundle.manifest, self._settings, "float32")
        sessions = Sessions(graph_folder(bundle, layout), layout, SessionSettings())
        jobs = self._jobs(bundle, bulk=False)
        search, _ = solo_search(sessions, sum(job.rows for job in jobs))
        search.add(jobs)
        done: dict[Job, list[Hypothesis]] = {}
        while search.sentences:
            done |= {sentence.job: sentence.results for sentence in search.step()}
        if not all(done.values()):
            raise ModelError(f"{bundle.name} gives scores that are not finite")
        return [done[job][0].score for job in jobs]

    def _jobs(self, bundle: Bundle, *, bulk: bool) -> list[Job]:
        """They end at different steps, so that rows and slots move and the batch changes size."""
        layout = layout_for(bundle.manifest, self._settings, "float32")
        sources = probe_sources(bundle, _PROBES, layout.source_length)
        return [
            Job(source, SearchOptions(), min(4 + index, layout.target_length), bulk)
            for index, source in enumerate(sources)
        ]
