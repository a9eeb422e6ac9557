"""The cross-attention weights of a step that ran on ONNX Runtime, from which words are aligned.

Its fused attention keeps them to itself. So the step hands on the alignment layer's queries, and
this small graph scores them against the cached keys, in the steps where a sentence wants that.
"""

import numpy as np

from dragoman.engine.graph.layout import IMPOSSIBLE, SEATS, Layout
from dragoman.engine.graph.writer import GraphWriter


def build_attention_weights(layout: Layout) -> GraphWriter:
    graph = GraphWriter("attention_weights")
    heads, length = layout.spec.heads, layout.source_length
    queries = graph.input("queries", layout.float_type, ["entries", heads, SEATS, layout.head_size])
    keys = graph.input("keys", layout.cache_type, ["entries", *layout.source_cache.entry])
    if layout.int8_cache:
        keys = graph.cast(keys, layout.float_type)
    scores = graph.op("ort.FusedMatMul", queries, keys, transB=1, alpha=layout.spec.attention_scale)

    up_to = np.tri(length, dtype=bool)[:, None, None, :]
    present = graph.op("Gather", up_to, graph.input("source_last", np.int32, ["entries"]))
    scores = graph.op("Where", present, graph.cast(scores, np.float32), np.float32(IMPOSSIBLE))
    by_head = graph.reshape(graph.op("Softmax", scores), 0, heads, -1)
    # A product takes the mean of the heads, since CUDA's ReduceMean would call cuDNN.
    by_seat = graph.op("MatMul", np.full((1, heads), 1 / heads, np.float32), by_head)
    seats = graph.input("seat_of_row", np.int32, ["rows"])
    attention = graph.op("Gather", graph.reshape(by_seat, -1, length), seats)
    graph.output("attention", attention, np.float32)
    return graph
