"""The engine: the loaded models, and the workers that they share."""

import atexit
import logging
import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

from dragoman.engine.failures import stopped, unloaded
from dragoman.engine.handle import ModelHandle
from dragoman.engine.loading.devices import choose_device
from dragoman.engine.loading.loaded_model import LoadedModel
from dragoman.engine.loading.standalone import start_runner
from dragoman.engine.machine.planning import ModelPlan, Plan, make_plan, memory_budget
from dragoman.engine.monitoring import EngineInfo, EngineStatus
from dragoman.engine.native.model import NativeModel
from dragoman.engine.native.runner import Hosted, Runner
from dragoman.engine.scheduling.policy import LEAST_GPU_SHARE
from dragoman.engine.scheduling.pool import WorkerPool
from dragoman.engine.self_check import SelfCheck
from dragoman.engine.settings import EngineSettings
from dragoman.engine.statistics import Statistics
from dragoman.errors import DeviceError
from dragoman.models.bundle import Bundle
from dragoman.models.manifest import Direction

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Resident:
    """A loaded model."""

    number: int  # among the workers
    hosted: Hosted | None  # in the native runner
    plan: ModelPlan
    cuda_graphs: bool
    shortlist: bool
    statistics: Sequence[Statistics]


class Engine:
    """Starts the threads that decode, and loads models into them: at the start, or later.

    The native runner's threads take the greedy sentences of the models that it can run. Workers in
    Python take all others. Loading builds any graphs that are missing. All methods may be called
    on any thread.
    """

    def __init__(
        self, bundles: Sequence[Bundle] = (), settings: EngineSettings | None = None
    ) -> None:
        self._settings = settings or EngineSettings()
        self._models: dict[Bundle, _Resident] = {}  # replaced, never changed, so reads need no lock
        self._loading = threading.RLock()
        self._closed = False
        self._runner: Runner | None = None
        self._unloaded: dict[str, Statistics] = {}  # what was counted for models that have gone
        self._start_workers()
        # A thread that is inside a graph as Python exits would abort the process.
        atexit.register(self.close)
        try:
            self.load(*bundles)
        except BaseException:
            self.close()
            raise

    def load(self, *bundles: Bundle) -> None:
        """Load models, which share what is left of the memory. Returns when they can be used."""
        with self._loading:
            new = [bundle for bundle in dict.fromkeys(bundles) if bundle not in self._models]
            is_first = not self._models
            try:
                self._load(new)
            except DeviceError as error:
                if self._closed or not is_first or not self._may_leave_gpu():
                    raise
                logger.warning("decoding on the CPU, because %s", error)
                self._pool.stop()
                self._models, self._settings = {}, replace(self._settings, device="cpu")
                self._start_workers()
                self._load(new)

    def unload(self, bundle: Bundle) -> None:
        """Unload a model. Its waiting and running sentences fail with an EngineError."""
        with self._loading:
            if resident := self._models.get(bundle):
                self._models = {key: each for key, each in self._models.items() if key != bundle}
                self._pool.remove(resident.number)
                if self._runner and resident.hosted:
                    self._runner.remove(resident.hosted, unloaded())
                earlier = self._unloaded.get(bundle.name, Statistics())
                self._unloaded[bundle.name] = Statistics.total([earlier, *resident.statistics])

    def fits(self, bundle: Bundle) -> bool:
        """Whether there is room for it beside the loaded models, with batches of the full size."""
        if not self._models or bundle in self._models:
            return True
        unlimited = make_plan([bundle.manifest], self._settings, *self._target, budget=2**60)
        return unlimited.total_bytes <= self._free_bytes()

    def handle(self, bundle: Bundle, direction: Direction) -> ModelHandle:
        model = self._models[bundle]
        greedy = beam = partial(self._pool.scheduler.submit, model.number)
        if self._runner and model.hosted:
            greedy = partial(self._runner.submit, model.hosted)
        return ModelHandle(bundle, direction, model.plan, greedy, beam)

    @property
    def info(self) -> EngineInfo:
        models = self._models.values()
        return EngineInfo(
            device=self._plan.device,
            precision=self._plan.precision,
            workers=self._plan.threads if self._runner else self._plan.workers,
            cuda_graphs=any(model.cuda_graphs for model in models),
            shortlist=any(model.shortlist for model in models),
            kernels=any(model.plan.layout.kernels for model in models),
            segment_tokens=self._settings.segment_tokens,
        )

    def status(self) -> EngineStatus:
        """Report the work in hand, without waiting for a step."""
        status = self._pool.status()
        if not self._runner:
            return status
        greedy = self._runner.status()
        return EngineStatus(
            alive=status.alive,
            waiting=status.waiting + greedy.waiting,
            running=status.running + greedy.running,
            rows_in_use=status.rows_in_use + greedy.running,
            stalled_seconds=max(status.stalled_seconds, greedy.stalled_seconds),
        )

    def statistics(self) -> dict[str, Statistics]:
        """Return all that has been counted since the start, by the model's name."""
        parts = {name: [counted] for name, counted in dict(self._unloaded).items()}
        for bundle, model in self._models.items():
            parts.setdefault(bundle.name, []).extend(model.statistics)
        return {name: Statistics.total(own) for name, own in parts.items()}

    def close(self) -> None:
        """Stop the threads. Work that is waiting or running fails with an EngineError."""
        atexit.unregister(self.close)
        self._closed = True
        has_stopped = self._pool.stop()
        if self._runner and has_stopped:  # a worker that hangs may still be inside the runner
            self._runner.stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _start_workers(self) -> None:
        self._target = choose_device(self._settings)
        # Read once: a GPU's free memory falls as we fill it.
        self._budget = memory_budget(self._settings, self._target[0])
        self._plan = make_plan([], self._settings, *self._target, budget=self._budget)
        least_share = LEAST_GPU_SHARE if self._plan.device == "cuda" else 1
        self._pool = WorkerPool(self._plan.workers, least_share)

    def _may_leave_gpu(self) -> bool:
        return self._plan.device == "cuda" and self._settings.device == "auto"

    def _free_bytes(self) -> int:
        return self._budget - sum(self._plan.bytes_of(each.plan) for each in self._models.values())

    def _load(self, bundles: Sequence[Bundle]) -> None:
        manifests = [bundle.manifest for bundle in bundles]
        plan = make_plan(manifests, self._settings, *self._target, budget=self._free_bytes())
        for bundle, model in zip(bundles, plan.models, strict=True):
            self._models = self._models | {bundle: self._add(bundle, model, plan)}

    def _add(self, bundle: Bundle, model: ModelPlan, plan: Plan) -> _Resident:
        runner = self._started_runner() if model.layout.kernels else None
        native: NativeModel | None = None
        shortlist, statistics = False, list[Statistics]()

        def add_model(capture: bool) -> int:
            """Add the model to the pool. Little is kept, so a failed attempt frees its memory."""
            nonlocal native, shortlist, statistics
            loaded = LoadedModel(bundle, model, plan, runner, capture=capture)
            native, shortlist, statistics = loaded.native, loaded.has_shortlist, loaded.statistics
            return self._pool.add(loaded.new_replica)

        if plan.device == "cuda":
            number, captured = SelfCheck(bundle, self._settings).load(self._pool, add_model)
        else:
            number, captured = add_model(capture=False), False
        for counted in statistics:
            counted.clear()  # of the self-check
        hosted = runner.host(bundle.name, native, model.main) if runner and native else None
        statistics += [hosted.statistics] if hosted else []
        return _Resident(number, hosted, model, captured, shortlist, statistics)

    def _started_runner(self) -> Runner:
        if self._closed:
            raise stopped()
        self._runner = self._runner or start_runner(self._plan.threads)
        return self._runner
