"""One step of the decoder: each row reads its last token, and every row is at its own position.

A row is one beam, and owns a row of the target cache, which the step changes in place. A slot is
one sentence in the source cache, which its beams share.
"""

from collections.abc import Callable

import numpy as np

from dragoman.engine.graph.grouped_attention import GroupedCrossAttention, GroupedSelfAttention
from dragoman.engine.graph.kernel_layers import (
    KernelCrossAttention,
    KernelSelfAttention,
    KernelSsru,
)
from dragoman.engine.graph.layers import Layers, ResidualStream, Sublayer
from dragoman.engine.graph.ssru import SsruStep
from dragoman.engine.graph.writer import Value
from dragoman.models.spec import History

_Histories = dict[History, Callable[[Layers, Value], Sublayer]]
_STANDARD: _Histories = {"self_attention": GroupedSelfAttention, "ssru": SsruStep}
_KERNELS: _Histories = {"self_attention": KernelSelfAttention, "ssru": KernelSsru}


def add_decoder(layers: Layers) -> Value:
    """Write the step into the layers' graph. Returns its output, `states`."""
    graph, layout, spec = layers.graph, layers.layout, layers.spec
    tokens = graph.input("tokens", np.int32, ["rows"])
    positions = graph.input("positions", np.int32, ["rows"])
    history = (_KERNELS if layout.kernels else _STANDARD)[spec.history](layers, positions)
    cross_attention = (KernelCrossAttention if layout.kernels else GroupedCrossAttention)(layers)

    stream = ResidualStream(layers, layers.embed("decoder", tokens, positions))
    for index in range(spec.decoder_layers):
        stream.apply(f"decoder.layers.{index}.{spec.history}", history)
        stream.apply(f"decoder.layers.{index}.cross_attention", cross_attention)
        stream.apply(f"decoder.layers.{index}.feed_forward", layers.feed_forward)
    states = stream.input_of("decoder.final")
    graph.output("states", states, layout.float_type)
    return states
