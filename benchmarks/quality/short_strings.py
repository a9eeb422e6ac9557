"""Measure how many inventions in short strings are mended, and how many right answers broken.

python -m benchmarks.quality.short_strings verdicts.tsv --model ./enpt --model ./pten

The file has the columns source, target, text, translation and verdict: right, wrong or invented.
A string's first row has the translation to compare with, and further rows judge others. One that
has no verdict yet is printed as such a row, and counts as wrong.
"""

import argparse
import csv
from collections import Counter, defaultdict
from pathlib import Path
from unittest.mock import patch

from dragoman import Translator
from dragoman.translating.translators.engine_translator import EngineTranslator


def read_verdicts(path: Path) -> dict[tuple[str, str, str], dict[str, str]]:
    verdicts: dict[tuple[str, str, str], dict[str, str]] = defaultdict(dict)
    with path.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            verdicts[row["source"], row["target"], row["text"]][row["translation"]] = row["verdict"]
    return verdicts


def translate(translator: Translator, source: str, target: str, text: str) -> tuple[str, int]:
    """Return a text's translation, and how many decodings it took."""
    decode = EngineTranslator.translate
    with patch.object(EngineTranslator, "translate", autospec=True, side_effect=decode) as spy:
        translation = translator.translate(text, source=source, target=target).text
    return translation, sum(len(call.args[1]) for call in spy.call_args_list)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("verdicts", type=Path)
    parser.add_argument("--model", action="append", required=True)
    arguments = parser.parse_args()
    outcomes: dict[str, Counter[str]] = defaultdict(Counter)
    costs: Counter[int] = Counter()
    with Translator(arguments.model, threads=1, cache_size=0) as translator:
        for string, verdicts in read_verdicts(arguments.verdicts).items():
            translation, decodings = translate(translator, *string)
            if translation not in verdicts:
                print(*string, translation, "?", sep="\t")
            outcomes[next(iter(verdicts.values()))][verdicts.get(translation, "wrong")] += 1
            costs[decodings] += 1
    print("| Was | Strings | Is right | Is wrong | Is invented |\n|---|---|---|---|---|")
    for was, now in sorted(outcomes.items()):
        print(f"| {was} | {now.total()} | {now['right']} | {now['wrong']} | {now['invented']} |")
    print("Strings by their number of decodings:", dict(sorted(costs.items())))


if __name__ == "__main__":
    main()
