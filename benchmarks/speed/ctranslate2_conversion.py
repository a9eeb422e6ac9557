"""Gives CTranslate2 the very weights of a bundle. Token number n is named "n" there."""

from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import Activation, TransformerSpec

from dragoman.models.bundle import Bundle
from dragoman.models.positions import sinusoids
from dragoman.models.spec import Stack
from dragoman.models.weights import embedding_name, output_name

_ACTIVATIONS = {
    "relu": Activation.RELU,
    "gelu": Activation.GELU,
    "gelu_tanh": Activation.GELUTanh,
    "swish": Activation.SWISH,
}


def convert(bundle: Bundle, folder: Path, quantization: str) -> None:
    spec = bundle.spec
    model = TransformerSpec.from_config(
        (spec.encoder_layers, spec.decoder_layers),
        spec.heads,
        pre_norm=spec.norm_place == "pre",
        activation=_ACTIVATIONS[spec.activation],
        ffn_glu=spec.gated,
        relative_attention_bias=spec.positions == "relative",
        rms_norm=spec.norm_kind == "rms",
    )
    filler = _Filler(bundle)
    filler.stack(model.encoder, "encoder", model.encoder.embeddings[0])
    filler.stack(model.decoder, "decoder", model.decoder.embeddings)
    model.decoder.projection.weight = filler.weights[output_name(spec)]
    if spec.output_bias:
        model.decoder.projection.bias = filler.weights["output.bias"]
    if spec.scale_output:
        model.decoder.scale_outputs = spec.output_scale

    model.register_source_vocabulary([*map(str, range(spec.source_vocabulary_size))])
    model.register_target_vocabulary([*map(str, range(spec.target_vocabulary_size))])
    model.config.bos_token = model.config.decoder_start_token = str(spec.start_id)
    model.config.eos_token = str(spec.end_id)
    model.config.unk_token = str(spec.unknown_id)
    model.config.layer_norm_epsilon = spec.norm_epsilon
    model.validate()
    model.optimize(quantization=quantization)
    model.save(str(folder))


class _Filler:
    def __init__(self, bundle: Bundle) -> None:
        self.spec = bundle.spec
        self.weights = bundle.read_weights()

    def stack(self, theirs: Any, stack: Stack, embeddings: Any) -> None:
        spec = self.spec
        embeddings.weight = self.weights[embedding_name(spec, stack)]
        theirs.scale_embeddings = spec.scale_embeddings
        if spec.positions == "learned":
            theirs.position_encodings.encodings = self.weights[f"{stack}.positions.weight"]
        elif spec.positions != "relative":
            theirs.position_encodings.encodings = sinusoids(spec, 1024)
        if spec.norm_place == "pre":
            self._norm(theirs.layer_norm, f"{stack}.final_norm")

        for index, layer in enumerate(theirs.layer):
            name = f"{stack}.layers.{index}"
            self._attention(layer.self_attention, f"{name}.self_attention", "query key value")
            if spec.positions == "relative":
                attention = layer.self_attention
                attention.relative_attention_bias = self.weights[f"{stack}.relative_bias.weight"]
                attention.relative_attention_max_distance = np.int32(spec.relative_max_distance)
            if stack == "decoder":
                self._attention(layer.attention, f"{name}.cross_attention", "query", "key value")
            self._feed_forward(layer.ffn, f"{name}.feed_forward")

    def _attention(self, theirs: Any, name: str, *fused: str) -> None:
        theirs.queries_scale = self.spec.attention_scale
        for linear, parts in zip(theirs.linear, [*fused, "output"], strict=True):
            self._linear(linear, name, parts)
        self._norm(theirs.layer_norm, f"{name}_norm")

    def _feed_forward(self, theirs: Any, name: str) -> None:
        self._linear(theirs.linear_0, name, "gate" if self.spec.gated else "expand")
        if self.spec.gated:
            self._linear(theirs.linear_0_noact, name, "expand")
        self._linear(theirs.linear_1, name, "contract")
        self._norm(theirs.layer_norm, f"{name}_norm")

    def _linear(self, theirs: Any, block: str, parts: str) -> None:
        for kind in ["weight", "bias"] if self.spec.linear_bias else ["weight"]:
            tensors = [self.weights[f"{block}.{part}.{kind}"] for part in parts.split()]
            setattr(theirs, kind, np.concatenate(tensors))

    def _norm(self, theirs: Any, name: str) -> None:
        theirs.gamma = self.weights[f"{name}.weight"]
        if self.spec.norm_kind == "layer":
            theirs.beta = self.weights[f"{name}.bias"]
