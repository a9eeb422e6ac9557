"""Marian models as transformers stores them, among them all of Opus-MT."""

import logging

import numpy as np
from pydantic import BaseModel, PositiveInt

from dragoman.errors import ModelError
from dragoman.models.importers.checkpoint import (
    HuggingFaceCheckpoint,
    ImportedModel,
    activation_named,
    rename,
)
from dragoman.models.importers.marian_languages import marian_directions
from dragoman.models.importers.tensors import Tensors, read_tensors, take_tied
from dragoman.models.manifest import VocabularyFiles
from dragoman.models.spec import ModelSpec, Stack
from dragoman.models.vocabulary import Vocabulary
from dragoman.models.weights import embedding_name

logger = logging.getLogger(__name__)

_ATTENTION = {"q_proj": "query", "k_proj": "key", "v_proj": "value", "out_proj": "output"}
_SHARED = "model.shared.weight"
_ENCODER_EMBEDDING = "model.encoder.embed_tokens.weight"
_DECODER_EMBEDDING = "model.decoder.embed_tokens.weight"
_HEAD = "lm_head.weight"
# Sound models lack about one piece in a thousand; a family's may lack more of its rare languages'.
_MOST_PIECES_MISSING = 0.2


class _MarianConfig(BaseModel):
    """The keys of config.json that matter here, with the defaults that transformers gives them."""

    vocab_size: int = 58101
    decoder_vocab_size: int | None = None
    d_model: int = 1024
    encoder_layers: int = 12
    decoder_layers: int = 12
    encoder_ffn_dim: int = 4096
    decoder_ffn_dim: int = 4096
    encoder_attention_heads: PositiveInt = 16
    decoder_attention_heads: PositiveInt = 16
    activation_function: str = "gelu"
    scale_embedding: bool = False
    share_encoder_decoder_embeddings: bool = True
    tie_word_embeddings: bool = True
    pad_token_id: int = 58100
    decoder_start_token_id: int = 58100
    eos_token_id: int = 0

    @property
    def target_size(self) -> int:
        if self.share_encoder_decoder_embeddings:
            return self.vocab_size
        return self.decoder_vocab_size or self.vocab_size


def import_marian(checkpoint: HuggingFaceCheckpoint) -> ImportedModel:
    config = _MarianConfig.model_validate(checkpoint.config)
    tokenizer = checkpoint.read_json("tokenizer_config.json", optional=True)
    target_ids = "target_vocab.json" if tokenizer.get("separate_vocabs") else "vocab.json"
    source_files = VocabularyFiles(sentencepiece="source.spm", ids="vocab.json")
    target_files = VocabularyFiles(sentencepiece="target.spm", ids=target_ids)
    source = checkpoint.read_vocabulary(source_files, config.vocab_size)
    target = checkpoint.read_vocabulary(target_files, config.target_size)
    if not source.ids.get("</s>") == target.ids.get("</s>") == config.eos_token_id:
        raise ModelError(f"its vocabulary does not give </s> the model's id {config.eos_token_id}")
    _check_coverage(source, source_files)
    _check_coverage(target, target_files)
    directions = marian_directions(checkpoint, tokenizer, source.ids)
    tensors = read_tensors(checkpoint)
    spec = _spec(config, target.unknown_id, _shares_embeddings(config, tensors))
    return ImportedModel(
        spec=spec,
        weights=_canonical_weights(tensors, spec, checkpoint.name),
        directions=directions,
        source_vocabulary=source_files,
        target_vocabulary=target_files,
    )


def _check_coverage(vocabulary: Vocabulary, files: VocabularyFiles) -> None:
    """Refuse a table of ids made for another tokenizer: the model would see mostly `<unk>`."""
    pieces = vocabulary.sentencepiece
    size = pieces.get_piece_size()
    missing = sum(pieces.id_to_piece(number) not in vocabulary.ids for number in range(size))
    if missing > _MOST_PIECES_MISSING * size:
        raise ModelError(
            f"{files.ids} lacks {missing:,} of the {size:,} pieces of {files.sentencepiece}, "
            "so the two do not belong together"
        )


def _shares_embeddings(config: _MarianConfig, tensors: Tensors) -> bool:
    # With the output untied, transformers 5 ties nothing, and trains an embedding for each stack.
    apart = not config.tie_word_embeddings and _DECODER_EMBEDDING in tensors
    return config.share_encoder_decoder_embeddings and not apart


def _spec(config: _MarianConfig, unknown_id: int, shared_embeddings: bool) -> ModelSpec:
    heads, d_ff = config.encoder_attention_heads, config.encoder_ffn_dim
    if (heads, d_ff) != (config.decoder_attention_heads, config.decoder_ffn_dim):
        raise ModelError("its encoder and decoder differ in heads or in feed-forward width")
    return ModelSpec(
        source_vocabulary_size=config.vocab_size,
        target_vocabulary_size=config.target_size,
        encoder_layers=config.encoder_layers,
        decoder_layers=config.decoder_layers,
        d_model=config.d_model,
        d_ff=d_ff,
        heads=heads,
        d_k=config.d_model // heads,
        d_v=config.d_model // heads,
        norm_epsilon=1e-5,
        positions="sinusoidal_halves",
        activation=activation_named(config.activation_function),
        output_bias=True,  # used even where the old key add_bias_logits says false
        scale_embeddings=config.scale_embedding,
        shared_embeddings=shared_embeddings,
        tied_output=config.tie_word_embeddings,
        pad_id=config.pad_token_id,
        start_id=config.decoder_start_token_id,
        end_id=config.eos_token_id,
        unknown_id=unknown_id,
    )


def _canonical_weights(tensors: Tensors, spec: ModelSpec, model_name: str) -> Tensors:
    for stack in ("encoder", "decoder"):
        tensors.pop(f"model.{stack}.embed_positions.weight", None)  # the sinusoids are computed
    bias = tensors.pop("final_logits_bias", np.zeros(spec.target_vocabulary_size, np.float32))
    weights = _take_embeddings(tensors, spec) | {"output.bias": bias.reshape(-1)}
    if spec.tied_output and _HEAD in tensors:
        # Some published files hold a head that was never trained, and that gives garbage.
        head, embedding = tensors.pop(_HEAD), weights.get(embedding_name(spec, "decoder"))
        if embedding is None:  # of tensors that are tied, a file may store any one
            weights[embedding_name(spec, "decoder")] = head
        elif not np.array_equal(head, embedding):
            logger.warning(
                "%s: ignoring lm_head, as the output is tied to the embedding", model_name
            )
    modules = _module_names(spec, "encoder") | _module_names(spec, "decoder")
    return {**weights, **rename(tensors, modules | {"lm_head": "output"})}


def _take_embeddings(tensors: Tensors, spec: ModelSpec) -> Tensors:
    if spec.shared_embeddings:
        found = {"source": take_tied(tensors, _SHARED, _ENCODER_EMBEDDING, _DECODER_EMBEDDING)}
    else:
        found = {
            "source": take_tied(tensors, _ENCODER_EMBEDDING, _SHARED),
            "target": take_tied(tensors, _DECODER_EMBEDDING),
        }
    return {f"{side}_embedding.weight": rows for side, rows in found.items() if rows is not None}


def _module_names(spec: ModelSpec, stack: Stack) -> dict[str, str]:
    # "final_layer_norm" ends each layer, not the stack.
    layer = {"fc1": "feed_forward.expand", "fc2": "feed_forward.contract"}
    layer["final_layer_norm"] = "feed_forward_norm"
    for theirs, ours in (("self_attn", "self_attention"), ("encoder_attn", "cross_attention")):
        layer[f"{theirs}_layer_norm"] = f"{ours}_norm"
        layer |= {f"{theirs}.{old}": f"{ours}.{new}" for old, new in _ATTENTION.items()}
    return {
        f"model.{stack}.layers.{index}.{theirs}": f"{stack}.layers.{index}.{ours}"
        for index in range(spec.layers(stack))
        for theirs, ours in layer.items()
    }
