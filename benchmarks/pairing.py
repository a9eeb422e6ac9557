"""Measures how projects pair passages, and how they tell which source a person has translated.

    python -m benchmarks.pairing flores/devtest pt ru zh ar ja
    python -m benchmarks.pairing /usr/share/locale/pt_BR/LC_MESSAGES pt --model MODEL

The first reads people's translations from `PREFIX.LANGUAGE`, and a model's from
`PREFIX.firefox.LANGUAGE`. The second reads short messages from compiled gettext catalogues.
"""

import argparse
import random
import re
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import reduce
from itertools import pairwise
from operator import or_
from pathlib import Path
from typing import NamedTuple

from babel.messages.mofile import read_mo

from dragoman import Translator
from dragoman.projects.evidence import Verdict, is_unlike, judge
from dragoman.translating.pairing.alignment import Item, align
from dragoman.translating.pairing.sketch import SOMEWHAT_ALIKE, Sketch, likeness

DROPPED = 0.03  # of the sentences, on each side
PAIRS = 500  # of similar messages
_PROSE = re.compile(r"[A-Za-z ,.'?!]{6,120}")


class Sentence(NamedTuple):
    source: str
    person: int  # the words of a translation
    model: int


Change = tuple[Sequence[Sentence], Sequence[Sentence]]  # a passage, before and after


def measure_paragraphs(prefix: str, language: str) -> None:
    people, model = (
        [Sketch.of([line], language) for line in Path(name).read_text("utf-8").splitlines()]
        for name in (f"{prefix}.{language}", f"{prefix}.firefox.{language}")
    )
    count, rng = min(len(people), len(model)), random.Random(1)
    ours, theirs = ([n for n in range(count) if rng.random() > DROPPED] for _ in range(2))
    start = time.process_time()
    pairs = align([Item(model[n]) for n in ours], [Item(people[n]) for n in theirs])
    seconds = time.process_time() - start
    wrong = sum(ours[i] != theirs[j] for i, j in pairs.items())
    alarms = sum(is_unlike(people[n].words, model[n].words) for n in range(count))
    print(f"{language}: {wrong} of {len(pairs)} pairs wrong in {seconds:.2f} s; {alarms} unlike")
    unsure = sum(likeness(people[n].words, model[n].words) < SOMEWHAT_ALIKE for n in range(count))
    print(f"  right pairs that are not even somewhat alike: {unsure / count:.1%}")
    lines = [Sentence(str(n), people[n].words, model[n].words) for n in range(count)]
    # The last of three sentences is replaced by the next one of the same article.
    report([(lines[n : n + 3], [*lines[n : n + 2], lines[n + 3]]) for n in range(count - 3)])


def measure_messages(folder: str, language: str, model: str) -> None:
    pairs = [pair for path in sorted(Path(folder).glob("*.mo")) for pair in similar_messages(path)]
    messages = [each for pair in random.Random(1).sample(pairs, PAIRS) for each in pair]
    with Translator(model=model) as translator:
        drafts = translator.translate([e[0] for e in messages], source="en", target=language)
    lines = [
        Sentence(source, *(Sketch.of([text], language).words for text in (person, draft.text)))
        for (source, person), draft in zip(messages, drafts, strict=True)
    ]
    report([([lines[n]], [lines[n ^ 1]]) for n in range(len(lines))])


def similar_messages(path: Path) -> Iterator[tuple[tuple[str, str], tuple[str, str]]]:
    """Neighbours in the alphabet that share half their words stand for a source that changes."""
    with path.open("rb") as file:
        found = {str(m.id): str(m.string) for m in read_mo(file) if _PROSE.fullmatch(str(m.id))}
    for one, other in pairwise(sorted(found.items())) if "iso_" not in path.name else ():
        old, new = (source.lower().strip(".").split() for source, _ in (one, other))
        if one[1] != other[1] and 0.5 <= SequenceMatcher(None, old, new).ratio() < 1:
            yield one, other


def report(changes: Sequence[Change]) -> None:
    """A person has replaced the model's translation of the old source, with one of either."""
    for side, name in enumerate(("old", "new")):
        verdicts: Counter[Verdict] = Counter()
        for change in changes:
            old, new = (reduce(or_, (each.model for each in passage)) for passage in change)
            was, now = ([each.source for each in passage] for passage in change)
            if (text := [each.person for each in change[side]]) != [old]:
                verdicts[judge(text, old, (old, new), (was, now))] += 1
        shares = (
            f"{each.name.lower()} {verdicts[each] / verdicts.total():.1%}" for each in Verdict
        )
        print(f"  a text for the {name} source is judged: {', '.join(shares)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("languages", nargs="+")
    parser.add_argument("--model")
    args = parser.parse_args()
    for language in args.languages:
        if args.model:
            measure_messages(args.data, language, args.model)
        else:
            measure_paragraphs(args.data, language)


if __name__ == "__main__":
    main()
