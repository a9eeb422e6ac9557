"""A model, loaded as its plan says: into the native runner, or into ONNX Runtime."""

import logging
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Protocol

from dragoman.engine.backend import Backend, Capacity
from dragoman.engine.failures import is_out_of_memory
from dragoman.engine.loading.graph_store import graph_folder
from dragoman.engine.machine.planning import ModelPlan, Plan
from dragoman.engine.native.backend import NativeBackend
from dragoman.engine.native.model import NativeModel
from dragoman.engine.native.runner import Runner
from dragoman.engine.scheduling.batch import Batch
from dragoman.engine.scheduling.worker import Replica
from dragoman.engine.statistics import Statistics
from dragoman.errors import DragomanError
from dragoman.models.bundle import Bundle

logger = logging.getLogger(__name__)


class _NewBackend(Protocol):
    def __call__(self, capacity: Capacity, is_alone: Callable[[], bool]) -> Backend: ...


class LoadedModel:
    native: NativeModel | None = None
    has_shortlist: bool
    _new_backend: _NewBackend

    def __init__(
        self, bundle: Bundle, model: ModelPlan, plan: Plan, runner: Runner | None, *, capture: bool
    ) -> None:
        """Open the graphs: in `runner` if one is given, or else in ONNX Runtime."""
        self.statistics: list[Statistics] = []  # of all its batches
        self._name, self._plan = bundle.name, model
        folder = graph_folder(bundle, model.layout)
        try:
            self._open(folder, plan, runner, capture=capture)
            return
        except Exception as error:
            if isinstance(error, DragomanError) or is_out_of_memory(error):
                raise
            logger.warning("the graphs in %s do not load, so they are built again", folder)
        self._open(graph_folder(bundle, model.layout, rebuild=True), plan, runner, capture=capture)

    def new_replica(self, number: int, is_alone: Callable[[], bool]) -> Replica:
        """Allocate one worker's batches."""
        main, express = (
            Batch(self._name, self._new_backend(capacity, is_alone), self._plan.layout, capacity)
            for capacity in (self._plan.main, self._plan.express)
        )
        self.statistics += main.statistics, express.statistics
        return Replica(number, main, express)

    def _open(self, folder: Path, plan: Plan, runner: Runner | None, *, capture: bool) -> None:
        layout = self._plan.layout
        if runner:
            self.native = NativeModel(runner.library, folder, layout)
            self.has_shortlist = self.native.has_shortlist
            self._new_backend = partial(NativeBackend, runner, self.native)
            return
        from dragoman.engine.onnx.model import OnnxModel

        onnx = OnnxModel(folder, self._plan, plan, capture=capture)
        self.has_shortlist, self._new_backend = onnx.has_shortlist, onnx.new_backend
