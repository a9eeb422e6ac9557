"""Whole documents through one direction of one model."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice

from dragoman.engine.jobs import SearchOptions
from dragoman.errors import InputError
from dragoman.model.bundle import Bundle
from dragoman.model.manifest import Direction
from dragoman.sentences.cache import SentenceCache
from dragoman.sentences.lexicon import VocabularyLexicon
from dragoman.sentences.runner import Decoder, Lane, Runner, perform
from dragoman.text.document import DocumentJob
from dragoman.text.glossary import Glossary
from dragoman.text.model import Model
from dragoman.text.options import TextOptions
from dragoman.text.rendering import Rendering
from dragoman.text.results import DocumentTranslation

_MOST_ON_THE_LOOP = 1000  # characters; for less, handing over to a thread costs more than the work
_MOST_INTERACTIVE = 2000  # characters; a larger request gives way to smaller ones
_RETRY_BEAM = 4


class DocumentTranslator:
    def __init__(
        self, bundle: Bundle, direction: Direction, lane: Lane, cache: SentenceCache
    ) -> None:
        self._bundle = bundle
        self._direction = direction
        self._lane = lane
        self._cache = cache
        self._source = VocabularyLexicon(bundle.source_vocabulary, direction.source)
        self._target = VocabularyLexicon(bundle.target_vocabulary, direction.target)
        self._model = Model(self._source, self._target, lane.max_source_tokens)

    async def translate(
        self,
        texts: Sequence[str],
        options: TextOptions,
        on_progress: Callable[[int, int], None] | None = None,
    ) -> list[DocumentTranslation]:
        """Cancelling stops the engine's work too. Progress is sentences done, and in all."""
        size = sum(map(len, texts)) + len(texts) + 10 * len(options.glossary or ())
        heavy = size > _MOST_ON_THE_LOOP
        search = self._search(options)
        jobs = await perform(lambda: self._read(texts, options), heavy=heavy)
        tasks = [task for job in jobs for task in job.tasks(search.hypotheses)]
        bulk = sum(len(s.text) for job in jobs for s in job.sentences) > _MOST_INTERACTIVE
        results = await Runner(self._decoder(search, bulk), tasks).run(on_progress, heavy=heavy)
        return await perform(lambda: _finish(jobs, results), heavy=heavy)

    def _search(self, options: TextOptions) -> SearchOptions:
        defaults, widest = self._bundle.manifest.search, self._lane.max_beam_size
        beam_size = options.beam_size or min(defaults.beam_size, widest)
        if beam_size > widest:
            raise InputError(f"beam_size must be from 1 to {widest}")
        penalty = options.length_penalty
        return SearchOptions(
            beam_size=beam_size,
            length_penalty=defaults.length_penalty if penalty is None else penalty,
            hypotheses=min(options.alternatives + 1, beam_size),
        )

    def _read(self, texts: Sequence[str], options: TextOptions) -> list[DocumentJob]:
        glossary = Glossary(options.glossary)
        return [DocumentJob(text, options, self._model, glossary) for text in texts]

    def _decoder(self, search: SearchOptions, bulk: bool) -> Decoder:
        retry_beam = min(max(search.beam_size, _RETRY_BEAM), self._lane.max_beam_size)
        return Decoder(
            lane=self._lane,
            source=self._source,
            target=self._target,
            cache=self._cache,
            cache_key=(self._bundle, self._direction.source, self._direction.target),
            search=search,
            retry_search=replace(search, beam_size=retry_beam, hypotheses=retry_beam),
            bulk=bulk,
        )


def _finish(
    jobs: Sequence[DocumentJob], results: Sequence[list[Rendering]]
) -> list[DocumentTranslation]:
    remaining = iter(results)
    return [job.finish(list(islice(remaining, len(job.sentences)))) for job in jobs]
