"""Starts a service from what its user names: models, pairs, `all`, or nothing."""

import logging
from collections.abc import Sequence
from contextlib import ExitStack

from dragoman.engine.settings import EngineSettings
from dragoman.errors import InputError, ModelError
from dragoman.models.bundle import Bundle
from dragoman.models.store import stored_folders
from dragoman.pulling.defaults import ModelFinder, choose_bundles
from dragoman.pulling.references import obtain
from dragoman.translating.cache import DEFAULT_CACHE_SIZE
from dragoman.translating.quality.score import LOW_QUALITY
from dragoman.translating.review.reviser import Cascade
from dragoman.translating.routing.model_directory import ModelDirectory
from dragoman.translating.routing.router import ServedModel
from dragoman.translating.service import TranslationService
from dragoman.translating.translators.remote.endpoint import is_remote
from dragoman.translating.translators.remote.remote_model import RemoteModel

logger = logging.getLogger(__name__)

ALL_PAIRS = "all"
_MOST_PRELOADED = 4  # of the store's models, so that a full store starts as quickly as a small one


def open_service(
    refs: Sequence[str],
    pairs: Sequence[str],
    settings: EngineSettings,
    cache_size: int = DEFAULT_CACHE_SIZE,
    *,
    escalate_to: str | None = None,
    escalate_below: float | None = None,
) -> TranslationService:
    """Start a service. What is named is loaded now; `all` adds other pairs on demand."""
    _check_threshold(escalate_to, escalate_below)
    with ExitStack() as on_failure:
        remotes = {}
        for ref in filter(is_remote, dict.fromkeys([*refs, escalate_to or ""])):
            remotes[ref] = RemoteModel(ref)
            on_failure.callback(remotes[ref].close)
        directory = open_directory(refs, pairs, remotes, settings)
        cascade = None
        if escalate_to:
            second = remotes.get(escalate_to) or _local_model(escalate_to, directory, settings)
            cascade = Cascade(second, LOW_QUALITY if escalate_below is None else escalate_below)
        service = TranslationService(
            directory,
            settings,
            cache_size,
            preloaded=() if refs or pairs else directory.bundles[:_MOST_PRELOADED],
            cascade=cascade,
        )
        on_failure.callback(service.close)
        if cascade:
            service.judge.load().result()  # every request needs it
        on_failure.pop_all()
    return service


def _check_threshold(escalate_to: str | None, below: object) -> None:
    if below is None:
        return
    if not escalate_to:
        raise InputError("a threshold for escalating needs a model to escalate to")
    if isinstance(below, bool) or not isinstance(below, int | float) or not 0 <= below <= 1:
        raise InputError("the threshold for escalating must be a number from 0 to 1")


def open_directory(
    refs: Sequence[str],
    pairs: Sequence[str],
    remotes: dict[str, RemoteModel],
    settings: EngineSettings,
) -> ModelDirectory:
    """Get what is named. With `all` or with nothing named, the directory follows the store."""
    listed = [pair for pair in pairs if pair.strip().lower() != ALL_PAIRS]
    local = [ref for ref in refs if ref not in remotes]
    named: list[ServedModel] = [*choose_bundles(local, listed, settings)]
    for place, ref in enumerate(dict.fromkeys(refs)):  # the order decides which is the default
        if ref in remotes:
            named.insert(place, remotes[ref])
    finder = ModelFinder(settings)
    if len(listed) < len(pairs):
        if not named:
            _fill_store_without_mozilla(finder)
        return ModelDirectory(named, follow_store=True, finder=finder)
    if not named:
        finder.fill_store()
    return ModelDirectory(named, follow_store=not named)


def _local_model(ref: str, directory: ModelDirectory, settings: EngineSettings) -> Bundle:
    """Use the directory's own object for a model that it has too, so that it is loaded once."""
    bundle = obtain(ref, settings)
    same = (each for each in directory.bundles if each.path.resolve() == bundle.path.resolve())
    return next(same, bundle)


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
