"""Translates whole documents, by joining the text layer to one sentence translator."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from itertools import islice
from statistics import fmean

from dragoman.common.threads import perform
from dragoman.common.turns import checkpoint
from dragoman.errors import InputError
from dragoman.pipeline.sentences.answers import Answer, Reviser
from dragoman.pipeline.sentences.driver import Driver, DriverSettings
from dragoman.pipeline.sentences.sentence_cache import SentenceCache
from dragoman.quality.score import mean_log_probability
from dragoman.sentence_translators.interface import DecodingOptions, Guidance, SentenceTranslator
from dragoman.sentence_translators.remote.remote_model import RemoteTranslator
from dragoman.text.core.marked import Marked
from dragoman.text.core.rendering import Rendering
from dragoman.text.core.requests import Steps
from dragoman.text.document_job import DocumentJob, retranslate
from dragoman.text.glossary import Glossary
from dragoman.text.options import TextOptions
from dragoman.text.prompted.prompted_job import PromptedJob
from dragoman.text.results import DocumentTranslation

_MOST_ON_THE_LOOP = 1000  # characters; for less, handing over to a thread costs more than the work
MOST_INTERACTIVE = 2000  # characters; a larger request gives way to smaller ones
_USUAL_BEAM = 4  # for a retry, and for alternatives from a model whose default is greedy


class DocumentTranslator:
    def __init__(
        self,
        translator: SentenceTranslator,
        cache: SentenceCache,
        cache_key: Hashable,
        revise: Reviser | None = None,  # may change the sentences before they are put together
    ) -> None:
        self._revise = revise
        self._is_prompted = isinstance(translator, RemoteTranslator)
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
        tasks = [task for job in jobs for task in self._tasks(job, decoding)]
        characters = sum(len(sentence.text) for job in jobs for sentence in job.sentences)
        bulk = options.bulk or characters > MOST_INTERACTIVE
        driver = Driver(self._settings(decoding, options.owner, bulk), tasks)
        results = await driver.run(on_progress, heavy=heavy)
        if not self._revise and not options.quality:
            return await perform(lambda: _finish(jobs, results), heavy=heavy)
        answers = await perform(lambda: self._answers(jobs, results, decoding), heavy=heavy)
        if self._revise:
            await self._revise(answers)
        return await perform(lambda: _finish_with_answers(jobs, answers), heavy=heavy)

    async def retranslate(
        self, sentences: Sequence[Marked], options: TextOptions
    ) -> list[Rendering]:
        """Translate sentences that were prepared for another model."""
        model, glossary = self._translator.model, Glossary(options.glossary)
        characters = sum(len(sentence.text) for sentence in sentences)
        if self._is_prompted:
            tasks = [PromptedJob(model).retranslate(each, options, glossary) for each in sentences]
        else:
            tasks = [retranslate(each, options, model, glossary) for each in sentences]
        bulk = options.bulk or characters > MOST_INTERACTIVE
        driver = Driver(self._settings(self._decoding(options), options.owner, bulk), tasks)
        results = await driver.run(None, heavy=characters > _MOST_ON_THE_LOOP)
        return [renderings[0] for renderings in results]

    def _tasks(self, job: DocumentJob, decoding: DecodingOptions) -> list[Steps[list[Rendering]]]:
        if self._is_prompted:
            return list(map(PromptedJob(self._translator.model).translate, job.sentences))
        return job.tasks(decoding.hypotheses)

    def _answers(
        self,
        jobs: Sequence[DocumentJob],
        results: Sequence[list[Rendering]],
        decoding: DecodingOptions,
    ) -> list[Answer]:
        answers = []
        sentences = (sentence for job in jobs for sentence in job.sentences)
        for sentence, renderings in zip(sentences, results, strict=True):
            checkpoint()
            answers.append(answer := Answer(sentence, renderings))
            if scores := renderings[0].scores:  # several, if the sentence was cut into pieces
                written = self._translator.model.target.count_tokens(renderings[0].marked.text)
                answer.log_probability = mean_log_probability(
                    fmean(scores), written // len(scores) + 1, decoding.length_penalty
                )
        return answers

    def _decoding(self, options: TextOptions) -> DecodingOptions:
        defaults, widest = self._translator.defaults, self._translator.max_beam_size
        if self._is_prompted:
            return replace(defaults, guidance=_guidance(options))
        beam_size = options.beam_size or defaults.beam_size
        if options.alternatives and options.beam_size is None and beam_size == 1:
            beam_size = min(_USUAL_BEAM, widest)  # a greedy search would find none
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

    def _settings(self, decoding: DecodingOptions, owner: str, bulk: bool) -> DriverSettings:
        retry_beam = min(max(decoding.beam_size, _USUAL_BEAM), self._translator.max_beam_size)
        return DriverSettings(
            translator=self._translator,
            cache=self._cache,
            cache_key=(self._cache_key, owner),
            options=decoding,
            retry_options=replace(decoding, beam_size=retry_beam, hypotheses=retry_beam),
            bulk=bulk,
        )


def _guidance(options: TextOptions) -> Guidance:
    return Guidance(
        formal=None if options.formality == "default" else options.formality.endswith("more"),
        context=options.context,
        instructions=tuple(options.custom_instructions),
    )


def _finish_with_answers(
    jobs: Sequence[DocumentJob], answers: Sequence[Answer]
) -> list[DocumentTranslation]:
    """Finish the documents, and record who wrote each sentence and how sure it was."""
    remaining = iter(answers)
    documents = []
    for job, document in zip(jobs, _finish(jobs, [a.renderings for a in answers]), strict=True):
        own = list(islice(remaining, len(job.sentences)))
        segments = zip(document.segments, own, strict=False)  # none unless asked for
        documents.append(
            replace(
                document,
                segments=tuple(replace(each, model=a.writer or None) for each, a in segments),
                models=tuple(dict.fromkeys(answer.writer for answer in own if answer.writer)),
                log_probabilities=tuple(answer.log_probability for answer in own),
            )
        )
    return documents


def _finish(
    jobs: Sequence[DocumentJob], results: Sequence[list[Rendering]]
) -> list[DocumentTranslation]:
    remaining = iter(results)
    documents = []
    for job in jobs:
        checkpoint()
        documents.append(job.finish(list(islice(remaining, len(job.sentences)))))
    return documents
