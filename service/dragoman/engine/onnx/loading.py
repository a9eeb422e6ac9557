"""A model, loaded as its plan says."""

import logging
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from dragoman.engine.backend import Capacity
from dragoman.engine.failures import is_out_of_memory
from dragoman.engine.jobs import AlignmentJob
from dragoman.engine.machine.planning import ModelPlan, Plan
from dragoman.engine.onnx.compiled_backend import CompiledBackend
from dragoman.engine.onnx.device_access import DeviceAccess, GpuAccess
from dragoman.engine.onnx.graph_store import graph_folder
from dragoman.engine.onnx.onnx_backend import OnnxBackend
from dragoman.engine.onnx.runtime import SessionSettings
from dragoman.engine.onnx.sessions import Sessions
from dragoman.engine.scheduling.batch import Batch
from dragoman.engine.scheduling.worker import Replica
from dragoman.errors import DragomanError
from dragoman.model.bundle import Bundle

logger = logging.getLogger(__name__)


class LoadedModel:
    def __init__(self, bundle: Bundle, model: ModelPlan, plan: Plan, *, capture: bool) -> None:
        self._bundle = bundle
        self._plan = model
        self._access = GpuAccess if plan.device == "cuda" else DeviceAccess
        settings = SessionSettings(
            device=plan.device, capture=capture, work_bytes=plan.session_limit(model)
        )
        self._one_thread = self._many_threads = self._open(settings)
        if plan.lone_worker_threads > 1:
            self._many_threads = self._one_thread.on_threads(plan.lone_worker_threads)

    @property
    def has_shortlist(self) -> bool:
        return self._one_thread.has_shortlist

    def new_replica(self, number: int, others_are_idle: Callable[[], bool]) -> Replica:
        """Allocate one worker's batches."""
        layout = self._plan.layout

        def sessions() -> Sessions:
            return self._many_threads if others_are_idle() else self._one_thread

        def new_batch(capacity: Capacity) -> Batch:
            if layout.kernels:
                compiled = CompiledBackend(sessions, capacity)
                return Batch(self._bundle.name, compiled, layout, capacity)
            fixed_sizes = layout.precision == "float16"
            backend = OnnxBackend(
                sessions, capacity, fixed_sizes=fixed_sizes, access=self._access()
            )
            if self._one_thread.device == "cuda":
                backend.warm_up()
            return Batch(self._bundle.name, backend, layout, capacity)

        main = self._access().run(partial(new_batch, self._plan.main))
        express = self._access().run(partial(new_batch, self._plan.express))
        return Replica(number, main, express, self._align)

    def _align(self, job: AlignmentJob) -> NDArray[np.float32]:
        attention = self._access().run(partial(self._one_thread.align, job.source, job.target))
        attention = attention[:, job.own_tokens] + np.float32(1e-30)
        shares: NDArray[np.float32] = attention / attention.sum(axis=1, keepdims=True)
        return shares

    def _open(self, settings: SessionSettings) -> Sessions:
        layout = self._plan.layout
        folder = graph_folder(self._bundle, layout)
        try:
            return Sessions(folder, layout, settings)
        except Exception as error:
            if isinstance(error, DragomanError) or is_out_of_memory(error):
                raise
            logger.warning("the graphs in %s do not load, so they are built again", folder)
        return Sessions(graph_folder(self._bundle, layout, rebuild=True), layout, settings)
