"""`dragoman estimate`."""

from pathlib import Path
from typing import Annotated

import typer

from dragoman.cli import flags
from dragoman.cli.console import warn
from dragoman.cli.streams import read_parallel
from dragoman.common.languages import language_name, normalise_code

_LINES_AT_ONCE = 64
_MOST_LINES_NAMED = 10


def estimate(
    sources: Annotated[Path, typer.Argument(metavar="SOURCE", help="One sentence on each line.")],
    translations: Annotated[
        Path, typer.Argument(metavar="TRANSLATION", help="Their translations, line for line.")
    ],
    *,
    source: Annotated[str, typer.Option("--from", metavar="CODE", help="The source's language.")],
    target: Annotated[str, typer.Option("--to", metavar="CODE", help="The translation's.")],
    encoding: flags.Encoding = None,
    threads: flags.Threads = None,
) -> None:
    """Score any translations from 0 to 1, without a reference. Prints one score a line."""
    from dragoman.translating.quality.encoder_files import LANGUAGES
    from dragoman.translating.quality.estimator import Estimator
    from dragoman.translating.quality.score import SentencePair

    texts, outputs = read_parallel(sources, translations, encoding)
    for code in dict.fromkeys((source, target)):
        if normalise_code(code) not in LANGUAGES:
            warn(f"the encoder was not tuned on {language_name(code)}, so its scores run low")
    if not texts:
        return
    estimator = Estimator.load(threads)
    pairs = list(map(SentencePair, texts, outputs))
    short = []
    for start in range(0, len(pairs), _LINES_AT_ONCE):
        estimates = estimator.estimate(pairs[start : start + _LINES_AT_ONCE])
        print(*(f"{each.score:.3f}" for each in estimates), sep="\n", flush=True)
        short += [line for line, each in enumerate(estimates, start + 1) if each.too_short]
    if short:
        lines = ", ".join(map(str, short[:_MOST_LINES_NAMED]))
        more = f" and {len(short) - _MOST_LINES_NAMED} more" if short[_MOST_LINES_NAMED:] else ""
        warn(f"too short to judge, so the score means little: line {lines}{more}")
