"""BERT: the Transformer's encoder alone, with a norm after its embeddings and no decoder.

Tokens are packed end to end, as in `encoder.py`. Their vectors are an input, with those of their
positions, because a multilingual table is far larger than the layers and little of it is ever read.
"""

import numpy as np

from dragoman.engine.graph.encoder import encoder_attention
from dragoman.engine.graph.layers import Layers, ResidualStream, add_and_normalise
from dragoman.engine.graph.layout import Layout
from dragoman.engine.graph.writer import GraphWriter
from dragoman.models.weights import Weights


def build_bert(layout: Layout, weights: Weights) -> GraphWriter:
    spec = layout.spec
    graph = GraphWriter("bert")
    layers = Layers(graph, layout, weights)
    vectors = graph.input("vectors", np.float32, ["tokens", spec.d_model])
    signals = graph.input("signals", np.float32, ["tokens", spec.d_model])
    self_attention = encoder_attention(layers)

    norm = [weights[f"encoder.embedding_norm.{part}"] for part in ("weight", "bias")]
    embedded, _ = add_and_normalise(layers, vectors, signals, norm)
    stream = ResidualStream(layers, embedded)
    for index in range(spec.encoder_layers):
        stream.apply(f"encoder.layers.{index}.self_attention", self_attention)
        stream.apply(f"encoder.layers.{index}.feed_forward", layers.feed_forward)
    graph.output("states", stream.input_of("encoder.final"), np.float32)
    return graph
