"""Measures the checks in each language, by replaying known translations as if a model wrote them.

    python -m benchmarks.quality.replay checks FLORES_FOLDER
    python -m benchmarks.quality.replay lengths FLORES_FOLDER

The folder holds `devtest.en`, professional translations as `devtest.LANGUAGE`, and a model's as
`devtest.firefox.LANGUAGE`. docs/measurements.md explains the method and holds the results.
"""

import argparse
import random
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from dragoman.text.core.requests import Candidate, Decode, Model, together
from dragoman.text.core.words import WORD
from dragoman.text.glossary import Glossary
from dragoman.text.languages.lengths import length_in_letters
from dragoman.text.options import TextOptions
from dragoman.text.sentence.masking import Framing, mask
from dragoman.translating.results import DocumentTranslation
from dragoman.translating.split_document import SplitDocument
from dragoman.translating.translators.lexicon import OpenLexicon

Pair = tuple[str, str]  # a source and its translation
# Damages a translation, or returns None if this pair has no place for the fault.
Planter = Callable[[str, str, random.Random], str | None]

_OPTIONS = TextOptions(split_sentences=False)  # a line's translation is known only as a whole
_NO_TERMS = Glossary(None)
_DIGITS = re.compile(r"\d+")
_ENDING = re.compile(r"\W*$")


@dataclass(frozen=True)
class Replay:
    result: DocumentTranslation
    is_intact: bool  # it came back as the model wrote it, at the first attempt and with no warning


def replay(source: str, translation: str, model: Model) -> Replay | None:
    """Answers every request with the translation, with stand-ins where the source had them.

    None if the model would not have been shown the words that it translates.
    """
    job = SplitDocument(source, _OPTIONS, model, _NO_TERMS)
    if len(job.sentences) != 1:
        return None
    (sentence,), answer = job.sentences, translation
    if sentence.text != source:  # a bullet or a lone quote was set aside
        return None
    for stand_in in mask(sentence, model, Framing()).stand_ins:
        if stand_in.restored and stand_in.shown != stand_in.restored:
            if stand_in.restored not in answer:
                return None
            answer = answer.replace(stand_in.restored, stand_in.shown, 1)
    steps = together(job.tasks(1))
    try:
        requests = next(steps)
        while True:
            candidates = [Candidate(answer, 0.0, finished=True)]
            requests = steps.send([candidates if isinstance(r, Decode) else None for r in requests])
    except StopIteration as stop:
        result = job.finish(stop.value)
    return Replay(result, result.text == translation and not result.warnings and not result.checks)


def drop_half(source: str, translation: str, rng: random.Random) -> str:
    """Drops the first or the second half, and keeps the final stop, which would give it away."""
    middle = min(
        WORD.finditer(translation), key=lambda w: abs(2 * w.end() - len(translation))
    ).end()
    if rng.random() < 0.5:
        return translation[middle:].lstrip(" ,")
    return translation[:middle] + "".join(_ENDING.findall(translation))


def add_loop(source: str, translation: str, rng: random.Random) -> str:
    """Writes a tenth to a third of the sentence three to five times."""
    starts = [word.start() for word in WORD.finditer(translation)]
    length = max(round(len(starts) * rng.uniform(0.1, 0.33)), 1)
    first = rng.randrange(len(starts) - length)
    start, end = starts[first], starts[first + length]
    return translation[:start] + translation[start:end] * rng.randint(3, 5) + translation[end:]


def change_number(source: str, translation: str, rng: random.Random) -> str | None:
    """Changes one digit of a number that both sides write in digits."""
    shared = [n for n in _DIGITS.finditer(translation) if n[0] in _DIGITS.findall(source)]
    if not shared:
        return None
    at = rng.randrange(*rng.choice(shared).span())
    digit = (int(translation[at]) + rng.randint(1, 9)) % 10
    return f"{translation[:at]}{digit}{translation[at + 1 :]}"


def copy_source(source: str, translation: str, rng: random.Random) -> str:
    return source


PLANTERS: tuple[Planter, ...] = (drop_half, add_loop, change_number, copy_source)


def model_for(source: str, target: str) -> Model:
    return Model(OpenLexicon(source), OpenLexicon(target), max_source_tokens=1000)


def disturbed(pairs: Sequence[Pair], model: Model) -> tuple[int, int]:
    """How many translations came back changed or warned of, and how many could be replayed."""
    replays = [found for pair in pairs if (found := replay(*pair, model))]
    return sum(not found.is_intact for found in replays), len(replays)


def caught(pairs: Sequence[Pair], model: Model, plant: Planter) -> tuple[int, int]:
    """How many planted faults failed a check, and how many were planted."""
    rng = random.Random(0)
    damaged = [(source, text) for source, good in pairs if (text := plant(source, good, rng))]
    replays = [found for pair in damaged if (found := replay(*pair, model))]
    return sum(bool(found.result.checks) for found in replays), len(replays)


def read_lines(path: Path) -> list[str]:
    return [" ".join(line.split()) for line in path.read_text("utf-8").splitlines()]


def directions(folder: Path, name: str, language: str) -> Iterator[tuple[list[Pair], Model]]:
    """A file's lines as translations of the English ones, and the other way round."""
    english, lines = read_lines(folder / "devtest.en"), read_lines(folder / name)
    yield list(zip(english, lines, strict=True)), model_for("en", language)
    yield list(zip(lines, english, strict=True)), model_for(language, "en")


def measure_checks(folder: Path, languages: Sequence[str], every: int) -> None:
    def shares(counts: Iterator[tuple[int, int]]) -> str:
        return " / ".join(f"{100 * part / whole:.1f}" for part, whole in counts)

    print(
        "| | Mozilla's | Professional | Half | Loop | Number | Copy | Lines |\n" + "|---" * 8 + "|"
    )
    for language in languages:
        own, machine = f"devtest.firefox.{language}", "-"
        if (folder / own).exists():
            machine = shares(disturbed(*way) for way in directions(folder, own, language))
        ways = list(directions(folder, f"devtest.{language}", language))
        human = [disturbed(*way) for way in ways]
        planted = (
            shares(
                caught(pairs if plant is change_number else pairs[::every], model, plant)
                for pairs, model in ways
            )
            for plant in PLANTERS
        )
        lines = " / ".join(str(whole) for _, whole in human)
        print("|", " | ".join([language, machine, shares(iter(human)), *planted, lines]), "|")


def measure_lengths(folder: Path, languages: Sequence[str]) -> None:
    english = len("".join(read_lines(folder / "devtest.en")))
    for language in languages:
        text = "".join(read_lines(folder / f"devtest.{language}"))
        line = f"{language}: {len(text) / english:.2f} characters for each of English"
        line += f"; judged as {length_in_letters(text, language) / english:.2f} times its length"
        print(line)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measurement", choices=("checks", "lengths"))
    parser.add_argument("folder", type=Path)
    parser.add_argument("--languages", nargs="+", help="by default, all that the folder has")
    parser.add_argument("--every", type=int, default=1, help="plant faults in every Nth line")
    arguments = parser.parse_args()
    found = {path.suffix[1:] for path in arguments.folder.glob("devtest.*")} - {"en"}
    languages = arguments.languages or sorted(found)
    if arguments.measurement == "checks":
        measure_checks(arguments.folder, languages, arguments.every)
    else:
        measure_lengths(arguments.folder, languages)


if __name__ == "__main__":
    main()
