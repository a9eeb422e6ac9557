"""A model's graphs in ONNX Runtime, and the back ends that the workers run them through."""

from collections.abc import Callable
from pathlib import Path

from dragoman.engine.backend import Capacity
from dragoman.engine.machine.planning import ModelPlan, Plan
from dragoman.engine.onnx.device_access import DeviceAccess, GpuAccess
from dragoman.engine.onnx.onnx_backend import OnnxBackend
from dragoman.engine.onnx.runtime import SessionSettings
from dragoman.engine.onnx.sessions import Sessions


class OnnxModel:
    def __init__(self, folder: Path, model: ModelPlan, plan: Plan, *, capture: bool) -> None:
        limit = plan.session_limit(model)
        settings = SessionSettings(device=plan.device, capture=capture, work_bytes=limit)
        self._one_thread = self._many_threads = Sessions(folder, model.layout, settings)
        if plan.lone_worker_threads > 1:
            self._many_threads = self._one_thread.on_threads(plan.lone_worker_threads)
        self.has_shortlist = self._one_thread.has_shortlist

    def new_backend(self, capacity: Capacity, is_alone: Callable[[], bool]) -> OnnxBackend:
        on_gpu = self._one_thread.device == "cuda"
        access = GpuAccess if on_gpu else DeviceAccess

        def sessions() -> Sessions:
            return self._many_threads if is_alone() else self._one_thread

        def allocate() -> OnnxBackend:
            fixed_sizes = self._one_thread.layout.precision == "float16"
            backend = OnnxBackend(sessions, capacity, fixed_sizes=fixed_sizes, access=access())
            if on_gpu:
                backend.warm_up()
            return backend

        return access().run(allocate)
