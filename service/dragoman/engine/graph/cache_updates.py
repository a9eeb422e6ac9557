"""How graphs reach a cache, which they change in place, on whichever device holds it.

The decoder sees it plane by plane. Tiny graphs fill it and move its contents.
They see the cache [planes, entries, heads, positions, head_size] as a flat list of head vectors.
A cell is one position of one entry. Its vectors, one per plane and head, lie at `cell + offsets`.
"""

from collections.abc import Sequence

import numpy as np

from dragoman.engine.graph.layout import CacheShape, Layout
from dragoman.engine.graph.writer import GraphWriter, Value


class CachePlanes:
    """A cache's planes as inputs of the decoder, and as outputs bound to the same memory."""

    def __init__(self, graph: GraphWriter, shape: CacheShape, side: str) -> None:
        self._graph = graph
        self._type = shape.dtype
        self._shape = (f"{side}_entries", *shape.entry)
        self._names = (f"{side}_cache_{plane}" for plane in range(shape.planes))

    def read_next(self, count: int) -> list[Value]:
        """The next layer's planes, such as its keys and its values."""
        return [self._graph.input(next(self._names), self._type, self._shape) for _ in range(count)]

    def write_back(self, before: Sequence[Value], after: Sequence[Value]) -> None:
        for plane, value in zip(before, after, strict=True):
            self._graph.output(f"{plane.name}_after", value, self._type)


def build_cache_write(layout: Layout) -> GraphWriter:
    """Build the graph that stores the encoder's output in the source cache."""
    graph = GraphWriter("cache_write")
    shape = ("cells", layout.planes, layout.spec.heads, layout.head_size)
    memory = graph.input("memory", layout.float_type, shape)
    if layout.int8_cache:
        memory = graph.op("QuantizeLinear", memory, np.float32(1), np.int8(0))
    cache, offsets = _cache_inputs(graph, layout.source_cache)
    _store(graph, layout.source_cache, cache, offsets, memory)
    return graph


def build_cache_copy(side: str, shape: CacheShape) -> GraphWriter:
    """Build the graph that copies cells of a cache. All are read before any is written."""
    graph = GraphWriter(f"{side}_cache_copy")
    cache, offsets = _cache_inputs(graph, shape)
    sources = graph.op("Add", graph.input("sources", np.int64, ["cells", 1]), offsets)
    _store(graph, shape, cache, offsets, graph.op("Gather", cache, sources))
    return graph


def _cache_inputs(graph: GraphWriter, shape: CacheShape) -> tuple[Value, Value]:
    cache = graph.input("cache", shape.dtype, ["vectors", shape.size])
    return cache, graph.input("offsets", np.int64, [shape.planes * shape.heads])


def _store(graph: GraphWriter, shape: CacheShape, cache: Value, offsets: Value, new: Value) -> None:
    targets = graph.op("Add", graph.input("targets", np.int64, ["cells", 1]), offsets)
    vectors = graph.reshape(new, -1, shape.size)
    updated = graph.op("ScatterND", cache, graph.reshape(targets, -1, 1), vectors)
    graph.output("cache_after", updated, shape.dtype)
