"""Loading models and translating with a progress bar, for `translate` and `evaluate`."""

import asyncio
from collections.abc import Sequence
from contextlib import closing

from dragoman.cli.console import progress_bar
from dragoman.common.languages import AUTO, normalise_code
from dragoman.engine.settings import EngineSettings
from dragoman.errors import InputError
from dragoman.pipeline.model_directory import ModelDirectory
from dragoman.pipeline.routing import Router
from dragoman.pipeline.service import Translation, TranslationService
from dragoman.pulling.defaults import ModelFinder, choose_bundles
from dragoman.text.options import TextOptions


def translate_texts(
    texts: Sequence[str],
    source: str,
    target: str,
    refs: Sequence[str] | None,
    settings: EngineSettings,
    options: TextOptions,
) -> list[Translation]:
    with service_for(source, [target], refs, settings) as service, progress_bar() as progress:
        work = service.translate(
            texts, source=source, target=target, options=options, on_progress=progress
        )
        return asyncio.run(work)


def one_line(translation: Translation) -> str:
    return translation.text.replace("\n", " ")


def service_for(
    source: str, targets: Sequence[str], refs: Sequence[str] | None, settings: EngineSettings
) -> closing[TranslationService]:
    """Start a service for one command. With `auto`, it pulls the models of what it detects."""
    source = normalise_code(source)
    if source in map(normalise_code, targets):
        raise InputError("--from and --to name the same language")
    if source == AUTO and not refs:
        directory = ModelDirectory([], follow_store=True, finder=ModelFinder(settings))
        return closing(TranslationService(directory, settings))
    pairs = [] if refs else [f"{source}-{normalise_code(target)}" for target in targets]
    bundles = choose_bundles(refs, pairs, settings)
    for target in targets if source != AUTO else ():
        Router(bundles).route(source, target)  # to refuse a wrong pair before the engine starts
    return closing(TranslationService(bundles, settings))
