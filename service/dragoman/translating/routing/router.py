"""Which of a service's models translate a language pair: one directly, or two through English."""

import reprlib
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import NamedTuple

from dragoman.common.languages import (
    CHINESE,
    TRADITIONAL_CHINESE,
    language_name,
    normalise_code,
    standard_tag,
)
from dragoman.common.pairs import Pair, find_route, reachable_pairs
from dragoman.errors import InputError
from dragoman.models.bundle import Bundle
from dragoman.models.manifest import Direction
from dragoman.translating.routing.language_list import Language, list_languages
from dragoman.translating.translators.remote.remote_model import RemoteModel

_PAIRS_IN_AN_ERROR = 20
# Opus-MT's plain token for Chinese had little training, and that of its usual script most.
_USUAL_VARIETY = {CHINESE: "zh-Hans"}

ServedModel = Bundle | RemoteModel


class Leg(NamedTuple):
    """One model's part of a translation."""

    model: ServedModel
    direction: Direction


Route = tuple[Leg, ...]


class Router:
    """Finds the route for a pair. Where several models serve it, the first given is the default.

    `obtainable` are the pairs for which a model can be pulled. They count as served, but have no
    route until a router is made with their models.
    """

    def __init__(self, models: Sequence[ServedModel], obtainable: Collection[Pair] = ()) -> None:
        self._legs = _Legs(models, obtainable)
        self._legs_by_model = {model.name: _Legs([model]) for model in models[::-1]}

    def steps(self, source: str, target: str, model: str | None = None) -> tuple[Pair, ...]:
        """Return the pair of each leg of the best route, whether its model is here or not."""
        legs = self._legs_of(model)
        return legs.steps(source, target, model, among=legs.served)

    def route(self, source: str, target: str, model: str | None = None) -> Route:
        """Return the legs in the order in which they run; none if the languages are the same."""
        legs = self._legs_of(model)
        steps = legs.steps(source, target, model, among=legs.direct)
        # English in the middle has no variety to choose.
        tags = [step[1] for step in steps[:-1]] + [standard_tag(target)]
        return tuple(_best_leg(legs.direct[s], tag) for s, tag in zip(steps, tags, strict=False))

    def default_model(self, pair: Pair, model: str | None = None) -> ServedModel | None:
        legs = self._legs_of(model).direct.get(pair)
        return legs[0].model if legs else None

    def pairs(self, model: str | None = None) -> list[Pair]:
        """List every (source, target) that is served, sorted."""
        return self._legs_of(model).pairs

    @cached_property
    def languages(self) -> list[Language]:
        return list_languages(self.pairs())

    @cached_property
    def prompted_targets(self) -> set[str]:
        """The languages that a large model writes by default, so that it can be instructed."""
        direct = self._legs.direct.items()
        return {target for (_, target), legs in direct if isinstance(legs[0].model, RemoteModel)}

    def sources(self, target: str, model: str | None = None) -> set[str]:
        """Return the languages from which `target` can be reached, of which there must be one."""
        legs, target = self._legs_of(model), normalise_code(target)
        if target not in legs.sources:
            raise _refusal(model, f"to {_describe(target)}", legs.pairs)
        return set(legs.sources[target])

    def _legs_of(self, model: str | None) -> "_Legs":
        if model is None:
            return self._legs
        if model not in self._legs_by_model:
            loaded = ", ".join(sorted(self._legs_by_model))
            raise InputError(f"unknown model {reprlib.repr(model)}; the loaded ones are {loaded}")
        return self._legs_by_model[model]


def route_name(route: Route) -> str:
    return "+".join([leg.model.name for leg in route])


def directions_by_pair(bundle: Bundle) -> dict[Pair, Direction]:
    """Say which of a model's directions serves each pair: its `zh-Hant` serves `zt`."""
    direct = _Legs([bundle]).direct
    return {pair: _best_leg(legs, standard_tag(pair[1])).direction for pair, legs in direct.items()}


class _Legs:
    """The direct pairs of some models, and all the pairs that these reach."""

    def __init__(self, models: Sequence[ServedModel], obtainable: Collection[Pair] = ()) -> None:
        self._models = models
        self._obtainable = obtainable

    @cached_property
    def direct(self) -> dict[Pair, list[Leg]]:
        direct = defaultdict(list)
        for model in self._models:
            for direction in _directions(model):
                direct[_pair_of(direction)].append(Leg(model, direction))
        return dict(direct)

    @cached_property
    def served(self) -> set[Pair]:
        return {*self.direct, *self._obtainable}

    @cached_property
    def pairs(self) -> list[Pair]:
        listed = {pair for model in self._models for pair in _without_dialects(model)}
        return sorted(reachable_pairs({*listed, *self._obtainable}))

    @cached_property
    def sources(self) -> dict[str, set[str]]:
        sources = defaultdict(set)
        for source, target in reachable_pairs(self.served):
            sources[target].add(source)
        return dict(sources)

    def steps(
        self, source: str, target: str, model: str | None, *, among: Collection[Pair]
    ) -> tuple[Pair, ...]:
        source, target = normalise_code(source), normalise_code(target)
        if source == target and any(source in pair for pair in self.served):
            return ()
        if not (steps := find_route((source, target), lambda leg: leg if leg in among else None)):
            raise _refusal(
                model,
                f"{_describe(source)} to {_describe(target)}",
                self.pairs,
                source=source,
                target=target,
            )
        return steps


def _best_leg(legs: Sequence[Leg], tag: str) -> Leg:
    """Choose among the legs of one pair, by the script or region that was asked for."""
    if len(legs) == 1:
        return legs[0]
    if "-" in tag:
        for leg in legs:
            if standard_tag(leg.direction.target) == tag:
                return leg
    usual = _USUAL_VARIETY.get(normalise_code(tag))
    own = (leg for leg in legs if leg.model is legs[0].model)
    # Then the shortest tag, so that a model's plain `pt` wins over its `pt-BR`.
    tags = {leg: standard_tag(leg.direction.target) for leg in own}
    return min(tags, key=lambda leg: (tags[leg] != usual, len(tags[leg])))


def _without_dialects(model: ServedModel) -> set[Pair]:
    """Leave out the dialects that a model of one language has tokens for, such as `yue` or `arz`.

    They have three-letter codes. A request may still name one.
    """
    pairs = set(map(_pair_of, _directions(model)))
    languages = {target for _, target in pairs if len(target) == 2} - {TRADITIONAL_CHINESE}
    return {pair for pair in pairs if len(pair[1]) == 2} if len(languages) == 1 else pairs


def _directions(model: ServedModel) -> Sequence[Direction]:
    return model.manifest.directions if isinstance(model, Bundle) else model.directions


def _pair_of(direction: Direction) -> Pair:
    return normalise_code(direction.source), normalise_code(direction.target)


def _refusal(model: str | None, what: str, pairs: Sequence[Pair], **languages: str) -> InputError:
    subject = "no loaded model translates" if model is None else f"{model} can't translate"
    message = f"{subject} {what}; {_what_is_served(pairs)}"
    return InputError(message, code="unsupported_language", **languages)


def _describe(code: str) -> str:
    name = language_name(code)
    return reprlib.repr(code) if name == code else f"{name} ({normalise_code(code)})"


def _what_is_served(pairs: Sequence[Pair]) -> str:
    if len(pairs) <= _PAIRS_IN_AN_ERROR:
        return "the pairs served are " + ", ".join(map("-".join, pairs))
    codes = sorted({code for pair in pairs for code in pair})
    return f"the {len(pairs):,} pairs served are among {', '.join(codes)}"
