"""Loading models and translating with a progress bar, for `translate` and `evaluate`."""

import asyncio
from collections.abc import Sequence
from contextlib import closing

from dragoman.cli.console import progress_bar
from dragoman.common.languages import AUTO, ENGLISH, normalise_code
from dragoman.common.pairs import reachable_pairs
from dragoman.engine.settings import EngineSettings
from dragoman.errors import InputError
from dragoman.model.bundle import Bundle
from dragoman.model.store import stored_manifests
from dragoman.pipeline.routing import Router
from dragoman.pipeline.service import Translation, TranslationService
from dragoman.pulling import choose_bundles
from dragoman.text.options import TextOptions


def translate_texts(
    texts: Sequence[str],
    source: str,
    target: str,
    refs: Sequence[str] | None,
    settings: EngineSettings,
    options: TextOptions,
) -> list[Translation]:
    bundles = _choose(refs, normalise_code(source), normalise_code(target), settings)
    with closing(TranslationService(bundles, settings)) as service, progress_bar() as progress:
        work = service.translate(
            texts, source=source, target=target, options=options, on_progress=progress
        )
        return asyncio.run(work)


def one_line(translation: Translation) -> str:
    return translation.text.replace("\n", " ")


def _choose(
    refs: Sequence[str] | None, source: str, target: str, settings: EngineSettings
) -> list[Bundle]:
    if source == target:
        raise InputError("--from and --to name the same language")
    if not refs:
        sources = _stored_sources(target) if source == AUTO else [source]
        return choose_bundles([], [f"{each}-{target}" for each in sources], settings)
    bundles = choose_bundles(refs, [], settings)
    if source != AUTO:
        Router(bundles).route(source, target)  # to refuse a wrong pair before the engine starts
    return bundles


def _stored_sources(target: str) -> list[str]:
    """The languages that the store can take to `target`; failing any, English."""
    pairs = {pair for manifest in stored_manifests().values() for pair in manifest.pairs}
    sources = {source for source, reached in reachable_pairs(pairs) if reached == target} - {target}
    if not sources and target == ENGLISH:
        raise InputError("no model in the store translates to English; name the language: --from")
    return sorted(sources) or [ENGLISH]
