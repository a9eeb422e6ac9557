"""Turns what the operator asked for into a device and a precision, and says why."""

import logging
from typing import get_args

from dragoman.engine.cuda import UnusableGpuError, usable_gpu
from dragoman.engine.runtime import Device
from dragoman.engine.settings import DeviceChoice, EngineSettings, PrecisionChoice
from dragoman.errors import DeviceError, InputError
from dragoman.graph.layout import Precision

logger = logging.getLogger(__name__)


def choose_device(settings: EngineSettings) -> tuple[Device, Precision]:
    for name, choices in (("device", DeviceChoice), ("precision", PrecisionChoice)):
        if (value := getattr(settings, name)) not in get_args(choices):
            raise InputError(f"{name} is {value!r}; choose from {', '.join(get_args(choices))}")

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
