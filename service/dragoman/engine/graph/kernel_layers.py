"""Attention and the SSRU on the native runner's kernels.

A KV cache reaches them as one address for each row, so no cache ever has to move.
"""

from itertools import count

import numpy as np

from dragoman.engine.graph.layers import NOTHING, Layers, query_key_value
from dragoman.engine.graph.layout import LANES
from dragoman.engine.graph.projection import Floats
from dragoman.engine.graph.writer import Operand, Value
from dragoman.models.spec import Stack


class KernelEncoderAttention:
    """The encoder's self-attention, within sentences that lie between two of the `starts`."""

    def __init__(self, layers: Layers) -> None:
        self._layers = layers
        self._starts = layers.graph.input("starts", np.int32, ["bounds"])
        self._bias = layers.graph.constant(_relative_bias(layers, "encoder"))

    def __call__(self, states: Value, name: str) -> Value:
        layers, spec = self._layers, self._layers.spec
        context = layers.graph.op(
            "kernel.attend_in_sentences",
            layers.into_heads(states, query_key_value(name)),
            *(self._starts, np.int32(spec.heads), np.float32(spec.attention_scale), self._bias),
        )
        return layers.out_of_heads(context, name)


def store_source(layers: Layers, memory: Value) -> None:
    """Write the encoder's keys and values into each sentence's KV cache."""
    graph = layers.graph
    graph.ops(
        "kernel.store_source",
        0,
        memory,
        graph.input("starts", np.int32, ["bounds"]),
        graph.input("source_caches", np.uint64, ["sentences"]),
        np.int32(layers.spec.decoder_layers),
        np.int32(layers.layout.cache_type.itemsize),
    )


class KernelSelfAttention:
    """The decoder's self-attention: a row appends to its own KV cache, and reads all of it."""

    def __init__(self, layers: Layers, positions: Value) -> None:
        self._layers = layers
        self._caches = layers.graph.input("target_caches", np.uint64, ["rows"])
        self._positions = positions
        self._bias = layers.graph.constant(_relative_bias(layers, "decoder"))
        self._numbers = count()

    def __call__(self, states: Value, name: str) -> Value:
        layers = self._layers
        context = layers.graph.op(
            "kernel.attend_to_target",
            *(layers.into_heads(states, query_key_value(name)), self._caches, self._positions),
            *_settings(layers, next(self._numbers)),
            *(np.int32(layers.layout.target_length), self._bias),
        )
        return layers.out_of_heads(context, name)


class KernelCrossAttention:
    """Cross-attention. The alignment layer's weights are the step's output `attention`."""

    def __init__(self, layers: Layers) -> None:
        self._layers = layers
        self._caches = layers.graph.input("source_caches", np.uint64, ["rows"])
        self._lengths = layers.graph.input("source_lengths", np.int32, ["rows"])
        self._numbers = count()

    def __call__(self, states: Value, name: str) -> Value:
        layers, number = self._layers, next(self._numbers)
        context, attention = layers.graph.ops(
            "kernel.attend_to_source",
            2,
            *(layers.into_heads(states, [f"{name}.query"]), self._caches, self._lengths),
            *_settings(layers, number),
        )
        if number == layers.spec.aligning_layer:
            layers.graph.output("attention", attention, np.float32)
        return layers.out_of_heads(context, name)


class KernelSsru:
    def __init__(self, layers: Layers, positions: Value) -> None:
        self._layers = layers
        self._caches = layers.graph.input("target_caches", np.uint64, ["rows"])
        self._positions = positions
        self._numbers = count()

    def __call__(self, states: Value, name: str) -> Value:
        layers, number = self._layers, np.int32(next(self._numbers))
        both = layers.project(states, layers.side_by_side([f"{name}.forget", f"{name}.input"]))
        return layers.graph.op("kernel.ssru", both, self._caches, self._positions, number)


def _settings(layers: Layers, layer: int) -> list[Operand]:
    """The operands that both of the decoder's attention kernels take."""
    spec, item_bytes = layers.spec, layers.layout.cache_type.itemsize
    scale = np.float32(spec.attention_scale)
    return [np.int32(layer), np.int32(spec.heads), scale, np.int32(item_bytes)]


def _relative_bias(layers: Layers, stack: Stack) -> Floats:
    """The bias in whole vectors: of queries for the encoder, and of keys for the decoder."""
    if (bias := layers.relative_bias(stack)) is None:
        return NOTHING
    bias = bias.transpose(2, 1, 0) if stack == "encoder" else bias
    return np.pad(bias, ((0, 0), (0, 0), (0, -len(bias) % LANES))).astype(np.float32)
