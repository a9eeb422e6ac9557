"""Which models a user gets who names language pairs, or nothing at all."""

import logging
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from dragoman.common.languages import normalise_code
from dragoman.common.pairs import Pair, find_route
from dragoman.engine.settings import EngineSettings
from dragoman.errors import InputError, ModelError
from dragoman.model import store
from dragoman.model.bundle import Bundle, open_bundle
from dragoman.model.manifest import Manifest
from dragoman.pulling.references import DEFAULT_SETTINGS, obtain, pull
from dragoman.pulling.refusal import HubRefusalError

logger = logging.getLogger(__name__)

FIRST_PAIRS = ("en-de", "en-fr")  # what an empty store is filled with
FALLBACK_MODEL = "google-t5/t5-small"
_FALLBACK_PAIRS = (("en", "de"), ("en", "fr"), ("en", "ro"))
_LANGUAGE = r"([A-Za-z]{2,3}(?:_[A-Za-z0-9]{2,4})?)"
_PAIR = re.compile(f"{_LANGUAGE}-{_LANGUAGE}")


def is_pair(text: str) -> bool:
    return _PAIR.fullmatch(text) is not None


def default_model(pair: Pair) -> str:
    return f"Helsinki-NLP/opus-mt-{'-'.join(pair)}"


def choose_bundles(
    refs: Sequence[str] | None,
    pairs: Sequence[str] | None,
    settings: EngineSettings = DEFAULT_SETTINGS,
) -> list[Bundle]:
    """The models named, then those for the pairs that these lack; if neither, the whole store."""
    if not refs and not pairs:
        stored = [open_bundle(path) for path in store.stored_folders()]
        translators = [bundle for bundle in stored if bundle.manifest.task == "translation"]
        return _by_preference(translators or pull_pairs(FIRST_PAIRS, settings))
    wanted = [_parse_pair(pair) for pair in pairs or ()]
    named = [obtain(ref, settings) for ref in refs or ()]
    lacking = [pair for pair in wanted if not any(pair in b.manifest.pairs for b in named)]
    return _distinct([*named, *_by_preference(_bundles_for(lacking, settings))])


def pull_pairs(pairs: Sequence[str], settings: EngineSettings = DEFAULT_SETTINGS) -> list[Bundle]:
    """Each pair's default model, even if the store has another that serves the pair."""
    return _pull_defaults([_parse_pair(pair) for pair in pairs], settings)


def _parse_pair(text: str) -> Pair:
    match = _PAIR.fullmatch(text.strip())
    if not match:
        raise InputError(f"{text!r} is not a language pair; write two codes, such as en-de")
    source, target = normalise_code(match[1]), normalise_code(match[2])
    if source == target:
        raise InputError(f"{text!r} is not a language pair: both languages are the same")
    return source, target


def _bundles_for(pairs: Sequence[Pair], settings: EngineSettings) -> list[Bundle]:
    manifests = store.stored_manifests() if pairs else {}
    routes = {pair: _stored_route(pair, manifests) for pair in pairs}
    stored = [open_bundle(path) for route in routes.values() for path in route]
    return stored + _pull_defaults([pair for pair, route in routes.items() if not route], settings)


def _stored_route(pair: Pair, manifests: Mapping[Path, Manifest]) -> list[Path]:
    """The stored model that serves a pair, or the two that serve it through English."""

    def best(leg: Pair) -> Path | None:
        serving = [
            path
            for path, manifest in manifests.items()
            if manifest.task == "translation" and leg in manifest.pairs
        ]
        return min(serving, key=lambda path: _rank(manifests[path]), default=None)

    return list(find_route(pair, best) or ())


def _pull_defaults(pairs: Iterable[Pair], settings: EngineSettings) -> list[Bundle]:
    bundles, refused = [], []
    for pair in pairs:
        name = default_model(pair)
        try:
            bundles.append(pull(name, settings))
        except HubRefusalError as error:
            if pair not in _FALLBACK_PAIRS:
                raise ModelError(
                    f"no model for {'-'.join(pair)}: the store has none, and the hub refused "
                    f"{name} (HTTP {error.status}); check the codes, or name a model"
                ) from None
            refused.append(name)
    if refused:
        logger.warning("the hub refused %s; using %s instead", ", ".join(refused), FALLBACK_MODEL)
        bundles.append(pull(FALLBACK_MODEL, settings))
    return bundles


def _rank(manifest: Manifest) -> int:
    """Rank a model, lowest first. One's own comes last, as it may be a first experiment."""
    if any(manifest.name == default_model(pair) for pair in manifest.pairs):
        return 0
    return 1 if manifest.name == FALLBACK_MODEL else 2


def _by_preference(bundles: Iterable[Bundle]) -> list[Bundle]:
    return sorted(bundles, key=lambda bundle: _rank(bundle.manifest))


def _distinct(bundles: Iterable[Bundle]) -> list[Bundle]:
    return list({bundle.path.resolve(): bundle for bundle in bundles}.values())
