"""Batched greedy decoding in PyTorch, for validation. Serving has its own search, in the engine."""

from dataclasses import dataclass
from functools import partial
from typing import cast

import torch
from torch import Tensor

from dragoman_training.model.attention import Scope
from dragoman_training.model.layers import DecoderLayer
from dragoman_training.model.packed_sentences import Packing
from dragoman_training.model.pair_batch import Sentences
from dragoman_training.model.transformer import Transformer


@torch.no_grad()
def greedy_decode(model: Transformer, source: Sentences, max_length: int) -> list[list[int]]:
    """Each sentence's likeliest token at each step, up to but without the end mark."""
    spec, device = model.spec, model.device
    if spec.positions == "learned":
        max_length = min(max_length, spec.learned_positions)
    memory = model.encode(source)
    layers = [
        _CachedLayer.start(cast(DecoderLayer, layer), memory, source.packing)
        for layer in model.decoder.layers
    ]
    sentences = len(source.packing.present)
    one_each = Packing.of(torch.ones(sentences, dtype=torch.int64), device)
    memory_scope = Scope(one_each, source.packing, source.packing.padding_bias())
    bias = model.decoder.position_bias(max_length)

    tokens = torch.full((sentences,), spec.start_id, device=device)
    ended = torch.zeros(sentences, dtype=torch.bool, device=device)
    chosen = []
    for place in range(max_length):
        places = torch.full_like(tokens, place)
        embedded = model.embed_target(tokens) * (spec.embed_start or place > 0)
        states = model.decoder.add_positions(embedded, places, max_length)
        row = None if bias is None else bias[:, :, place : place + 1, : place + 1].contiguous()
        for layer in layers:
            states = layer.step(states, Scope(one_each, one_each, row), memory_scope)
        tokens = model.logits(model.decoder.final_norm(states) * spec.output_scale).argmax(1)
        chosen.append(tokens)
        ended |= tokens == spec.end_id
        if ended.all():
            break
    outputs: list[list[int]] = torch.stack(chosen, 1).tolist()
    return [ids[: ids.index(spec.end_id)] if spec.end_id in ids else ids for ids in outputs]


@dataclass
class _CachedLayer:
    """A decoder layer run on one token at a time, with what it remembers of those before."""

    layer: DecoderLayer
    source: tuple[Tensor, Tensor]
    past: tuple[Tensor, Tensor] | None = None  # self-attention's keys and values
    cell: Tensor | None = None  # or an SSRU's state

    @classmethod
    def start(cls, layer: DecoderLayer, memory: Tensor, packing: Packing) -> "_CachedLayer":
        return cls(layer, layer.cross_attention.keys_and_values(memory, packing))

    def step(self, states: Tensor, scope: Scope, memory_scope: Scope) -> Tensor:
        layer = self.layer
        if layer.history == "ssru":
            states = layer.residual(states, layer.ssru_norm, self._recur)
        else:
            states = layer.residual(states, layer.self_attention_norm, partial(self._recall, scope))
        states = layer.residual(
            states,
            layer.cross_attention_norm,
            lambda x: layer.cross_attention.attend(x, *self.source, memory_scope),
        )
        return layer.residual(states, layer.feed_forward_norm, layer.feed_forward)

    def _recur(self, states: Tensor) -> Tensor:
        self.cell = self.layer.ssru.next_cell(states, self.cell)
        return self.cell.relu()

    def _recall(self, scope: Scope, states: Tensor) -> Tensor:
        keys, values = self.layer.self_attention.keys_and_values(states, scope.keys)
        if self.past:
            keys, values = torch.cat([self.past[0], keys], 2), torch.cat([self.past[1], values], 2)
        self.past = keys, values
        return self.layer.self_attention.attend(states, keys, values, scope)
