"""Measures how projects pair passages, and how they tell which source a person has translated.

    python -m benchmarks.pairing flores/devtest pt ru zh ar ja

It reads people's translations from `PREFIX.LANGUAGE`, and a model's from `PREFIX.firefox.LANGUAGE`.
"""

import random
import sys
import time
from pathlib import Path

from dragoman.projects.evidence import has_none_of_the_news, is_unlike, sides_with_the_old
from dragoman.translating.pairing.alignment import Item, align
from dragoman.translating.pairing.sketch import Sketch

DROPPED = 0.03  # of the sentences, on each side


def measure(prefix: str, language: str) -> str:
    people, model = (
        [Sketch.of([line], language) for line in Path(name).read_text("utf-8").splitlines()]
        for name in (f"{prefix}.{language}", f"{prefix}.firefox.{language}")
    )
    count, rng = min(len(people), len(model)), random.Random(1)
    ours, theirs = ([n for n in range(count) if rng.random() > DROPPED] for _ in range(2))
    start = time.process_time()
    pairs = align([Item(model[n]) for n in ours], [Item(people[n]) for n in theirs])
    seconds = time.process_time() - start
    right = sum(ours[i] == theirs[j] for i, j in pairs.items())

    def paragraph(side: list[Sketch], first: int, last: int) -> int:
        return side[first].words | side[first + 1].words | side[last].words

    # The last of three sentences is replaced by the next one of the same article.
    as_old = as_new = unwarned = 0
    for n in range(total := count - 3):
        old, new = paragraph(model, n, n + 2), paragraph(model, n, n + 3)
        before, after = paragraph(people, n, n + 2), paragraph(people, n, n + 3)
        as_old += (is_old := sides_with_the_old(before, old, new))
        as_new += not sides_with_the_old(after, old, new)
        unwarned += not is_old and not has_none_of_the_news(before, old, new)
    alarms = sum(is_unlike(people[n].words, model[n].words) for n in range(count))
    return (
        f"{language}: {right} of {len(pairs)} pairs right in {seconds:.2f} s;"
        f" old source known {as_old / total:.1%} (kept with only a note {unwarned / total:.1%}),"
        f" new source known {as_new / total:.1%}; {alarms} of {count} called unlike"
    )


if __name__ == "__main__":
    for each in sys.argv[2:]:
        print(measure(sys.argv[1], each))
