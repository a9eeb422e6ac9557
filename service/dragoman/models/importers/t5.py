"""T5, in its first layout and in that of version 1.1 and flan-T5."""

import re

import numpy as np
from pydantic import BaseModel, JsonValue

from dragoman.errors import ModelError
from dragoman.models.importers.checkpoint import (
    HuggingFaceCheckpoint,
    ImportedModel,
    activation_named,
    rename,
)
from dragoman.models.importers.tensors import Tensors, read_tensors, take_tied
from dragoman.models.manifest import Direction, VocabularyFiles
from dragoman.models.spec import ModelSpec
from dragoman.models.vocabulary import Vocabulary

_VOCABULARY = VocabularyFiles(sentencepiece="spiece.model")
_TRANSLATION_TASK = re.compile(r"translation_(?P<source>\w+)_to_(?P<target>\w+)")
_ATTENTION = {"q": "query", "k": "key", "v": "value", "o": "output"}
_FEED_FORWARD = {"wi": "expand", "wi_0": "gate", "wi_1": "expand", "wo": "contract"}
_UNUSED_TENSOR = "decoder.block.0.layer.1.EncDecAttention.relative_attention_bias.weight"

# What every original T5 was trained on, for a checkpoint whose configuration names no task.
_ORIGINAL_PROMPTS = {
    ("en", "de"): "translate English to German: ",
    ("en", "fr"): "translate English to French: ",
    ("en", "ro"): "translate English to Romanian: ",
}


class _T5Config(BaseModel):
    """The keys of config.json that matter here, with the defaults that transformers gives them."""

    vocab_size: int = 32128
    d_model: int = 512
    d_kv: int = 64
    d_ff: int = 2048
    num_layers: int = 6
    num_decoder_layers: int | None = None
    num_heads: int = 8
    relative_attention_num_buckets: int = 32
    relative_attention_max_distance: int = 128
    layer_norm_epsilon: float = 1e-6
    feed_forward_proj: str = "relu"
    tie_word_embeddings: bool = True
    scale_decoder_outputs: bool | None = None
    pad_token_id: int = 0
    eos_token_id: int = 1
    decoder_start_token_id: int | None = None
    task_specific_params: dict[str, dict[str, JsonValue]] | None = None


def import_t5(checkpoint: HuggingFaceCheckpoint) -> ImportedModel:
    config = _T5Config.model_validate(checkpoint.config)
    vocabulary = checkpoint.read_vocabulary(_VOCABULARY, config.vocab_size)
    tensors = read_tensors(checkpoint)
    tensors.pop(_UNUSED_TENSOR, None)
    _untangle_embeddings(tensors)
    tied_output = config.tie_word_embeddings and "lm_head.weight" not in tensors
    spec = _spec(config, vocabulary, tied_output or _head_repeats_embedding(tensors))
    if spec.tied_output:
        tensors.pop("lm_head.weight", None)
    return ImportedModel(
        spec=spec,
        weights=rename(tensors, _module_names(spec)),
        directions=_directions(config, vocabulary),
        source_vocabulary=_VOCABULARY,
        target_vocabulary=_VOCABULARY,
    )


def _untangle_embeddings(tensors: Tensors) -> None:
    names = ("shared.weight", "encoder.embed_tokens.weight", "decoder.embed_tokens.weight")
    embedding = take_tied(tensors, *names)
    if embedding is None:
        raise ModelError("its weights lack the embedding, shared.weight")
    tensors["shared.weight"] = embedding


def _head_repeats_embedding(tensors: Tensors) -> bool:
    """Whether the output is tied. A stored lm_head counts, whatever the configuration says."""
    head = tensors.get("lm_head.weight")
    return head is not None and np.array_equal(head, tensors["shared.weight"])


def _spec(config: _T5Config, vocabulary: Vocabulary, tied_output: bool) -> ModelSpec:
    # For historical reasons "gated-gelu", unlike "gelu", means the tanh approximation.
    projection = config.feed_forward_proj
    activation = "gelu_new" if projection == "gated-gelu" else projection.removeprefix("gated-")
    # transformers 5 always writes "tied", and keeps that flag's old meaning under a new key.
    scaled = config.scale_decoder_outputs
    start_id = config.decoder_start_token_id
    return ModelSpec(
        source_vocabulary_size=config.vocab_size,
        target_vocabulary_size=config.vocab_size,
        encoder_layers=config.num_layers,
        decoder_layers=config.num_decoder_layers or config.num_layers,
        d_model=config.d_model,
        d_ff=config.d_ff,
        heads=config.num_heads,
        d_k=config.d_kv,
        d_v=config.d_kv,
        norm_place="pre",
        norm_kind="rms",
        norm_epsilon=config.layer_norm_epsilon,
        positions="relative",
        relative_buckets=config.relative_attention_num_buckets,
        relative_max_distance=config.relative_attention_max_distance,
        activation=activation_named(activation),
        gated=projection.startswith("gated-"),
        linear_bias=False,
        scale_embeddings=False,
        scale_attention=False,
        scale_output=config.tie_word_embeddings if scaled is None else scaled,
        tied_output=tied_output,
        pad_id=config.pad_token_id,
        start_id=config.pad_token_id if start_id is None else start_id,
        end_id=config.eos_token_id,
        unknown_id=vocabulary.unknown_id,
    )


def _module_names(spec: ModelSpec) -> dict[str, str]:
    names = {"shared": "source_embedding", "lm_head": "output"}
    self_attention = ("SelfAttention", "self_attention", _ATTENTION)
    cross_attention = ("EncDecAttention", "cross_attention", _ATTENTION)
    feed_forward = ("DenseReluDense", "feed_forward", _FEED_FORWARD)
    for stack, layers, sublayers in (
        ("encoder", spec.encoder_layers, [self_attention, feed_forward]),
        ("decoder", spec.decoder_layers, [self_attention, cross_attention, feed_forward]),
    ):
        names[f"{stack}.final_layer_norm"] = f"{stack}.final_norm"
        first_attention = f"{stack}.block.0.layer.0.SelfAttention"
        names[f"{first_attention}.relative_attention_bias"] = f"{stack}.relative_bias"
        for layer in range(layers):
            for place, (their_name, our_name, projections) in enumerate(sublayers):
                theirs = f"{stack}.block.{layer}.layer.{place}"
                ours = f"{stack}.layers.{layer}.{our_name}"
                names[f"{theirs}.layer_norm"] = f"{ours}_norm"
                for old, new in projections.items():
                    names[f"{theirs}.{their_name}.{old}"] = f"{ours}.{new}"
    return names


def _directions(config: _T5Config, vocabulary: Vocabulary) -> tuple[Direction, ...]:
    prompts = {
        (task["source"], task["target"]): str(settings.get("prefix") or "")
        for name, settings in (config.task_specific_params or {}).items()
        if (task := _TRANSLATION_TASK.fullmatch(name))
    }
    return tuple(
        Direction(
            source=source,
            target=target,
            prefix=tuple(vocabulary.pieces[index] for index in vocabulary.encode(prompt)),
        )
        for (source, target), prompt in (prompts or _ORIGINAL_PROMPTS).items()
    )
