"""What an operator may choose about decoding, with each setting's bounds."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from dragoman.common.validation import check_fields

Device = Literal["cpu", "cuda"]
DeviceChoice = Literal["auto", "cpu", "cuda"]
PrecisionChoice = Literal["auto", "int8", "float32", "float16"]
ThreadCount = Annotated[int | None, Field(ge=1, le=1024)]
SegmentTokens = Annotated[int, Field(ge=16, le=1024)]
Megabytes = Annotated[int | None, Field(ge=1, le=2**24)]
CacheSize = Annotated[int, Field(ge=0)]  # translated sentences to remember


@dataclass(frozen=True, kw_only=True)
class EngineSettings:
    device: DeviceChoice = "auto"
    precision: PrecisionChoice = "auto"  # int8 on a CPU, float16 on a GPU
    threads: ThreadCount = None  # default: the cores that this process may use
    segment_tokens: SegmentTokens = 128  # the longest source, with its prefix and end mark
    memory_mb: Megabytes = None  # for all models' weights, caches and work space on the device
    shortlist: bool = True  # on a CPU in int8, score exactly only the tokens that have a chance
    int8_cache: bool = True  # on a CPU in int8, keep keys and values in 8 bits too
    kernels: bool = True  # on a CPU in int8, use the compiled operators where they can run
    cuda_graphs: bool = True

    def __post_init__(self) -> None:
        check_fields(self)
