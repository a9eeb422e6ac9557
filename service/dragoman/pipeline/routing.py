"""Which of the loaded models translate a language pair: one directly, or two through English."""

import reprlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from dragoman.common.languages import (
    language_name,
    normalise_code,
)
from dragoman.common.pairs import Pair, find_route, reachable_pairs
from dragoman.errors import InputError
from dragoman.model.bundle import Bundle
from dragoman.model.manifest import Direction

_PAIRS_IN_AN_ERROR = 20


@dataclass(frozen=True)
class Leg:
    """One model's part of a translation."""

    bundle: Bundle
    direction: Direction


Route = tuple[Leg, ...]


class Router:
    """Finds the route for a pair. Where several models serve it, the first given is the default."""

    def __init__(self, bundles: Sequence[Bundle]) -> None:
        self._legs = _Legs(bundles)
        self._legs_by_model = {bundle.name: _Legs([bundle]) for bundle in bundles[::-1]}

    def route(self, source: str, target: str, model: str | None = None) -> Route:
        """The legs in the order in which they run; none if the two languages are the same."""
        legs = self._legs_of(model)
        source, target = normalise_code(source), normalise_code(target)
        if source == target and any(source in pair for pair in legs.pairs):
            return ()
        if not (route := find_route((source, target), legs.direct.get)):
            subject = "no loaded model translates" if model is None else f"{model} can't translate"
            raise InputError(
                f"{subject} {_describe(source)} to {_describe(target)}; "
                f"the pairs served are {_list_pairs(legs.pairs)}"
            )
        return route

    def pairs(self, model: str | None = None) -> list[Pair]:
        """Every (source, target) that has a route, sorted."""
        return sorted(self._legs_of(model).pairs)

    def sources(self, target: str, model: str | None = None) -> set[str]:
        """The languages from which `target` can be reached, of which there must be one."""
        pairs = self._legs_of(model).pairs
        target = normalise_code(target)
        sources = {source for source, reached in pairs if reached == target}
        if not sources:
            subject = "no loaded model translates" if model is None else f"{model} can't translate"
            raise InputError(
                f"{subject} to {_describe(target)}; the pairs served are {_list_pairs(pairs)}"
            )
        return sources

    def _legs_of(self, model: str | None) -> "_Legs":
        if model is None:
            return self._legs
        if model not in self._legs_by_model:
            loaded = ", ".join(sorted(self._legs_by_model))
            raise InputError(f"unknown model {reprlib.repr(model)}; the loaded ones are {loaded}")
        return self._legs_by_model[model]


def directions_by_pair(bundle: Bundle) -> dict[Pair, Direction]:
    """Which of a model's directions serves each pair: its `zh-Hant` answers to `zt`, for one."""
    directions: dict[Pair, Direction] = {}
    # Shortest codes first, so that a model's plain `pt` wins over its `pt_BR`.
    for direction in sorted(bundle.manifest.directions, key=lambda each: len(each.target)):
        pair = normalise_code(direction.source), normalise_code(direction.target)
        directions.setdefault(pair, direction)
    return directions


class _Legs:
    """The direct pairs of some models, and all the pairs that these reach."""

    def __init__(self, bundles: Sequence[Bundle]) -> None:
        self.direct: dict[Pair, Leg] = {}
        for bundle in bundles:
            for pair, direction in directions_by_pair(bundle).items():
                self.direct.setdefault(pair, Leg(bundle, direction))
        self.pairs = reachable_pairs(self.direct)


def _describe(code: str) -> str:
    name = language_name(code)
    return reprlib.repr(code) if name == code else f"{name} ({code})"


def _list_pairs(pairs: Iterable[Pair]) -> str:
    names = [f"{source}-{target}" for source, target in sorted(pairs)]
    listed = ", ".join(names[:_PAIRS_IN_AN_ERROR])
    hidden = len(names) - _PAIRS_IN_AN_ERROR
    return f"{listed} and {hidden} more" if hidden > 0 else listed
