"""The decoder's attention on the compiled kernel, which lets each row name the entry it reads."""

import numpy as np

from dragoman.graph.cache_updates import CachePlanes
from dragoman.graph.layers import Layers, query_key_value
from dragoman.graph.layout import SEATS
from dragoman.graph.writer import Operand, Value

_NO_BIAS = np.zeros(0, np.float32)


class CompiledSelfAttention:
    """A row appends its key and value to its own entry of the target cache, and reads all of it."""

    def __init__(self, layers: Layers, positions: Value) -> None:
        graph, layout = layers.graph, layers.layout
        self._layers = layers
        self._planes = CachePlanes(graph, layout.target_cache, "target")
        rows = graph.cast(graph.op("Size", positions), np.int32)
        self._entries = graph.op("Range", np.int32(0), rows, np.int32(1))
        self._last = positions
        bias = layers.relative_bias("decoder")
        self._bias = graph.constant(_NO_BIAS if bias is None else bias)

    def __call__(self, states: Value, name: str) -> Value:
        layers = self._layers
        packed = layers.into_heads(states, query_key_value(name))
        context = _attend(layers, packed, self._planes, self._entries, self._last, self._bias)
        return layers.out_of_heads(context, name)


class CompiledCrossAttention:
    """A row reads the slot in which it is seated."""

    def __init__(self, layers: Layers) -> None:
        graph, layout = layers.graph, layers.layout
        self._layers = layers
        self._planes = CachePlanes(graph, layout.source_cache, "source")
        seats = graph.reshape(graph.input("seat_of_row", np.int32, ["rows", 1]), -1)
        self._slots = graph.op("Div", seats, np.int32(SEATS))
        source_last = graph.input("source_last", np.int32, ["source_entries"])
        self._last = graph.op("Gather", source_last, self._slots)

    def __call__(self, states: Value, name: str) -> Value:
        layers = self._layers
        query = layers.into_heads(states, [f"{name}.query"])
        context = _attend(layers, query, self._planes, self._slots, self._last, _NO_BIAS)
        return layers.out_of_heads(context, name)


def _attend(
    layers: Layers,
    projected: Value,
    planes: CachePlanes,
    entries: Value,
    last: Value,
    bias: Operand,
) -> Value:
    past, scale = planes.read_next(2), np.float32(layers.spec.attention_scale)
    context, *present = layers.graph.ops(
        "dragoman.Attend", 3, projected, *past, entries, last, scale, bias
    )
    planes.write_back(past, present)
    return context
