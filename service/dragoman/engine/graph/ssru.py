"""The SSRU (Kim and others 2019), which stands in for a decoder's self-attention.

    forget = sigmoid(x Wf + bf)
    cell = forget * cell_before + (1 - forget) * (x W)      the first cell_before is zero
    update = relu(cell)

All that a row remembers is its cell: one vector for each layer, which does not grow.
"""

from dragoman.engine.graph.cache_updates import CachePlanes
from dragoman.engine.graph.layers import Layers
from dragoman.engine.graph.writer import Value, integers


class SsruStep:
    """One step, which replaces each row's cell in the target cache."""

    def __init__(self, layers: Layers, positions: Value) -> None:
        self._layers = layers
        self._planes = CachePlanes(layers.graph, layers.layout.target_cache, "target")
        self._has_past = layers.has_past(positions)

    def __call__(self, states: Value, name: str) -> Value:
        layers, graph = self._layers, self._layers.graph
        both = layers.project(states, layers.side_by_side([f"{name}.forget", f"{name}.input"]))
        widths = integers(layers.spec.d_model, layers.spec.d_model)
        gate, candidate = graph.ops("Split", 2, both, widths, axis=1)
        forget = graph.op("Sigmoid", gate)
        new = graph.op("Sub", candidate, graph.op("Mul", forget, candidate))
        stored = self._planes.read_next(1)
        zero = layers.layout.float_type.type(0)
        before = graph.op("Where", self._has_past, graph.reshape(stored[0], 0, -1), zero)
        cell = graph.op("Add", graph.op("Mul", forget, before), new)
        self._planes.write_back(stored, [graph.reshape(cell, 0, 1, 1, -1)])
        return layers.widen(graph.op("Relu", cell))
