"""Asks NVIDIA's driver about the GPU, and for memory on it.

ONNX Runtime would fall back to the CPU without a word, so it cannot be asked.
"""

import ctypes
from dataclasses import dataclass
from functools import cache
from typing import Any

from dragoman.errors import DeviceError


class UnusableGpuError(DeviceError):
    """A GPU is present, but cannot be used."""


@dataclass(frozen=True)
class Gpu:
    name: str
    capability: tuple[int, int]
    driver_cuda: tuple[int, int]  # the newest CUDA that the driver supports

    def __str__(self) -> str:
        capability, cuda = dotted(self.capability), dotted(self.driver_cuda)
        return f"{self.name}, compute capability {capability}, driver for CUDA {cuda}"


def find_gpu() -> Gpu:
    driver = _driver()
    (device,) = _call(driver.cuDeviceGet, 0)
    (name,) = _call(driver.cuDeviceGetName, 256, device)
    attribute = driver.CUdevice_attribute
    (major,), (minor,) = (
        _call(driver.cuDeviceGetAttribute, each, device)
        for each in (
            attribute.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
            attribute.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
        )
    )
    (version,) = _call(driver.cuDriverGetVersion)
    driver_cuda = version // 1000, version % 1000 // 10
    return Gpu(name.partition(b"\0")[0].decode(), (major, minor), driver_cuda)


def free_memory() -> int:
    """Bytes free on the GPU, with this process's own context already counted."""
    free, _ = _call(_in_context().cuMemGetInfo)
    return int(free)


def allocate_zeros(size: int) -> int:
    """Allocate zeroed bytes on the GPU, and return their address. Free them with `release`."""
    driver = _in_context()
    (address,) = _call(driver.cuMemAlloc, size)
    _call(driver.cuMemsetD8, address, 0, size)
    _call(driver.cuCtxSynchronize)
    return int(address)


def release(address: int) -> None:
    _in_context().cuMemFree(address)


def can_load(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def dotted(version: tuple[int, int]) -> str:
    return ".".join(map(str, version))


def _driver() -> Any:
    """Import NVIDIA's bindings. They are large, so a machine without a driver never does."""
    if not can_load("libcuda.so.1"):
        raise DeviceError(
            "no NVIDIA driver was found (a container must be given access to the GPU)"
        )
    try:
        from cuda.bindings import driver
    except ImportError:
        raise DeviceError("the package cuda-bindings is missing") from None
    _call(driver.cuInit, 0)
    return driver


@cache
def _primary_context() -> Any:
    """The context that ONNX Runtime uses too. It is kept for the life of the process."""
    driver = _driver()
    (context,) = _call(driver.cuDevicePrimaryCtxRetain, *_call(driver.cuDeviceGet, 0))
    return context


def _in_context() -> Any:
    """The driver, made ready for calls from this thread."""
    driver = _driver()
    _call(driver.cuCtxSetCurrent, _primary_context())
    return driver


def _call(function: Any, *arguments: object) -> list[Any]:
    """The results of a call, which the bindings return after its status."""
    try:
        status, *results = function(*arguments)
    except RuntimeError as error:  # the driver lacks the function, or cannot be loaded
        raise DeviceError(f"the NVIDIA driver does not work: {error}") from None
    if status.name == "CUDA_ERROR_OUT_OF_MEMORY":
        raise MemoryError
    if status.name == "CUDA_ERROR_NO_DEVICE":
        raise DeviceError("the NVIDIA driver sees no GPU (is CUDA_VISIBLE_DEVICES hiding it?)")
    if status.name != "CUDA_SUCCESS":
        raise DeviceError(
            f"the NVIDIA driver does not work: {function.__name__} gave {status.name}"
        )
    return list(results)
