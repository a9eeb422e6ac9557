"""Which models translate a language pair: one directly, or two through English."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from dragoman.common.languages import CHINESE, ENGLISH, TRADITIONAL_CHINESE

Pair = tuple[str, str]  # source and target, as normalised codes
Model = TypeVar("Model")

PIVOT = ENGLISH


def find_route(pair: Pair, model_for: Callable[[Pair], Model | None]) -> tuple[Model, ...] | None:
    """The models of the best route for which `model_for` has every leg, in the order they run."""
    for legs in possible_routes(pair):
        models = [model for leg in legs if (model := model_for(leg)) is not None]
        if len(models) == len(legs):
            return tuple(models)
    return None


def possible_routes(pair: Pair) -> Iterator[tuple[Pair, ...]]:
    """Yield the routes that could serve a pair, best first, each as the pairs of its legs."""
    source, target = pair
    # Models of Chinese read both scripts.
    for read_as in (source, CHINESE) if source == TRADITIONAL_CHINESE else (source,):
        if read_as != target:
            yield ((read_as, target),)
            if PIVOT not in (read_as, target):
                yield (read_as, PIVOT), (PIVOT, target)


def reachable_pairs(direct: Iterable[Pair]) -> set[Pair]:
    """The pairs given, and those that two of them serve through the pivot."""
    pairs = set(direct)
    sources = [source for source, target in pairs if target == PIVOT]
    targets = [target for source, target in pairs if source == PIVOT]
    return pairs | {
        (source, target) for source in sources for target in targets if source != target
    }
