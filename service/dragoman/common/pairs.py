"""Which models translate a language pair: one directly, or two through English."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from dragoman.common.languages import CHINESE, ENGLISH, TRADITIONAL_CHINESE, normalise_code
from dragoman.errors import InputError

Pair = tuple[str, str]  # source and target, as normalised codes
Model = TypeVar("Model")

PIVOT = ENGLISH

# A script or an upper-case region may follow a hyphen too, as in "en-zh-Hant" and "pt-BR-en".
_LANGUAGE = r"([A-Za-z]{2,3}(?:_[A-Za-z0-9]{2,4}|-[A-Za-z]{4}|-[A-Z]{2}(?=-[a-z]|$))?)"
_PAIR = re.compile(f"{_LANGUAGE}-{_LANGUAGE}")


def is_pair(text: str) -> bool:
    return _PAIR.fullmatch(text) is not None


def parse_pair(text: str) -> Pair:
    match = _PAIR.fullmatch(text.strip())
    if not match:
        raise InputError(f"{text!r} is not a language pair; write two codes, such as en-de")
    source, target = normalise_code(match[1]), normalise_code(match[2])
    if source == target:
        raise InputError(f"{text!r} is not a language pair: both languages are the same")
    return source, target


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
