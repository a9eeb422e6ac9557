"""What an operator may choose about decoding."""

from dataclasses import dataclass
from typing import Literal, get_args

from dragoman.errors import InputError

Device = Literal["cpu", "cuda"]
DeviceChoice = Literal["auto", "cpu", "cuda"]
PrecisionChoice = Literal["auto", "int8", "float32", "float16"]

_RANGES = {"threads": (1, 1024), "segment_tokens": (16, 1024), "memory_mb": (1, 2**24)}


@dataclass(frozen=True, kw_only=True)
class EngineSettings:
    device: DeviceChoice = "auto"
    precision: PrecisionChoice = "auto"  # int8 on a CPU, float16 on a GPU
    threads: int | None = None  # default: the cores that this process may use
    segment_tokens: int = 128  # the longest source, with its prefix and end mark
    memory_mb: int | None = None  # for all models' weights, caches and work space on the device
    shortlist: bool = True  # on a CPU in int8, score exactly only the tokens that have a chance
    int8_cache: bool = True  # on a CPU in int8, keep keys and values in 8 bits too
    kernels: bool = True  # on a CPU in int8, use the compiled operators where they can run
    cuda_graphs: bool = True

    def __post_init__(self) -> None:
        for name, choices in (("device", DeviceChoice), ("precision", PrecisionChoice)):
            if (value := getattr(self, name)) not in get_args(choices):
                raise InputError(f"{name} is {value!r}; choose from {', '.join(get_args(choices))}")
        for name, (least, most) in _RANGES.items():
            value = getattr(self, name)
            if value is not None and not (type(value) is int and least <= value <= most):
                raise InputError(f"{name} is {value!r}; give a whole number from {least} to {most}")
