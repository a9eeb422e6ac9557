"""Translates sentences with our own engine: text to token ids, and back."""

from array import array
from collections.abc import Sequence
from concurrent.futures import Future
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from dragoman.common.threads import then
from dragoman.engine.handle import ModelHandle
from dragoman.engine.jobs import Hypothesis, SearchOptions, Tokens
from dragoman.model.bundle import Bundle
from dragoman.model.manifest import Direction
from dragoman.sentence_translators.interface import DecodingOptions
from dragoman.sentence_translators.lexicon import VocabularyLexicon
from dragoman.sentence_translators.quirks import quirks_of
from dragoman.text.core.requests import Attention, Candidate, Model


class EngineTranslator:
    """A `SentenceTranslator` and an `Aligner`."""

    def __init__(self, bundle: Bundle, direction: Direction, handle: ModelHandle) -> None:
        self._handle = handle
        self._source = VocabularyLexicon(bundle.source_vocabulary, direction.source)
        self._target = VocabularyLexicon(bundle.target_vocabulary, direction.target)
        self._quirks = quirks_of(bundle.manifest.spec, self._target)
        self.model = Model(
            self._source, self._target, handle.max_source_tokens, self._quirks.fails_on
        )
        self.max_beam_size = handle.max_beam_size
        search = bundle.manifest.search
        self.defaults = DecodingOptions(
            beam_size=min(search.beam_size, self.max_beam_size),
            length_penalty=search.length_penalty,
        )

    def translate(
        self, sentences: Sequence[str], options: DecodingOptions, *, bulk: bool
    ) -> list[Future[list[Candidate]]]:
        """Each sentence's candidates, best first. One that has too many tokens has none."""
        search = SearchOptions(
            beam_size=options.beam_size,
            length_penalty=options.length_penalty,
            hypotheses=options.hypotheses,
            required=tuple(map(self._spellings, options.required)),
            no_repeat_ngram=options.no_repeat_ngram,
        )
        sources = list(map(self._source.encode, sentences))
        fits = [0 < len(ids) <= self.model.max_source_tokens for ids in sources]
        fitting = list(compress(sources, fits))
        futures = iter(self._handle.submit(fitting, search, bulk=bulk) if fitting else ())
        return [then(next(futures), self._candidates) if fit else _no_candidates() for fit in fits]

    def align(self, sentence: str, candidate: Candidate, *, bulk: bool) -> Future[Attention]:
        ids = self._source.encode(sentence)
        ranges = self._source.token_ranges(ids), self._target.token_ranges(candidate.tokens)

        def with_ranges(weights: NDArray[np.float32]) -> Attention:
            # Arrays take an eighth of the memory of lists, in the cache.
            return Attention(*ranges, [array("f", row) for row in weights.tolist()])

        return then(self._handle.align(ids, candidate.tokens, bulk=bulk), with_ranges)

    def _spellings(self, phrase: str) -> tuple[Tokens, ...]:
        """Its tokens after a space, and with none before it, as after a bracket or in Chinese."""
        spaced = tuple(self._target.encode(phrase))
        after_bracket = tuple(self._target.encode(f"({phrase}"))
        bracket = tuple(self._target.encode("("))
        joined = after_bracket[len(bracket) :] if after_bracket[: len(bracket)] == bracket else ()
        return tuple(dict.fromkeys(filter(None, (spaced, joined))))

    def _candidates(self, hypotheses: list[Hypothesis]) -> list[Candidate]:
        decode, respell = self._target.decode, self._quirks.respell
        return [
            Candidate(respell(decode(h.tokens)), h.score, h.finished, h.tokens) for h in hypotheses
        ]


def _no_candidates() -> Future[list[Candidate]]:
    future: Future[list[Candidate]] = Future()
    future.set_result([])
    return future
