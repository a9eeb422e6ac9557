"""The models that a service has or can get: those named, the store's, and the published ones."""

import logging
import threading
import time
from collections.abc import Iterable, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import filterfalse

from dragoman.common.languages import normalise_code
from dragoman.common.pairs import Pair
from dragoman.errors import DragomanError, ModelError, UnavailableError
from dragoman.models.bundle import Bundle
from dragoman.models.store import StoreWatcher
from dragoman.pulling.defaults import ModelFinder, by_preference, is_default, is_fallback
from dragoman.pulling.published import firefox_models, opus_models
from dragoman.translating.background import in_background, shared_result
from dragoman.translating.routing.router import Route, Router, ServedModel

logger = logging.getLogger(__name__)

RETRY_SECONDS = 10  # after a failed pull, its pair is refused at once for this long
_FALLBACK_SECONDS = 60  # how often to ask Mozilla again for a pair that a fall-back serves
_MOST_SETTLED = 1024  # routes; a language can be spelt in endless ways
_REGISTRY_PATIENCE_SECONDS = 1.0  # at the start; a slower answer is taken in when it comes


@dataclass
class _Pull:
    """One attempt to get a pair's model, which all who ask for the pair share."""

    is_first: bool
    outcome: Future[None] = field(init=False)
    ended_at: float = float("inf")


class ModelDirectory:
    """Knows the `named` models and, if told to, follows the store and pulls with a `finder`."""

    def __init__(
        self,
        named: Sequence[ServedModel],
        *,
        follow_store: bool = False,
        finder: ModelFinder | None = None,
    ) -> None:
        self.named = tuple(named)
        self.named_bundles = tuple(model for model in named if isinstance(model, Bundle))
        self._store = StoreWatcher() if follow_store else None
        self._finder = finder
        self._stored: list[Bundle] = []
        self._fallbacks: set[Bundle] = set()
        self._obtainable: set[Pair] = set()
        self._pulls: dict[Pair, _Pull] = {}
        self._lock = threading.RLock()
        self._make_routers()
        if finder:
            self._set_obtainable(firefox_models() if finder.registry.url else ())
        if finder and finder.registry.url:
            wait([in_background(self._read_registry)], _REGISTRY_PATIENCE_SECONDS)

    @property
    def router(self) -> Router:
        self._follow_store()
        return self._router

    @property
    def bundles(self) -> tuple[Bundle, ...]:
        """The models that are here, loaded or not, the preferred first."""
        self._follow_store()
        return (*self.named_bundles, *self._stored)

    @property
    def provided_bundles(self) -> tuple[Bundle, ...]:
        """As `bundles`, without those that may be here only because a request asked for them."""
        self._follow_store()
        stored = filterfalse(is_default, self._stored) if self._finder else self._stored
        return (*self.named_bundles, *stored)

    async def route(
        self, source: str, target: str, model: str | None = None, *, local_only: bool = False
    ) -> Route:
        """Find a pair's route, after pulling the models that it lacks."""

        def router() -> Router:
            return self._local_router if local_only else self._router

        self._follow_store()
        # Taken first: if the routers change meanwhile, the result goes into a table that is gone.
        settled, key = self._settled_routes, (source, target, model, local_only)
        if key in settled:
            return settled[key]
        if self._finder and model is None:
            steps = router().steps(source, target)
            # Both legs download at once.
            pulls = {pair: self._pull_to_await(pair, router()) for pair in steps}
            for pair, pull in pulls.items():
                try:
                    if pull:
                        await shared_result(pull)
                except DragomanError as error:
                    if router().default_model(pair) is None:
                        raise UnavailableError(
                            str(error), RETRY_SECONDS, source=pair[0], target=pair[1]
                        ) from None
        route = router().route(source, target, model)
        is_the_best = len(route) == len(router().steps(source, target, model))
        if is_the_best and self._fallbacks.isdisjoint(leg.model for leg in route):
            if len(settled) >= _MOST_SETTLED:
                settled.clear()
            settled[key] = route
        return route

    def sources_here(self, target: str) -> set[str]:
        """Return the languages that reach `target` without a pull."""
        pairs = Router([*self.named, *self._stored]).pairs()
        return {source for source, reached in pairs if reached == normalise_code(target)}

    def _pull_to_await(self, pair: Pair, router: Router) -> Future[None] | None:
        here = router.default_model(pair)
        if here and here not in self._fallbacks:
            return None
        with self._lock:
            pull = self._pulls.get(pair)
            pause = _FALLBACK_SECONDS if here else RETRY_SECONDS
            if pull is None or time.monotonic() - pull.ended_at > pause:
                self._pulls[pair] = started = pull = _Pull(is_first=pull is None)
                pull.outcome = in_background(lambda: self._pull(pair, started))
        # Only the first attempt to replace a fall-back holds up requests that it could serve.
        return pull.outcome if here is None or pull.is_first else None

    def _pull(self, pair: Pair, pull: _Pull) -> None:
        assert self._finder is not None
        try:
            self._finder.find(pair)
            self._follow_store(at_once=True)
        except DragomanError as error:
            logger.warning("%s", error)
            raise
        finally:
            pull.ended_at = time.monotonic()

    def _read_registry(self) -> None:
        """Replace the table's pairs by the registry's: a mirror may have fewer, or newer ones."""
        assert self._finder is not None
        with suppress(ModelError):  # a pull reports it, if one is ever needed
            self._set_obtainable(self._finder.registry.releases())

    def _set_obtainable(self, at_mozilla: Iterable[Pair]) -> None:
        with self._lock:
            self._obtainable = {*opus_models(), *at_mozilla}
            self._make_routers()

    def _make_routers(self) -> None:
        self._router = Router([*self.named, *self._stored], self._obtainable)
        self._local_router = Router([*self.named_bundles, *self._stored], self._obtainable)
        self._settled_routes: dict[tuple[object, ...], Route] = {}  # that no pull would improve

    def _follow_store(self, *, at_once: bool = False) -> None:
        if self._store is None:
            return
        with self._lock:
            if not self._store.refresh(at_once=at_once):
                return
            named = {bundle.path.resolve() for bundle in self.named_bundles}
            self._stored = by_preference(
                bundle
                for bundle in self._store.bundles
                if bundle.manifest.task == "translation" and bundle.path.resolve() not in named
            )
            self._fallbacks = set(filter(is_fallback, self._stored))
            self._make_routers()
