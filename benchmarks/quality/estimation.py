"""How well the quality score agrees with people and catches planted faults; and its fit.

    python -m benchmarks.quality.estimation --people mlqe-pe/dev.*.tsv \\
        --translate en-pt MODEL flores/devtest.en --translate en-de MODEL newstest2013.en

A file of people's scores has a header, then on each line a source, a translation, the mean score
out of 100, its z-score, and the translating model's mean log-probability. The weights are fitted
on the first half of every set, and the figures are from the second half.
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benchmarks.quality.planted_faults import plant_faults
from dragoman import Translator
from dragoman.common.files import read_text, split_lines
from dragoman.translating.quality.estimator import Estimator, combine
from dragoman.translating.quality.score import LOW_QUALITY, SentencePair
from dragoman.translating.quality.signals import Signals

# What the fit takes a model's own output and a spoilt one to be worth, and how much those count
# beside a person's score. More weight catches more faults, and agrees less with people.
_SOUND, _SPOILT, _PLANTED_WEIGHT = 0.95, 0.15, 0.3
_LEFT_OUT_OF_THE_FIT = "en-de"  # nearly all of its translations are good
_NOTHING = Signals(0.0, 0.0, 0.0, 0.0)


@dataclass(frozen=True)
class Example:
    set: str
    pair: SentencePair
    worth: float  # from 0 to 1
    z_score: float | None = None  # if people scored it
    fault: str | None = None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=Path, nargs="+", default=[])
    parser.add_argument("--translate", nargs=3, action="append", default=[], metavar="X")
    parser.add_argument("--lines", type=int, default=1000, help="to translate from each file")
    parser.add_argument("--fit", action="store_true", help="print weights, from the first halves")
    options = parser.parse_args()

    examples = [each for path in options.people for each in _scored(path, options.fit)]
    for pair, model, path in options.translate:
        lines = _half(split_lines(read_text(Path(path)))[: options.lines], options.fit)
        examples += _planted(pair, model, lines)
    found = Estimator.load(threads=1).signals([example.pair for example in examples])
    (fit if options.fit else report)(examples, [signals or _NOTHING for signals in found])


def fit(examples: Sequence[Example], signals: Sequence[Signals]) -> None:
    used = np.array([_LEFT_OUT_OF_THE_FIT not in e.set or e.z_score is None for e in examples])
    by_people = np.array([each.z_score is not None for each in examples])
    worth = np.array([each.worth for each in examples])
    inputs = np.column_stack([signals, np.ones(len(examples))])
    weights = _logistic_fit(inputs, worth, used * np.where(by_people, 1, _PLANTED_WEIGHT))
    print("WEIGHTS =", Signals(*weights[:-1].round(2).tolist()))
    print("INTERCEPT =", weights[-1].round(2))


def report(examples: Sequence[Example], signals: Sequence[Signals]) -> None:
    for name in dict.fromkeys(each.set for each in examples):
        own = [(e, s) for e, s in zip(examples, signals, strict=True) if e.set == name]
        scores = np.array([combine(s, None) for _, s in own])
        if own[0][0].z_score is not None:
            people = [each.z_score for each, _ in own]
            informed = [combine(s, each.pair.log_probability) for each, s in own]
            lengths = [len(each.pair.source) for each, _ in own]
            table = np.corrcoef(np.array([people, scores, informed, lengths]))
            print(
                f"{name}: Pearson {table[0, 1]:.3f}, with the model's confidence {table[0, 2]:.3f};"
                f" with length {table[1, 3]:.2f} (people {table[0, 3]:.2f})"
            )
            continue
        faults = np.array([each.fault or "" for each, _ in own])
        sound = scores[faults == ""]
        tenth = np.quantile(sound, 0.1)
        false_alarms = np.mean(sound < LOW_QUALITY)
        print(f"{name} ({len(sound)}): {false_alarms:.0%} false alarms; 10% at {tenth:.2f}")
        kinds = {fault: faults == fault for fault in dict.fromkeys(faults[faults != ""])}
        kinds["all but untranslated"] = ~np.isin(faults, ["", "untranslated"])
        for fault, chosen in kinds.items():
            spoilt = scores[chosen]
            print(
                f"  {fault} ({len(spoilt)}): {np.mean(spoilt < LOW_QUALITY):.0%} caught,"
                f" and {np.mean(spoilt < tenth):.0%} at 10% false alarms"
            )


def _half(lines: Sequence[str], first: bool) -> Sequence[str]:
    return lines[: len(lines) // 2] if first else lines[len(lines) // 2 :]


def _scored(path: Path, first: bool) -> Iterator[Example]:
    for line in _half(split_lines(read_text(path))[1:], first):
        source, translation, mean, z_score, log_probability = line.split("\t")
        pair = SentencePair(source, translation, float(log_probability))
        yield Example(path.stem, pair, float(mean) / 100, float(z_score))


def _planted(pair: str, model: str, lines: Sequence[str]) -> Iterator[Example]:
    source, target = pair.split("-")
    with Translator(model, threads=1) as translator:
        results = translator.translate(list(lines), source=source, target=target, beam_size=1)
    texts = [result.text for result in results]
    yield from (
        Example(pair, SentencePair(*each), _SOUND) for each in zip(lines, texts, strict=True)
    )
    for fault, index, text in plant_faults(lines, texts, target):
        yield Example(pair, SentencePair(lines[index], text), _SPOILT, fault=fault)


def _logistic_fit(
    inputs: NDArray[np.float64], targets: NDArray[np.float64], shares: NDArray[np.float64]
) -> NDArray[np.float64]:
    """By Newton's method, with the slightest ridge."""
    weights, ridge = np.zeros(inputs.shape[1]), 0.01
    for _ in range(25):
        predicted = 1 / (1 + np.exp(-inputs @ weights))
        gradient = inputs.T @ (shares * (targets - predicted)) - ridge * weights
        curvature = (inputs.T * shares * predicted * (1 - predicted)) @ inputs
        weights = weights + np.linalg.solve(curvature + ridge * np.eye(len(weights)), gradient)
    return weights


if __name__ == "__main__":
    main()
