"""The teacher: any model that Dragoman serves, translating in bulk until a deadline."""

import asyncio
import math
import time
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from dragoman.common.tasks import all_or_none
from dragoman.engine.settings import EngineSettings
from dragoman.models.bundle import Bundle
from dragoman.pulling import obtain
from dragoman.text.options import TextOptions
from dragoman.translating.opening import open_service
from dragoman.translating.routing.router import Router, ServedModel, route_name
from dragoman.translating.service import TranslationService
from dragoman.translating.translators.remote.endpoint import is_remote
from dragoman.translating.translators.remote.remote_model import RemoteModel
from dragoman_training.distilling.journal import Journal, TeacherAnswer

# Enough to fill a GPU's batches. The rest wait in line, so a kill loses only those being decoded.
_SENTENCES_ASKED = 1024
_OPTIONS = TextOptions(split_sentences=False, bulk=True)

Assignment = tuple[str, Journal]  # a sentence, and where its answer goes


class Teacher:
    """One model, or two through English. It is loaded only if there is work left for it."""

    def __init__(
        self, refs: Sequence[str], source: str, target: str, settings: EngineSettings
    ) -> None:
        self._refs, self._source, self._target, self._settings = refs, source, target, settings
        models: list[ServedModel] = [
            RemoteModel(ref) if is_remote(ref) else obtain(ref, settings) for ref in refs
        ]
        for model in models:
            if isinstance(model, RemoteModel):
                model.close()  # it only had to state its name and languages
        route = Router(models).route(source, target)
        self.name = route_name(route)
        self.bundles = [leg.model for leg in route if isinstance(leg.model, Bundle)]

    @cached_property
    def service(self) -> TranslationService:
        return open_service(self._refs, [], self._settings, cache_size=0)

    def close(self) -> None:
        """Give back the teacher's memory, which the student needs."""
        if service := vars(self).pop("service", None):
            service.close()

    def translate(
        self, assignments: Iterable[Assignment], deadline: float, on_answer: Callable[[], None]
    ) -> None:
        """Write each answer to its journal as it comes, until `time.monotonic()` is `deadline`."""
        remaining, service = iter(assignments), self.service

        async def ask_in_turn() -> None:
            for sentence, journal in remaining:
                (result,) = await service.translate(
                    [sentence], source=self._source, target=self._target, options=_OPTIONS
                )
                faults = tuple(dict.fromkeys(warning.code for warning in result.warnings))
                text = " ".join(result.text.split())
                journal.add(TeacherAnswer(source=sentence, translation=text, faults=faults))
                on_answer()

        async def ask_all() -> None:
            seconds = None if math.isinf(deadline) else deadline - time.monotonic()
            try:
                async with asyncio.timeout(seconds) as limit:
                    await all_or_none(ask_in_turn() for _ in range(_SENTENCES_ASKED))
            except TimeoutError:
                if not limit.expired():
                    raise

        asyncio.run(ask_all())
