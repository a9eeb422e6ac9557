"""An encoder-decoder Transformer's architecture, stated as data."""

from typing import Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

Stack = Literal["encoder", "decoder"]
Positions = Literal[
    "sinusoidal_interleaved", "sinusoidal_halves", "sinusoidal_marian", "learned", "relative"
]
History = Literal["self_attention", "ssru"]
Activation = Literal["relu", "gelu", "gelu_tanh", "swish"]


class ModelSpec(BaseModel):
    """Everything that the graph builder and the trainer need to know about a model.

    The defaults are the choices of "Attention Is All You Need". They are part of the bundle
    format: a field added later must default to the behaviour that older bundles had.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    source_vocabulary_size: PositiveInt
    target_vocabulary_size: PositiveInt
    encoder_layers: PositiveInt
    decoder_layers: PositiveInt
    d_model: PositiveInt
    d_ff: PositiveInt
    heads: PositiveInt
    d_k: PositiveInt
    d_v: PositiveInt

    history: History = "self_attention"  # the sub-layer by which a decoder layer sees its past
    alignment_layer: NonNegativeInt | None = None  # by default, the decoder's second to last

    norm_place: Literal["post", "pre"] = "post"  # "pre" also ends each stack with a norm
    norm_kind: Literal["layer", "rms"] = "layer"  # "rms" subtracts no mean and has no bias
    norm_epsilon: PositiveFloat = 1e-6

    positions: Positions = "sinusoidal_interleaved"
    learned_positions: PositiveInt = 512  # rows in each stack's table, where positions are learned
    relative_buckets: PositiveInt = 32
    relative_max_distance: PositiveInt = 128
    # For a model that writes exactly this many tokens for each that it reads: see `pace_signals`.
    pace: PositiveInt | None = Field(default=None, exclude_if=lambda pace: pace is None)

    activation: Activation = "relu"
    gated: bool = False  # contract(activation(gate(x)) * expand(x))
    linear_bias: bool = True  # on every attention and feed-forward projection
    output_bias: bool = False

    scale_embeddings: bool = True  # by sqrt(d_model)
    scale_attention: bool = True  # by 1 / sqrt(d_k)
    scale_output: bool = False  # the decoder's last states, by 1 / sqrt(d_model)

    embed_start: bool = True  # otherwise the decoder's first input is zeros, plus its position
    shared_embeddings: bool = True  # the target embedding is the source embedding
    tied_output: bool = True  # the output projection is the target embedding

    pad_id: NonNegativeInt  # never generated: it is removed before the softmax
    start_id: NonNegativeInt
    end_id: NonNegativeInt
    unknown_id: NonNegativeInt

    @model_validator(mode="after")
    def _check_consistency(self) -> Self:
        if self.shared_embeddings and self.source_vocabulary_size != self.target_vocabulary_size:
            raise ValueError("shared embeddings need source and target vocabularies of one size")
        special_ids = (self.pad_id, self.start_id, self.end_id, self.unknown_id)
        if max(special_ids) >= self.target_vocabulary_size:
            raise ValueError("a special id lies outside the vocabulary")
        if self.positions.startswith("sinusoidal") and self.d_model % 2:
            raise ValueError("sinusoidal positions need an even d_model")
        if (self.alignment_layer or 0) >= self.decoder_layers:
            raise ValueError("the alignment layer lies outside the decoder")
        return self

    def layers(self, stack: Stack) -> int:
        return self.encoder_layers if stack == "encoder" else self.decoder_layers

    @property
    def aligning_layer(self) -> int:
        """The decoder layer whose cross-attention places tags."""
        stated = self.alignment_layer
        return max(self.decoder_layers - 2, 0) if stated is None else stated

    @property
    def pace_width(self) -> int:
        """How many of the states' last channels carry the pace's signal. One head can read all."""
        return min(self.d_k, self.d_model // 4) // 2 * 2 if self.pace else 0

    @property
    def embedding_scale(self) -> float:
        return self.d_model**0.5 if self.scale_embeddings else 1.0

    @property
    def attention_scale(self) -> float:
        return self.d_k**-0.5 if self.scale_attention else 1.0

    @property
    def output_scale(self) -> float:
        return self.d_model**-0.5 if self.scale_output else 1.0
