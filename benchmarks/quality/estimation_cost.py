"""Measures what the quality score adds to the CPU time of a translation.

python -m benchmarks.quality.estimation_cost MODEL flores/devtest.en --from en --to pt
"""

import argparse
import time
from pathlib import Path
from statistics import median

from dragoman import Translator
from dragoman.common.files import read_text, split_lines


def main() -> None:
    parser = argparse.ArgumentParser(description="Time translating with and without the score.")
    parser.add_argument("model")
    parser.add_argument("file", type=Path)
    parser.add_argument("--from", dest="source", required=True)
    parser.add_argument("--to", dest="target", required=True)
    parser.add_argument("--lines", type=int, default=500)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    lines = split_lines(read_text(arguments.file))[: arguments.lines]
    with Translator(arguments.model, device="cpu", threads=1, cache_size=0) as translator:

        def seconds(texts: list[str], *, quality: bool) -> float:
            start = time.process_time()
            translator.translate(
                texts, source=arguments.source, target=arguments.target, quality=quality
            )
            return time.process_time() - start

        seconds(lines[:10], quality=True)  # loads the encoder
        rounds = [
            (seconds(lines, quality=False), seconds(lines, quality=True))
            for _ in range(arguments.rounds)
        ]
    plain, scored = (median(each) / len(lines) * 1000 for each in zip(*rounds, strict=True))
    print(f"A line takes {plain:.1f} ms, and {scored:.1f} ms scored: {scored / plain:.2f} times")


if __name__ == "__main__":
    main()
