"""Scores translations: a logistic model over the signals, and the translator's own confidence."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Self

from dragoman.engine.machine.hardware import usable_cores
from dragoman.text.core.words import units
from dragoman.translating.quality.encoder_files import obtain_encoder
from dragoman.translating.quality.score import Estimate, SentencePair
from dragoman.translating.quality.sentence_encoder import SentenceEncoder
from dragoman.translating.quality.signals import SignalReader, Signals, prose_of

# Of the encoder's twelve. Fewer compare spellings more than meanings, and more gain little.
LAYERS = 8

# As `python -m benchmarks.quality.estimation --fit` prints them.
WEIGHTS = Signals(match=0.97, worst_word=6.12, repeated=-1.79, copied=-6.08)
INTERCEPT = -2.71

# Models differ in how sure they usually are: Firefox's tiny ones have a median of -0.07, and
# t5-small -0.24. A larger weight agrees a little better with people, but would give each model a
# scale of its own.
CONFIDENCE_WEIGHT = 2.0
USUAL_LOG_PROBABILITY = -0.15

_FEWEST_WORDS = 3
_PAIRS_AT_ONCE = 64


class Estimator:
    """Scores sentence pairs, each independently of the others. Threads may share one."""

    def __init__(self, folder: Path, threads: int) -> None:
        self._encoder = SentenceEncoder(folder, threads=threads)
        self._reader = SignalReader(self._encoder.tokenizer)

    @classmethod
    def load(cls, threads: int | None = None) -> Self:
        """Open the estimator, after pulling its encoder if that is not in the store."""
        return cls(obtain_encoder(LAYERS), threads or usable_cores())

    def estimate(self, pairs: Sequence[SentencePair]) -> list[Estimate]:
        return list(map(_estimate, pairs, self.signals(pairs)))

    def signals(self, pairs: Sequence[SentencePair]) -> Iterator[Signals | None]:
        """Compute each pair's signals; None where a side is blank."""
        for start in range(0, len(pairs), _PAIRS_AT_ONCE):
            batch = [(p.source, p.translation) for p in pairs[start : start + _PAIRS_AT_ONCE]]
            texts = list(dict.fromkeys(text for pair in batch for text in pair))
            encoded = dict(zip(texts, self._encoder.encode(texts), strict=True))
            for pair in batch:
                source, translation = (encoded[text] for text in pair)
                is_blank = not source.pieces or not translation.pieces
                yield None if is_blank else self._reader.read(pair, source, translation)


def combine(signals: Signals, log_probability: float | None) -> float:
    """Turn signals into a score from 0 to 1. The translator's usual confidence adds nothing."""
    logit = INTERCEPT + sum(w * signal for w, signal in zip(WEIGHTS, signals, strict=True))
    if log_probability is not None:
        logit += CONFIDENCE_WEIGHT * (log_probability - USUAL_LOG_PROBABILITY)
    return (1 + math.tanh(logit / 2)) / 2  # the logistic function, in a form that cannot overflow


def _estimate(pair: SentencePair, signals: Signals | None) -> Estimate:
    if signals is None:  # a translation of nothing, or nothing for a translation
        both_blank = not pair.source.strip() and not pair.translation.strip()
        return Estimate(float(both_blank), too_short=both_blank)
    prose = prose_of(pair.source)
    words = sum(any(map(str.isalpha, prose[start:end])) for start, end in units(prose))
    return Estimate(combine(signals, pair.log_probability), too_short=words < _FEWEST_WORDS)
