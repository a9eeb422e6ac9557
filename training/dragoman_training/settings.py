"""The fields of a recipe. Their defaults are the paper's base model for English to German.

A run stores its recipe, so a field added later must default to what older runs did.
"""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Annotated, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    model_validator,
)

from dragoman.errors import InputError
from dragoman.models.manifest import SearchDefaults
from dragoman.models.spec import Activation, History, ModelSpec, Positions
from dragoman_training.parsing import in_order

Fraction = Annotated[float, Field(ge=0, lt=1)]

PAD_ID, UNKNOWN_ID, START_ID, END_ID = range(4)  # in the vocabularies that we learn


class _Fields(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Architecture(_Fields):
    """The model and its vocabulary. With `--init`, the bundle decides all of these."""

    task: Literal["translation", "parsing"] = "translation"
    linearisation: Literal["brackets", "in_order"] = "brackets"  # how a parser writes its trees
    vocabulary_size: PositiveInt = 37_000  # at most: a small corpus gives fewer pieces
    encoder_layers: PositiveInt = 6
    decoder_layers: PositiveInt = 6
    d_model: PositiveInt = 512
    d_ff: PositiveInt = 2048
    heads: PositiveInt = 8
    d_k: PositiveInt | None = None  # d_model / heads, unless given
    d_v: PositiveInt | None = None
    history: History = "self_attention"
    norm_place: Literal["post", "pre"] = "post"
    positions: Positions = "sinusoidal_interleaved"
    activation: Activation = "relu"
    tied_output: bool = True

    @model_validator(mode="after")
    def _check_sizes(self) -> Self:
        if None in (self.d_k, self.d_v) and self.d_model % self.heads:
            raise ValueError(
                f"{self.heads} heads don't divide d_model {self.d_model}; set d_k and d_v too"
            )
        if self.positions.startswith("sinusoidal") and self.d_model % 2:
            raise ValueError("sinusoidal positions need an even d_model")
        if self.pace and self.task != "parsing":
            raise ValueError("linearisation is a setting of parsers")
        if self.pace and self.history != "self_attention":
            raise ValueError("a parser that writes in order needs history=self_attention")
        if self.vocabulary_size <= END_ID + 1:
            raise ValueError("vocabulary_size leaves no room beside the special tokens")
        return self

    @property
    def pace(self) -> int | None:
        return in_order.PACE if self.linearisation == "in_order" else None


class Batching(_Fields):
    """Which pairs each step sees. A run can't change these and still resume where it was."""

    max_length: PositiveInt = 256  # tokens on either side; longer pairs are dropped
    batch_tokens: PositiveInt = 25_000  # on either side, in one step of the optimiser
    length_groups: PositiveInt = 8  # groups of like length in a step, as on the paper's 8 GPUs
    seed: int = Field(default=1, ge=0, lt=2**32)


class Recipe(Architecture, Batching):
    dropout: Fraction = 0.1
    attention_dropout: Fraction = 0.0
    label_smoothing: Fraction = 0.1
    guided_alignment: NonNegativeFloat = 0.0  # the weight of the loss that makes attention align

    max_steps: PositiveInt = 100_000
    max_epochs: PositiveFloat | None = None  # fewer steps, if they would repeat the data more
    schedule: Literal["inverse_sqrt", "linear"] = "inverse_sqrt"
    warmup_steps: NonNegativeInt = 4000
    learning_rate: PositiveFloat | None = None  # the peak; the paper's formula, unless given
    adam_beta1: Fraction = 0.9
    adam_beta2: Fraction = 0.98
    adam_epsilon: PositiveFloat = 1e-9
    weight_decay: NonNegativeFloat = 0.0
    clip_norm: PositiveFloat | None = None
    frozen_layers: NonNegativeInt | None = None  # the encoder's lowest, with the source embedding

    checkpoint_steps: PositiveInt = 1500  # the paper's ten minutes, at its 0.4 s a step
    checkpoint_minutes: PositiveFloat = 10  # whichever comes first
    average: PositiveInt = 5  # how many checkpoints are kept for export to average
    init_share: Fraction = 0.0  # export blends in this much of the model that was started from
    bleu_sentences: NonNegativeInt = 1000  # how many validation sentences are translated

    beam_size: PositiveInt = 4
    length_penalty: float = 0.6
    length_factor: PositiveInt = 1
    extra_length: NonNegativeInt = 50

    # These change the speed and the memory used, not what is learned.
    micro_batch_tokens: PositiveInt | None = None  # in one pass; chosen from the device
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    compile: bool | None = None  # on a GPU, unless given

    @model_validator(mode="after")
    def _check_schedule(self) -> Self:
        if self.warmup_steps == 0 and self.learning_rate is None:
            raise ValueError("the paper's learning rate needs warm-up; set learning_rate too")
        return self

    @property
    def peak_learning_rate(self) -> float:
        return self.learning_rate or float((self.d_model * self.warmup_steps) ** -0.5)

    @property
    def search(self) -> SearchDefaults:
        fields = self.model_dump(include=set(SearchDefaults.model_fields))
        return SearchDefaults(**fields | ({"length_factor": self.pace} if self.pace else {}))

    def spec(self, source_size: int, target_size: int) -> ModelSpec:
        """The model that this recipe builds, given the sizes that its vocabularies came to."""
        return ModelSpec(
            **self.model_dump(include=set(ModelSpec.model_fields) - {"d_k", "d_v"}),
            d_k=self.d_k or self.d_model // self.heads,
            d_v=self.d_v or self.d_model // self.heads,
            alignment_layer=self.decoder_layers - 1 if self.guided_alignment else None,
            source_vocabulary_size=source_size,
            target_vocabulary_size=target_size,
            shared_embeddings=self.task == "translation",
            learned_positions=max(512, self.max_length + self.extra_length),
            pace=self.pace,
            pad_id=PAD_ID,
            unknown_id=UNKNOWN_ID,
            start_id=START_ID,
            end_id=END_ID,
        )

    def but(self, /, **changes: object) -> Self:
        """A copy with some fields changed, and checked."""
        for name in changes:
            if name not in type(self).model_fields:
                similar = get_close_matches(name, type(self).model_fields, cutoff=0.5)
                hint = f"did you mean {' or '.join(similar)}?" if similar else "see --dry-run"
                raise InputError(f"a recipe has no setting {name!r}; {hint}")
        try:
            return self.model_validate(self.model_dump() | changes)
        except ValidationError as error:
            fault = error.errors()[0]
            where = f"{fault['loc'][0]}={fault['input']}: " if fault["loc"] else ""
            raise InputError(where + fault["msg"].removeprefix("Value error, ")) from None


def parse_overrides(assignments: Iterable[str]) -> dict[str, object]:
    """Read `--set key=value` options. The recipe converts each value to its field's type."""
    overrides: dict[str, object] = {}
    for assignment in assignments:
        name, equals, value = (part.strip() for part in assignment.partition("="))
        if not equals:
            raise InputError(f"--set takes key=value, not {assignment!r}")
        overrides[name] = None if value.lower() == "none" else value
    return overrides
