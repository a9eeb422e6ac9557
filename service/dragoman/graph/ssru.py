"""The SSRU (Kim and others 2019), which stands in for a decoder's self-attention.

    forget = sigmoid(x Wf + bf)
    cell = forget * cell_before + (1 - forget) * (x W)      the first cell_before is zero
    update = relu(cell)

All that a row remembers is its cell: one vector for each layer, which does not grow.
"""

import numpy as np

from dragoman.graph.cache_updates import CachePlanes
from dragoman.graph.layers import Layers
from dragoman.graph.writer import Value, integers


class SsruStep:
    """One step, which replaces each row's cell in the target cache."""

    def __init__(self, layers: Layers, positions: Value) -> None:
        self._layers = layers
        self._planes = CachePlanes(layers.graph, layers.layout.target_cache, "target")
        self._has_past = layers.has_past(positions)

    def __call__(self, states: Value, name: str) -> Value:
        layers, graph = self._layers, self._layers.graph
        forget, new = _forget_and_new(layers, states, name)
        stored = self._planes.read_next(1)
        zero = layers.layout.float_type.type(0)
        before = graph.op("Where", self._has_past, graph.reshape(stored[0], 0, -1), zero)
        cell = graph.op("Add", graph.op("Mul", forget, before), new)
        self._planes.write_back(stored, [graph.reshape(cell, 0, 1, 1, -1)])
        return layers.widen(graph.op("Relu", cell))


class SsruScan:
    """A whole sentence at once, as a prefix scan: each round doubles how far a cell looks back."""

    def __init__(self, layers: Layers, positions: Value) -> None:
        self._layers = layers
        self._has_past = layers.has_past(positions)
        places = np.arange(layers.layout.target_length)
        self._earlier = [
            layers.graph.op("Gather", np.maximum(places - 2**power, 0), positions)
            for power in range((len(places) - 1).bit_length())
        ]

    def __call__(self, states: Value, name: str) -> Value:
        layers, graph = self._layers, self._layers.graph
        forget, cells = _forget_and_new(layers, states, name)
        # `kept` is the share of an earlier cell that is left. None comes from before the start.
        kept = graph.op("Where", self._has_past, forget, layers.layout.float_type.type(0))
        for earlier in self._earlier:
            cells = graph.op(
                "Add", cells, graph.op("Mul", kept, graph.op("Gather", cells, earlier))
            )
            kept = graph.op("Mul", kept, graph.op("Gather", kept, earlier))
        return layers.widen(graph.op("Relu", cells))


def _forget_and_new(layers: Layers, states: Value, name: str) -> tuple[Value, Value]:
    """The forget gate, and what this step adds to the cell."""
    graph, width = layers.graph, layers.spec.d_model
    both = layers.project(states, layers.side_by_side([f"{name}.forget", f"{name}.input"]))
    gate, candidate = graph.ops("Split", 2, both, integers(width, width), axis=1)
    forget = graph.op("Sigmoid", gate)
    return forget, graph.op("Sub", candidate, graph.op("Mul", forget, candidate))
