"""Starts a service from what its user names: models, pairs, `all`, or nothing."""

import logging
from collections.abc import Sequence

from dragoman.engine.monitoring import EngineObserver
from dragoman.engine.settings import EngineSettings
from dragoman.errors import ModelError
from dragoman.model.store import stored_folders
from dragoman.pipeline.model_directory import ModelDirectory
from dragoman.pipeline.sentence_cache import DEFAULT_CACHE_SIZE
from dragoman.pipeline.service import TranslationService
from dragoman.pulling.defaults import ModelFinder, choose_bundles

logger = logging.getLogger(__name__)

ALL_PAIRS = "all"
_MOST_PRELOADED = 4  # of the store's models, so that a full store starts as quickly as a small one


def open_service(
    refs: Sequence[str],
    pairs: Sequence[str],
    settings: EngineSettings,
    cache_size: int = DEFAULT_CACHE_SIZE,
    observer: EngineObserver | None = None,
) -> TranslationService:
    """What is named is loaded now and stays. `all` adds every other pair, at its first request."""
    listed = [pair for pair in pairs if pair.strip().lower() != ALL_PAIRS]
    named = choose_bundles(refs, listed, settings) if refs or listed else []
    finder = ModelFinder(settings)
    if len(listed) < len(pairs):
        if not named:
            _fill_store_without_mozilla(finder)
        directory = ModelDirectory(named, follow_store=True, finder=finder)
        return TranslationService(directory, settings, cache_size, observer)
    if named:
        return TranslationService(named, settings, cache_size, observer)
    finder.fill_store()
    directory = ModelDirectory([], follow_store=True)
    service = TranslationService(directory, settings, cache_size, observer)
    try:
        service.local.preload(directory.bundles[:_MOST_PRELOADED])
    except BaseException:
        service.close()
        raise
    return service


def _fill_store_without_mozilla(finder: ModelFinder) -> None:
    """Pull the fall-backs before the first request, which would wait long for their size."""
    if stored_folders():
        return
    try:
        finder.registry.releases()
    except ModelError:
        try:
            finder.fill_store()
        except ModelError as error:
            logger.warning("%s", error)
