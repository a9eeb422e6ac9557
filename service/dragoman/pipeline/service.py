"""Translates texts for the server, the command line and `Translator`: detect, route, pivot."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from dragoman.common.languages import AUTO, normalise_code
from dragoman.common.pairs import PIVOT
from dragoman.common.tasks import all_or_none
from dragoman.common.threads import off_the_loop
from dragoman.engine.monitoring import EngineObserver
from dragoman.engine.settings import EngineSettings
from dragoman.errors import InputError, ModelError, UnavailableError
from dragoman.model.bundle import Bundle
from dragoman.pipeline.hosting.starting import Processes, start_host
from dragoman.pipeline.progress import OnProgress, Progress
from dragoman.pipeline.review.judge import Judge
from dragoman.pipeline.route_follower import Cascade, RouteFollower
from dragoman.pipeline.routing.item_languages import SourceLanguage, choose_sources
from dragoman.pipeline.routing.model_directory import ModelDirectory
from dragoman.pipeline.routing.router import Route, Router, route_name
from dragoman.pipeline.sentences.sentence_cache import DEFAULT_CACHE_SIZE
from dragoman.sentence_translators.remote.remote_model import RemoteModel
from dragoman.text.options import TextOptions
from dragoman.text.results import DocumentTranslation, Segment, TextWarning

if TYPE_CHECKING:
    from dragoman.memory.entries import Memory

_MOST_CONTEXT = 4000  # characters, which a large model is sent again with each sentence


@dataclass(frozen=True, kw_only=True)
class Translation:
    """One text's translation."""

    text: str
    source: str  # as detected, if "auto" was asked for
    target: str
    confidence: float | None = None  # of the detection, from 0 to 100
    model: str | None = None  # "a+b" through a pivot, "a, b" if both wrote; None if none did
    via: str | None = None  # the pivot language
    alternatives: tuple[str, ...] = ()
    warnings: tuple[TextWarning, ...] = ()
    segments: tuple[Segment, ...] = ()


class TranslationService:
    """Serves a fixed list of bundles, or whatever a directory has or can get."""

    def __init__(
        self,
        models: Sequence[Bundle] | ModelDirectory,
        settings: EngineSettings,
        cache_size: int = DEFAULT_CACHE_SIZE,
        observer: EngineObserver | None = None,
        *,
        preloaded: Sequence[Bundle] = (),
        processes: Processes | None = None,
        cascade: Cascade | None = None,
    ) -> None:
        self.directory = models if isinstance(models, ModelDirectory) else ModelDirectory(models)
        models_in_use = dict.fromkeys(
            [*self.directory.named, *([cascade.model] if cascade else [])]
        )
        self.remotes = [model for model in models_in_use if isinstance(model, RemoteModel)]
        pinned = [model for model in models_in_use if isinstance(model, Bundle)]
        for bundle in pinned:
            if bundle.manifest.task != "translation":
                raise ModelError(
                    f"{bundle.name} is a {bundle.manifest.task} model, not a translator"
                )
        if self.remotes or cascade:  # these hand single sentences from one model to another
            if processes and (processes.count or 1) > 1:
                raise InputError("a remote model or a cascade needs one process; drop --processes")
            processes = None
        self.host = start_host(pinned, preloaded, settings, cache_size, observer, processes)
        self.judge = Judge(settings.threads, cache_size)
        self.follower = RouteFollower(self.directory, self.host, self.judge, cascade)

    @property
    def router(self) -> Router:
        return self.directory.router

    @property
    def bundles(self) -> tuple[Bundle, ...]:
        return self.directory.bundles

    @property
    def provided_bundles(self) -> tuple[Bundle, ...]:
        return self.directory.provided_bundles

    def sources(self, target: str, model: str | None = None) -> set[str]:
        return self.router.sources(target, model)

    def check_guidance(
        self, source: str, target: str, model: str | None, options: TextOptions
    ) -> None:
        """Refuse what a request demands and its model cannot do. A mere preference is ignored."""
        is_formal = options.formality in ("more", "less")
        is_long = len(options.context) > _MOST_CONTEXT
        if not (is_formal or is_long or options.custom_instructions):
            return
        steps, cascade = self.router.steps(source, target, model), self.follower.cascade
        are_large = [isinstance(self.router.default_model(s, model), RemoteModel) for s in steps]
        if is_long and (any(are_large) or (cascade and isinstance(cascade.model, RemoteModel))):
            raise InputError(f"context may have at most {_MOST_CONTEXT:,} characters")
        if not steps or are_large[-1]:
            return
        if is_formal:
            raise InputError(
                f"formality={options.formality} needs a large model for this pair; "
                f"prefer_{options.formality} is accepted by every model"
            )
        if options.custom_instructions:
            raise InputError("custom_instructions need a large model for this pair")

    def close(self) -> None:
        for remote in self.remotes:
            remote.close()
        self.host.close()

    async def translate(
        self,
        texts: Sequence[str],
        *,
        source: str,
        target: str,
        model: str | None = None,
        options: TextOptions,
        memory: "Memory | None" = None,
        on_progress: OnProgress | None = None,
    ) -> list[Translation]:
        _check_texts(texts)
        sources, routes = await self._plan(texts, normalise_code(source), target, model)
        groups: dict[tuple[str, Route], list[int]] = defaultdict(list)
        for index, (each, route) in enumerate(zip(sources, routes, strict=True)):
            groups[each.language, route].append(index)
        for language, route in groups:
            if route:
                self.check_guidance(language, target, model, options)
        asked_target, target = target, normalise_code(target)  # a memory tells regions apart
        progress = Progress(on_progress)
        translations: dict[int, Translation] = {}

        async def translate_group(language: str, route: Route, indices: list[int]) -> None:
            group = [texts[index] for index in indices]
            follow = partial(self.follower.follow, route, progress=progress)
            if memory and route:
                from dragoman.memory.applying import translate_with_memory

                pair = source if normalise_code(source) == language else language, asked_target
                work = translate_with_memory(memory, group, *pair, options, follow)
            else:
                work = follow(group, options)
            for index, document in zip(indices, await work, strict=True):
                translations[index] = _report(route, texts[index], document, sources[index], target)

        parts = [translate_group(*key, indices) for key, indices in groups.items()]
        await (parts[0] if len(parts) == 1 else all_or_none(parts))
        return [translations[index] for index in range(len(texts))]

    async def _plan(
        self, texts: Sequence[str], source: str, target: str, model: str | None
    ) -> tuple[list[SourceLanguage], list[Route]]:
        """Find each text's language and route."""
        if source != AUTO:
            route = await self.directory.route(source, target, model)
            return [SourceLanguage(source)] * len(texts), [route] * len(texts)
        try:
            return await self._detect(texts, self.sources(target, model), target, model)
        except UnavailableError as unavailable:
            # Perhaps only a doubtful guess needed that model. A sure one will fail again.
            try:
                return await self._detect(texts, self.directory.sources_here(target), target, model)
            except InputError:
                raise unavailable from None

    async def _detect(
        self, texts: Sequence[str], served: set[str], target: str, model: str | None
    ) -> tuple[list[SourceLanguage], list[Route]]:
        sources = await off_the_loop(lambda: choose_sources(texts, served, normalise_code(target)))
        first_items: dict[str, int] = {}
        for index, each in enumerate(sources):
            if not each.is_kept:
                first_items.setdefault(each.language, index)
        for language, index in first_items.items():  # to refuse before anything is pulled
            try:
                self.router.steps(language, target, model)
            except InputError as error:
                subject = _name_item(index, texts)
                raise InputError(f"{subject} was detected as {language}: {error}") from None
        found = await all_or_none(self.directory.route(each, target, model) for each in first_items)
        routes = dict(zip(first_items, found, strict=True))
        return sources, [() if each.is_kept else routes[each.language] for each in sources]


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


def _writers(route: Route, document: DocumentTranslation) -> str | None:
    if set(document.models) <= {leg.model.name for leg in route}:
        return route_name(route) or None
    return ", ".join(document.models)


def _report(
    route: Route, text: str, document: DocumentTranslation, source: SourceLanguage, target: str
) -> Translation:
    doubt = source.warning_for(text, document.text)
    return Translation(
        text=document.text,
        source=source.language,
        target=target,
        confidence=source.confidence,
        model=_writers(route, document),
        via=PIVOT if len(route) > 1 else None,
        alternatives=document.alternatives,
        warnings=(doubt, *document.warnings) if doubt else document.warnings,
        segments=document.segments,
    )
