"""What each head attends to while a model translates one sentence."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import Literal

import torch
from torch import Tensor

from dragoman.common.languages import normalise_code
from dragoman.errors import InputError
from dragoman.models.bundle import Bundle
from dragoman.models.manifest import Direction
from dragoman.models.spec import ModelSpec, Stack
from dragoman_training.greedy import greedy_decode
from dragoman_training.heat_maps import HeatMap
from dragoman_training.model.attention import MultiHeadAttention, Scope
from dragoman_training.model.pair_batch import PairBatch, Sentences
from dragoman_training.model.transformer import Transformer

Kind = Literal["encoder", "decoder", "cross"]

KINDS: tuple[Kind, ...] = ("encoder", "decoder", "cross")
_MOST_TOKENS = 128  # more would be unreadable
_CPU = torch.device("cpu")


@dataclass(frozen=True)
class Site:
    """One attention block of a model."""

    kind: Kind
    layer: int  # from 1

    @property
    def module(self) -> str:
        block = "cross_attention" if self.kind == "cross" else "self_attention"
        return f"{_stack(self.kind)}.layers.{self.layer - 1}.{block}"

    def __str__(self) -> str:
        name = "cross-attention" if self.kind == "cross" else f"{self.kind} self-attention"
        return f"{name}, layer {self.layer}"


def _stack(kind: Kind) -> Stack:
    return "encoder" if kind == "encoder" else "decoder"


def choose_direction(bundle: Bundle, source: str | None, target: str | None) -> Direction:
    """The first of the model's directions that fits what is given."""
    directions = bundle.manifest.directions
    for direction in directions:
        wanted = (
            normalise_code(source or direction.source),
            normalise_code(target or direction.target),
        )
        if wanted == (normalise_code(direction.source), normalise_code(direction.target)):
            return direction
    pairs = ", ".join(f"{direction.source}-{direction.target}" for direction in directions)
    raise InputError(f"{bundle.name} translates only {pairs}")


def choose_sites(spec: ModelSpec, kinds: Sequence[Kind], layers: Sequence[int]) -> list[Site]:
    """The attention blocks to draw. By default, every kind in the last layer."""
    sites = []
    present = [kind for kind in KINDS if kind != "decoder" or spec.history == "self_attention"]
    if "decoder" in kinds and "decoder" not in present:
        raise InputError("this model's decoder has an SSRU, and no self-attention to draw")
    for kind in kinds or present:
        depth = spec.layers(_stack(kind))
        for layer in layers or [depth]:
            if not 1 <= layer <= depth:
                raise InputError(f"the {_stack(kind)} has layers 1 to {depth}, not {layer}")
            sites.append(Site(kind, layer))
    return sites


def attention_maps(
    bundle: Bundle,
    direction: Direction,
    sentence: str,
    translation: str | None,
    sites: Sequence[Site],
    heads: Sequence[int],
) -> list[list[HeatMap]]:
    """A row of maps for each site, with one map for each head. Heads count from 1."""
    if wrong := [head for head in heads if not 1 <= head <= bundle.spec.heads]:
        raise InputError(f"the model has heads 1 to {bundle.spec.heads}, not {wrong[0]}")
    model = Transformer.from_bundle(bundle)
    source, target = _token_ids(bundle, model, direction, sentence, translation)
    weights = attention_weights(model, PairBatch.of([source], [target], _CPU), sites)

    source_labels = [bundle.source_vocabulary.pieces.get(token, "?") for token in source]
    target_labels = [bundle.target_vocabulary.pieces.get(token, "?") for token in target]
    # A decoder's row is named for the token that it predicts, and its column for the one it read.
    axes = {
        "encoder": (source_labels, source_labels),
        "decoder": (target_labels, ["<start>", *target_labels[:-1]]),
        "cross": (target_labels, source_labels),
    }
    return [
        [
            HeatMap(f"{site}, head {head}", *axes[site.kind], weights[site][head - 1].tolist())
            for head in heads or range(1, bundle.spec.heads + 1)
        ]
        for site in sites
    ]


def _token_ids(
    bundle: Bundle, model: Transformer, direction: Direction, sentence: str, translation: str | None
) -> tuple[list[int], list[int]]:
    words = bundle.source_vocabulary.encode(sentence)
    given = None if translation is None else bundle.target_vocabulary.encode(translation)
    if not words:
        raise InputError("the sentence is empty")
    if (longest := max(len(words), len(given or ()))) > _MOST_TOKENS:
        raise InputError(f"a sentence of {longest} tokens is too long to draw; {_MOST_TOKENS} fit")
    source = [*bundle.prefix_ids(direction), *words, bundle.spec.end_id]
    if given is None:
        limit = min(len(words) + bundle.manifest.search.extra_length + 1, _MOST_TOKENS)
        (given,) = greedy_decode(model, Sentences.of([source], _CPU), limit)
    return source, [*given, bundle.spec.end_id]


@torch.no_grad()
def attention_weights(
    model: Transformer, batch: PairBatch, sites: Sequence[Site]
) -> dict[Site, Tensor]:
    """[heads, queries, keys] at each site, for the batch's first pair."""
    weights = {}

    def record(
        site: Site, attention: MultiHeadAttention, inputs: tuple[Tensor, Tensor, Scope]
    ) -> None:
        states, memory, scope = inputs
        keys, _ = attention.keys_and_values(memory, scope.keys)
        # The fused kernel keeps its weights to itself, but mixing one-hot values gives them back.
        one_hot = torch.eye(keys.shape[2]).expand(*keys.shape[:2], -1, -1)
        weights[site] = attention.mix(states, keys, one_hot, scope)[0]

    with ExitStack() as hooks:
        for site in sites:
            module = model.get_submodule(site.module)
            hooks.enter_context(module.register_forward_pre_hook(partial(record, site)))
        model(batch)
    return weights
