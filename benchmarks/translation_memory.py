"""Measures a memory of many entries: the time and memory to read it, and the time of a look-up.

python -m benchmarks.translation_memory --entries 1000000
"""

import argparse
import asyncio
import random
import resource
import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from dragoman.text.options import TextOptions
from dragoman.translating.memory.applying import translate_with_memory
from dragoman.translating.memory.entries import Entry, match_keys
from dragoman.translating.memory.file_memory import FileMemories
from dragoman.translating.memory.tmx import write_tmx
from dragoman.translating.results import DocumentTranslation

_LOOK_UPS = 2000


def made_up_entry(index: int) -> Entry:
    """Every fourth has a number, so that a quarter of the memory shares one pattern."""
    letters = "".join(chr(ord("a") + int(digit)) for digit in str(index))
    name = letters if index % 4 else str(index)
    source = f"The valve {name} must be closed before the pump is started."
    return Entry("en", "de", source, f"Das Ventil {name} ist vor dem Start der Pumpe zu schließen.")


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


async def no_model(texts: Sequence[object]) -> list[DocumentTranslation]:
    raise AssertionError("every sentence should have been found")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entries", type=int, default=1_000_000)
    count = parser.parse_args().entries
    with TemporaryDirectory() as folder:
        path = Path(folder, "memory.tmx")
        with path.open("wb") as file:
            file.writelines(write_tmx(map(made_up_entry, range(count))))
        memory, before, start = (
            FileMemories().get([str(path)], "en", "de"),
            peak_megabytes(),
            time.process_time(),
        )
        memory.pairs()
        print(
            f"Read {count:,} entries ({path.stat().st_size / 2**20:.0f} MB) in "
            f"{time.process_time() - start:.0f} s of CPU time; "
            f"peak memory rose from {before:.0f} to {peak_megabytes():.0f} MB"
        )
    entries = [
        made_up_entry(index) for index in random.Random(0).choices(range(count), k=_LOOK_UPS)
    ]
    seconds = []
    for entry in entries:
        start = time.thread_time()
        list(memory.look_up(match_keys("en", "de", entry.source)))
        seconds.append(time.thread_time() - start)
    seconds.sort()
    median, slow = seconds[_LOOK_UPS // 2], seconds[_LOOK_UPS * 99 // 100]
    print(f"One look-up, CPU time: median {median * 1000:.3f} ms, p99 {slow * 1000:.3f} ms")
    texts = [entry.source for entry in entries]
    start = time.process_time()
    results = asyncio.run(
        translate_with_memory(memory, texts, ("en", "de"), TextOptions(), no_model)
    )
    each = (time.process_time() - start) / _LOOK_UPS
    assert [result.text for result in results] == [entry.target for entry in entries]
    print(f"A sentence from text to approved translation: {each * 1000:.3f} ms of CPU time")


if __name__ == "__main__":
    main()
