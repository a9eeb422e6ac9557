"""How graphs reach a cache, which they change in place, on whichever device holds it.

The decoder sees it plane by plane. Two tiny graphs fill it and move its contents.
Both see the cache [planes, entries, heads, positions, head_size] as a flat list of head vectors.
A cell is one position of one entry. Its vectors, one per plane and head, lie at `cell + offsets`.
"""

from collections.abc import Sequence

import numpy as np

from dragoman.graph.layout import Layout
from dragoman.graph.writer import GraphWriter, Value


class CachePlanes:
    """A cache's planes as inputs of the decoder, and as outputs bound to the same memory."""

    def __init__(self, graph: GraphWriter, layout: Layout, side: str, length: int) -> None:
        self._graph = graph
        self._type = layout.cache_type
        self._shape = (f"{side}_entries", layout.spec.heads, length, layout.head_size)
        self._names = (f"{side}_cache_{plane}" for plane in range(layout.planes))

    def read_next(self) -> list[Value]:
        """The next layer's keys and values."""
        return [self._graph.input(next(self._names), self._type, self._shape) for _ in range(2)]

    def write_back(self, before: Sequence[Value], after: Sequence[Value]) -> None:
        for plane, value in zip(before, after, strict=True):
            self._graph.output(f"{plane.name}_after", value, self._type)


def build_cache_write(layout: Layout) -> GraphWriter:
    """Stores the encoder's output."""
    graph = GraphWriter("cache_write")
    shape = ("cells", layout.planes, layout.spec.heads, layout.head_size)
    memory = graph.input("memory", layout.float_type, shape)
    if layout.int8_cache:
        memory = graph.op("QuantizeLinear", memory, np.float32(1), np.int8(0))
    cache, offsets = _cache_inputs(graph, layout)
    _store(graph, layout, cache, offsets, memory)
    return graph


def build_cache_copy(layout: Layout) -> GraphWriter:
    """Copies cells. All are read before any is written."""
    graph = GraphWriter("cache_copy")
    cache, offsets = _cache_inputs(graph, layout)
    sources = graph.op("Add", graph.input("sources", np.int64, ["cells", 1]), offsets)
    _store(graph, layout, cache, offsets, graph.op("Gather", cache, sources))
    return graph


def _cache_inputs(graph: GraphWriter, layout: Layout) -> tuple[Value, Value]:
    cache = graph.input("cache", layout.cache_type, ["vectors", layout.head_size])
    return cache, graph.input("offsets", np.int64, [layout.planes * layout.spec.heads])


def _store(graph: GraphWriter, layout: Layout, cache: Value, offsets: Value, new: Value) -> None:
    targets = graph.op("Add", graph.input("targets", np.int64, ["cells", 1]), offsets)
    vectors = graph.reshape(new, -1, layout.head_size)
    updated = graph.op("ScatterND", cache, graph.reshape(targets, -1, 1), vectors)
    graph.output("cache_after", updated, layout.cache_type)
