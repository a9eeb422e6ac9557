"""The decoder's attention on ONNX Runtime's GroupQueryAttention, for any device and precision."""

from itertools import count

import numpy as np

from dragoman.engine.graph.cache_updates import CachePlanes
from dragoman.engine.graph.layers import Layers, query_key_value
from dragoman.engine.graph.layout import SEATS
from dragoman.engine.graph.writer import Value


class _Cache:
    """Attention over one cache. Each call takes the next layer's two planes."""

    def __init__(self, layers: Layers, side: str) -> None:
        self._layers = layers
        shape = layers.layout.caches[side]
        self._length = shape.positions
        self._planes = CachePlanes(layers.graph, shape, side)

    def attend(
        self, query: Value, new: Value | None, last: Value, bias: Value | None, *, seats: int
    ) -> Value:
        """Attend up to each entry's `last` position. `new` is None if `query` packs all three."""
        graph, layout, spec = self._layers.graph, self._layers.layout, self._layers.spec
        past = self._planes.read_next(2)

        # The capacity stands for the total length: a captured CUDA graph would freeze any other.
        inputs = [query, new, new, *past, last, np.int32(self._length), None, None, None, bias]
        quantisation = {}
        if layout.int8_cache:
            inputs += [None, *np.ones((2, 1), np.float32)]  # the scales are in the weights
            quantisation = {
                "k_quant_type": "PER_TENSOR",
                "v_quant_type": "PER_TENSOR",
                "kv_cache_bit_width": 8,
            }
        context, *present = graph.ops(
            "ort.GroupQueryAttention",
            3,
            *inputs,
            num_heads=spec.heads * seats,
            kv_num_heads=spec.heads,
            scale=spec.attention_scale,
            **quantisation,
        )
        self._planes.write_back(past, present)
        return context


class GroupedSelfAttention:
    def __init__(self, layers: Layers, positions: Value) -> None:
        self._layers = layers
        self._positions = positions
        self._cache = _Cache(layers, "target")
        self._bias = None
        if (table := layers.relative_bias("decoder")) is not None:
            # [rows, heads, 1, target_length]
            self._bias = layers.graph.op("Gather", table[:, :, None, :], positions)

    def __call__(self, states: Value, name: str) -> Value:
        layers, graph = self._layers, self._layers.graph
        packed = graph.reshape(layers.into_heads(states, query_key_value(name)), 0, 1, -1)
        context = self._cache.attend(packed, None, self._positions, self._bias, seats=1)
        return layers.out_of_heads(graph.reshape(context, 0, -1), name)


class GroupedCrossAttention:
    """Cross-attention, with a slot's beams as query heads that share its keys and values."""

    def __init__(self, layers: Layers) -> None:
        graph, layout = layers.graph, layers.layout
        self._layers = layers
        self._cache = _Cache(layers, "source")
        self._numbers = count()
        self._last = graph.input("source_last", np.int32, ["source_entries"])
        self._no_new_keys = graph.input(
            "no_new_keys", layout.float_type, ["source_entries", 0, layout.attention_width]
        )
        # Queries go from [row, head] order to [slot, head, seat] order, and their results back.
        heads = np.arange(layout.spec.heads, dtype=np.int32)
        row_of_seat = graph.input("row_of_seat", np.int32, ["source_entries", 1, SEATS])
        first_head = graph.op("Mul", row_of_seat, np.int32(len(heads)))
        self._to_seats = graph.op("Add", first_head, heads[:, None])
        seat_of_row = graph.input("seat_of_row", np.int32, ["rows", 1])
        slot = graph.op("Div", seat_of_row, np.int32(SEATS))
        skipped = graph.op("Mul", slot, np.int32(SEATS * (len(heads) - 1)))
        self._to_rows = graph.op("Add", graph.op("Add", seat_of_row, skipped), heads * SEATS)

    def __call__(self, states: Value, name: str) -> Value:
        layers, graph = self._layers, self._layers.graph
        width = layers.layout.attention_width
        query = layers.into_heads(states, [f"{name}.query"])
        query = self._reorder(query, self._to_seats)
        if next(self._numbers) == layers.spec.aligning_layer:  # for attention_weights.py
            graph.output("queries", query, layers.layout.float_type)
        query = graph.reshape(query, -1, 1, SEATS * width)
        context = self._cache.attend(query, self._no_new_keys, self._last, None, seats=SEATS)
        context = graph.reshape(self._reorder(context, self._to_rows), -1, width)
        return layers.out_of_heads(context, name)

    def _reorder(self, heads: Value, order: Value) -> Value:
        graph = self._layers.graph
        return graph.op("Gather", graph.reshape(heads, -1, self._layers.layout.head_size), order)
