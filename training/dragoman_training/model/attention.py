"""Multi-head attention (section 3.2 of the paper)."""

from dataclasses import dataclass

from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

from dragoman.models.spec import ModelSpec
from dragoman_training.model.packed_sentences import Packing


@dataclass(frozen=True)
class Scope:
    """Which keys each query may look at. All the layers of a stack share one."""

    queries: Packing
    keys: Packing
    bias: Tensor | None = None  # added to the scores, [sentences, heads, queries, keys]
    causal: bool = False  # no query sees a later key
    record: list[Tensor] | None = None  # if given, it receives `mean_weights`


class MultiHeadAttention(nn.Module):
    def __init__(self, spec: ModelSpec, dropout: float) -> None:
        super().__init__()
        self.heads = spec.heads
        self.scale = spec.attention_scale
        self.dropout = dropout
        self.query = nn.Linear(spec.d_model, spec.heads * spec.d_k, spec.linear_bias)
        self.key = nn.Linear(spec.d_model, spec.heads * spec.d_k, spec.linear_bias)
        self.value = nn.Linear(spec.d_model, spec.heads * spec.d_v, spec.linear_bias)
        self.output = nn.Linear(spec.heads * spec.d_v, spec.d_model, spec.linear_bias)

    def forward(self, states: Tensor, memory: Tensor, scope: Scope) -> Tensor:
        """Let `states` read from `memory`. In self-attention the two are the same."""
        keys, values = self.keys_and_values(memory, scope.keys)
        return self.attend(states, keys, values, scope)

    def keys_and_values(self, memory: Tensor, packing: Packing) -> tuple[Tensor, Tensor]:
        return self._split(self.key(memory), packing), self._split(self.value(memory), packing)

    def attend(self, states: Tensor, keys: Tensor, values: Tensor, scope: Scope) -> Tensor:
        if scope.record is not None:
            scope.record.append(self.mean_weights(states, keys, scope))
        mixed = self.mix(states, keys, values, scope)  # [sentences, heads, queries, d_v]
        joined = scope.queries.pack(mixed.transpose(1, 2).flatten(2))  # [tokens, heads * d_v]
        output: Tensor = self.output(joined)
        return output

    def mix(self, states: Tensor, keys: Tensor, values: Tensor, scope: Scope) -> Tensor:
        """softmax(scale * Q K^T + bias) V, in each head."""
        return scaled_dot_product_attention(
            self._split(self.query(states), scope.queries),
            keys,
            values,
            attn_mask=scope.bias,
            is_causal=scope.causal,
            dropout_p=self.dropout if self.training else 0.0,
            scale=self.scale,
        )

    def mean_weights(self, states: Tensor, keys: Tensor, scope: Scope) -> Tensor:
        """[query tokens, keys]: the mean over the heads, which the fused kernel keeps to itself."""
        scores = self._split(self.query(states), scope.queries) @ keys.mT * self.scale
        if scope.bias is not None:
            scores = scores + scope.bias
        return scope.queries.pack(scores.float().softmax(3).mean(1))

    def _split(self, packed: Tensor, packing: Packing) -> Tensor:
        """[tokens, heads * size] -> [sentences, heads, longest, size]."""
        padded = packing.pad(packed)
        return padded.view(*padded.shape[:2], self.heads, -1).transpose(1, 2)
