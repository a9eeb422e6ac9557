"""Which of the loaded models translate a language pair: one directly, or two through English."""

import reprlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from dragoman.errors import InputError
from dragoman.languages import (
    CHINESE,
    ENGLISH,
    TRADITIONAL_CHINESE,
    language_name,
    normalise_code,
)
from dragoman.model.bundle import Bundle
from dragoman.model.manifest import Direction

__all__ = ["Leg", "Router", "directions_by_pair", "language_name", "normalise_code"]

Pair = tuple[str, str]

_PAIRS_IN_AN_ERROR = 20


@dataclass(frozen=True)
class Leg:
    """One model's part of a translation."""

    bundle: Bundle
    direction: Direction


Route = tuple[Leg, ...]


class Router:
    """Where several models serve a pair, the one that was given first is the default."""

    def __init__(self, bundles: Sequence[Bundle]) -> None:
        self._routes = _find_routes(bundles)
        self._routes_by_model = {bundle.name: _find_routes([bundle]) for bundle in bundles[::-1]}

    def route(self, source: str, target: str, model: str | None = None) -> Route:
        """The legs in the order in which they run; none if the two languages are the same."""
        routes = self._routes_of(model)
        source, target = normalise_code(source), normalise_code(target)
        if source == target and any(source in pair for pair in routes):
            return ()
        if source == TRADITIONAL_CHINESE and (source, target) not in routes:
            source = CHINESE  # models of Chinese read both scripts
        if (source, target) not in routes:
            subject = "no loaded model translates" if model is None else f"{model} can't translate"
            raise InputError(
                f"{subject} {_describe(source)} to {_describe(target)}; "
                f"the pairs served are {_list_pairs(routes)}"
            )
        return routes[source, target]

    def pairs(self, model: str | None = None) -> list[Pair]:
        """Every (source, target) that has a route, sorted."""
        return sorted(self._routes_of(model))

    def sources(self, target: str, model: str | None = None) -> set[str]:
        """The languages from which `target` can be reached, of which there must be one."""
        routes = self._routes_of(model)
        target = normalise_code(target)
        sources = {source for source, reached in routes if reached == target}
        if not sources:
            subject = "no loaded model translates" if model is None else f"{model} can't translate"
            raise InputError(
                f"{subject} to {_describe(target)}; the pairs served are {_list_pairs(routes)}"
            )
        return sources

    def _routes_of(self, model: str | None) -> Mapping[Pair, Route]:
        if model is None:
            return self._routes
        if model not in self._routes_by_model:
            loaded = ", ".join(sorted(self._routes_by_model))
            raise InputError(f"unknown model {reprlib.repr(model)}; the loaded ones are {loaded}")
        return self._routes_by_model[model]


def directions_by_pair(bundle: Bundle) -> dict[Pair, Direction]:
    """Which of a model's directions serves each pair: its `zh-Hant` answers to `zt`, for one."""
    directions: dict[Pair, Direction] = {}
    # Shortest codes first, so that a model's plain `pt` wins over its `pt_BR`.
    for direction in sorted(bundle.manifest.directions, key=lambda each: len(each.target)):
        pair = normalise_code(direction.source), normalise_code(direction.target)
        directions.setdefault(pair, direction)
    return directions


def _find_routes(bundles: Sequence[Bundle]) -> dict[Pair, Route]:
    direct: dict[Pair, Route] = {}
    for bundle in bundles:
        for pair, direction in directions_by_pair(bundle).items():
            direct.setdefault(pair, (Leg(bundle, direction),))
    into_english = {source: legs for (source, target), legs in direct.items() if target == ENGLISH}
    from_english = {target: legs for (source, target), legs in direct.items() if source == ENGLISH}
    pivoted = {
        (source, target): first + second
        for source, first in into_english.items()
        for target, second in from_english.items()
        if source != target
    }
    return pivoted | direct


def _describe(code: str) -> str:
    name = language_name(code)
    return reprlib.repr(code) if name == code else f"{name} ({code})"


def _list_pairs(pairs: Iterable[Pair]) -> str:
    names = [f"{source}-{target}" for source, target in sorted(pairs)]
    listed = ", ".join(names[:_PAIRS_IN_AN_ERROR])
    hidden = len(names) - _PAIRS_IN_AN_ERROR
    return f"{listed} and {hidden} more" if hidden > 0 else listed
