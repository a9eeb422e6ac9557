"""Translates whole documents, by joining the text layer to one sentence translator."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from itertools import islice

from dragoman.common.threads import perform
from dragoman.common.turns import checkpoint
from dragoman.errors import InputError
from dragoman.pipeline.driver import Driver, DriverSettings
from dragoman.pipeline.sentence_cache import SentenceCache
from dragoman.sentence_translators.interface import DecodingOptions, SentenceTranslator
from dragoman.text.core.rendering import Rendering
from dragoman.text.document_job import DocumentJob
from dragoman.text.glossary import Glossary
from dragoman.text.options import TextOptions
from dragoman.text.results import DocumentTranslation

_MOST_ON_THE_LOOP = 1000  # characters; for less, handing over to a thread costs more than the work
MOST_INTERACTIVE = 2000  # characters; a larger request gives way to smaller ones
_RETRY_BEAM = 4


class DocumentTranslator:
    def __init__(
        self, translator: SentenceTranslator, cache: SentenceCache, cache_key: Hashable
    ) -> None:
        self._translator = translator
        self._cache = cache
        self._cache_key = cache_key

    async def translate(
        self,
        texts: Sequence[str],
        options: TextOptions,
        on_progress: Callable[[int, int], None] | None = None,
    ) -> list[DocumentTranslation]:
        """Translate the texts. Cancelling stops the translator's work too."""
        size = sum(map(len, texts)) + len(texts) + 10 * len(options.glossary or ())
        has_syntax = options.format != "text" or any("{" in text for text in texts)
        heavy = size > _MOST_ON_THE_LOOP or has_syntax  # parsing can be slow at any size
        decoding = self._decoding(options)
        jobs = await perform(lambda: self._read(texts, options), heavy=heavy)
        tasks = [task for job in jobs for task in job.tasks(decoding.hypotheses)]
        characters = sum(len(sentence.text) for job in jobs for sentence in job.sentences)
        bulk = options.bulk or characters > MOST_INTERACTIVE
        results = await Driver(self._settings(decoding, bulk), tasks).run(on_progress, heavy=heavy)
        return await perform(lambda: _finish(jobs, results), heavy=heavy)

    def _decoding(self, options: TextOptions) -> DecodingOptions:
        defaults, widest = self._translator.defaults, self._translator.max_beam_size
        beam_size = options.beam_size or defaults.beam_size
        if beam_size > widest:
            raise InputError(f"beam_size must be from 1 to {widest}")
        penalty = options.length_penalty
        return DecodingOptions(
            beam_size=beam_size,
            length_penalty=defaults.length_penalty if penalty is None else penalty,
            hypotheses=min(options.alternatives + 1, beam_size),
        )

    def _read(self, texts: Sequence[str], options: TextOptions) -> list[DocumentJob]:
        glossary = Glossary(options.glossary)
        return [DocumentJob(text, options, self._translator.model, glossary) for text in texts]

    def _settings(self, decoding: DecodingOptions, bulk: bool) -> DriverSettings:
        retry_beam = min(max(decoding.beam_size, _RETRY_BEAM), self._translator.max_beam_size)
        return DriverSettings(
            translator=self._translator,
            cache=self._cache,
            cache_key=self._cache_key,
            options=decoding,
            retry_options=replace(decoding, beam_size=retry_beam, hypotheses=retry_beam),
            bulk=bulk,
        )


def _finish(
    jobs: Sequence[DocumentJob], results: Sequence[list[Rendering]]
) -> list[DocumentTranslation]:
    remaining = iter(results)
    documents = []
    for job in jobs:
        checkpoint()
        documents.append(job.finish(list(islice(remaining, len(job.sentences)))))
    return documents
