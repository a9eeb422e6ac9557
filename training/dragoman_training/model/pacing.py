"""The first weights of a decoder that keeps pace with its source.

A new decoder needs thousands of steps to learn which source token it has reached. With a pace that
is known in advance, so its cross-attention can start out looking at that token and its neighbours.
"""

from itertools import cycle, islice
from typing import cast

import torch
from torch import Tensor

from dragoman.models.positions import pace_frequencies
from dragoman.models.spec import ModelSpec
from dragoman_training.model.layers import DecoderLayer
from dragoman_training.model.stacks import Decoder

OFFSETS = (0, 1, 0, 1, -1, 0, 2, -2)  # where each head looks, from the token that was reached
_PEAK_SCORE = 18  # of a head for its own token. Those next to it score a third less.


@torch.no_grad()
def start_in_step(decoder: Decoder) -> None:
    """Point the heads of the first layer's cross-attention. Training may move them."""
    spec, layer = decoder.spec, cast(DecoderLayer, decoder.layers[0])
    width, attention = spec.pace_width, layer.cross_attention
    signal = slice(spec.d_model - width, None)
    layer.self_attention.output.weight[signal] = 0  # so that the signal arrives unchanged
    attention.value.weight[:, signal] = 0

    gain = (_PEAK_SCORE / (spec.attention_scale * max(width, 1))) ** 0.5
    queries, keys = (
        projection.weight.zero_().view(spec.heads, spec.d_k, spec.d_model)
        for projection in (attention.query, attention.key)
    )
    for head, offset in enumerate(islice(cycle(OFFSETS), spec.heads)):
        queries[head, :width, signal] = gain * _shift(spec, offset)
        keys[head, :width, signal] = gain * torch.eye(width)


def _shift(spec: ModelSpec, offset: int) -> Tensor:
    """The rotation that turns a token's signal into that of the token `offset` later."""
    angles = torch.from_numpy(pace_frequencies(spec)).float() * offset
    sin, cos = angles.sin().diag(), angles.cos().diag()
    return torch.cat([torch.cat([cos, sin], 1), torch.cat([-sin, cos], 1)])
