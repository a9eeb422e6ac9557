"""Counts how often the checks on a large model's replies reject people's translations.

python -m benchmarks.quality.false_rejections flores/devtest.en flores/devtest.{ar,ja} [--every 3]
"""

import argparse
from collections import Counter
from pathlib import Path

from dragoman.text.core.requests import Candidate, Model
from dragoman.text.prompted.reply_checks import clean, find_fault
from dragoman.translating.translators.lexicon import OpenLexicon


def verdicts(sources: Path, translations: Path, every: int) -> Counter[str]:
    """Judge line-aligned files, whose extensions name their languages."""
    model = Model(OpenLexicon(sources.suffix[1:]), OpenLexicon(translations.suffix[1:]), 400)
    sides = (path.read_text("utf-8").splitlines()[::every] for path in (sources, translations))
    counts: Counter[str] = Counter()
    for source, translation in zip(*sides, strict=True):
        reply = clean(translation, source)
        fault = find_fault(source, Candidate(reply, 0.0, finished=True), reply, [], model)
        counts[fault.name.lower() if fault else "accepted"] += 1
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description="Count false alarms, in both directions.")
    parser.add_argument("english", type=Path)
    parser.add_argument("others", type=Path, nargs="+")
    parser.add_argument("--every", type=int, default=1, help="use only every so many lines")
    arguments = parser.parse_args()
    total: Counter[str] = Counter()
    for other in arguments.others:
        total += verdicts(arguments.english, other, arguments.every)
        total += verdicts(other, arguments.english, arguments.every)
    for verdict, count in total.most_common():
        print(f"{verdict}: {count:,} ({count / total.total():.2%})")


if __name__ == "__main__":
    main()
