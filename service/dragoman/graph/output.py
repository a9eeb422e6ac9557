"""From the decoder's states to each row's best next tokens, so that no logits leave the device."""

import numpy as np

from dragoman.graph.layers import Layers, Projection
from dragoman.graph.layout import IMPOSSIBLE, Layout
from dragoman.graph.writer import GraphWriter
from dragoman.model.weights import Weights, output_name


def build_output(layout: Layout, weights: Weights) -> GraphWriter:
    spec = layout.spec
    graph = GraphWriter("output")
    states = graph.input("states", layout.float_type, ["rows", spec.d_model])
    count = graph.input("count", np.int64, [1])
    weight = weights[output_name(spec)] * np.float32(spec.output_scale)
    bias = np.zeros(len(weight), np.float32) + weights.get("output.bias", 0)
    bias[spec.pad_id] = IMPOSSIBLE
    logits = Layers(graph, layout, weights).project(states, Projection(weight))
    logits = graph.op("Add", graph.cast(logits, np.float32), bias)
    log_probs, tokens = graph.ops("TopK", 2, graph.op("LogSoftmax", logits), count)
    graph.output("log_probs", log_probs, np.float32)
    graph.output("tokens", tokens, np.int64)
    return graph
