"""Finds out whether a GPU can be used, and if not, why not.

ONNX Runtime would fall back to the CPU without a word, so this asks the driver itself.
"""

import contextlib
import ctypes
import io
from dataclasses import dataclass
from importlib.util import find_spec

import onnxruntime as ort

from dragoman.engine.runtime import CUDA_PROVIDER, available_providers
from dragoman.errors import DeviceError

OLDEST_CAPABILITY = (7, 5)  # the oldest that ONNX Runtime's wheel has kernels for
_CAPABILITY_ATTRIBUTES = (75, 76)  # CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR and _MINOR
_NO_DEVICE = 100  # CUDA_ERROR_NO_DEVICE


class UnusableGpuError(DeviceError):
    """There is a GPU, and its owner will want to know why it is idle."""


@dataclass(frozen=True)
class Gpu:
    name: str
    capability: tuple[int, int]
    driver_cuda: tuple[int, int]  # the newest CUDA that the driver supports

    def __str__(self) -> str:
        capability, cuda = _dotted(self.capability), _dotted(self.driver_cuda)
        return f"{self.name}, compute capability {capability}, driver for CUDA {cuda}"


def usable_gpu() -> Gpu:
    """The first visible GPU. Raises a DeviceError that names what is missing."""
    gpu = find_gpu()
    if CUDA_PROVIDER not in available_providers():
        raise UnusableGpuError(
            "this ONNX Runtime has no CUDA provider: uninstall both onnxruntime and "
            "onnxruntime-gpu, then install onnxruntime-gpu"
        )
    if gpu.capability < OLDEST_CAPABILITY:
        raise UnusableGpuError(
            f"{gpu.name} is too old: it has compute capability {_dotted(gpu.capability)}, "
            f"and {_dotted(OLDEST_CAPABILITY)} is the least"
        )
    needed = int(ort.cuda_version.split(".")[0])
    if gpu.driver_cuda[0] < needed:
        raise UnusableGpuError(
            f"the NVIDIA driver is too old: it supports CUDA {_dotted(gpu.driver_cuda)}, "
            f"and CUDA {needed} is needed"
        )
    if missing := missing_libraries():
        raise UnusableGpuError(
            f"NVIDIA's libraries are missing ({', '.join(missing)}): "
            'install Dragoman with its cuda extra, as in pip install ".[cuda]"'
        )
    return gpu


def find_gpu() -> Gpu:
    driver = _Driver()
    name = ctypes.create_string_buffer(256)
    device = driver.fetch("cuDeviceGet", 0)
    driver.call("cuDeviceGetName", name, len(name), device)
    major, minor = (driver.fetch("cuDeviceGetAttribute", a, device) for a in _CAPABILITY_ATTRIBUTES)
    version = driver.fetch("cuDriverGetVersion")
    return Gpu(name.value.decode(), (major, minor), (version // 1000, version % 1000 // 10))


def free_memory() -> int:
    """Bytes free on the GPU, with this process's own context already counted."""
    driver = _Driver()
    context, free, total = ctypes.c_void_p(), ctypes.c_size_t(), ctypes.c_size_t()
    # The primary context is the one that ONNX Runtime will use, so it is kept.
    driver.call("cuDevicePrimaryCtxRetain", ctypes.byref(context), driver.fetch("cuDeviceGet", 0))
    driver.call("cuCtxSetCurrent", context)
    driver.call("cuMemGetInfo_v2", ctypes.byref(free), ctypes.byref(total))
    return free.value


def missing_libraries() -> list[str]:
    """Loads the libraries that the CUDA provider needs, from pip's packages or the system."""
    if find_spec("nvidia"):
        with contextlib.redirect_stdout(io.StringIO()):  # it prints what it does not find
            ort.preload_dlls()
    major = ort.cuda_version.split(".")[0]
    names = [f"lib{name}.so.{major}" for name in ("cudart", "cublas", "cublasLt")]
    return [name for name in (*names, "libcurand.so.10", "libcudnn.so.9") if not _loads(name)]


class _Driver:
    def __init__(self) -> None:
        try:
            self._library = ctypes.CDLL("libcuda.so.1")
        except OSError:
            raise DeviceError(
                "no NVIDIA driver was found (a container must be given access to the GPU)"
            ) from None
        self.call("cuInit", 0)

    def call(self, function: str, *arguments: object) -> None:
        status = self._library[function](*arguments)
        if status == _NO_DEVICE:
            raise DeviceError("the NVIDIA driver sees no GPU (is CUDA_VISIBLE_DEVICES hiding it?)")
        if status:
            raise DeviceError(f"the NVIDIA driver does not work: {function} gave error {status}")

    def fetch(self, function: str, *arguments: int) -> int:
        result = ctypes.c_int()
        self.call(function, ctypes.byref(result), *arguments)
        return result.value


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def _dotted(version: tuple[int, int]) -> str:
    return ".".join(map(str, version))
