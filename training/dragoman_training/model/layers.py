"""The layers of the encoder and the decoder (sections 3.1 and 3.3 of the paper)."""

from collections.abc import Callable
from functools import partial

from torch import Tensor, nn
from torch.nn import functional

from dragoman.models.spec import Activation, History, ModelSpec
from dragoman_training.model.attention import MultiHeadAttention, Scope
from dragoman_training.model.dropout import Dropout
from dragoman_training.model.ssru import Ssru

Transform = Callable[[Tensor], Tensor]

ACTIVATIONS: dict[Activation, Transform] = {
    "relu": functional.relu,
    "gelu": functional.gelu,
    "gelu_tanh": partial(functional.gelu, approximate="tanh"),
    "swish": functional.silu,
}


def make_norm(spec: ModelSpec) -> nn.Module:
    kind = nn.LayerNorm if spec.norm_kind == "layer" else nn.RMSNorm
    return kind(spec.d_model, eps=spec.norm_epsilon)


class FeedForward(nn.Module):
    def __init__(self, spec: ModelSpec) -> None:
        super().__init__()
        self.activation = ACTIVATIONS[spec.activation]
        self.gate = nn.Linear(spec.d_model, spec.d_ff, spec.linear_bias) if spec.gated else None
        self.expand = nn.Linear(spec.d_model, spec.d_ff, spec.linear_bias)
        self.contract = nn.Linear(spec.d_ff, spec.d_model, spec.linear_bias)

    def forward(self, states: Tensor) -> Tensor:
        if self.gate is None:
            hidden = self.activation(self.expand(states))
        else:
            hidden = self.activation(self.gate(states)) * self.expand(states)
        output: Tensor = self.contract(hidden)
        return output


class Layer(nn.Module):
    """What both kinds of layer have, and how they wrap each of their sub-layers."""

    def __init__(
        self,
        spec: ModelSpec,
        dropout: float,
        attention_dropout: float,
        history: History = "self_attention",
    ) -> None:
        super().__init__()
        self.norm_first = spec.norm_place == "pre"
        self.history = history
        self.dropout: Transform = Dropout(dropout)
        if history == "ssru":
            self.ssru = Ssru(spec)
            self.ssru_norm = make_norm(spec)
        else:
            self.self_attention = MultiHeadAttention(spec, attention_dropout)
            self.self_attention_norm = make_norm(spec)
        self.feed_forward = FeedForward(spec)
        self.feed_forward_norm = make_norm(spec)

    def residual(self, states: Tensor, norm: Transform, sublayer: Transform) -> Tensor:
        if self.norm_first:
            return states + self.dropout(sublayer(norm(states)))
        return norm(states + self.dropout(sublayer(states)))


class EncoderLayer(Layer):
    def forward(self, states: Tensor, scope: Scope) -> Tensor:
        states = self.residual(
            states, self.self_attention_norm, lambda x: self.self_attention(x, x, scope)
        )
        return self.residual(states, self.feed_forward_norm, self.feed_forward)


class DecoderLayer(Layer):
    def __init__(self, spec: ModelSpec, dropout: float, attention_dropout: float) -> None:
        super().__init__(spec, dropout, attention_dropout, spec.history)
        self.cross_attention = MultiHeadAttention(spec, attention_dropout)
        self.cross_attention_norm = make_norm(spec)

    def forward(self, states: Tensor, scope: Scope, memory: Tensor, memory_scope: Scope) -> Tensor:
        if self.history == "ssru":
            states = self.residual(states, self.ssru_norm, lambda x: self.ssru(x, scope.queries))
        else:
            states = self.residual(
                states, self.self_attention_norm, lambda x: self.self_attention(x, x, scope)
            )
        states = self.residual(
            states,
            self.cross_attention_norm,
            lambda x: self.cross_attention(x, memory, memory_scope),
        )
        return self.residual(states, self.feed_forward_norm, self.feed_forward)
