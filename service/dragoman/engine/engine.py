"""The engine: the loaded models, and the workers that they share."""

import logging
import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from dragoman.engine.handle import ModelHandle
from dragoman.engine.machine.planning import ModelPlan, Plan, make_plan, memory_budget
from dragoman.engine.monitoring import EngineInfo, EngineObserver, EngineStatus
from dragoman.engine.onnx.devices import choose_device
from dragoman.engine.onnx.loading import LoadedModel
from dragoman.engine.scheduling.policy import LEAST_GPU_SHARE
from dragoman.engine.scheduling.pool import WorkerPool
from dragoman.engine.self_check import SelfCheck
from dragoman.engine.settings import EngineSettings
from dragoman.errors import DeviceError
from dragoman.model.bundle import Bundle
from dragoman.model.manifest import Direction

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Resident:
    """A loaded model."""

    number: int
    plan: ModelPlan
    cuda_graphs: bool
    shortlist: bool


class Engine:
    """Starts the workers, and loads models into them: at the start, or while they decode.

    Loading builds any graphs that are missing. All methods may be called on any thread.
    """

    def __init__(
        self,
        bundles: Sequence[Bundle] = (),
        settings: EngineSettings | None = None,
        observer: EngineObserver | None = None,
    ) -> None:
        self._settings = settings or EngineSettings()
        self._observer = observer or EngineObserver()
        self._models: dict[Bundle, _Resident] = {}  # replaced, never changed, so reads need no lock
        self._loading = threading.RLock()
        self._closed = False
        self._start_workers()
        try:
            self.load(*bundles)
        except BaseException:
            self.close()
            raise

    def load(self, *bundles: Bundle) -> None:
        """Returns when they can be used. They share what is left of the memory."""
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
        """Its work that is waiting or running fails with an EngineError."""
        with self._loading:
            if resident := self._models.get(bundle):
                self._models = {key: each for key, each in self._models.items() if key != bundle}
                self._pool.remove(resident.number)

    def fits(self, bundle: Bundle, reserved_bytes: int = 0) -> bool:
        """Whether there is room for it beside the loaded models, with batches of the full size."""
        if not self._models or bundle in self._models:
            return True
        unlimited = make_plan([bundle.manifest], self._settings, *self._target, budget=2**60)
        return unlimited.total_bytes + reserved_bytes <= self._free_bytes()

    def handle(self, bundle: Bundle, direction: Direction) -> ModelHandle:
        model = self._models[bundle]
        return ModelHandle(self._pool.scheduler, model.number, model.plan, bundle, direction)

    @property
    def info(self) -> EngineInfo:
        models = self._models.values()
        return EngineInfo(
            device=self._plan.device,
            precision=self._plan.precision,
            workers=self._plan.workers,
            cuda_graphs=any(model.cuda_graphs for model in models),
            shortlist=any(model.shortlist for model in models),
            kernels=any(model.plan.layout.kernels for model in models),
            segment_tokens=self._settings.segment_tokens,
        )

    def status(self) -> EngineStatus:
        """Never waits for a step."""
        return self._pool.status()

    def close(self) -> None:
        """Work that is waiting or running fails with an EngineError."""
        self._closed = True
        self._pool.stop()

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
        self._pool.report_to(
            self._observer
        )  # only now, so that the first self-check is not counted

    def _add(self, bundle: Bundle, model: ModelPlan, plan: Plan) -> _Resident:
        shortlist = False

        def add_model(capture: bool) -> int:
            nonlocal shortlist
            loaded = LoadedModel(bundle, model, plan, capture=capture)
            shortlist = loaded.has_shortlist
            return self._pool.add(loaded.new_replica)

        if plan.device == "cuda":
            number, captured = SelfCheck(bundle, self._settings).load(self._pool, add_model)
        else:
            number, captured = add_model(capture=False), False
        return _Resident(number, model, captured, shortlist)
