"""Which models a user gets who names language pairs, or nothing at all."""

import logging
from collections.abc import Callable, Iterable, Sequence

from dragoman.common.pairs import Pair, find_route, parse_pair, possible_routes
from dragoman.engine.settings import EngineSettings
from dragoman.errors import ModelError
from dragoman.models import store
from dragoman.models.bundle import Bundle, open_bundle
from dragoman.pulling.firefox_download import pull_firefox
from dragoman.pulling.firefox_registry import Registry
from dragoman.pulling.published import FIREFOX_PREFIX, firefox_name, opus_names
from dragoman.pulling.references import obtain, pull, sound_copy
from dragoman.pulling.refusal import HubRefusalError

logger = logging.getLogger(__name__)

FIRST_PAIRS = (("en", "de"), ("en", "fr"))  # what an empty store is filled with
LAST_RESORT = "google-t5/t5-small"
_OWN_RANK = 3
_LAST_RESORT_PAIRS = (("en", "de"), ("en", "fr"), ("en", "ro"))


def choose_bundles(
    refs: Sequence[str], pairs: Sequence[str], settings: EngineSettings
) -> list[Bundle]:
    """Open the models named, then those for the pairs that these lack."""
    finder = ModelFinder(settings)
    wanted = list(map(parse_pair, pairs))
    named = [obtain(ref, settings) for ref in refs]
    lacking = [pair for pair in wanted if not any(pair in b.manifest.pairs for b in named)]
    found = [bundle for pair in lacking for bundle in finder.find(pair, beside=named)]
    return _distinct([*named, *by_preference(found)])


def pull_pairs(pairs: Sequence[str], settings: EngineSettings) -> list[Bundle]:
    """Pull each pair's default models, even if the store has others that serve the pair."""
    finder = ModelFinder(settings)
    return [bundle for pair in list(map(parse_pair, pairs)) for bundle in finder.pull(pair)]


class ModelFinder:
    """Finds a pair's models: in the store, at Mozilla, in Opus-MT, through English, or t5-small."""

    def __init__(self, settings: EngineSettings) -> None:
        self.registry = Registry()
        self._settings = settings

    def find(self, pair: Pair, beside: Sequence[Bundle] = ()) -> list[Bundle]:
        """Use the models `beside` and the store's where they serve, and pull the rest."""
        stored = stored_translators()

        def here(leg: Pair) -> Bundle | None:
            if named := _first_serving(leg, beside):
                return named
            bundle = _first_serving(leg, stored)
            return bundle and (self._replacement(bundle, leg) or open_bundle(bundle.path))

        if find_route(pair, lambda leg: _first_serving(leg, [*beside, *stored])):
            return list(find_route(pair, here) or ())
        return self._first_route(pair, lambda leg: here(leg) or self._pull_direct(leg))

    def pull(self, pair: Pair) -> list[Bundle]:
        return self._first_route(pair, self._pull_direct)

    def fill_store(self) -> None:
        """Give an empty store its first pairs, and replace the fall-backs that these once got."""
        stored = stored_translators()
        for pair in FIRST_PAIRS:
            if not stored:
                self.find(pair)
            elif bundle := _first_serving(pair, stored):
                self._replacement(bundle, pair)

    def _first_route(self, pair: Pair, model_for: Callable[[Pair], Bundle]) -> list[Bundle]:
        failures = []
        for legs in possible_routes(pair):
            try:
                return [model_for(leg) for leg in legs]
            except ModelError as error:
                failures.append(str(error))
        # The last route is the likeliest to exist, so its failure says most.
        cause = failures[-1] if failures else "no model converts between these two"
        raise ModelError(f"no model for {'-'.join(pair)}: {cause}")

    def _replacement(self, stored: Bundle, pair: Pair) -> Bundle | None:
        """Ask Mozilla again for a pair that a fall-back serves."""
        if is_fallback(stored):
            try:
                return self._pull_firefox(pair)
            except ModelError as error:
                level = logging.INFO if self.registry.url else logging.DEBUG
                logger.log(level, "keeping %s for %s: %s", stored.name, "-".join(pair), error)
        return None

    def _pull_direct(self, pair: Pair) -> Bundle:
        try:
            return self._pull_firefox(pair)
        except ModelError as error:
            passed_over = str(error)
        try:
            bundle = self._pull_opus(pair)
        except ModelError as error:
            passed_over += f"; {error}"
            # Any other trouble at the hub would stop this download too.
            if not isinstance(error, _NotInOpusError) or pair not in _LAST_RESORT_PAIRS:
                raise ModelError(passed_over) from None
            bundle = pull(LAST_RESORT, self._settings)
        logger.warning("using %s for %s: %s", bundle.name, "-".join(pair), passed_over)
        return bundle

    def _pull_firefox(self, pair: Pair) -> Bundle:
        ref = FIREFOX_PREFIX + "-".join(pair)
        return sound_copy(firefox_name(pair)) or pull_firefox(ref, self.registry, self._settings)

    def _pull_opus(self, pair: Pair) -> Bundle:
        refused = []
        for name in opus_names(pair):
            try:
                was_stored = store.find_stored(name) is not None
                bundle = sound_copy(name) or pull(name, self._settings)
            except HubRefusalError as error:
                refused.append(f"{name} (HTTP {error.status})")
                continue
            if not was_stored:
                store.mark_as_fallback(bundle.path)
            if pair not in bundle.manifest.pairs:
                raise ModelError(f"the files of {name} do not list {'-'.join(pair)}")
            return bundle
        raise _NotInOpusError(
            f"the hub refused {' and '.join(refused)}" if refused else "Opus-MT has none"
        )


class _NotInOpusError(ModelError):
    """The hub answered, and has none of the pair's Opus-MT models."""


def is_fallback(bundle: Bundle) -> bool:
    """Tell whether a model only stands in until the pair's Firefox model can be had."""
    return bundle.name == LAST_RESORT or store.is_marked_as_fallback(bundle.path)


def is_default(bundle: Bundle) -> bool:
    """Tell whether a model is one that is pulled for a language pair, and not one's own."""
    return _rank(bundle)[0] < _OWN_RANK


def by_preference(bundles: Iterable[Bundle]) -> list[Bundle]:
    return sorted(bundles, key=_rank)


def _rank(bundle: Bundle) -> tuple[int, int]:
    """Rank a model, lowest first. One's own comes last, as it may be a first experiment."""
    if bundle.name.startswith(FIREFOX_PREFIX):
        return 0, 0
    pairs = bundle.manifest.pairs
    if any(bundle.name in opus_names(pair) for pair in pairs):
        return 1, len(pairs)  # a model of one pair before one of a whole family
    return 2 if bundle.name == LAST_RESORT else _OWN_RANK, 0


def stored_translators() -> list[Bundle]:
    manifests = store.stored_manifests().items()
    return by_preference(
        Bundle(path, each) for path, each in manifests if each.task == "translation"
    )


def _first_serving(pair: Pair, bundles: Iterable[Bundle]) -> Bundle | None:
    return next((bundle for bundle in bundles if pair in bundle.manifest.pairs), None)


def _distinct(bundles: Iterable[Bundle]) -> list[Bundle]:
    return list({bundle.path.resolve(): bundle for bundle in bundles}.values())
