"""Turns what the operator asked for into a device and a precision, and says why."""

import logging

from dragoman.engine.graph.layout import Precision
from dragoman.engine.machine.cuda import Gpu, UnusableGpuError, find_gpu
from dragoman.engine.settings import Device, EngineSettings
from dragoman.errors import DeviceError

logger = logging.getLogger(__name__)


def choose_device(settings: EngineSettings) -> tuple[Device, Precision]:
    on_cpu: Precision = "int8" if settings.precision == "auto" else settings.precision
    if settings.device == "cpu":
        return "cpu", on_cpu
    try:
        if settings.precision not in ("auto", "float16"):
            raise DeviceError(f"{settings.precision} runs only on the CPU; a GPU runs float16")
        gpu = usable_gpu()
    except DeviceError as error:
        if settings.device == "cuda":
            raise DeviceError(f"cannot decode on a GPU: {error}") from None
        level = logging.WARNING if isinstance(error, UnusableGpuError) else logging.INFO
        logger.log(level, "decoding on the CPU, because %s", error)
        return "cpu", on_cpu
    logger.info("decoding on the GPU, because %s is present and usable", gpu.name)
    return "cuda", "float16"


def usable_gpu() -> Gpu:
    """Return the first visible GPU, or raise a DeviceError that names what is missing."""
    gpu = find_gpu()
    from dragoman.engine.onnx.gpu_support import prepare_runtime

    prepare_runtime(gpu)
    return gpu
