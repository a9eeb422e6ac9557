"""Which source tokens the decoder looks at as it writes a given translation.

The fused step returns no attention weights, so this graph reads the whole translation at once with
attention spelt out. It stops at the layer whose attention follows words best: the one that was
trained to, or else the second to last.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from dragoman.graph.layers import Layers, ResidualStream, Sublayer
from dragoman.graph.layout import IMPOSSIBLE, Layout
from dragoman.graph.ssru import SsruScan
from dragoman.graph.writer import GraphWriter, Value, integers
from dragoman.model.spec import History
from dragoman.model.weights import Weights


def build_alignment(layout: Layout, weights: Weights) -> GraphWriter:
    graph = GraphWriter("alignment")
    layers = Layers(graph, layout, weights)
    tokens = graph.input("tokens", np.int32, ["target"])
    positions = graph.input("positions", np.int32, ["target"])
    attention = _PlainAttention(layers)

    stream = ResidualStream(layers, layers.embed("decoder", tokens, positions))
    spec = layout.spec
    histories: dict[History, Callable[[Value], Sublayer]] = {
        "self_attention": attention.on_target,
        "ssru": partial(SsruScan, layers),
    }
    history = histories[spec.history](positions)
    last = max(spec.decoder_layers - 2, 0) if spec.alignment_layer is None else spec.alignment_layer
    for index in range(last):
        stream.apply(f"decoder.layers.{index}.{spec.history}", history)
        stream.apply(f"decoder.layers.{index}.cross_attention", attention.on_source)
        stream.apply(f"decoder.layers.{index}.feed_forward", layers.feed_forward)
    stream.apply(f"decoder.layers.{last}.{spec.history}", history)
    name = f"decoder.layers.{last}.cross_attention"
    by_head = attention.source_weights(stream.input_of(name), name)
    graph.output("attention", graph.op("ReduceMean", by_head, integers(0), keepdims=0), np.float32)
    return graph


class _PlainAttention:
    """softmax(Q Kᵀ * scale + bias) V, in float32. Tensors are [heads, tokens, head_size]."""

    def __init__(self, layers: Layers) -> None:
        graph, layout = layers.graph, layers.layout
        self._layers = layers
        self._graph = graph
        shape = ("source", layout.planes, layout.spec.heads, layout.head_size)
        memory = graph.cast(graph.input("memory", layout.float_type, shape), np.float32)
        self._memory = graph.op("Transpose", memory, perm=[1, 2, 0, 3])
        self._next_plane = 0

    def on_target(self, positions: Value) -> Sublayer:
        graph, length = self._graph, self._layers.layout.target_length
        bias = np.triu(np.full((1, length, length), IMPOSSIBLE, np.float32), k=1)
        if (relative := self._layers.relative_bias("decoder")) is not None:
            bias = bias + relative.transpose(1, 0, 2)
        rows = graph.op("Gather", bias, positions, axis=1)
        causal_bias = graph.op("Gather", rows, positions, axis=2)

        def attend(states: Value, name: str) -> Value:
            query, key, value = (self._heads(states, name, p) for p in ("query", "key", "value"))
            scores = graph.op("Add", self._scores(query, key), causal_bias)
            return self._mix(graph.op("Softmax", scores), value, name)

        return attend

    def on_source(self, states: Value, name: str) -> Value:
        return self._mix(self.source_weights(states, name), self._take_plane(), name)

    def source_weights(self, states: Value, name: str) -> Value:
        scores = self._scores(self._heads(states, name, "query"), self._take_plane())
        return self._graph.op("Softmax", scores)

    def _take_plane(self) -> Value:
        self._next_plane += 1
        return self._graph.op("Gather", self._memory, np.int64(self._next_plane - 1))

    def _heads(self, states: Value, name: str, part: str) -> Value:
        graph = self._graph
        projected = graph.cast(self._layers.into_heads(states, [f"{name}.{part}"]), np.float32)
        by_head = graph.reshape(projected, 0, self._layers.spec.heads, -1)
        return graph.op("Transpose", by_head, perm=[1, 0, 2])

    def _scores(self, query: Value, key: Value) -> Value:
        scale = self._layers.spec.attention_scale
        return self._graph.op("ort.FusedMatMul", query, key, transB=1, alpha=scale)

    def _mix(self, weights: Value, value: Value, name: str) -> Value:
        graph = self._graph
        context = graph.op("Transpose", graph.op("MatMul", weights, value), perm=[1, 0, 2])
        context = graph.cast(graph.reshape(context, 0, -1), self._layers.layout.float_type)
        return self._layers.out_of_heads(context, name)
