"""What the graphs and the engine that runs them must agree on."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from dragoman.model.spec import ModelSpec

Precision = Literal["int8", "float32", "float16"]

# A slot holds one source sentence's keys and values, and seats this many beams that read them.
SEATS = 4

# The compiled kernels work on this many values at once, and take no width that leaves some over.
LANES = 8
PANEL = 2 * LANES  # the columns that their product computes at once

# Stands for minus infinity in logits: finite, so that no sum or difference becomes NaN.
IMPOSSIBLE = -1e30


@dataclass(frozen=True, kw_only=True)
class Layout:
    spec: ModelSpec
    precision: Precision
    source_length: int  # positions in the cross-attention cache
    target_length: int  # positions in the self-attention cache
    int8_cache: bool = False
    shortlist: bool = False  # where one can be fitted: see shortlist.py
    saturating: bool = False  # whether the CPU's int8 products can overflow: see int8.py
    kernels: bool = False  # whether the graphs may use the operators of dragoman.kernels

    @property
    def compiled_products(self) -> bool:
        """Our product is made for CPUs without VNNI. With it, ONNX Runtime's is left in place."""
        return self.kernels and self.saturating

    @property
    def head_size(self) -> int:
        """Fused attention wants keys and values of one size, a multiple of 8. Zeros fill it."""
        return -(-max(self.spec.d_k, self.spec.d_v) // 8) * 8

    @property
    def attention_width(self) -> int:
        return self.spec.heads * self.head_size

    @property
    def planes(self) -> int:
        """A cache has a plane of keys, then one of values, for each decoder layer."""
        return 2 * self.spec.decoder_layers

    @property
    def float_type(self) -> np.dtype[Any]:
        return np.dtype(np.float16 if self.precision == "float16" else np.float32)

    @property
    def cache_type(self) -> np.dtype[Any]:
        return np.dtype(np.int8) if self.int8_cache else self.float_type


@dataclass(frozen=True)
class CacheScales:
    """The value of one int8 step in each channel of the caches: [planes, heads, head_size]."""

    target: NDArray[np.float32]
    source: NDArray[np.float32]


@dataclass(frozen=True)
class Calibration:
    """What was seen while the model translated some probe sentences."""

    scales: CacheScales
    states: NDArray[np.float32]  # [steps, d_model]: what the decoder gave the output projection
