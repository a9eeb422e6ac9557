"""The encoder: source sentences in, every decoder layer's cross-attention keys and values out.

The sentences' tokens are packed end to end, so no product ever runs on padding. Only the standard
attention operators see them as a padded grid.
"""

import numpy as np

from dragoman.engine.graph.kernel_layers import KernelEncoderAttention, store_source
from dragoman.engine.graph.layers import Layers, ResidualStream, Sublayer, query_key_value
from dragoman.engine.graph.layout import Layout
from dragoman.engine.graph.writer import GraphWriter, Value, integers
from dragoman.models.weights import Weights


def build_encoder(layout: Layout, weights: Weights) -> GraphWriter:
    spec = layout.spec
    graph = GraphWriter("encoder")
    layers = Layers(graph, layout, weights)
    tokens = graph.input("tokens", np.int32, ["tokens"])
    positions = graph.input("positions", np.int32, ["tokens"])
    self_attention = encoder_attention(layers)

    stream = ResidualStream(layers, layers.embed("encoder", tokens, positions))
    for index in range(spec.encoder_layers):
        stream.apply(f"encoder.layers.{index}.self_attention", self_attention)
        stream.apply(f"encoder.layers.{index}.feed_forward", layers.feed_forward)

    planes = [
        f"decoder.layers.{index}.cross_attention.{part}"
        for index in range(spec.decoder_layers)
        for part in ("key", "value")
    ]
    states = layers.mark_pace("encoder", stream.input_of("encoder.final"), positions)
    memory = layers.into_heads(states, planes)
    if layout.kernels:
        store_source(layers, memory)
    else:
        memory = graph.reshape(memory, -1, layout.planes, spec.heads, layout.head_size)
    graph.output("memory", memory, layout.float_type)
    return graph


def encoder_attention(layers: Layers) -> Sublayer:
    """Self-attention within each sentence. It adds the inputs that say where sentences lie."""
    return KernelEncoderAttention(layers) if layers.layout.kernels else _SelfAttention(layers)


class _SelfAttention:
    def __init__(self, layers: Layers) -> None:
        self._layers = layers
        graph = layers.graph
        self._token_of_cell = graph.input("token_of_cell", np.int32, ["sentences", "longest"])
        self._cell_of_token = graph.input("cell_of_token", np.int32, ["tokens"])
        self._lengths = graph.input("lengths", np.int32, ["sentences"])
        self._columns = graph.input("columns", np.int32, ["longest"])  # 0, 1, 2...
        self._bias = None
        if (table := layers.relative_bias("encoder")) is not None:
            bias = graph.op("Gather", table.transpose(1, 0, 2)[None], self._columns, axis=2)
            self._bias = graph.op("Gather", bias, self._columns, axis=3)  # [1, heads, query, key]

    def __call__(self, states: Value, name: str) -> Value:
        layers, graph = self._layers, self._layers.graph
        packed = layers.into_heads(states, query_key_value(name))
        grid = graph.op("Gather", packed, self._token_of_cell)  # [sentences, longest, 3 * width]
        attend = self._on_gpu if layers.layout.precision == "float16" else self._on_cpu
        context = graph.reshape(attend(grid), -1, layers.layout.attention_width)
        return layers.out_of_heads(graph.op("Gather", context, self._cell_of_token), name)

    def _on_cpu(self, grid: Value) -> Value:
        """Attend with an operator that stops at each sentence's end, so padding changes nothing."""
        graph, spec = self._layers.graph, self._layers.spec
        last_positions = graph.op("Sub", self._lengths, np.int32(1))
        longest = graph.cast(graph.op("Size", self._columns), np.int32)
        return graph.ops(
            "ort.GroupQueryAttention",
            3,
            *(grid, None, None, None, None, last_positions, longest, None, None, None, self._bias),
            num_heads=spec.heads,
            kv_num_heads=spec.heads,
            scale=spec.attention_scale,
            causal=0,
        )[0]

    def _on_gpu(self, grid: Value) -> Value:
        """Attend with the operator whose fused CUDA kernels are made for padded batches."""
        graph, spec = self._layers.graph, self._layers.spec
        widths = integers(*[self._layers.layout.attention_width] * 3)
        query, key, value = graph.ops("Split", 3, grid, widths, axis=2)
        return graph.op(
            "ort.MultiHeadAttention",
            *(query, key, value, None, self._lengths, self._bias),
            num_heads=spec.heads,
            scale=spec.attention_scale,
        )
