"""The parts that the encoder and the decoder have in common. States are [tokens, d_model]."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, get_args

import numpy as np
from numpy.typing import DTypeLike, NDArray

from dragoman.engine.graph import int8
from dragoman.engine.graph.layout import Layout
from dragoman.engine.graph.packing import pack, pack_sparse
from dragoman.engine.graph.projection import Projection
from dragoman.engine.graph.writer import GraphWriter, Value
from dragoman.models.positions import pace_channels, pace_signals, relative_buckets, sinusoids
from dragoman.models.spec import Activation, Stack
from dragoman.models.weights import Weights, embedding_name, step_name

Sublayer = Callable[[Value, str], Value]  # from states and the sub-layer's name to its update

NOTHING = np.zeros(0, np.float32)  # stands for an operand that a kernel can do without


class Layers:
    def __init__(self, graph: GraphWriter, layout: Layout, weights: Weights) -> None:
        self.graph = graph
        self.layout = layout
        self.spec = layout.spec
        self.weights = weights
        # No norm ever rescales a pre-norm model's residual stream: T5's grows past float16's range.
        wide = self.spec.norm_place == "pre"
        self.stream_type = np.dtype(np.float32) if wide else layout.float_type

    def embed(self, stack: Stack, tokens: Value, positions: Value) -> Value:
        states = self._embed(stack, tokens, positions)
        return self.mark_pace(stack, states, positions) if stack == "decoder" else states

    def mark_pace(self, stack: Stack, states: Value, positions: Value) -> Value:
        """Write the pace's signal, if any, into the encoder's output or the decoder's input."""
        if not self.spec.pace:
            return states
        dtype = self.stream_type if stack == "decoder" else self.layout.float_type
        signals = pace_signals(self.spec, stack, self._length(stack)).astype(dtype)
        if self.layout.kernels:
            own_channels = signals[:, pace_channels(self.spec)]
            return self.graph.op("kernel.mark_pace", states, positions, own_channels)
        signal = self.graph.op("Gather", signals, positions)
        return self.graph.op("Where", pace_channels(self.spec), signal, states)

    def _embed(self, stack: Stack, tokens: Value, positions: Value) -> Value:
        graph, spec, matrix = self.graph, self.spec, embedding_name(self.spec, stack)
        signals, step = self._signals(stack), self.weights.get(step_name(matrix))
        starts_empty = stack == "decoder" and not spec.embed_start
        if self.layout.kernels:
            table, length = self.table(matrix), self._length(stack)
            factors = np.full(length, spec.embedding_scale, np.float32)
            factors *= 1 if step is None else step
            factors[0] *= not starts_empty
            if signals is None:
                signals = np.zeros((length, spec.d_model), np.float32)
            item_bytes = np.int32(graph.tables[matrix].itemsize)
            return graph.op("kernel.embed", tokens, positions, table, item_bytes, factors, signals)
        states = self.look_up(matrix, tokens, self.stream_type)
        if spec.scale_embeddings:
            states = graph.op("Mul", states, self.stream_type.type(spec.embedding_scale))
        if starts_empty:
            states = graph.op("Where", self.has_past(positions), states, self.stream_type.type(0))
        if signals is None:
            return states
        return graph.op("Add", states, graph.op("Gather", signals, positions))

    def _signals(self, stack: Stack) -> NDArray[np.floating] | None:
        """[position, d_model], for models that add something to a token for where it stands."""
        if self.spec.positions == "relative":
            return None
        if self.spec.positions == "learned":
            return self.weights[f"{stack}.positions.weight"].astype(self.stream_type)
        return sinusoids(self.spec, self._length(stack)).astype(self.stream_type)

    def has_past(self, positions: Value) -> Value:
        """[rows, 1]: false at the decoder's first position."""
        later = np.arange(self.layout.target_length)[:, None] > 0
        return self.graph.op("Gather", later, positions)

    def look_up(self, matrix: str, tokens: Value, dtype: DTypeLike) -> Value:
        vectors = self.graph.cast(self.graph.op("Gather", self.table(matrix), tokens), dtype)
        step = self.weights.get(step_name(matrix))
        return vectors if step is None else self.graph.op("Mul", vectors, step.astype(dtype))

    def table(self, matrix: str) -> Value:
        if step_name(matrix) in self.weights:
            return self.graph.table(matrix, self.weights[matrix])
        stored_type = np.float32 if self.layout.precision == "float32" else np.float16
        return self.graph.table(matrix, self.weights[matrix].astype(stored_type))

    def relative_bias(self, stack: Stack) -> NDArray[np.floating] | None:
        """[query, heads, key], for models whose self-attention is told of distances."""
        if self.spec.positions != "relative":
            return None
        buckets = relative_buckets(self.spec, stack, self._length(stack))
        bias = self.weights[f"{stack}.relative_bias.weight"][buckets].transpose(0, 2, 1)
        return bias.astype(self.layout.float_type)

    def project(self, states: Value, projection: Projection, *, relu: bool = False) -> Value:
        """The projection of `states`, or of their positive part."""
        graph, dtype = self.graph, self.layout.float_type
        if self.layout.kernels:
            assert not relu, "the kernel feed_forward has the only ReLU"
            return graph.op("kernel.project", states, self.pack(projection))
        if self.layout.precision == "int8":
            rows = int8.quantise_rows(graph, states, relu=relu)
            product = int8.multiply(graph, rows, projection, saturating=self.layout.saturating)
        else:
            states = graph.op("Relu", states) if relu else states
            product = graph.op("MatMul", states, projection.weight.T.astype(dtype))
        if projection.bias is None:
            return product
        return graph.op("Add", product, projection.bias.astype(dtype))

    def pack(self, projection: Projection) -> NDArray[np.uint8]:
        return pack(projection, saturating=self.layout.saturating)

    def into_heads(self, states: Value, names: Sequence[str]) -> Value:
        """Query, key or value projections side by side, in one product."""
        parts = [self._named(name).with_outputs(self._pad_heads) for name in names]
        return self.project(states, Projection.joined(parts))

    def side_by_side(self, names: Sequence[str]) -> Projection:
        return Projection.joined([self._named(name) for name in names])

    def out_of_heads(self, context: Value, attention: str) -> Value:
        """An attention block's output projection, ready to join the residual stream."""
        output = self._named(f"{attention}.output")
        padded = replace(output, weight=self._pad_heads(output.weight.T).T)
        return self.widen(self.project(context, padded))

    def feed_forward(self, states: Value, name: str) -> Value:
        graph, spec = self.graph, self.spec
        expand, contract = self._named(f"{name}.expand"), self._named(f"{name}.contract")
        plain_relu = spec.activation == "relu" and not spec.gated
        if plain_relu and self.layout.kernels:
            packed = self.pack(expand), self.pack(contract), pack_sparse(contract)
            return graph.ops("kernel.feed_forward", 2, states, *packed)[0]
        hidden = self.project(states, expand)
        if plain_relu and not self._mixes_types:
            return self.project(hidden, contract, relu=True)
        if spec.gated:
            hidden = self._activate(self.project(states, self._named(f"{name}.gate")), hidden)
        else:
            hidden = self._activate(hidden)
        if not self._mixes_types:
            return self.project(hidden, contract)
        # This product is where T5 overflows float16, so it runs in the stream's float32.
        update = graph.op("MatMul", hidden, contract.weight.T)
        return update if contract.bias is None else graph.op("Add", update, contract.bias)

    def widen(self, value: Value) -> Value:
        return self.graph.cast(value, self.stream_type) if self._mixes_types else value

    def narrow(self, value: Value) -> Value:
        return self.graph.cast(value, self.layout.float_type) if self._mixes_types else value

    @property
    def _mixes_types(self) -> bool:
        return bool(self.stream_type != self.layout.float_type)

    def _activate(self, value: Value, factors: Value | None = None) -> Value:
        if self.layout.kernels:
            kind = np.int32(get_args(Activation).index(self.spec.activation))
            return self.graph.op("kernel.activate", value, factors or NOTHING, kind)
        activated = self.widen(self._activation(value))
        return self.graph.op("Mul", activated, self.widen(factors)) if factors else activated

    def _activation(self, value: Value) -> Value:
        match self.spec.activation:
            case "relu":
                return self.graph.op("Relu", value)
            case "gelu":
                return self.graph.op("Gelu", value)
            case "gelu_tanh":
                return self.graph.op("Gelu", value, approximate="tanh")
            case "swish":  # the standard Swish operator has no CUDA kernel
                return self.graph.op("ort.QuickGelu", value, alpha=1.0)

    def _named(self, name: str) -> Projection:
        return Projection.of(self.weights, f"{name}.weight", self.weights.get(f"{name}.bias"))

    def _pad_heads(self, array: NDArray[Any]) -> NDArray[Any]:
        """[heads * size, ...] to [heads * head_size, ...]"""
        by_head = array.reshape(self.spec.heads, -1, *array.shape[1:])
        padded = np.zeros((self.spec.heads, self.layout.head_size, *array.shape[1:]), array.dtype)
        padded[:, : by_head.shape[1]] = by_head
        return padded.reshape(-1, *array.shape[1:])

    def _length(self, stack: Stack) -> int:
        return self.layout.source_length if stack == "encoder" else self.layout.target_length


class ResidualStream:
    """Wraps sub-layers in their residual sums and norms, each pair fused into one node.

    Post-norm is x = norm(x + sublayer(x)). Pre-norm is x = x + sublayer(norm(x)), where the sum
    waits for the next sub-layer's norm.
    """

    def __init__(self, layers: Layers, embedded: Value) -> None:
        self._layers = layers
        self._states = embedded
        self._update: Value | None = None

    def apply(self, name: str, sublayer: Sublayer) -> None:
        self._update = sublayer(self.input_of(name), name)
        if self._layers.spec.norm_place == "post":
            self._states = self._add_and_normalise(f"{name}_norm")

    def input_of(self, name: str) -> Value:
        """What the named sub-layer reads. A stack's result is the input of `<stack>.final`."""
        if self._layers.spec.norm_place == "post":
            return self._states
        return self._layers.narrow(self._add_and_normalise(f"{name}_norm"))

    def _add_and_normalise(self, norm: str) -> Value:
        layers, spec = self._layers, self._layers.spec
        parameters = [
            layers.weights[f"{norm}.{part}"].astype(layers.stream_type)
            for part in (["weight"] if spec.norm_kind == "rms" else ["weight", "bias"])
        ]
        normalised, self._states = add_and_normalise(layers, self._states, self._update, parameters)
        self._update = None
        return normalised


def add_and_normalise(
    layers: Layers, states: Value, update: Value | None, parameters: Sequence[NDArray[Any]]
) -> Sequence[Value]:
    """Return the norm of a sum, and the sum. The parameters are a weight, and any bias."""
    graph, spec, rms = layers.graph, layers.spec, layers.spec.norm_kind == "rms"
    if layers.layout.kernels:
        weight, bias = (*parameters, np.zeros(spec.d_model, np.float32))[:2]
        settings = np.float32(spec.norm_epsilon), np.int32(not rms)
        operands = states, update or NOTHING, weight, bias, *settings
        return graph.ops("kernel.add_and_normalise", 2, *operands)
    if update is None:
        operator = "RMSNormalization" if rms else "LayerNormalization"
        return graph.op(operator, states, *parameters, epsilon=spec.norm_epsilon), states
    operator = "ort.SkipSimplifiedLayerNormalization" if rms else "ort.SkipLayerNormalization"
    normalised, _, _, sums = graph.ops(
        operator, 4, states, update, *parameters, epsilon=spec.norm_epsilon
    )
    return normalised, sums


def query_key_value(attention: str) -> list[str]:
    return [f"{attention}.{part}" for part in ("query", "key", "value")]
