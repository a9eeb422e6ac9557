"""Asks NVIDIA's driver about the GPU.

ONNX Runtime would fall back to the CPU without a word, so it cannot be asked.
"""

import ctypes
from dataclasses import dataclass

from dragoman.errors import DeviceError

_CAPABILITY_ATTRIBUTES = (75, 76)  # CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR and _MINOR
_NO_DEVICE = 100  # CUDA_ERROR_NO_DEVICE


@dataclass(frozen=True)
class Gpu:
    name: str
    capability: tuple[int, int]
    driver_cuda: tuple[int, int]  # the newest CUDA that the driver supports

    def __str__(self) -> str:
        capability, cuda = dotted(self.capability), dotted(self.driver_cuda)
        return f"{self.name}, compute capability {capability}, driver for CUDA {cuda}"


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


def dotted(version: tuple[int, int]) -> str:
    return ".".join(map(str, version))
