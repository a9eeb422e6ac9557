"""One step of the decoder: each row reads its last token, and every row is at its own position.

A row is one beam, and owns a row of the target cache, which the step changes in place. A slot is
one sentence in the source cache, which its beams share.
"""

from collections.abc import Callable

import numpy as np

from dragoman.graph.compiled_attention import CompiledCrossAttention, CompiledSelfAttention
from dragoman.graph.grouped_attention import GroupedCrossAttention, GroupedSelfAttention
from dragoman.graph.layers import Layers, ResidualStream, Sublayer
from dragoman.graph.layout import Layout
from dragoman.graph.ssru import SsruStep
from dragoman.graph.writer import GraphWriter, Value
from dragoman.model.spec import History
from dragoman.model.weights import Weights

_Histories = dict[History, Callable[[Layers, Value], Sublayer]]
_STANDARD: _Histories = {"self_attention": GroupedSelfAttention, "ssru": SsruStep}
_COMPILED: _Histories = {"self_attention": CompiledSelfAttention, "ssru": SsruStep}


def build_decoder(layout: Layout, weights: Weights) -> GraphWriter:
    graph = GraphWriter("decoder")
    layers = Layers(graph, layout, weights)
    tokens = graph.input("tokens", np.int32, ["rows"])
    positions = graph.input("positions", np.int32, ["rows"])
    compiled = layout.kernels and layout.int8_cache
    history = (_COMPILED if compiled else _STANDARD)[layout.spec.history](layers, positions)
    cross_attention = (CompiledCrossAttention if compiled else GroupedCrossAttention)(layers)

    stream = ResidualStream(layers, layers.embed("decoder", tokens, positions))
    for index in range(layout.spec.decoder_layers):
        stream.apply(f"decoder.layers.{index}.{layout.spec.history}", history)
        stream.apply(f"decoder.layers.{index}.cross_attention", cross_attention)
        stream.apply(f"decoder.layers.{index}.feed_forward", layers.feed_forward)
    graph.output("states", stream.input_of("decoder.final"), layout.float_type)
    return graph
