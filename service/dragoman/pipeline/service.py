"""Translates texts for the server, the command line and `Translator`: detect, route, pivot."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Coroutine, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from dragoman.common.languages import AUTO, ENGLISH, normalise_code
from dragoman.common.pairs import PIVOT
from dragoman.common.threads import off_the_loop
from dragoman.engine.engine import Engine
from dragoman.engine.monitoring import EngineObserver
from dragoman.engine.settings import EngineSettings
from dragoman.errors import InputError, ModelError
from dragoman.model.bundle import Bundle
from dragoman.pipeline import pivoting
from dragoman.pipeline.document_translator import DocumentTranslator
from dragoman.pipeline.routing import Leg, Route, Router
from dragoman.pipeline.sentence_cache import DEFAULT_CACHE_SIZE, SentenceCache
from dragoman.sentence_translators.engine_translator import EngineTranslator
from dragoman.text.detection import detect
from dragoman.text.options import TextOptions
from dragoman.text.results import DocumentTranslation, Segment, TextWarning

OnProgress = Callable[[int, int], None]  # sentences done, and in all


@dataclass(frozen=True, kw_only=True)
class Translation:
    """One text's translation."""

    text: str
    source: str  # as detected, if "auto" was asked for
    target: str
    confidence: float | None = None  # of the detection, from 0 to 100
    model: str | None = None  # "first+second" through a pivot; None if no model was needed
    via: str | None = None  # the pivot language
    alternatives: tuple[str, ...] = ()
    warnings: tuple[TextWarning, ...] = ()
    segments: tuple[Segment, ...] = ()


@dataclass(frozen=True)
class _Plan:
    """What is to be done with one text."""

    source: str
    route: Route
    confidence: float | None = None


class TranslationService:
    def __init__(
        self,
        bundles: Sequence[Bundle],
        settings: EngineSettings,
        cache_size: int = DEFAULT_CACHE_SIZE,
        observer: EngineObserver | None = None,
    ) -> None:
        for bundle in bundles:
            if bundle.manifest.task != "translation":
                raise ModelError(
                    f"{bundle.name} is a {bundle.manifest.task} model, not a translator"
                )
        self.bundles = tuple(bundles)
        self.router = Router(bundles)
        self.cache = SentenceCache(cache_size)
        self.engine = Engine(bundles, settings, observer)
        self._translators: dict[Leg, DocumentTranslator] = {}

    def close(self) -> None:
        self.engine.close()

    async def translate(
        self,
        texts: Sequence[str],
        *,
        source: str,
        target: str,
        model: str | None = None,
        options: TextOptions,
        on_progress: OnProgress | None = None,
    ) -> list[Translation]:
        _check_texts(texts)
        plans = await self._plan(texts, source, target, model)
        items: dict[Route, list[int]] = defaultdict(list)
        for index, plan in enumerate(plans):
            items[plan.route].append(index)
        progress = _Progress(on_progress)
        batches = await _all_or_none(
            self._follow(route, [texts[index] for index in indices], options, progress)
            for route, indices in items.items()
        )
        documents = {route: iter(batch) for route, batch in zip(items, batches, strict=True)}
        return [_report(next(documents[plan.route]), plan, target) for plan in plans]

    async def _plan(
        self, texts: Sequence[str], source: str, target: str, model: str | None
    ) -> list[_Plan]:
        if normalise_code(source) != AUTO:
            route = self.router.route(source, target, model)
            return [_Plan(normalise_code(source), route)] * len(texts)
        served = self.router.sources(target, model) | {normalise_code(target)}
        detections = await off_the_loop(lambda: [detect(text, served) for text in texts])
        plans = []
        for index, found in enumerate(detections):
            if not found:  # no words, so nothing to translate
                plans.append(_Plan(ENGLISH, (), confidence=0.0))
                continue
            try:
                route = self.router.route(found[0].language, target, model)
            except InputError as error:
                subject = _name_item(index, texts)
                raise InputError(
                    f"{subject} was detected as {found[0].language}: {error}"
                ) from None
            plans.append(_Plan(found[0].language, route, found[0].confidence))
        return plans

    async def _follow(
        self, route: Route, texts: Sequence[str], options: TextOptions, progress: "_Progress"
    ) -> list[DocumentTranslation]:
        if not route:
            return [DocumentTranslation(text) for text in texts]
        first = self._translator(route[0])
        if len(route) == 1:
            return await first.translate(texts, options, progress.part())
        english = await first.translate(texts, pivoting.first_leg_options(options), progress.part())
        final = await self._translator(route[1]).translate(
            [document.text for document in english],
            await off_the_loop(lambda: pivoting.second_leg_options(options, texts)),
            progress.part(),
        )
        return [pivoting.join_legs(*legs) for legs in zip(english, final, strict=True)]

    def _translator(self, leg: Leg) -> DocumentTranslator:
        if leg not in self._translators:
            handle = self.engine.handle(leg.bundle, leg.direction)
            translator = EngineTranslator(leg.bundle, leg.direction, handle)
            self._translators[leg] = DocumentTranslator(translator, self.cache, cache_key=leg)
        return self._translators[leg]


class _Progress:
    """Adds up the progress of a request's parts: its source languages and their legs."""

    def __init__(self, report: OnProgress | None) -> None:
        self._report = report
        self._parts: dict[object, tuple[int, int]] = {}

    def part(self) -> OnProgress | None:
        if (report := self._report) is None:
            return None

        def update(done: int, total: int) -> None:
            self._parts[update] = done, total
            counts = self._parts.values()
            report(sum(done for done, _ in counts), sum(total for _, total in counts))

        return update


async def _all_or_none(
    work: Iterable[Coroutine[Any, Any, list[DocumentTranslation]]],
) -> list[list[DocumentTranslation]]:
    """Run the parts together, and cancel the others as soon as one fails."""
    tasks = [asyncio.create_task(coroutine) for coroutine in work]
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()


def _check_texts(texts: Sequence[str]) -> None:
    for index, text in enumerate(texts):
        if not isinstance(text, str):
            raise InputError(f"{_name_item(index, texts)} is {type(text).__name__}, not a string")
        try:
            text.encode()
        except UnicodeEncodeError as error:
            raise InputError(
                f"{_name_item(index, texts)} is not valid Unicode: "
                f"it has a lone surrogate at character {error.start}"
            ) from None


def _name_item(index: int, texts: Sequence[str]) -> str:
    return "the text" if len(texts) == 1 else f"item {index}"


def _report(document: DocumentTranslation, plan: _Plan, target: str) -> Translation:
    return Translation(
        text=document.text,
        source=plan.source,
        target=normalise_code(target),
        confidence=plan.confidence,
        model="+".join(leg.bundle.name for leg in plan.route) or None,
        via=PIVOT if len(plan.route) > 1 else None,
        alternatives=document.alternatives,
        warnings=document.warnings,
        segments=document.segments,
    )
