"""Imports a large made-up memory into a server, and times look-ups in it.

python -m benchmarks.stored_memory --model MODEL [--entries N] [--database-url URL]
"""

import argparse
import random
import statistics
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

from benchmarks.server_process import launch_server
from dragoman.database.database import Database
from dragoman.database.location import locate
from dragoman.translating.memory.entries import Entry, keys_of
from dragoman.translating.memory.tmx import write_tmx

_NAME = "benchmark"
_LOOK_UPS = 2_000


def made_up_entry(number: int) -> Entry:
    """Spells the number as words, so that all differ. Every fifth sentence also holds a number."""
    words = " ".join(f"{'bdfgklmnps'[int(digit)]}orem" for digit in str(number))
    count = "" if number % 5 else f" {number % 97} times"
    return Entry("en", "de", f"Please open {words}{count}.", f"Bitte öffnen Sie {words}{count}.")


def peak_megabytes(process_id: int) -> float:
    status = Path(f"/proc/{process_id}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def look_up_milliseconds(url: str, entries: int) -> Iterator[float]:
    chance = random.Random(0)
    with closing(Database(locate(url))) as database:
        memory = database.memories.open("", _NAME)
        for _ in range(_LOOK_UPS):
            entry = made_up_entry(chance.randrange(entries))
            started = time.perf_counter()
            found = dict(memory.look_up(keys_of(entry)))
            yield 1000 * (time.perf_counter() - started)
            assert entry in found.values()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True)
    parser.add_argument("--entries", type=int, default=1_000_000)
    parser.add_argument("--database-url", help="an empty database; by default a temporary file")
    options = parser.parse_args()
    with TemporaryDirectory() as name:
        folder = Path(name)
        url = options.database_url or f"sqlite:///{folder}/memory.db"
        with (folder / "memory.tmx").open("w+b") as file:
            file.writelines(write_tmx(map(made_up_entry, range(options.entries))))
            file.flush()
            print(f"{options.entries:,} entries, {file.tell() / 1e6:.0f} MB")
            arguments = ["--model", options.model, "--database-url", url]
            with launch_server(arguments, folder / "log") as server:
                before, started = peak_megabytes(server.process.pid), time.perf_counter()
                route = f"{server.url}/memories/{_NAME}/import"
                reply = httpx.post(route, files={"file": file}, timeout=None, trust_env=False)
                assert reply.raise_for_status().json()["entry_count"] == options.entries
                seconds = time.perf_counter() - started
                cpu = server.metric("dragoman_process_cpu_seconds_total")
                after = peak_megabytes(server.process.pid)
        print(f"import: {seconds:.0f} s, {cpu:.0f} s of the server's CPU time")
        print(f"the server's peak memory: {before:.0f} MB before, {after:.0f} MB after")
        percentiles = statistics.quantiles(look_up_milliseconds(url, options.entries), n=100)
        print(f"look-up: median {percentiles[49]:.2f} ms, 99th percentile {percentiles[98]:.2f} ms")


if __name__ == "__main__":
    main()
