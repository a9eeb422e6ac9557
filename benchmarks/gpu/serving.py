"""The report's parts on speed: through HTTP, the split of a step's time, and a baseline."""

import argparse
import gzip
import statistics
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass

from benchmarks.gpu.baselines import measure_baseline
from benchmarks.gpu.parts import part_parser
from benchmarks.gpu.reciting_model import ANSWER, source_sentences, write_reciting_model
from benchmarks.gpu.step_split import measure_steps
from benchmarks.server_process import launch_server
from benchmarks.speed.clients import post_all
from dragoman.engine.engine import Engine
from dragoman.engine.settings import EngineSettings
from dragoman.models.bundle import Bundle, open_bundle
from dragoman.models.importers.firefox import import_firefox

_ITEMS_A_REQUEST = 256
_BULK_CLIENTS = 4
_CLIENTS = 64


@dataclass(frozen=True)
class Load:
    """How many sentences each measurement takes."""

    bulk: int
    clients: int
    alone: int


_LOADS = {"cuda": Load(4096, 1024, 30), "cpu": Load(64, 64, 3)}


def main() -> None:
    parser = part_parser()
    parser.add_argument("part", choices=["load", "measure"])
    parser.add_argument("model", choices=["base", "big", "firefox"])
    options = parser.parse_args()
    settings = EngineSettings(
        device=options.device, precision="float16", memory_mb=_memory(options)
    )
    if options.part == "load":
        _load(options, settings)
        return
    bundle, load = open_bundle(options.work / f"{options.model}-bundle"), _LOADS[options.device]
    texts = _texts(options, load.bulk)
    print("| Measurement | Result |\n|---|---|")
    rate = _measure_http(options, bundle, texts, load)
    sources = [bundle.source_vocabulary.encode(text) for text in texts]
    print(*measure_steps(bundle, settings, sources), sep="\n")
    if bundle.spec.history == "ssru":
        print("| Baseline | None: neither CTranslate2 nor transformers has this decoder |")
        return
    name, theirs, latency = measure_baseline(bundle, sources, options.device, options.work)
    print(f"| {name}, as a library | {theirs:,.0f} sentences/s; {1000 * latency:.0f} ms alone |")
    print(f"| Dragoman's large requests against that | {rate / theirs:.2f} times |")


def _memory(options: argparse.Namespace) -> int | None:
    """Models are first loaded side by side, and must leave each other room."""
    return 6000 if options.part == "load" else None


def _is_real(options: argparse.Namespace) -> bool:
    return bool(options.model == "firefox" and (options.work / "firefox").is_dir())


def _load(options: argparse.Namespace, settings: EngineSettings) -> None:
    """Writes the bundle and builds its graphs, so that no measurement waits for either."""
    path = options.work / f"{options.model}-bundle"
    if _is_real(options):
        import_firefox(options.work / "firefox", path, name="firefox")
    else:
        write_reciting_model(path, options.model, small=options.device == "cpu")
    with Engine([open_bundle(path)], settings) as engine:
        weights = "Mozilla's weights" if _is_real(options) else "Untrained weights"
        graphs = "with" if engine.info.cuda_graphs else "without"
        print(f"{weights}, on {engine.info.device} in float16, {graphs} CUDA graphs.")


def _texts(options: argparse.Namespace, count: int) -> list[str]:
    if not _is_real(options):
        return source_sentences(count)
    with gzip.open(options.kit / "source.gz", "rt", encoding="utf-8") as file:
        lines = [line.strip() for line in file if 20 < len(line) < 190]
    return (lines * (count // len(lines) + 1))[:count]


def _measure_http(
    options: argparse.Namespace, bundle: Bundle, texts: Sequence[str], load: Load
) -> float:
    """Prints the server's figures, and returns its sentences a second for large requests."""
    direction = bundle.manifest.directions[0]
    command = ["--model", str(bundle.path), "--device", options.device, "--precision", "float16"]
    with launch_server([*command, "--cache-size", "0"], options.work / "server.log") as server:

        def seconds_for(requests: Sequence[Sequence[str]], clients: int) -> float:
            pair = {"source": direction.source, "target": direction.target, "guesses": False}
            started = time.perf_counter()
            replies = post_all(server.port, [pair | {"q": q} for q in requests], clients)
            seconds = time.perf_counter() - started
            outputs = {text for reply in replies for text in reply["translatedText"]}
            if not _is_real(options) and outputs != {ANSWER}:
                sys.exit(f"the model did not give its one answer: {sorted(outputs)[:3]}")
            return seconds

        seconds_for([texts[:_CLIENTS]], 1)  # to warm up
        requests = [
            texts[at : at + _ITEMS_A_REQUEST] for at in range(0, len(texts), _ITEMS_A_REQUEST)
        ]
        rate = len(texts) / seconds_for(requests, _BULK_CLIENTS)
        print(f"| Large requests | {rate:,.0f} sentences/s |")
        singly = load.clients / seconds_for([[text] for text in texts[: load.clients]], _CLIENTS)
        print(f"| {_CLIENTS} clients, a sentence each | {singly:,.0f} sentences/s |")
        times = [1000 * seconds_for([[text]], 1) for text in texts[: load.alone]]
        median = statistics.median(times)
        print(f"| One sentence alone | median {median:.0f} ms, at most {max(times):.0f} |")
    return rate


if __name__ == "__main__":
    main()
