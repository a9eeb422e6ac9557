"""Translates texts with one model: reads them into sentences, drives those, and writes them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from statistics import fmean

from dragoman.common.threads import perform
from dragoman.common.turns import checkpoint
from dragoman.errors import InputError
from dragoman.text.core.marked import Marked
from dragoman.text.core.rendering import Rendering
from dragoman.text.core.requests import Model, Steps, together
from dragoman.text.glossary import Glossary
from dragoman.text.options import TextOptions
from dragoman.text.prompted.prompted_task import PromptedTask
from dragoman.translating.cache import SentenceCache
from dragoman.translating.driver import USUAL_BEAM, Driver
from dragoman.translating.progress import OnProgress
from dragoman.translating.quality.score import mean_log_probability
from dragoman.translating.results import DocumentTranslation
from dragoman.translating.review.answers import Answer, Revise
from dragoman.translating.split_document import (
    Source,
    SplitDocument,
    plain_text,
    retranslate,
    source_of,
)
from dragoman.translating.translators.interface import DecodingOptions, Guidance, SentenceTranslator
from dragoman.translating.translators.remote.remote_model import RemoteTranslator

SHORT_TEXT = 1000  # characters; for less, handing over to a thread costs more than the work
MOST_INTERACTIVE = 2000  # characters; a larger request gives way to smaller ones
_LINEAR_FORMATS = ("text", "html")  # the others can be slow to parse at any size


async def translate_texts(
    translator: SentenceTranslator,
    cache: SentenceCache,
    texts: Sequence[Source | SplitDocument],
    options: TextOptions,
    on_progress: OnProgress | None = None,
    revise: Revise | None = None,
) -> list[DocumentTranslation]:
    """Translate texts or units. `revise` may change their sentences before they are joined."""
    decoding, model = _decoding(translator, options), translator.model
    plain = [each if isinstance(each, str) else plain_text(source_of(each)) for each in texts]
    characters = sum(map(len, plain))
    driver = _driver(translator, cache, characters, options, decoding)
    slow = _is_slow_to_read(plain, options)
    heavy = slow or characters + len(texts) > SHORT_TEXT
    has_terms = bool(options.glossary)
    glossary = await perform(partial(Glossary, options.glossary), heavy=slow and has_terms)

    def read(text: Source | SplitDocument) -> SplitDocument:
        if isinstance(text, SplitDocument):
            return text
        return SplitDocument(text, options, model, glossary)

    def whole(text: Source | SplitDocument) -> Steps[DocumentTranslation]:
        document = read(text)
        return document.finish((yield from together(document.tasks(decoding.hypotheses))))

    # Short texts are read and written one by one, so the engine decodes the others meanwhile.
    is_remote = isinstance(translator, RemoteTranslator)
    if not (slow or revise or options.quality or is_remote):
        return await driver.run(list(map(whole, texts)), on_progress)

    documents = await perform(lambda: list(map(read, texts)), heavy=heavy)
    sentences = [sentence for document in documents for sentence in document.sentences]
    if is_remote:
        prompted = await _prompted(model, sentences, options)
        tasks = [task.translate(sentence) for sentence, task in prompted]
    else:
        tasks = [task for each in documents for task in each.tasks(decoding.hypotheses)]
    results = await driver.run(tasks, on_progress)
    if not revise and not options.quality:
        return await perform(lambda: _finish(documents, results), heavy=heavy)
    answers = await perform(lambda: _answers(translator, sentences, results, decoding), heavy=heavy)
    if revise:
        await revise(answers)
    return await perform(lambda: _finish_with_answers(documents, answers), heavy=heavy)


async def retranslate_sentences(
    translator: SentenceTranslator,
    cache: SentenceCache,
    sentences: Sequence[Marked],
    options: TextOptions,
) -> list[Rendering]:
    """Translate sentences that were prepared for another model."""
    model, glossary = translator.model, Glossary(options.glossary)
    tasks: list[Steps[list[Rendering]]]
    if isinstance(translator, RemoteTranslator):
        prompted = await _prompted(model, sentences, options)
        tasks = [task.retranslate(each, options, glossary) for each, task in prompted]
    else:
        tasks = [retranslate(each, options, model, glossary) for each in sentences]
    characters = sum(len(sentence.text) for sentence in sentences)
    driver = _driver(translator, cache, characters, options, _decoding(translator, options))
    return [renderings[0] for renderings in await driver.run(tasks, None)]


async def _prompted(
    model: Model, sentences: Sequence[Marked], options: TextOptions
) -> list[tuple[Marked, PromptedTask]]:
    """Give each sentence its task for a large model, with a memory's examples."""
    find, languages = options.examples, (model.source.language, model.target.language)

    def task_for(sentence: Marked) -> tuple[Marked, PromptedTask]:
        checkpoint()
        return sentence, PromptedTask(model, find(sentence.text, *languages) if find else ())

    return await perform(lambda: list(map(task_for, sentences)), heavy=bool(find))


def _is_slow_to_read(texts: Sequence[str], options: TextOptions) -> bool:
    """Whether any one of the texts would hold up the event loop."""
    if options.format not in _LINEAR_FORMATS or 10 * len(options.glossary or ()) > SHORT_TEXT:
        return True
    # Nested ICU messages multiply.
    return any(len(text) > SHORT_TEXT or "{" in text for text in texts)


def _driver(
    translator: SentenceTranslator,
    cache: SentenceCache,
    characters: int,
    options: TextOptions,
    decoding: DecodingOptions,
) -> Driver:
    bulk = options.bulk or characters > MOST_INTERACTIVE
    return Driver(translator, decoding, cache, owner=options.owner, bulk=bulk)


def _decoding(translator: SentenceTranslator, options: TextOptions) -> DecodingOptions:
    defaults, widest = translator.defaults, translator.max_beam_size
    if isinstance(translator, RemoteTranslator):
        formal = None if options.formality == "default" else options.formality.endswith("more")
        guidance = Guidance(formal, options.context, tuple(options.custom_instructions))
        return defaults._replace(guidance=guidance)
    beam_size = options.beam_size or defaults.beam_size
    if options.alternatives and options.beam_size is None and beam_size == 1:
        beam_size = min(USUAL_BEAM, widest)  # a greedy search would find none
    if beam_size > widest:
        raise InputError(f"beam_size must be from 1 to {widest}")
    penalty = defaults.length_penalty if options.length_penalty is None else options.length_penalty
    return DecodingOptions(beam_size, penalty, hypotheses=min(options.alternatives + 1, beam_size))


def _answers(
    translator: SentenceTranslator,
    sentences: Sequence[Marked],
    results: Sequence[list[Rendering]],
    decoding: DecodingOptions,
) -> list[Answer]:
    answers = []
    for sentence, renderings in zip(sentences, results, strict=True):
        checkpoint()
        answers.append(answer := Answer(sentence, renderings))
        if scores := renderings[0].scores:  # several, if the sentence was cut into pieces
            written = translator.model.target.count_tokens(renderings[0].marked.text)
            answer.log_probability = mean_log_probability(
                fmean(scores), written // len(scores) + 1, decoding.length_penalty
            )
    return answers


def _finish(
    documents: Sequence[SplitDocument], results: Sequence[list[Rendering]]
) -> list[DocumentTranslation]:
    remaining = iter(results)
    translations = []
    for document in documents:
        checkpoint()
        translations.append(document.finish(list(islice(remaining, len(document.sentences)))))
    return translations


def _finish_with_answers(
    documents: Sequence[SplitDocument], answers: Sequence[Answer]
) -> list[DocumentTranslation]:
    """Finish the documents, and record who wrote each sentence and how sure it was."""
    remaining = iter(answers)
    translations = []
    for translation in _finish(documents, [answer.renderings for answer in answers]):
        own = list(islice(remaining, translation.sentences))
        segments = zip(translation.segments, own, strict=False)  # none unless asked for
        translations.append(
            replace(
                translation,
                segments=tuple(replace(each, model=a.writer or None) for each, a in segments),
                models=tuple(dict.fromkeys(answer.writer for answer in own if answer.writer)),
                log_probabilities=tuple(answer.log_probability for answer in own),
            )
        )
    return translations
