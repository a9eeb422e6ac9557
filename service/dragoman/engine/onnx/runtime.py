"""The few things that the engine asks of ONNX Runtime: sessions, buffers and bindings."""

import math
import weakref
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime as ort
from numpy.typing import DTypeLike, NDArray

from dragoman.engine.buffers import untouched_zeros
from dragoman.engine.machine.cuda import allocate_zeros, release
from dragoman.engine.settings import Device
from dragoman.errors import DeviceError

Session = Any  # onnxruntime has no type annotations
Binding = Any

CUDA_PROVIDER = "CUDAExecutionProvider"


@dataclass(frozen=True, kw_only=True)
class SessionSettings:
    device: Device = "cpu"
    threads: int = 1
    short_lived: bool = False  # keep out of the shared arena, which never gives memory back
    capture: bool = False  # allow CUDA graphs
    work_bytes: int = 0  # on a GPU, what a session may allocate besides its weights


def available_providers() -> list[str]:
    """The providers built into the wheel. CUDA is listed even where it cannot work."""
    return list(ort.get_available_providers())


def open_session(path: Path, settings: SessionSettings) -> Session:
    options = ort.SessionOptions()
    options.intra_op_num_threads = settings.threads
    options.log_severity_level = 4  # errors reach us as exceptions
    options.enable_mem_pattern = False  # it would keep a plan for every shape that it has seen
    # The graphs are fused already, and the optimiser's rewrites would only slow the start.
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_BASIC
    # Each graph has helper threads of its own, which must not spin while the next graph runs.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    if settings.device == "cpu":
        if not settings.short_lived:
            _register_shared_arena()
            options.add_session_config_entry("session.use_env_allocators", "1")
        return ort.InferenceSession(path, options, providers=["CPUExecutionProvider"])

    ort.set_default_logger_severity(3)  # or CUDA's ScatterND warns of duplicates that we never send
    options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
    # Weights bypass the arena, so that its limit bounds the work space alone.
    options.add_session_config_entry("session.use_device_allocator_for_initializers", "1")
    cuda = {"enable_cuda_graph": int(settings.capture), "gpu_mem_limit": settings.work_bytes}
    session = ort.InferenceSession(path, options, [(CUDA_PROVIDER, cuda)], enable_fallback=0)
    if CUDA_PROVIDER not in session.get_providers():
        raise DeviceError("ONNX Runtime could not start CUDA; run `dragoman doctor` to see why")
    return session


def input_names(session: Session) -> set[str]:
    return {each.name for each in session.get_inputs()}


@cache
def _register_shared_arena() -> None:
    """Give all graphs one arena. With one each, each would keep its own peak for good."""
    kind = (ort.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, ort.OrtMemType.DEFAULT)
    with suppress(Exception):  # the program around us may have registered one, which will do
        ort.create_and_register_allocator(ort.OrtMemoryInfo("Cpu", *kind), ort.OrtArenaCfg({}))


def replay_options(graph_id: int | None) -> Any:
    """Options that capture a CUDA graph on an id's first run, then replay it. None: neither."""
    options = ort.RunOptions()
    options.add_run_config_entry("gpu_graph_id", str(-1 if graph_id is None else graph_id))
    return options


def to_device(array: NDArray[Any], device: Device) -> Any:
    """An array as a tensor on the device. On a CPU, the two share their memory."""
    return ort.OrtValue.ortvalue_from_numpy(array, device)


class Buffer:
    """Zeroed memory on a device, whose address never changes. Graphs are bound to parts of it."""

    def __init__(self, device: Device, shape: tuple[int, ...], dtype: DTypeLike) -> None:
        self.device = device
        self.dtype = np.dtype(dtype)
        self._address = self._allocate(shape)

    def write(self, array: NDArray[Any]) -> None:
        self._value.update_inplace(array)

    def read(self) -> NDArray[Any]:
        """The contents. On a CPU this is a view, valid until the buffer is next written."""
        array: NDArray[Any] = self._value.numpy()
        return array

    def bind_input(
        self, binding: Binding, name: str, shape: tuple[int, ...], offset: int = 0
    ) -> None:
        binding.bind_input(name, *self._part(shape, offset))

    def bind_output(
        self, binding: Binding, name: str, shape: tuple[int, ...], offset: int = 0
    ) -> None:
        binding.bind_output(name, *self._part(shape, offset))

    def bind_in_place(
        self, binding: Binding, name: str, shape: tuple[int, ...], offset: int = 0
    ) -> None:
        """Bind an input and its output to one place, so that only what changes is written."""
        self.bind_input(binding, name, shape, offset)
        self.bind_output(binding, f"{name}_after", shape, offset)

    def _allocate(self, shape: tuple[int, ...]) -> int:
        self._value = to_device(untouched_zeros(shape, self.dtype), self.device)
        return int(self._value.data_ptr())

    def _part(self, shape: tuple[int, ...], offset: int) -> tuple[Any, ...]:
        return self.device, 0, self.dtype, shape, self._address + offset * self.dtype.itemsize


class LargeCudaBuffer(Buffer):
    """GPU memory of exactly its size, which graphs can read and write but Python cannot.

    ONNX Runtime would round it up to a power of two, and never give the memory back.
    """

    def _allocate(self, shape: tuple[int, ...]) -> int:
        address = allocate_zeros(math.prod(shape) * self.dtype.itemsize)
        weakref.finalize(self, release, address).atexit = False
        return address
