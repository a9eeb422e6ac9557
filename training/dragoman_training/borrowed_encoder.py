"""A parser built on the encoder of a translation model, with a new decoder."""

import json

import numpy as np

from dragoman.models.bundle import Bundle
from dragoman.models.spec import ModelSpec
from dragoman.models.weights import Weights
from dragoman_training.settings import END_ID, Architecture, Recipe

# The encoder fixes the other settings of the architecture.
DECODER_SETTINGS = frozenset({"decoder_layers", "history", "tied_output"})
# What the encoder depends on, and a recipe has no setting for.
_ENCODER_FIELDS = {
    "norm_kind",
    "norm_epsilon",
    "learned_positions",
    "relative_buckets",
    "relative_max_distance",
    "gated",
    "linear_bias",
}


def borrows_encoder(recipe: Recipe, init: Bundle) -> bool:
    return bool(recipe.pace) and not init.spec.pace


def around_encoder(recipe: Recipe, init: Bundle) -> Recipe:
    sizes = init.spec.model_dump(include=Architecture.model_fields.keys() - DECODER_SETTINGS)
    return recipe.but(**sizes, vocabulary_size=init.spec.source_vocabulary_size)


def parser_spec(recipe: Recipe, init: Bundle, symbols: int) -> ModelSpec:
    spec = recipe.spec(init.spec.source_vocabulary_size, symbols)
    return spec.model_copy(update=init.spec.model_dump(include=_ENCODER_FIELDS))


def source_vocabulary_files(init: Bundle) -> tuple[bytes, bytes]:
    """The SentencePiece model, and the table of ids that goes with `encoder_weights`."""
    order = _source_order(init)
    ids = {piece: order[index] for piece, index in init.source_vocabulary.ids.items()}
    pieces = init.path / init.manifest.source_vocabulary.sentencepiece
    return pieces.read_bytes(), json.dumps(ids).encode()


def encoder_weights(init: Bundle) -> Weights:
    """The encoder, rescaled to the conventions for which the new decoder is initialised.

    T5 scales neither its embeddings nor its attention scores as the paper does. Moving those
    factors into the weights changes nothing that the encoder computes.
    """
    spec, found = init.spec, init.read_weights()
    weights = {name: tensor for name, tensor in found.items() if name.startswith("encoder.")}
    embedding = found["source_embedding.weight"][_source_order(init)]
    weights["source_embedding.weight"] = embedding * (spec.embedding_scale / spec.d_model**0.5)
    for name in weights:
        if ".self_attention.query." in name:
            weights[name] = weights[name] * (spec.attention_scale * spec.d_k**0.5)

    # The decoder expects states of about unit size, and T5's are several times smaller.
    last_layer = f"encoder.layers.{spec.encoder_layers - 1}"
    norm = "encoder.final_norm" if spec.norm_place == "pre" else f"{last_layer}.feed_forward_norm"
    size = np.sqrt(np.mean(weights[f"{norm}.weight"] ** 2))
    return weights | {name: weights[name] / size for name in weights if name.startswith(norm)}


def _source_order(init: Bundle) -> list[int]:
    """The ids, with two swapped: a spec has one end mark for both sides, which is now ours."""
    order, end = list(range(init.spec.source_vocabulary_size)), init.spec.end_id
    order[end], order[END_ID] = END_ID, end
    return order
