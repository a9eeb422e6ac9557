"""Times near matches in a large stored memory, and compares them with a search of every entry.

python -m benchmarks.near_matches SENTENCES... [--entries N] [--database-url URL]

The memory holds the sentences, and then as many splices of two of them as it takes. Half of the
queries are its entries with a word in five changed; the others are sentences that it lacks.
A database that already holds the memory is used as it is.
"""

import argparse
import random
import resource
import statistics
import time
import tracemalloc
from collections.abc import Iterator
from contextlib import closing
from itertools import count, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from dragoman.common.files import read_text
from dragoman.database.database import Database
from dragoman.database.location import locate
from dragoman.database.memory_index import OpenMemory
from dragoman.translating.memory.entries import DEFAULT_SIMILARITY, Entry
from dragoman.translating.memory.near_matches import near_matches, similarity, words_of

_NAME = "near"
_QUERIES = 1_000
_COMPARED = 400  # of the queries, with a search of every entry
_LIMIT = 3


def sources(sentences: list[str]) -> Iterator[str]:
    chance = random.Random(0)
    yield from sentences
    while True:
        first, second = (chance.choice(sentences).split() for _ in "12")
        yield " ".join(first[: (len(first) + 1) // 2] + second[len(second) // 2 :])


def edited(sentence: str, others: list[str], chance: random.Random) -> str:
    words = sentence.split()
    for _ in range(max(len(words) // 5, 1)):
        at, (gone, new) = chance.randrange(len(words)), chance.choice([(1, 1), (0, 1), (1, 0)])
        words[at : at + gone] = [chance.choice(chance.choice(others).split())][:new]
    return " ".join(words)


def find(memory: OpenMemory, text: str) -> list[str]:
    found = near_matches(memory, text, "en", "de", limit=_LIMIT)
    return [match.found.entry.source for match in found]


def report_speed(memory: OpenMemory, queries: list[str]) -> None:
    seconds, cpu = [], []
    for text in queries:
        started = time.perf_counter(), time.process_time()
        find(memory, text)
        seconds.append(time.perf_counter() - started[0])
        cpu.append(time.process_time() - started[1])
    for name, times in (("elapsed", seconds), ("own CPU time", cpu)):
        cuts = [1000 * each for each in statistics.quantiles(times, n=100)]
        print(f"{name}: median {cuts[49]:.1f} ms, 99th percentile {cuts[98]:.1f} ms")
    tracemalloc.start()
    for text in queries[:200]:
        find(memory, text)
    print(f"a search's peak memory: {tracemalloc.get_traced_memory()[1] / 1e6:.1f} MB")
    tracemalloc.stop()


def report_recall(memory: OpenMemory, stored: Iterator[Entry], queries: list[str]) -> None:
    """A match counts as found if the one in its place is as similar."""
    letters: dict[str, str] = {}
    unused = map(chr, count(0xE000))

    def spell(text: str) -> str:
        return "".join(
            letters.get(w) or letters.setdefault(w, next(unused)) for w in words_of(text)
        )

    everything = [spell(entry.source) for entry in stored]
    wanted, found = [0] * _LIMIT, [0] * _LIMIT
    for text in filter(words_of, queries):
        best = process.extract(
            spell(text),
            everything,
            scorer=Levenshtein.normalized_similarity,
            score_cutoff=DEFAULT_SIMILARITY - 1e-6,
            limit=_LIMIT,
        )
        scores = [similarity(words_of(text), words_of(each)) for each in find(memory, text)]
        for rank, (_, score, _) in enumerate(best):
            wanted[rank] += 1
            found[rank] += rank < len(scores) and scores[rank] > score - 1e-6
    print(f"recall: {found[0]} of {wanted[0]} best matches, {sum(found)} of {sum(wanted)} in all")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sentences", type=Path, nargs="+", help="files with one on each line")
    parser.add_argument("--entries", type=int, default=1_000_000)
    parser.add_argument("--database-url", help="by default a temporary file")
    parser.add_argument("--recall", action=argparse.BooleanOptionalAction, default=True)
    options, chance = parser.parse_args(), random.Random(1)
    lines = {line for path in options.sentences for line in read_text(path).splitlines()}
    sentences = sorted(line for line in lines if len(line.split()) > 1)
    chance.shuffle(sentences)
    unseen, sentences = sentences[: _QUERIES // 2], sentences[_QUERIES // 2 :]
    queries = unseen + [edited(each, sentences, chance) for each in sentences[: _QUERIES // 2]]
    chance.shuffle(queries)
    with TemporaryDirectory() as folder:
        url = options.database_url or f"sqlite:///{folder}/memory.db"
        with closing(Database(locate(url))) as database:
            if _NAME not in (each.name for each in database.memories.all("")):
                before, started = resource.getrusage(resource.RUSAGE_SELF), time.perf_counter()
                entries = (Entry("en", "de", text, text[::-1]) for text in sources(sentences))
                database.memories.add("", _NAME, islice(entries, options.entries))
                after, seconds = (
                    resource.getrusage(resource.RUSAGE_SELF),
                    time.perf_counter() - started,
                )
                cpu, peak = sum(after[:2]) - sum(before[:2]), after.ru_maxrss - before.ru_maxrss
                print(f"import: {seconds:.0f} s, {cpu:.0f} s of own CPU time, {peak >> 10} MB more")
            print(f"{database.memories.get('', _NAME).entry_count:,} entries")
            memory = database.memories.open("", _NAME)
            report_speed(memory, queries)
            if options.recall:
                report_recall(memory, database.memories.entries("", _NAME), queries[:_COMPARED])


if __name__ == "__main__":
    main()
