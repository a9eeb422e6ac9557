"""The encoder and the decoder: positions (section 3.5 of the paper), then a stack of layers."""

from dataclasses import replace
from functools import lru_cache

import torch
from torch import Tensor, nn

from dragoman.models import positions
from dragoman.models.spec import ModelSpec, Stack
from dragoman_training.model.attention import Scope
from dragoman_training.model.dropout import Dropout
from dragoman_training.model.layers import DecoderLayer, EncoderLayer, Transform, make_norm
from dragoman_training.model.packed_sentences import Packing


class LayerStack(nn.Module):
    """What the encoder and the decoder have around their layers."""

    def __init__(self, spec: ModelSpec, stack: Stack, dropout: float) -> None:
        super().__init__()
        self.spec = spec
        self.stack = stack
        self.dropout: Transform = Dropout(dropout)
        if spec.positions == "learned":
            self.positions = nn.Embedding(spec.learned_positions, spec.d_model)
        if spec.positions == "relative":
            self.relative_bias = nn.Embedding(spec.relative_buckets, spec.heads)
        self.final_norm: Transform = make_norm(spec) if spec.norm_place == "pre" else nn.Identity()

    def add_positions(self, embedded: Tensor, places: Tensor, longest: int) -> Tensor:
        """Add position signals. `places` gives each token's place, all below `longest`."""
        states = embedded * self.spec.embedding_scale
        if self.spec.positions == "learned":
            states = states + self.positions(places)
        elif self.spec.positions != "relative":
            states = states + _sinusoids(self.spec, _round_up(longest), states.device)[places]
        states = self.dropout(states)
        return self.mark_pace(states, places, longest) if self.stack == "decoder" else states

    def mark_pace(self, states: Tensor, places: Tensor, longest: int) -> Tensor:
        if not self.spec.pace:
            return states
        signals = _pace_signals(self.spec, self.stack, _round_up(longest), states.device)
        kept = self.spec.d_model - self.spec.pace_width
        return torch.cat([states[:, :kept], signals[places, kept:]], 1)

    def position_bias(self, longest: int) -> Tensor | None:
        """[1, heads, queries, keys], where positions act on the attention scores (T5)."""
        if self.spec.positions != "relative":
            return None
        device = self.relative_bias.weight.device
        buckets = _buckets(self.spec, self.stack, _round_up(longest), device)[:longest, :longest]
        bias: Tensor = self.relative_bias(buckets)
        return bias.permute(2, 0, 1).contiguous()[None]


class Encoder(LayerStack):
    def __init__(self, spec: ModelSpec, dropout: float, attention_dropout: float) -> None:
        super().__init__(spec, "encoder", dropout)
        self.layers = nn.ModuleList(
            EncoderLayer(spec, dropout, attention_dropout) for _ in range(spec.encoder_layers)
        )

    def forward(self, embedded: Tensor, source: Packing) -> Tensor:
        states = self.add_positions(embedded, source.positions, source.longest)
        scope = self._scope(source)
        for layer in self.layers:
            states = layer(states, scope)
        return self.mark_pace(self.final_norm(states), source.positions, source.longest)

    def _scope(self, source: Packing) -> Scope:
        """The attention mask: every token sees its whole sentence."""
        bias = self.position_bias(source.longest)
        padding = source.padding_bias()
        return Scope(source, source, padding if bias is None else padding + bias)


class Decoder(LayerStack):
    def __init__(self, spec: ModelSpec, dropout: float, attention_dropout: float) -> None:
        super().__init__(spec, "decoder", dropout)
        self.layers = nn.ModuleList(
            DecoderLayer(spec, dropout, attention_dropout) for _ in range(spec.decoder_layers)
        )

    def forward(
        self,
        embedded: Tensor,
        target: Packing,
        memory: Tensor,
        source: Packing,
        alignment: list[Tensor] | None = None,
    ) -> Tensor:
        states = self.add_positions(embedded, target.positions, target.longest)
        scope = self._scope(target)
        memory_scope = Scope(target, source, source.padding_bias())
        for index, layer in enumerate(self.layers):
            record = alignment if index == self.spec.aligning_layer else None
            states = layer(states, scope, memory, replace(memory_scope, record=record))
        return self.final_norm(states)

    def _scope(self, target: Packing) -> Scope:
        """The causal mask. Padding comes last, so that hides it too."""
        bias = self.position_bias(target.longest)
        if bias is None:
            return Scope(target, target, causal=True)
        # PyTorch takes a bias or the causal flag, not both.
        return Scope(target, target, bias + torch.full_like(bias, -torch.inf).triu(1))


def _round_up(length: int) -> int:
    """Round up to a power of two, so that a few tables serve every batch."""
    return 1 << (length - 1).bit_length()


@lru_cache(maxsize=32)
def _sinusoids(spec: ModelSpec, length: int, device: torch.device) -> Tensor:
    return torch.from_numpy(positions.sinusoids(spec, length)).to(device)


@lru_cache(maxsize=32)
def _pace_signals(spec: ModelSpec, stack: Stack, length: int, device: torch.device) -> Tensor:
    return torch.from_numpy(positions.pace_signals(spec, stack, length)).to(device)


@lru_cache(maxsize=32)
def _buckets(spec: ModelSpec, stack: Stack, length: int, device: torch.device) -> Tensor:
    return torch.from_numpy(positions.relative_buckets(spec, stack, length)).to(device)
