"""The sub-layers that have a compiled kernel of their own: attention, and the SSRU."""

import numpy as np

from dragoman.graph.cache_updates import CachePlanes
from dragoman.graph.layers import Layers, query_key_value
from dragoman.graph.layout import LANES
from dragoman.graph.projection import Floats
from dragoman.graph.writer import Operand, Value
from dragoman.model.spec import Stack

_NO_BIAS = np.zeros(0, np.float32)


class CompiledEncoderAttention:
    """Each token attends to its own sentence, which lies between two of the `starts`."""

    def __init__(self, layers: Layers) -> None:
        self._layers = layers
        self._starts = layers.graph.input("starts", np.int32, ["bounds"])
        self._bias = layers.graph.constant(_relative_bias(layers, "encoder"))

    def __call__(self, states: Value, name: str) -> Value:
        layers, spec = self._layers, self._layers.spec
        context = layers.graph.op(
            "dragoman.AttendInSentences",
            layers.into_heads(states, query_key_value(name)),
            *(self._starts, np.int32(spec.heads), np.float32(spec.attention_scale), self._bias),
        )
        return layers.out_of_heads(context, name)


class CompiledSelfAttention:
    """A row appends its key and value to its own entry of the target cache, and reads all of it."""

    def __init__(self, layers: Layers, positions: Value) -> None:
        graph = layers.graph
        self._layers = layers
        self._planes = CachePlanes(graph, layers.layout.target_cache, "target")
        self._entries = graph.input("row_numbers", np.int32, ["rows"])
        self._last = positions
        self._bias = graph.constant(_relative_bias(layers, "decoder"))

    def __call__(self, states: Value, name: str) -> Value:
        layers = self._layers
        packed = layers.into_heads(states, query_key_value(name))
        context = _attend(layers, packed, self._planes, self._entries, self._last, self._bias)
        return layers.out_of_heads(context, name)


class CompiledCrossAttention:
    """A row names the entry of the source cache that it reads, so no entry ever has to move."""

    def __init__(self, layers: Layers) -> None:
        graph = layers.graph
        self._layers = layers
        self._planes = CachePlanes(graph, layers.layout.source_cache, "source")
        self._entries = graph.input("entry_of_row", np.int32, ["rows"])
        self._last = graph.input("source_last", np.int32, ["source_entries"])

    def __call__(self, states: Value, name: str) -> Value:
        layers = self._layers
        query = layers.into_heads(states, [f"{name}.query"])
        context = _attend(layers, query, self._planes, self._entries, self._last, _NO_BIAS)
        return layers.out_of_heads(context, name)


class CompiledSsru:
    def __init__(self, layers: Layers, positions: Value) -> None:
        self._layers = layers
        self._planes = CachePlanes(layers.graph, layers.layout.target_cache, "target")
        self._positions = positions

    def __call__(self, states: Value, name: str) -> Value:
        layers, cells = self._layers, self._planes.read_next(1)
        both = layers.project(states, layers.side_by_side([f"{name}.forget", f"{name}.input"]))
        update, *after = layers.graph.ops("dragoman.Ssru", 2, both, *cells, self._positions)
        self._planes.write_back(cells, after)
        return update


def _attend(
    layers: Layers,
    projected: Value,
    planes: CachePlanes,
    entries: Value,
    last: Value,
    bias: Operand,
) -> Value:
    past, scale = planes.read_next(2), np.float32(layers.spec.attention_scale)
    operator = "dragoman.AttendInt8" if layers.layout.int8_cache else "dragoman.AttendFloat16"
    context, *present = layers.graph.ops(
        operator, 3, projected, *past, entries, last, np.int32(layers.spec.heads), scale, bias
    )
    planes.write_back(past, present)
    return context


def _relative_bias(layers: Layers, stack: Stack) -> Floats:
    """[query, heads, key], with the keys in whole vectors. Empty if the model has none."""
    if (bias := layers.relative_bias(stack)) is None:
        return _NO_BIAS
    return np.pad(bias, ((0, 0), (0, 0), (0, -len(bias) % LANES))).astype(np.float32)
