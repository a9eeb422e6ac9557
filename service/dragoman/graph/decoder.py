"""One step of the decoder: each row reads its last token, and every row is at its own position.

A row is one beam, and owns a row of the target cache, which attention extends in place. A slot is
one sentence in the source cache, which its beams share.
"""

import numpy as np

from dragoman.graph.compiled_attention import CompiledCrossAttention, CompiledSelfAttention
from dragoman.graph.grouped_attention import GroupedCrossAttention, GroupedSelfAttention
from dragoman.graph.layers import Layers, ResidualStream, Sublayer
from dragoman.graph.layout import Layout
from dragoman.graph.writer import GraphWriter
from dragoman.model.weights import Weights


def build_decoder(layout: Layout, weights: Weights) -> GraphWriter:
    graph = GraphWriter("decoder")
    layers = Layers(graph, layout, weights)
    tokens = graph.input("tokens", np.int32, ["rows"])
    positions = graph.input("positions", np.int32, ["rows"])
    self_attention: Sublayer
    cross_attention: Sublayer
    if layout.kernels and layout.int8_cache:
        self_attention = CompiledSelfAttention(layers, positions)
        cross_attention = CompiledCrossAttention(layers)
    else:
        self_attention = GroupedSelfAttention(layers, positions)
        cross_attention = GroupedCrossAttention(layers)

    stream = ResidualStream(layers, layers.embed("decoder", tokens, positions))
    for index in range(layout.spec.decoder_layers):
        stream.apply(f"decoder.layers.{index}.self_attention", self_attention)
        stream.apply(f"decoder.layers.{index}.cross_attention", cross_attention)
        stream.apply(f"decoder.layers.{index}.feed_forward", layers.feed_forward)
    graph.output("states", stream.input_of("decoder.final"), layout.float_type)
    return graph
