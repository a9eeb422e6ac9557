"""CTranslate2, called as a library in a process of its own, so that its memory is its own."""

import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from benchmarks.speed.report import TimedRun, peak_mb


@dataclass(frozen=True)
class CTranslate2Setting:
    workers: int
    threads: int
    batch: int
    isa: str = ""  # for CT2_FORCE_CPU_ISA

    def __str__(self) -> str:
        return f"{self.workers}x{self.threads}x{self.batch}" + (f"x{self.isa}" if self.isa else "")

    @classmethod
    def parse(cls, text: str) -> "CTranslate2Setting":
        workers, threads, batch, *isa = text.split("x")
        return cls(int(workers), int(threads), int(batch), *isa)


def run_peer(
    folder: Path,
    setting: CTranslate2Setting,
    sources: list[list[int]],
    *,
    clients: int = 0,
    device: str = "cpu",
    **options: object,
) -> TimedRun:
    """One call for all sources, or with `clients`, that many callers with one sentence a call."""
    task = {
        "folder": str(folder),
        "sources": sources,
        "clients": clients,
        "device": device,
        "setting": asdict(setting),
        "options": options,
    }
    variables = os.environ | ({"CT2_FORCE_CPU_ISA": setting.isa} if setting.isa else {})
    answer = subprocess.check_output(
        [sys.executable, "-m", __name__], input=json.dumps(task), env=variables, text=True
    )
    return TimedRun(**json.loads(answer))


def _translate(
    folder: str,
    sources: list[list[int]],
    clients: int,
    device: str,
    setting: dict[str, Any],
    options: dict[str, Any],
) -> TimedRun:
    import ctranslate2

    translator = ctranslate2.Translator(
        folder,
        device,
        inter_threads=setting["workers"],
        intra_threads=setting["threads"],
        max_queued_batches=-1,
    )
    pieces = [[str(token) for token in source] for source in sources]

    def start(numbers: list[int]) -> Any:
        batch = [pieces[number] for number in numbers]
        cap = {"max_decoding_length": max(map(len, batch)) + 50}
        return translator.translate_batch(batch, asynchronous=True, **cap | options)

    start([0])[0].result()  # to warm up
    started = time.perf_counter()
    if clients:
        with ThreadPoolExecutor(clients) as pool:
            results = list(pool.map(lambda n: start([n])[0].result(), range(len(sources))))
    else:
        # Longest first, as its own batching does. Batching here gives each batch its own cap.
        order = sorted(range(len(sources)), key=lambda number: -len(sources[number]))
        batches = [
            order[at : at + setting["batch"]] for at in range(0, len(order), setting["batch"])
        ]
        pending = dict(
            zip(order, (each for batch in batches for each in start(batch)), strict=True)
        )
        results = [pending[number].result() for number in range(len(sources))]
    seconds = time.perf_counter() - started
    outputs = [[int(token) for token in result.hypotheses[0]] for result in results]
    return TimedRun(outputs, seconds, peak_mb(os.getpid()))


if __name__ == "__main__":
    json.dump(asdict(_translate(**json.load(sys.stdin))), sys.stdout)
