"""The engine: a fixed set of models, and the workers that they share."""

from collections.abc import Sequence
from typing import Self

from dragoman.engine.handle import ModelHandle
from dragoman.engine.machine.planning import make_plan
from dragoman.engine.monitoring import EngineInfo, EngineObserver, EngineStatus
from dragoman.engine.onnx.devices import choose_device
from dragoman.engine.onnx.loading import LoadedModel
from dragoman.engine.scheduling.pool import WorkerPool
from dragoman.engine.self_check import SelfCheck
from dragoman.engine.settings import EngineSettings
from dragoman.model.bundle import Bundle
from dragoman.model.manifest import Direction


class Engine:
    """Starting one builds any graphs that are missing, loads them and starts the workers."""

    def __init__(
        self,
        bundles: Sequence[Bundle],
        settings: EngineSettings | None = None,
        observer: EngineObserver | None = None,
    ) -> None:
        settings = settings or EngineSettings()
        self._bundles = list(bundles)
        manifests = [bundle.manifest for bundle in bundles]
        self._plan = plan = make_plan(manifests, settings, *choose_device(settings))
        if plan.device == "cuda":
            self._pool, captured = SelfCheck(bundles, settings).start(self._start_pool)
        else:
            self._pool, captured = self._start_pool(capture=False), False
        self._pool.report_to(observer or EngineObserver())
        self.info = EngineInfo(
            device=plan.device,
            precision=plan.precision,
            workers=plan.workers,
            cuda_graphs=captured,
            shortlist=self._shortlist,
            kernels=any(model.layout.kernels for model in plan.models),
            segment_tokens=settings.segment_tokens,
        )

    def handle(self, bundle: Bundle, direction: Direction) -> ModelHandle:
        model = self._bundles.index(bundle)
        return ModelHandle(self._pool.scheduler, model, self._plan.models[model], bundle, direction)

    def status(self) -> EngineStatus:
        """Never waits for a step."""
        return self._pool.status()

    def close(self) -> None:
        """Work that is waiting or running fails with an EngineError."""
        self._pool.stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _start_pool(self, capture: bool) -> WorkerPool:
        models = [
            LoadedModel(bundle, model, self._plan, capture=capture)
            for bundle, model in zip(self._bundles, self._plan.models, strict=True)
        ]
        self._shortlist = any(model.has_shortlist for model in models)
        return WorkerPool([model.new_replica for model in models], self._plan.workers)
