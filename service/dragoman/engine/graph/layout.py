"""What the graphs and the engine that runs them must agree on."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from dragoman.models.spec import History, ModelSpec

Precision = Literal["int8", "float32", "float16"]

# A slot holds one source sentence's keys and values, and seats this many beams that read them.
SEATS = 4

# The kernels work on up to this many values at once, and take no width with some over.
LANES = 16
PANEL = 16  # the columns whose weights lie together for their product

LEXICAL_SHORTLIST, COMMONEST_TOKENS = "lexical_shortlist", "commonest_tokens"  # names of tables

# Stands for minus infinity in logits: finite, so that no sum or difference becomes NaN.
IMPOSSIBLE = -1e30


@dataclass(frozen=True)
class CacheShape:
    """A cache is [planes, entries, heads, positions, size]. An entry is a row or a slot."""

    planes: int
    heads: int
    positions: int
    size: int
    dtype: np.dtype[Any]

    @property
    def entry(self) -> tuple[int, int, int]:
        return self.heads, self.positions, self.size

    @property
    def entry_bytes(self) -> int:
        return self.planes * self.heads * self.positions * self.size * self.dtype.itemsize


@dataclass(frozen=True, kw_only=True)
class Layout:
    spec: ModelSpec
    precision: Precision
    source_length: int  # positions in the cross-attention cache
    target_length: int  # the longest output
    int8_cache: bool = False
    shortlist: bool = False  # where one can be fitted: see shortlist.py
    lexical_shortlist: bool = False  # the bundle's own, which needs the kernels
    saturating: bool = False  # whether the CPU's int8 products can overflow: see int8.py
    kernels: bool = False  # whether the graphs are for the native runner, or else for ONNX Runtime

    @property
    def head_size(self) -> int:
        """Fused attention wants keys and values of one size, in whole vectors. Zeros fill it."""
        multiple = LANES if self.kernels else 8
        return -(-max(self.spec.d_k, self.spec.d_v) // multiple) * multiple

    @property
    def attention_width(self) -> int:
        return self.spec.heads * self.head_size

    @property
    def planes(self) -> int:
        """Attention's cache has a plane of keys, then one of values, for each decoder layer."""
        return 2 * self.spec.decoder_layers

    @property
    def float_type(self) -> np.dtype[Any]:
        return np.dtype(np.float16 if self.precision == "float16" else np.float32)

    @property
    def cache_type(self) -> np.dtype[Any]:
        if self.int8_cache:
            return np.dtype(np.int8)
        return np.dtype(np.float16) if self.kernels else self.float_type

    @property
    def source_cache(self) -> CacheShape:
        return _keys_and_values(self, self.source_length)

    @property
    def target_cache(self) -> CacheShape:
        return _STATE_OF[self.spec.history](self)

    @property
    def caches(self) -> dict[str, CacheShape]:
        return {"source": self.source_cache, "target": self.target_cache}


def _keys_and_values(layout: Layout, length: int) -> CacheShape:
    if layout.kernels:  # they read all of a position's heads side by side
        return CacheShape(layout.planes, 1, length, layout.attention_width, layout.cache_type)
    return CacheShape(layout.planes, layout.spec.heads, length, layout.head_size, layout.cache_type)


def _one_vector(layout: Layout) -> CacheShape:
    return CacheShape(layout.spec.decoder_layers, 1, 1, layout.spec.d_model, layout.float_type)


# What a row must remember, by the sub-layer through which the decoder sees its past.
_STATE_OF: dict[History, Callable[[Layout], CacheShape]] = {
    "self_attention": lambda layout: _keys_and_values(layout, layout.target_length),
    "ssru": _one_vector,
}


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
