"""Measures what reading a file costs: at a usual size, at the limits, and beyond them.

    python -m benchmarks.file_limits [NAME...]

Each file is read by a process of its own. Its memory is the peak beyond that of the imports.
"""

import argparse
import multiprocessing
import re
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from benchmarks.file_shapes import DEAR, USUAL, Shape
from dragoman.errors import InputError
from dragoman.formats.prepared_file import read_file
from dragoman.formats.source_file import SourceFile


class Cost(NamedTuple):
    is_accepted: bool
    seconds: float
    megabytes: int


def _peak_megabytes() -> int:
    return int(re.findall(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())[0]) // 1000


def _read(path: Path) -> Cost:
    before, start = _peak_megabytes(), time.process_time()
    with path.open("rb") as stream:
        try:
            read_file(SourceFile(stream=stream, name=path.name, source="en", target="pl"))
            is_accepted = True
        except InputError as error:
            if "limit" not in str(error):
                raise
            is_accepted = False
    return Cost(is_accepted, time.process_time() - start, _peak_megabytes() - before)


def measure(name: str, shape: Shape, count: int) -> Cost:
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["dragoman.formats.prepared_file"])
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, context) as process:
        (path := Path(folder, name)).write_bytes(shape(count))
        return process.submit(_read, path).result()


def at_the_limit(name: str, shape: Shape) -> tuple[int, list[Cost]]:
    """The largest count that is accepted, to within a fifth, and the costs up to 8 times that."""
    low, high = 1, 4096
    costs: list[Cost] = []
    while not costs or costs[-1].is_accepted:
        costs.append(measure(name, shape, high))
        low, high = (high, high * 8) if costs[-1].is_accepted else (low, high)
    while high > 1.2 * low:
        costs.append(measure(name, shape, middle := round((low * high) ** 0.5)))
        low, high = (middle, high) if costs[-1].is_accepted else (low, middle)
    return low, [*costs, *(measure(name, shape, low * times) for times in (2, 8))]


def _worst(costs: list[Cost]) -> str:
    seconds, megabytes = max(c.seconds for c in costs), max(c.megabytes for c in costs)
    return f"{seconds:4.1f} s {megabytes:4} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="By default, every file.")
    names = parser.parse_args().names
    for name, (shape, count) in USUAL.items():
        if not names or name in names:
            cost = measure(name, shape, count)
            verdict = "accepted" if cost.is_accepted else "REFUSED"
            print(f"{name:16} {count:10,} {verdict} {_worst([cost])}", flush=True)
    for name, shape in DEAR.items():
        if not names or name in names:
            count, costs = at_the_limit(name, shape)
            accepted = _worst([each for each in costs if each.is_accepted])
            refused = _worst([each for each in costs if not each.is_accepted])
            print(f"{name:16} {count:10,} accepted {accepted}, refused {refused}", flush=True)


if __name__ == "__main__":
    main()
