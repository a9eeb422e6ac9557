"""A model handle that answers from a function, and a short way to translate with it."""

import asyncio
import re
from collections.abc import Callable, Sequence
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np

from dragoman.engine.tasks import Hypothesis, SearchOptions
from dragoman.models.bundle import Bundle
from dragoman.text.core.requests import Attention, Candidate, Model
from dragoman.text.options import TextOptions
from dragoman.translating.cache import SentenceCache
from dragoman.translating.results import DocumentTranslation
from dragoman.translating.texts import translate_texts
from dragoman.translating.translators.engine_translator import EngineTranslator
from dragoman.translating.translators.interface import DecodingOptions, Pending
from dragoman.translating.translators.lexicon import OpenLexicon

# The translation of a text, or all its hypotheses. One that ends in ENDLESS ran into the cap.
Answer = Callable[[str], str | list[str]]
ENDLESS = "\0"


def finished(result: Any) -> asyncio.Future[Any]:
    return Pending.answered(result).future


class ScriptedHandle:
    """Attention goes to equal tokens, or by `dictionary` from a source word to its translation."""

    max_beam_size = 8

    def __init__(
        self,
        bundle: Bundle,
        answer: Answer = lambda text: text,
        *,
        max_source_tokens: int = 122,
        dictionary: dict[str, str] | None = None,
    ) -> None:
        self.bundle = bundle
        self.max_source_tokens = max_source_tokens
        self.calls: list[list[str]] = []
        self.first_asked: list[str] = []  # before any reply, and so without retries
        self._has_replied = False
        self.bulk: list[bool] = []
        self.alignments = 0
        self._answer = answer
        self._vocabulary = bundle.source_vocabulary
        encode = self._vocabulary.encode
        self._pairs = {
            (source, target)
            for word, translation in (dictionary or {}).items()
            for source in encode(word)
            for target in encode(translation)
        }

    @property
    def seen(self) -> list[str]:
        return [text for call in self.calls for text in call]

    def submit(
        self, sentences: Sequence[Sequence[int]], options: SearchOptions, *, bulk: bool = False
    ) -> list[asyncio.Future[list[Hypothesis]]]:
        assert all(0 < len(ids) <= self.max_source_tokens for ids in sentences)
        assert all(self._vocabulary.unknown_id not in ids for ids in sentences), [
            self._vocabulary.decode(ids) for ids in sentences
        ]
        self.calls.append([self._vocabulary.decode(ids) for ids in sentences])
        self.bulk.append(bulk)
        if not self._has_replied:
            self.first_asked += self.calls[-1]
            asyncio.get_running_loop().call_soon(setattr, self, "_has_replied", True)
        results = [self._search(text)[: options.hypotheses] for text in self.calls[-1]]
        for source, hypotheses in zip(sentences, results, strict=True) if options.attention else ():
            self.alignments += 1
            for hypothesis in hypotheses:
                hypothesis.attention = self._attention(source, hypothesis.tokens)
        return list(map(finished, results))

    def _search(self, text: str) -> list[Hypothesis]:
        answer = self._answer(text)
        return [
            Hypothesis(
                tuple(self._vocabulary.encode(output.removesuffix(ENDLESS))),
                score=-1.0 - rank,
                finished=not output.endswith(ENDLESS),
            )
            for rank, output in enumerate([answer] if isinstance(answer, str) else answer)
        ]

    def _attention(self, source: Sequence[int], target: Sequence[int]) -> Any:
        linked = [[s == t or (s, t) in self._pairs for s in source] for t in target]
        rows, columns = np.indices((len(target), len(source)))
        nearness = 1 / (1 + (rows * len(source) / max(len(target), 1) - columns) ** 4)
        weights = (np.array(linked).reshape(nearness.shape) + 1e-9) * nearness
        return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def word_for_word(bundle: Bundle, dictionary: dict[str, str], *, reverse: bool = False) -> Any:
    """A model that looks each word up, and may turn the sentence round before its last stop."""

    def answer(text: str) -> str:
        text = re.sub(r"\w+", lambda word: dictionary.get(word[0], word[0]), text)
        body = text.removesuffix(".")
        return " ".join(reversed(body.split())) + text[len(body) :] if reverse else text

    return ScriptedHandle(bundle, answer, dictionary=dictionary)


def with_cache(translator: Any, cache: SentenceCache) -> Any:
    """Something whose `translate` takes texts and their options."""
    return SimpleNamespace(translate=partial(translate_texts, translator, cache))


def translator_for(handle: Any, target: str = "de", cache_size: int = 0) -> Any:
    direction = next(d for d in handle.bundle.manifest.directions if d.target == target)
    translator = EngineTranslator(handle.bundle, direction, handle)
    return with_cache(translator, SentenceCache(cache_size))


def translate(handle: Any, text: str, target: str = "de", **options: Any) -> DocumentTranslation:
    (result,) = asyncio.run(
        translator_for(handle, target).translate([text], TextOptions(**options))
    )
    return result


class TextModel:
    """A translator between any two languages, which has no vocabulary and answers from a table.

    Its attention links the texts that `links` pairs up. Without `links`, it has none.
    """

    cache_key = None
    max_beam_size = 4
    defaults = DecodingOptions(beam_size=4, length_penalty=0.6)

    def __init__(
        self, pair: str, answers: dict[str, str | list[str]], links: dict[str, str] | None = None
    ) -> None:
        source, target = pair.split(">")
        self.model = Model(OpenLexicon(source), OpenLexicon(target), max_source_tokens=100)
        self.seen: list[str] = []
        self._answers = answers
        self._links = links

    def translate(
        self, sentences: Sequence[str], options: DecodingOptions, *, bulk: bool
    ) -> list[Pending]:
        self.seen += sentences
        answers = [self._answers.get(sentence, sentence) for sentence in sentences]
        beams = [[answer] if isinstance(answer, str) else answer for answer in answers]
        return [
            Pending.answered(
                [self._candidate(sentence, text, options) for text in beam[: options.hypotheses]]
            )
            for sentence, beam in zip(sentences, beams, strict=True)
        ]

    def _candidate(self, sentence: str, text: str, options: DecodingOptions) -> Candidate:
        if self._links is None or not options.attention:
            return Candidate(text, -1.0, True)
        weights = np.full((len(text), len(sentence)), 1e-3)
        for source, target in self._links.items():
            row, column = text.index(target), sentence.index(source)
            weights[row : row + len(target), column : column + len(source)] = 1
        tokens = (np.arange(len(each))[:, None] + [0, 1] for each in (sentence, text))
        attention = Attention(*tokens, weights / weights.sum(1, keepdims=True))
        return Candidate(text, -1.0, True, attention)

    def __call__(self, text: str, **options: Any) -> DocumentTranslation:
        translator = with_cache(self, SentenceCache(0))
        return asyncio.run(translator.translate([text], TextOptions(**options)))[0]
