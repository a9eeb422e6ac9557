"""Translates texts for the server, the command line and `Translator`: detect, route, pivot."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING

from dragoman.common.languages import AUTO, normalise_code
from dragoman.common.pairs import Pair
from dragoman.common.tasks import all_or_none
from dragoman.common.threads import off_the_loop
from dragoman.engine.engine import Engine
from dragoman.engine.settings import EngineSettings
from dragoman.errors import InputError, ModelError, UnavailableError
from dragoman.formats.document import Unit
from dragoman.formats.table import INLINE, TEXT_FORMATS
from dragoman.models.bundle import Bundle
from dragoman.text.core.marked import Marked
from dragoman.text.core.rendering import Rendering
from dragoman.text.options import TextOptions
from dragoman.translating.cache import DEFAULT_CACHE_SIZE, SentenceCache
from dragoman.translating.mixed_texts import MixedText, left_as_it_is, may_be_mixed, read_if_mixed
from dragoman.translating.model_pool import ModelPool
from dragoman.translating.progress import OnProgress, Progress
from dragoman.translating.reports import Translation, report_of, writers, written_by
from dragoman.translating.results import DocumentTranslation, UnitTranslation
from dragoman.translating.review.judge import Judge
from dragoman.translating.review.reviser import Cascade, Reviser
from dragoman.translating.routing import pivoting
from dragoman.translating.routing.item_languages import SourceLanguage, detect_routes, name_item
from dragoman.translating.routing.model_directory import ModelDirectory
from dragoman.translating.routing.router import Leg, Route, Router
from dragoman.translating.split_document import Source, SplitDocument, plain_text, source_of
from dragoman.translating.texts import SHORT_TEXT, retranslate_sentences, translate_texts
from dragoman.translating.translators.remote.remote_model import RemoteModel

if TYPE_CHECKING:
    from dragoman.translating.memory.entries import Memory

_MOST_CONTEXT = 4000  # characters, which a large model is sent again with each sentence

_Texts = Sequence[Source | SplitDocument]
_Documents = list[DocumentTranslation]


class TranslationService:
    """Detects languages, routes texts and translates them, with the bundles or directory given."""

    def __init__(
        self,
        models: Sequence[Bundle] | ModelDirectory,
        settings: EngineSettings,
        cache_size: int = DEFAULT_CACHE_SIZE,
        *,
        preloaded: Sequence[Bundle] = (),
        cascade: Cascade | None = None,
    ) -> None:
        self.directory = models if isinstance(models, ModelDirectory) else ModelDirectory(models)
        second = [cascade.model] if cascade else []
        models_in_use = dict.fromkeys([*self.directory.named, *second])
        self.remotes = [model for model in models_in_use if isinstance(model, RemoteModel)]
        pinned = [model for model in models_in_use if isinstance(model, Bundle)]
        for bundle in pinned:
            if bundle.manifest.task != "translation":
                raise ModelError(
                    f"{bundle.name} is a {bundle.manifest.task} model, not a translator"
                )
        self.cache = SentenceCache(cache_size)
        self.checks: Counter[tuple[str, str]] = Counter()  # by check and outcome
        self.judge = Judge(settings.threads, cache_size)
        self.reviser = Reviser(self.directory, self.judge, cascade, self._retranslate)
        self.engine = Engine(pinned, settings)
        self.pool = ModelPool(self.engine, pinned)
        try:
            self.pool.preload(preloaded)
        except BaseException:
            self.close()
            raise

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
        steps, cascade = self.router.steps(source, target, model), self.reviser.cascade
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
        self.pool.close()
        self.engine.close()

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
        """Translate each text from `source`, or from the language that is detected in it."""
        _check_texts(texts, options.format)
        progress, code = Progress(on_progress), normalise_code(target)

        if (language := normalise_code(source)) != AUTO:
            if route := await self.directory.route(language, target, model):
                self.check_guidance(language, target, model, options)
            documents = await self._through_memory(
                route, texts, (source, target), options, memory, progress
            )
            named = SourceLanguage(language)
            translated = zip(texts, documents, strict=True)
            return [report_of(route, text, each, named, code) for text, each in translated]

        sources, routes = await detect_routes(
            self.directory, texts, target, model, keep_unserved=options.keep_unserved
        )
        mixed = await self._read_mixed(texts, sources, target, model, options)
        groups: dict[tuple[Route, str], list[int]] = defaultdict(list)
        for index, (each, route) in enumerate(zip(sources, routes, strict=True)):
            if index not in mixed:
                groups[route, each.language].append(index)
        for route, language in groups:
            if route:
                self.check_guidance(language, target, model, options)
        results = await all_or_none(
            self._through_memory(
                route, [texts[n] for n in indices], (language, target), options, memory, progress
            )
            for (route, language), indices in groups.items()
        )
        by_index = dict(zip(chain(*groups.values()), chain(*results), strict=True))
        reports = {
            n: report_of(routes[n], texts[n], by_index[n], sources[n], code) for n in by_index
        }
        by_passage = await all_or_none(
            self._translate_mixed(each, sources[n], target, model, options, memory, progress)
            for n, each in mixed.items()
        )
        reports.update(zip(mixed, by_passage, strict=True))
        return [reports[n] for n in range(len(texts))]

    async def translate_units(
        self,
        units: Sequence[Unit],
        *,
        source: str,
        target: str,
        model: str | None = None,
        options: TextOptions,
        memory: "Memory | None" = None,
        on_progress: OnProgress | None = None,
    ) -> list[UnitTranslation]:
        """Translate units of a document, from a language that is known."""
        _check_texts(units, options.format)
        language = normalise_code(source)
        if not (route := await self.directory.route(language, target, model)):
            return [UnitTranslation(unit.content) for unit in units]
        self.check_guidance(language, target, model, options)
        progress = Progress(on_progress)
        results = await self._through_memory(
            route, units, (source, target), options, memory, progress
        )
        return [
            UnitTranslation(each.contents[0], each.warnings, each.segments, writers(route, each))
            for each in results
        ]

    async def _read_mixed(
        self,
        texts: Sequence[str],
        sources: Sequence[SourceLanguage],
        target: str,
        model: str | None,
        options: TextOptions,
    ) -> dict[int, MixedText]:
        """Find the texts that have passages in several languages, by their index."""
        if not (indices := [n for n, text in enumerate(texts) if may_be_mixed(text, options)]):
            return {}
        how = normalise_code(target), self.sources(target, model), options
        found = await off_the_loop(
            lambda: {n: read_if_mixed(texts[n], sources[n].language, *how) for n in indices}
        )
        return {n: each for n, each in found.items() if each}

    async def _translate_mixed(
        self,
        text: MixedText,
        main: SourceLanguage,
        target: str,
        model: str | None,
        options: TextOptions,
        memory: "Memory | None",
        progress: Progress,
    ) -> Translation:
        """Translate each passage of a text from its own language."""
        results: dict[Unit, DocumentTranslation] = {}
        routes: dict[str, Route] = {}
        for language, units in text.units.items():
            try:
                route = routes[language] = await self.directory.route(language, target, model)
            except UnavailableError:
                results |= {unit: left_as_it_is(unit, language) for unit in units}
                continue
            self.check_guidance(language, target, model, options)
            own, pair = replace(options, format="text"), (language, target)
            documents = await self._through_memory(route, units, pair, own, memory, progress)
            results.update(zip(units, documents, strict=True))
        joined = await off_the_loop(lambda: text.join(results))
        source = SourceLanguage(text.source, main.confidence)
        report = report_of(routes.get(text.source, ()), "", joined, source, normalise_code(target))
        names = [writers(routes[key], results[text.units[key][0]]) for key in routes]
        return replace(report, model=", ".join(filter(None, names)) or None)

    async def _through_memory(
        self,
        route: Route,
        texts: Sequence[Source],
        languages: Pair,
        options: TextOptions,
        memory: "Memory | None",
        progress: Progress,
    ) -> _Documents:
        """Take what the translation memory has, if there is one, and translate the rest."""
        if not route:
            return [DocumentTranslation(plain_text(text)) for text in texts]
        if not memory:
            return await self._through_route(route, texts, options, progress)
        from dragoman.translating.memory.applying import translate_with_memory
        from dragoman.translating.memory.examples import find_examples

        if self.remotes:
            options = replace(options, examples=partial(find_examples, memory))
        async with self.pool.lend(route[0].model, route[0].direction) as translator:
            model = translator.model
        follow = partial(self._through_route, route, options=options, progress=progress)
        return await translate_with_memory(memory, texts, languages, options, follow, model)

    async def _through_route(
        self, route: Route, texts: _Texts, options: TextOptions, progress: Progress
    ) -> _Documents:
        """Take texts through one model, or through two by way of English."""
        if options.quality:
            await self.judge.ready()  # rather than translate, and then fail
        if len(route) == 1:
            documents = await self._through_model(route[0], texts, options, progress)
        else:
            first = await self._through_model(
                route[0], texts, pivoting.first_leg_options(options), progress
            )
            source = normalise_code(route[0].direction.source)
            sources = list(map(source_of, texts))
            chosen = await off_the_loop(
                lambda: pivoting.second_leg_options(options, map(plain_text, sources), source)
            )
            english = list(map(pivoting.second_leg_source, sources, first))
            second = await self._through_model(route[1], english, chosen, progress)
            documents = list(map(pivoting.join_legs, first, second))
        if not options.quality:
            return documents
        languages = route[0].direction.source, route[-1].direction.target
        return await self.judge.score_documents(documents, languages, options.owner)

    async def _through_model(
        self, leg: Leg, texts: _Texts, options: TextOptions, progress: Progress
    ) -> _Documents:
        """Take texts through one model. A lone short one may be in the cache as a whole."""
        revise = partial(self.reviser.revise, leg, options) if self.reviser.has_a_say(leg) else None
        is_short = len(texts) == 1 and isinstance(texts[0], str) and len(texts[0]) <= SHORT_TEXT
        is_cached = is_short and not (revise or options.glossary or options.context)
        key = (texts[0], options.cache_key, leg) if is_cached else None
        if key and (known := self.cache.translation(key)):
            documents = [known]
        else:
            async with self.pool.lend(leg.model, leg.direction) as translator:
                documents = await translate_texts(
                    translator, self.cache, texts, options, progress.part(), revise
                )
            if not revise:
                documents = [written_by(leg.model.name, each) for each in documents]
            if key:
                self.cache.keep_translation(key, documents[0])
        for document in documents:
            if document.checks:
                self.checks.update(document.checks)
        return documents

    async def _retranslate(
        self, leg: Leg, sentences: Sequence[Marked], options: TextOptions
    ) -> list[Rendering]:
        async with self.pool.lend(leg.model, leg.direction) as translator:
            return await retranslate_sentences(translator, self.cache, sentences, options)


def _check_texts(texts: Sequence[Source], format: str) -> None:
    """Refuse an unknown format, and any text that is not a string of valid Unicode."""
    if format not in TEXT_FORMATS and format != INLINE.name:
        raise InputError(f"format must be one of {', '.join(TEXT_FORMATS)}")
    for index, text in enumerate(texts):
        if not isinstance(text, (str, Unit)):
            raise InputError(f"{name_item(index, texts)} is {type(text).__name__}, not a string")
        for node in (text,) if isinstance(text, str) else text.content:
            try:
                if isinstance(node, str):
                    node.encode()
            except UnicodeEncodeError as error:
                offset = plain_text(text).index(error.object[error.start])
                raise InputError(
                    f"{name_item(index, texts)} is not valid Unicode: "
                    f"it has a lone surrogate at character {offset}"
                ) from None
