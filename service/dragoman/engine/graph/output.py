"""From the decoder's states to each row's best next tokens, so that no logits leave the device."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dragoman.engine.graph import int8
from dragoman.engine.graph.balancing import Balance
from dragoman.engine.graph.layers import Layers
from dragoman.engine.graph.layout import IMPOSSIBLE
from dragoman.engine.graph.projection import Floats, Projection
from dragoman.engine.graph.shortlist import PILE, RESCORED, Shortlist, Tokens
from dragoman.engine.graph.writer import GraphWriter, Value, integers
from dragoman.models.spec import ModelSpec
from dragoman.models.weights import Weights, output_name


def output_projection(spec: ModelSpec, weights: Weights) -> Projection:
    """The projection onto the vocabulary, with the output scale folded in."""
    plain = Projection.of(weights, output_name(spec), weights.get("output.bias"))
    scale = np.float32(spec.output_scale)
    if plain.steps is None:
        return replace(plain, weight=plain.weight * scale)
    return replace(plain, steps=plain.steps * scale)


def add_output(
    layers: Layers, states: Value, shortlist: Shortlist | None, balance: Balance | None
) -> None:
    graph, spec = layers.graph, layers.spec
    count = graph.input("count", np.int32 if layers.layout.kernels else np.int64, [1])
    whole = output_projection(spec, layers.weights)
    bias = whole.bias_or_zeros.copy()
    bias[spec.pad_id] = IMPOSSIBLE
    whole = replace(whole, bias=bias)

    if balance is not None and layers.layout.kernels:
        balanced = graph.op("kernel.balance", states, balance.centre, balance.divisors)
    elif balance is not None:
        balanced = graph.op("Div", graph.op("Sub", states, balance.centre), balance.divisors)

    def project(projection: Projection) -> Value:
        bias = projection.bias_or_zeros
        if balance is not None:
            return layers.project(balanced, Projection(*balance.absorb(projection.floats, bias)))
        if layers.layout.precision != "float16":
            return layers.project(states, projection)
        product = layers.project(states, replace(projection, bias=None))
        return graph.op("Add", graph.cast(product, np.float32), bias)  # too large for float16

    if layers.layout.lexical_shortlist and whole.steps is not None:
        log_probs, tokens, _ = graph.ops(
            "kernel.best_of_shortlist",
            3,
            *(states, count, layers.table(output_name(spec)), whole.steps[:1], bias),
            graph.input("shortlists", np.uint64, ["rows"]),
            graph.input("shortlist_lengths", np.int32, ["rows"]),
        )
        graph.metadata["shortlist"] = "lexical"
    elif shortlist is None:
        log_probs, tokens = _best(layers, project(whole), count)
    else:
        graph.metadata["shortlist"] = f"of rank {len(shortlist.reduce)}"
        reduced = project(Projection(shortlist.reduce[:, :-1], shortlist.reduce[:, -1]))
        common_logits = project(whole.with_outputs(lambda array: array[shortlist.common]))
        best_of_picks = _best_of_picks_in_kernels if layers.layout.kernels else _best_of_picks
        log_probs, tokens = best_of_picks(
            layers, shortlist, bias, states, reduced, common_logits, count
        )
    graph.output("log_probs", log_probs, np.float32)
    graph.output("best_tokens", tokens, np.int32 if layers.layout.kernels else np.int64)


def _best(layers: Layers, logits: Value, count: Value) -> Sequence[Value]:
    """Each row's largest log-probabilities, and their columns."""
    if layers.layout.kernels:
        return layers.graph.ops("kernel.best_tokens", 2, logits, count)
    return layers.graph.ops("TopK", 2, layers.graph.op("LogSoftmax", logits), count)


def _best_of_picks_in_kernels(
    layers: Layers,
    shortlist: Shortlist,
    bias: Floats,
    states: Value,
    reduced: Value,
    common_logits: Value,
    count: Value,
) -> Sequence[Value]:
    graph, expand = layers.graph, layers.pack(Projection(shortlist.expand))
    picks = graph.op("kernel.pick_best", reduced, expand, np.int32(RESCORED))
    return graph.ops(
        "kernel.best_of_picks",
        2,
        *(states, count, common_logits, picks),
        *(shortlist.common.astype(np.int32), shortlist.rare.astype(np.int32)),
        *(layers.table(output_name(layers.spec)), np.float32(layers.spec.output_scale), bias),
    )


def _best_of_picks(
    layers: Layers,
    shortlist: Shortlist,
    bias: Floats,
    states: Value,
    reduced: Value,
    common_logits: Value,
    count: Value,
) -> Sequence[Value]:
    """Rank the common tokens, and the rare ones that `reduced` estimates highest."""
    graph, saturating = layers.graph, layers.layout.saturating
    rows, expand = int8.quantise_rows(graph, reduced), Projection(shortlist.expand)
    estimates = int8.multiply(graph, rows, expand, saturating=saturating, scaled=False)
    picks = _best_columns(graph, estimates, len(shortlist.rare))
    picked = graph.op("Gather", shortlist.rare, picks)
    logits = graph.op("Concat", common_logits, _score(layers, states, bias, picked), axis=1)
    log_probs, columns = _best(layers, logits, count)
    return log_probs, _tokens_of(graph, columns, shortlist.common, picked)


def _best_columns(graph: GraphWriter, estimates: Value, columns: int) -> Value:
    """Each row's best columns. TopK is slow, so the estimates are dealt into piles.

    Only the piles with the best maxima are searched: the best columns cannot be anywhere else.
    """
    piles = np.arange(columns).reshape(PILE, -1).T  # [piles, PILE]
    maxima = graph.op("ReduceMax", graph.reshape(estimates, 0, PILE, -1), integers(1), keepdims=0)
    best_piles = graph.ops("TopK", 2, maxima, integers(RESCORED), sorted=0)[1]
    places = graph.reshape(graph.op("Gather", piles, best_piles), 0, -1)
    finalists = graph.op("GatherElements", estimates, places, axis=1)
    winners = graph.ops("TopK", 2, finalists, integers(RESCORED))[1]
    return graph.op("GatherElements", places, winners, axis=1)


def _score(layers: Layers, states: Value, bias: Floats, picked: Value) -> Value:
    """Each row's logits for its own picks: a small product for every row."""
    graph, matrix = layers.graph, output_name(layers.spec)
    vectors = layers.look_up(matrix, picked, np.float32)  # [rows, picks, d_model]
    products = graph.op("ort.FusedMatMul", graph.reshape(states, 0, 1, -1), vectors, transB=1)
    products = graph.reshape(products, 0, -1)
    scaled = graph.op("Mul", products, np.float32(layers.spec.output_scale))
    return graph.op("Add", scaled, graph.op("Gather", bias, picked))


def _tokens_of(graph: GraphWriter, columns: Value, common: Tokens, picked: Value) -> Value:
    """The token of each column: the common tokens come first, then each row's own picks."""
    last_common = np.int64(len(common) - 1)
    if_common = graph.op("Gather", common, graph.op("Min", columns, last_common))
    pick = graph.op("Max", graph.op("Sub", columns, last_common + 1), np.int64(0))
    if_picked = graph.op("GatherElements", picked, pick, axis=1)
    return graph.op("Where", graph.op("Greater", columns, last_common), if_picked, if_common)
