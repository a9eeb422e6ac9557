"""Starts the service for `translate` and `evaluate`."""

from collections.abc import Sequence
from contextlib import closing

from dragoman.common.languages import AUTO, normalise_code
from dragoman.engine.settings import EngineSettings
from dragoman.errors import InputError
from dragoman.translating.opening import ALL_PAIRS, open_service
from dragoman.translating.service import TranslationService


def service_for(
    source: str,
    targets: Sequence[str],
    refs: Sequence[str] | None,
    settings: EngineSettings,
    escalate_to: str | None,
    escalate_below: float | None,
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
