"""Gives translations a quality score, off the event loop, with an encoder loaded at first use."""

import threading
import time
from collections.abc import Iterable, Sequence
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from itertools import repeat
from typing import Protocol

from cachetools import LRUCache

from dragoman.common.languages import language_name, normalise_code
from dragoman.common.threads import off_the_loop
from dragoman.errors import ModelError, UnavailableError
from dragoman.translating.background import in_background, shared_result
from dragoman.translating.quality.score import Estimate, SentencePair
from dragoman.translating.results import DocumentTranslation

_CHUNK = 64  # pairs between two chances to cancel
_RETRY_SECONDS = 10


class Estimates(Protocol):
    def estimate(self, pairs: Sequence[SentencePair]) -> list[Estimate]: ...


class Judge:
    def __init__(self, threads: int | None, cache_size: int) -> None:
        self._cache = LRUCache[tuple[str, SentencePair], Estimate](cache_size)
        self._threads = threads
        self._loading: Future[Estimates] | None = None
        self._started_at = 0.0
        self._lock = threading.Lock()

    def load(self) -> Future[Estimates]:
        """Begin to pull and load the encoder, unless that has begun or has only just failed."""
        with self._lock:
            loading = self._loading
            has_failed = loading and loading.done() and loading.exception()
            if not loading or (has_failed and time.monotonic() - self._started_at > _RETRY_SECONDS):
                self._started_at = time.monotonic()
                loading = self._loading = in_background(partial(_load_estimator, self._threads))
            return loading

    async def ready(self) -> Estimates:
        try:
            return await shared_result(self.load())
        except ModelError as error:
            raise UnavailableError(
                f"no quality score: {error}", _RETRY_SECONDS, code="quality_unavailable"
            ) from None

    async def estimate(self, pairs: Sequence[SentencePair], owner: str) -> list[Estimate]:
        estimator = await self.ready()
        known = {pair: estimate for pair in pairs if (estimate := self._cache.get((owner, pair)))}
        new = [pair for pair in dict.fromkeys(pairs) if pair not in known]
        for start in range(0, len(new), _CHUNK):
            chunk = new[start : start + _CHUNK]
            estimates = await off_the_loop(partial(estimator.estimate, chunk))
            for pair, estimate in zip(chunk, estimates, strict=True):
                known[pair] = estimate
                if self._cache.maxsize:
                    self._cache[owner, pair] = estimate
        return [known[pair] for pair in pairs]

    async def score_documents(
        self, documents: Sequence[DocumentTranslation], languages: Iterable[str], owner: str
    ) -> list[DocumentTranslation]:
        """Give each segment its score, and warn of the low ones."""
        pairs = [
            SentencePair(segment.source, segment.translation, log_probability)
            for each in documents
            for segment, log_probability in zip(
                each.segments, each.log_probabilities or repeat(None), strict=False
            )
        ]
        estimates = iter(await self.estimate(pairs, owner))
        untuned = _untuned(languages)
        scored = []
        for document in documents:
            judged = [(segment, next(estimates)) for segment in document.segments]
            warnings = filter(None, (each.warning(s.source, untuned) for s, each in judged))
            segments = tuple(replace(s, quality=_quality(each)) for s, each in judged)
            all_warnings = (*document.warnings, *warnings)
            scored.append(replace(document, segments=segments, warnings=all_warnings))
        return scored


def _untuned(languages: Iterable[str]) -> str:
    """Name those of the languages that the encoder was not tuned on."""
    from dragoman.translating.quality.encoder_files import LANGUAGES

    return " and ".join(language_name(c) for c in languages if normalise_code(c) not in LANGUAGES)


def _quality(estimate: Estimate) -> float | None:
    return None if estimate.too_short else estimate.score


def _load_estimator(threads: int | None) -> Estimates:
    from dragoman.translating.quality.estimator import Estimator

    return Estimator.load(threads=threads)
