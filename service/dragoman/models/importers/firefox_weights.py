"""A Firefox model's configuration as a spec, and its tensors under their canonical names."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
import yaml
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, PositiveInt

from dragoman.errors import ModelError
from dragoman.models.importers.marian_binary import Item
from dragoman.models.spec import ModelSpec
from dragoman.models.weights import Weights, step_name, weight_shapes

_CONFIGURATION = "special:model.yml"
_END_ID, _UNKNOWN_ID = 0, 1

_SUBLAYERS = {
    "self_attention": "self",
    "cross_attention": "context",
    "feed_forward": "ffn",
    "ssru": "rnn",
}
_NORMS = {"self": "Wo_ln", "context": "Wo_ln", "ffn": "ffn_ln", "rnn": "ffn_ln"}
_PROJECTIONS = {
    "query": "q",
    "key": "k",
    "value": "v",
    "output": "o",
    "expand": "1",
    "contract": "2",
    "input": "",
    "forget": "f",
}


class _FirefoxConfig(BaseModel):
    """The keys of model.yml that matter here. A `Literal` is the one value that is supported."""

    model_config = ConfigDict(alias_generator=lambda name: name.replace("_", "-"))

    dim_emb: PositiveInt
    dim_vocabs: tuple[PositiveInt, PositiveInt]
    enc_depth: int = Field(gt=0, le=100)
    dec_depth: int = Field(gt=0, le=100)
    transformer_heads: PositiveInt
    transformer_dim_ffn: PositiveInt
    transformer_ffn_activation: Literal["relu", "swish"]
    tied_embeddings_all: bool = False
    tied_embeddings_src: bool = False
    tied_embeddings: bool = False
    output_omit_bias: bool = False
    transformer_decoder_autoreg: Literal["rnn"]
    dec_cell: Literal["ssru"]
    transformer_postprocess: Literal["dan"]
    transformer_preprocess: Literal[""] = ""
    transformer_postprocess_emb: Literal["d", ""] = ""
    transformer_postprocess_top: Literal[""] = ""
    transformer_ffn_depth: Literal[2] = 2
    transformer_train_position_embeddings: Literal[False] = False
    layer_normalization: Literal[False] = False
    right_left: Literal[False] = False


def read_spec(items: Mapping[str, Item]) -> ModelSpec:
    try:
        text = items[_CONFIGURATION].values.tobytes().rstrip(b"\0")
        config = _FirefoxConfig.model_validate(yaml.safe_load(text))
    except (KeyError, yaml.YAMLError):
        raise ModelError("the model's configuration is missing or damaged") from None
    if not (config.tied_embeddings_all or config.tied_embeddings):
        raise ModelError("its output layer is not tied to an embedding, which is not supported")
    head_size = config.dim_emb // config.transformer_heads
    return ModelSpec(
        source_vocabulary_size=config.dim_vocabs[0],
        target_vocabulary_size=config.dim_vocabs[1],
        encoder_layers=config.enc_depth,
        decoder_layers=config.dec_depth,
        d_model=config.dim_emb,
        d_ff=config.transformer_dim_ffn,
        heads=config.transformer_heads,
        d_k=head_size,
        d_v=head_size,
        history="ssru",
        alignment_layer=config.dec_depth - 1,  # it was trained to follow word alignments
        positions="sinusoidal_marian",
        activation=config.transformer_ffn_activation,
        output_bias=not config.output_omit_bias,
        shared_embeddings=config.tied_embeddings_all or config.tied_embeddings_src,
        embed_start=False,
        pad_id=_UNKNOWN_ID,  # there is no padding token, and <unk> is never to be written
        start_id=_END_ID,
        end_id=_END_ID,
        unknown_id=_UNKNOWN_ID,
    )


def canonical_weights(spec: ModelSpec, items: Mapping[str, Item]) -> Weights:
    """Rename Marian's tensors and check their shapes. int8 matrices keep their values."""
    weights: dict[str, NDArray[Any]] = {}
    for name, shape in weight_shapes(spec).items():
        marian_name = _marian_name(spec, name)
        if (item := items.get(marian_name)) is None:
            raise ModelError(f"the model lacks the tensor {marian_name}")
        is_projection = len(shape) == 2 and "Wemb" not in marian_name
        stated = shape[::-1] if is_projection else (1, *shape)[-2:]
        if item.values.shape != stated:
            found = list(item.values.shape)
            raise ModelError(f"the tensor {marian_name} is {found}, not {list(stated)}")
        if item.step is None:
            weights[name] = item.values.T if is_projection else item.values.reshape(shape)
        else:  # an int8 projection is stored transposed, whatever its shape says
            weights[name] = item.values.reshape(shape)
            weights[step_name(name)] = np.array([item.step], np.float32)
    return weights


def _marian_name(spec: ModelSpec, name: str) -> str:
    match name.split("."):
        case ["source_embedding", _]:
            return "Wemb" if spec.shared_embeddings else "encoder_Wemb"
        case ["target_embedding", _]:
            return "decoder_Wemb"
        case [stack, _, index, norm, part]:
            sublayer = _SUBLAYERS[norm.removesuffix("_norm")]
            kind = "scale" if part == "weight" else "bias"
            return f"{stack}_l{int(index) + 1}_{sublayer}_{_NORMS[sublayer]}_{kind}"
        case [stack, _, index, sublayer, projection, part]:
            tensor = ("W" if part == "weight" else "b") + _PROJECTIONS[projection]
            return f"{stack}_l{int(index) + 1}_{_SUBLAYERS[sublayer]}_{tensor}"
        case _:
            return "decoder_ff_logit_out_b"
