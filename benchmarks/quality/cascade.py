"""Measures what a cascade gains over escalating as many sentences at random.

dragoman translate news.en --lines --from en --to de --model SECOND -o second.de
python -m benchmarks.quality.cascade FIRST news.en news.de second.de

The curve applies the cascade's rule at each share of the lines. To check a point with the real
cascade, give its threshold to `dragoman evaluate --escalate-to SECOND --escalate-below`.
"""

import argparse
import random
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from statistics import fmean, pstdev

import numpy as np
from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF

from dragoman import Translation, Translator
from dragoman.common.files import read_text, split_lines
from dragoman.translating.quality.estimator import Estimator
from dragoman.translating.quality.score import LOW_QUALITY, SentencePair
from dragoman.translating.review.second_opinions import second_wins

_SHARES = (0.1, 0.25, 0.5, 0.75, 1.0)
_DRAWS = 1000

Metric = Callable[[Collection[int]], float]  # given the lines that the second model writes


class MixedBleu:
    """Scores any mix of two models' translations, from each line's counts of n-grams."""

    def __init__(self, first: Sequence[str], second: Sequence[str], references: Sequence[str]):
        metric = BLEU(effective_order=True)

        def counts(texts: Sequence[str]) -> list[list[int]]:
            lines = zip(texts, references, strict=True)
            scores = (metric.sentence_score(text, [reference]) for text, reference in lines)
            return [[*each.counts, *each.totals, each.sys_len, each.ref_len] for each in scores]

        self._first, self._second = np.array(counts(first)), np.array(counts(second))

    def score(self, replaced: Collection[int]) -> float:
        gain = (self._second - self._first)[list(replaced)].sum(axis=0)
        *ngrams, length, reference_length = (self._first.sum(axis=0) + gain).tolist()
        return float(BLEU.compute_bleu(ngrams[:4], ngrams[4:], length, reference_length).score)


def doubt(translation: Translation) -> float:
    """Return the score that decides whether a line is escalated; 1 if it cannot be judged."""
    return min((s.quality for s in translation.segments if s.quality is not None), default=1.0)


def mixed_chrf(first: Sequence[str], second: Sequence[str], references: Sequence[str]) -> Metric:
    """The mean of the lines' chrF, in which a short line counts as much as a long one."""
    metric = CHRF()
    old, new = (
        np.array(
            [metric.sentence_score(a, [b]).score for a, b in zip(texts, references, strict=True)]
        )
        for texts in (first, second)
    )
    return lambda replaced: float(old.mean() + (new - old)[list(replaced)].sum() / len(old))


def print_curve(doubts: Sequence[float], is_better: Sequence[bool], metric: Metric) -> None:
    worst_first = sorted(range(len(doubts)), key=doubts.__getitem__)
    print("| Share | Threshold | Cascade | Random, all replaced |")
    print(f"| 0% | | {metric([]):.2f} | |")
    for share in _SHARES:
        lowest = worst_first[: round(share * len(doubts))]
        draws = (random.Random(seed).sample(worst_first, len(lowest)) for seed in range(_DRAWS))
        by_chance = list(map(metric, draws))
        print(
            f"| {share:.0%} | {doubts[lowest[-1]]:.3f} "
            f"| {metric([n for n in lowest if is_better[n]]):.2f} "
            f"| {fmean(by_chance):.2f} ± {pstdev(by_chance):.2f} |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure a cascade of two models.")
    parser.add_argument("model", help="the first one")
    parser.add_argument("source", type=Path, help="named by language, as news.en")
    parser.add_argument("reference", type=Path, help="likewise")
    parser.add_argument("second", type=Path, help="the second model's translations")
    arguments = parser.parse_args()
    paths = arguments.source, arguments.reference, arguments.second
    lines, references, second = (split_lines(read_text(path)) for path in paths)
    source, target = (path.suffix[1:] for path in paths[:2])
    with Translator(arguments.model, threads=1) as translator:
        results = translator.translate(
            lines, source=source, target=target, split_sentences=False, quality=True
        )
    first, doubts = [each.text for each in results], list(map(doubt, results))
    rivals = zip(lines, first, second, strict=True)
    pairs = [SentencePair(line, text) for line, *texts in rivals for text in texts]
    scores = [each.score for each in Estimator.load(threads=1).estimate(pairs)]
    is_better = list(map(second_wins, scores[::2], scores[1::2]))
    print(f"{len(lines)} lines; {fmean(d < LOW_QUALITY for d in doubts):.0%} below the default")
    print("BLEU")
    print_curve(doubts, is_better, MixedBleu(first, second, references).score)
    print("chrF")
    print_curve(doubts, is_better, mixed_chrf(first, second, references))


if __name__ == "__main__":
    main()
