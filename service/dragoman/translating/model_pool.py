"""Keeps the models that are in demand loaded, and unloads the least recently used to make room."""

import asyncio
import logging
import threading
from collections import OrderedDict
from collections.abc import AsyncIterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from dragoman.common.allocator import release_free_memory
from dragoman.engine.engine import Engine
from dragoman.errors import DeviceError, EngineError, ModelError, UnavailableError
from dragoman.models.bundle import Bundle, open_bundle
from dragoman.models.manifest import Direction
from dragoman.translating.routing.router import ServedModel
from dragoman.translating.translators.engine_translator import EngineTranslator
from dragoman.translating.translators.interface import SentenceTranslator
from dragoman.translating.translators.remote.remote_model import RemoteModel, RemoteTranslator

logger = logging.getLogger(__name__)

_RETRY_SECONDS = 10


@dataclass(eq=False)
class _Loaded:
    opened: Bundle  # a copy of our own, so that its vocabularies go when it is unloaded
    pinned: bool = False
    users: int = 0
    translators: dict[Direction, EngineTranslator] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # Read now, since the folder may hold another model by the first request.
        _ = self.opened.source_vocabulary, self.opened.target_vocabulary


class ModelPool:
    """Lends out the engine's models. The `pinned` ones are loaded already, and stay so.

    A model is never unloaded while it is lent. So a caller must not wait for one model while it
    holds another, or the two could wait for each other's room.
    """

    def __init__(self, engine: Engine, pinned: Sequence[Bundle]) -> None:
        self._engine = engine
        # Least recently used first.
        self._loaded = OrderedDict((bundle, _Loaded(bundle, pinned=True)) for bundle in pinned)
        self._draining: Bundle | None = None  # lent to nobody new, since its room is needed
        self._changed = threading.Condition()
        self._closed = False
        self._loader = ThreadPoolExecutor(1, "dragoman-loader")  # so loads take turns, in order

    @property
    def loaded(self) -> list[Bundle]:
        with self._changed:
            return list(self._loaded)

    @asynccontextmanager
    async def lend(
        self, served: ServedModel, direction: Direction
    ) -> AsyncIterator[SentenceTranslator]:
        """Load a model if need be, and keep it loaded for the length of the block."""
        if isinstance(served, RemoteModel):
            yield RemoteTranslator(served, direction)
            return
        model = self._take(served) or await self._load_and_take(served)
        try:
            if not (translator := model.translators.get(direction)):
                handle = self._engine.handle(model.opened, direction)
                translator = EngineTranslator(model.opened, direction, handle, identity=served)
                model.translators[direction] = translator
            yield translator
        finally:
            self._give_back(model)

    def preload(self, bundles: Sequence[Bundle]) -> None:
        """Load models before anybody asks, as far as there is room."""
        for bundle in bundles:
            if self._engine.fits(bundle):
                self._give_back(self._load(bundle, threading.Event()))

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        self._loader.shutdown()

    def _take(self, bundle: Bundle) -> _Loaded | None:
        with self._changed:
            model = self._loaded.get(bundle)
            if model is None or bundle is self._draining:
                return None
            model.users += 1
            self._loaded.move_to_end(bundle)
            return model

    def _give_back(self, model: _Loaded) -> None:
        with self._changed:
            model.users -= 1
            if self._draining:
                self._changed.notify_all()

    async def _load_and_take(self, bundle: Bundle) -> _Loaded:
        if self._closed:
            raise EngineError("the engine has been stopped")
        abandoned = threading.Event()
        loading = self._loader.submit(self._load, bundle, abandoned)
        try:
            return await asyncio.wrap_future(loading)
        except asyncio.CancelledError:
            with self._changed:
                abandoned.set()
                self._changed.notify_all()
            loading.add_done_callback(self._give_back_unused)
            raise
        except (ModelError, DeviceError) as error:
            logger.warning("cannot load %s: %s", bundle.name, error)
            raise UnavailableError(f"cannot load {bundle.name}: {error}", _RETRY_SECONDS) from None

    def _give_back_unused(self, loading: Future[_Loaded]) -> None:
        if not loading.cancelled() and loading.exception() is None:
            self._give_back(loading.result())

    def _load(self, bundle: Bundle, abandoned: threading.Event) -> _Loaded:
        if model := self._take(bundle):  # loaded for a caller before this one
            return model
        opened = open_bundle(bundle.path)
        while not self._engine.fits(opened) and (idle := self._wait_for_idle(abandoned)):
            logger.info("unloading %s", idle.opened.name)
            self._engine.unload(idle.opened)
            del idle
            release_free_memory()
        if self._closed:
            raise EngineError("the engine has been stopped")
        logger.info("loading %s", bundle.name)
        self._engine.load(opened)
        release_free_memory(collect=False)
        with self._changed:
            model = self._loaded[bundle] = _Loaded(opened, users=1)
        return model

    def _wait_for_idle(self, abandoned: threading.Event) -> _Loaded | None:
        """Remove the least recently used idle model from the pool; None if all are pinned."""
        with self._changed:
            try:
                while movable := [key for key, each in self._loaded.items() if not each.pinned]:
                    if self._closed or abandoned.is_set():
                        raise EngineError("the model is no longer wanted")
                    for bundle in movable:
                        if not self._loaded[bundle].users:
                            return self._loaded.pop(bundle)
                    # Under steady traffic none would ever be idle, so one gets no new users.
                    self._draining = self._draining or movable[0]
                    self._changed.wait()
                return None
            finally:
                self._draining = None
