"""Loading models and translating with a progress bar, for `translate` and `evaluate`."""

import asyncio
from collections.abc import Sequence
from contextlib import closing

from dragoman.cli.console import progress_bar
from dragoman.common.languages import AUTO, normalise_code
from dragoman.engine.settings import EngineSettings
from dragoman.errors import InputError
from dragoman.text.options import TextOptions
from dragoman.translating.opening import ALL_PAIRS, open_service
from dragoman.translating.reports import Translation
from dragoman.translating.service import TranslationService


def translate_texts(
    texts: Sequence[str],
    source: str,
    target: str,
    refs: Sequence[str] | None,
    settings: EngineSettings,
    options: TextOptions,
    escalate_to: str | None = None,
    escalate_below: float | None = None,
) -> list[Translation]:
    opened = service_for(source, [target], refs, settings, escalate_to, escalate_below)
    with opened as service, progress_bar() as progress:
        work = service.translate(
            texts, source=source, target=target, options=options, on_progress=progress
        )
        return asyncio.run(work)


def one_line(translation: Translation) -> str:
    return translation.text.replace("\n", " ")


def service_for(
    source: str,
    targets: Sequence[str],
    refs: Sequence[str] | None,
    settings: EngineSettings,
    escalate_to: str | None = None,
    escalate_below: float | None = None,
) -> closing[TranslationService]:
    """Start a service for one command. With `auto`, it pulls the models of what it detects."""
    source = normalise_code(source)
    if source in map(normalise_code, targets):
        raise InputError("--from and --to name the same language")
    pairs = [ALL_PAIRS] if source == AUTO else [f"{source}-{normalise_code(t)}" for t in targets]
    return closing(
        open_service(
            refs or [],
            [] if refs else pairs,
            settings,
            escalate_to=escalate_to,
            escalate_below=escalate_below,
        )
    )
