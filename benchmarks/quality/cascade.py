"""Measures what a cascade gains over escalating as many sentences at random.

python -m benchmarks.quality.cascade SOURCE.en REFERENCE.de FIRST SECOND [--every 5]

Both models translate every line once. The curve then applies the cascade's rule at each share, and
one real run of the cascade checks the point at a quarter.
"""

import argparse
import asyncio
import random
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from statistics import fmean, pstdev

from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF

from dragoman.engine.settings import EngineSettings
from dragoman.pipeline.opening import open_service
from dragoman.pipeline.route_follower import Cascade
from dragoman.pipeline.service import Translation, TranslationService
from dragoman.quality.score import LOW_QUALITY, SentencePair
from dragoman.text.options import TextOptions

_SHARES = (0.1, 0.25, 0.5, 0.75, 1.0)
_DRAWS = 20


def translate(
    service: TranslationService, lines: Sequence[str], pair: tuple[str, str], model: str
) -> list[Translation]:
    options = TextOptions(split_sentences=False, quality=True)
    work = service.translate(lines, source=pair[0], target=pair[1], model=model, options=options)
    return asyncio.run(work)


def doubt(translation: Translation) -> float:
    """Return the score that decides whether a line is escalated; 1 if it cannot be judged."""
    return min((s.quality for s in translation.segments if s.quality is not None), default=1.0)


def print_curve(
    first: Sequence[Translation],
    second: Sequence[Translation],
    is_better: Sequence[bool],
    score: Callable[[Sequence[str]], float],
) -> None:
    def mixed(chosen: set[int]) -> float:
        return score([(second if n in chosen else first)[n].text for n in range(len(first))])

    worst_first = sorted(range(len(first)), key=lambda n: doubt(first[n]))
    print("| Share | Threshold | Cascade | Lowest, always replaced | Random, always replaced |")
    print(f"| 0% | | {mixed(set()):.2f} | | |")
    for share in _SHARES:
        lowest = worst_first[: round(share * len(first))]
        draws = (random.Random(seed).sample(worst_first, len(lowest)) for seed in range(_DRAWS))
        by_chance = [mixed(set(draw)) for draw in draws]
        print(
            f"| {share:.0%} | {doubt(first[lowest[-1]]):.2f} "
            f"| {mixed({n for n in lowest if is_better[n]}):.2f} | {mixed(set(lowest)):.2f} "
            f"| {fmean(by_chance):.2f} ± {pstdev(by_chance):.2f} |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure a cascade of two models.")
    parser.add_argument("files", type=Path, nargs=2, help="named by language, as news.en")
    parser.add_argument("models", nargs=2)
    parser.add_argument("--every", type=int, default=1, help="use only every so many lines")
    parser.add_argument("--threads", type=int)
    arguments = parser.parse_args()
    lines, references = (
        path.read_text("utf-8").removesuffix("\n").split("\n")[:: arguments.every]
        for path in arguments.files
    )
    pair = arguments.files[0].suffix[1:], arguments.files[1].suffix[1:]
    opened = open_service(
        arguments.models,
        [],
        EngineSettings(threads=arguments.threads),
        escalate_to=arguments.models[1],
        escalate_below=0,
    )
    with closing(opened) as service:
        small, large = service.directory.named
        service.follower.cascade = None
        first, second = (translate(service, lines, pair, model.name) for model in (small, large))
        pairs = [
            SentencePair(lines[n], each[n].text)
            for n in range(len(lines))
            for each in (first, second)
        ]
        estimates = [each.score for each in asyncio.run(service.judge.estimate(pairs))]
        is_better = [new > old for old, new in zip(estimates[::2], estimates[1::2], strict=True)]
        service.follower.cascade = Cascade(large, sorted(map(doubt, first))[len(lines) // 4])
        real = [each.text for each in translate(service, lines, pair, small.name)]
        print(f"{len(lines)} lines. A real run at a quarter: {dict(service.follower.escalations)}")
    print(f"Below the default threshold: {fmean(doubt(each) < LOW_QUALITY for each in first):.0%}")
    for metric in (BLEU(references=[references]), CHRF(references=[references])):

        def score(texts: Sequence[str], metric: BLEU | CHRF = metric) -> float:
            return float(metric.corpus_score(texts, None).score)

        print(f"\n{type(metric).__name__}; the real run scored {score(real):.2f}")
        print_curve(first, second, is_better, score)


if __name__ == "__main__":
    main()
