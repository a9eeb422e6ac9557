"""Translates sentences with our own engine: text to token ids, and back."""

from collections.abc import Hashable, Sequence
from functools import partial
from itertools import compress

from dragoman.engine.handle import ModelHandle
from dragoman.engine.tasks import Hypothesis, SearchOptions, SentenceFuture, Tokens
from dragoman.models.bundle import Bundle
from dragoman.models.manifest import Direction
from dragoman.text.core.requests import Attention, Candidate, Model
from dragoman.translating.translators.interface import DecodingOptions, Pending
from dragoman.translating.translators.lexicon import VocabularyLexicon
from dragoman.translating.translators.quirks import quirks_of


class EngineTranslator:
    """A `SentenceTranslator`. The cache knows its model by `identity`, or else by its folder."""

    def __init__(
        self, bundle: Bundle, direction: Direction, handle: ModelHandle, identity: Hashable = None
    ) -> None:
        self.cache_key = identity or bundle.path, direction.source, direction.target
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
    ) -> list[Pending]:
        search = SearchOptions(
            beam_size=options.beam_size,
            length_penalty=options.length_penalty,
            hypotheses=options.hypotheses,
            required=tuple(map(self._spellings, options.required)),
            no_repeat_ngram=options.no_repeat_ngram,
            attention=options.attention,
            shortlist=not options.required,  # a list may lack what the phrases call for
        )
        sources = list(map(self._source.encode, sentences))
        fits = [0 < len(ids) <= self.model.max_source_tokens for ids in sources]
        fitting = list(compress(sources, fits))
        futures = iter(self._handle.submit(fitting, search, bulk=bulk) if fitting else ())
        return [
            Pending(future := next(futures), partial(self._candidates, future, sentence, ids))
            if fit
            else Pending.answered([])
            for sentence, ids, fit in zip(sentences, sources, fits, strict=True)
        ]

    def _spellings(self, phrase: str) -> tuple[Tokens, ...]:
        """Tokenise a phrase after a space, and without one, as after a bracket or in Chinese."""
        spaced = tuple(self._target.encode(phrase))
        after_bracket = tuple(self._target.encode(f"({phrase}"))
        bracket = tuple(self._target.encode("("))
        joined = after_bracket[len(bracket) :] if after_bracket[: len(bracket)] == bracket else ()
        return tuple(dict.fromkeys(filter(None, (spaced, joined))))

    def _candidates(self, future: SentenceFuture, sentence: str, ids: list[int]) -> list[Candidate]:
        return [self._candidate(hypothesis, sentence, ids) for hypothesis in future.result()]

    def _candidate(self, hypothesis: Hypothesis, sentence: str, ids: list[int]) -> Candidate:
        text, attention = self._target.decode(hypothesis.tokens), None
        if hypothesis.attention is not None:
            attention = Attention(
                self._source.token_ranges(ids, sentence),
                self._target.token_ranges(hypothesis.tokens, text),
                hypothesis.attention,
            )
        text = self._quirks.respell(text)
        return Candidate(text, hypothesis.score, hypothesis.finished, attention)
