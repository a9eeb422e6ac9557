"""Real text: Dragoman through its HTTP server, beside a peer as a library."""

import argparse
import shlex
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path

import psutil
from sacrebleu.metrics.bleu import BLEU

from benchmarks.server_process import ServerProcess, launch_server
from benchmarks.speed.clients import post_all
from benchmarks.speed.peers import ITEMS_A_REQUEST, Bergamot, CTranslate2, Peer
from benchmarks.speed.report import Row, TimedRun, peak_mb
from dragoman.common.files import read_text, split_lines
from dragoman.pulling import obtain
from dragoman.translating.routing.router import directions_by_pair

SCENARIOS = ("bulk", "latency", "clients", "scaling")
_CLIENTS = 64
_FINALISTS = 2  # of the peer's settings: the sweep is too short to tell the best two apart

# Sentences in each round. A Firefox model is given this many times as many.
_SENTENCES = {"sweep": 128, "clients": 400, "latency": 40}
_FAST_MODEL_FACTOR = 8

Engines = dict[str, Callable[[list[str]], TimedRun]]


class SideBySide:
    def __init__(self, options: argparse.Namespace, work: Path) -> None:
        self.options = options
        self.work = work
        self.bundle = obtain(options.model)
        sources, references = (
            split_lines(read_text(path))[:: options.every]
            for path in (options.source_file, options.reference_file)
        )
        self.pairs: list[tuple[str, str]] = (
            list(zip(sources, references, strict=True)) * options.repeat
        )
        self.beam_size = options.beam_size or self.bundle.manifest.search.beam_size
        self.peer = self._choose_peer()
        factor = _FAST_MODEL_FACTOR if options.bergamot else 1
        self.sentences = {name: count * factor for name, count in _SENTENCES.items()}

    def rows(self) -> Iterator[Row]:
        options, scenarios = self.options, self.options.scenarios
        if "bulk" in scenarios:
            settings = options.peers
            if not settings:
                swept = self.peer.settings(clients=0)
                sweep = self._contest("sweep", self._peers(swept), self.sentences["sweep"])
                yield from sweep
                speeds = {each: row["per_second"] for each, row in zip(swept, sweep, strict=True)}
                settings = sorted(swept, key=speeds.__getitem__, reverse=True)[:_FINALISTS]
            yield from self._contest(
                "bulk", self._peers(settings) | self._servers(options.variants)
            )
        for scenario, clients in (("latency", 1), ("clients", _CLIENTS)):
            if scenario in scenarios:
                engines = self._peers(self.peer.settings(clients), clients)
                engines |= self._servers(options.variants, clients)
                yield from self._contest(scenario, engines, self.sentences[scenario])
        if "scaling" in scenarios:
            for count in (30, 300):
                yield from self._contest("scaling", self._servers(), count)

    def _choose_peer(self) -> Peer:
        options = self.options
        if options.bergamot:
            return Bergamot(options.bergamot, Path(options.model))
        direction = directions_by_pair(self.bundle)[options.source, options.target]
        peer = CTranslate2(self.bundle, direction, self.work, self.beam_size)
        if options.vmap_corpus:
            peer.use_vmap(split_lines(read_text(options.vmap_corpus)))
        return peer

    def _contest(self, scenario: str, engines: Engines, a_round: int | None = None) -> list[Row]:
        """Engines take turns on each part of the text, so that a slow spell hits them all."""
        rounds = self.options.rounds
        pairs = self._sample(a_round and a_round * rounds)
        parts = [pairs[first::rounds] for first in range(min(rounds, len(pairs)))]
        runs: dict[str, list[TimedRun]] = {name: [] for name in engines}
        for part in parts:
            for name, translate in engines.items():
                runs[name].append(translate([text for text, _ in part]))
        references = [reference for part in parts for _, reference in part]
        return [self._row(scenario, name, runs[name], references) for name in engines]

    def _sample(self, count: int | None) -> list[tuple[str, str]]:
        """Spread evenly over the lengths, so that a small sample is as hard as the whole."""
        if count is None or count >= len(self.pairs):
            return self.pairs
        by_length = sorted(range(len(self.pairs)), key=lambda index: len(self.pairs[index][0]))
        chosen = [by_length[int((n + 0.5) * len(by_length) / count)] for n in range(count)]
        return [self.pairs[index] for index in sorted(chosen)]

    def _peers(self, settings: Sequence[str], clients: int = 0) -> Engines:
        peer = self.peer
        return {f"{peer.name} {each}": partial(peer.run, each, clients) for each in settings}

    def _servers(self, variants: Sequence[str] = ("",), clients: int = 0) -> Engines:
        for variant in variants:  # building graphs must not count as memory or as start-up
            with self._start(variant):
                pass
        return {f"Dragoman {v}".strip(): partial(self._served, v, clients) for v in variants}

    def _start(self, variant: str) -> AbstractContextManager[ServerProcess]:
        options = ["--model", str(self.bundle.path), "--device", "cpu", "--cache-size", "0"]
        return launch_server(options + shlex.split(variant), self.work / "server.log")

    def _served(self, variant: str, clients: int, texts: list[str]) -> TimedRun:
        launched = time.perf_counter()
        with self._start(variant) as server:
            ready_seconds = time.perf_counter() - launched
            self._translate(server.port, texts[:8], clients)  # to warm up
            first = psutil.Process(server.process.pid)
            processes = [first, *first.children()]
            before = [sum(each.cpu_times()[:2]) for each in processes]
            started = time.perf_counter()
            outputs = self._translate(server.port, texts, clients)
            seconds = time.perf_counter() - started
            cpu = [
                sum(each.cpu_times()[:2]) - used
                for each, used in zip(processes, before, strict=True)
            ]
            memory = sum(peak_mb(each.pid) for each in processes)
            return TimedRun(outputs, seconds, memory, ready_seconds, cpu)

    def _translate(self, port: int, texts: list[str], clients: int) -> list[str]:
        options, size = self.options, 1 if clients else ITEMS_A_REQUEST
        fields = {"source": options.source, "target": options.target, "beam_size": self.beam_size}
        bodies = [{"q": texts[at : at + size], **fields} for at in range(0, len(texts), size)]
        replies = post_all(port, bodies, clients or 1)
        return [text for reply in replies for text in reply["translatedText"]]

    def _row(self, scenario: str, engine: str, runs: list[TimedRun], references: list[str]) -> Row:
        outputs = [text for run in runs for text in run.outputs]
        seconds = sum(run.seconds for run in runs)
        row: Row = {
            "scenario": scenario,
            "engine": engine,
            "model": self.bundle.name,
            "text": self.options.source_file.name,
            "beam": self.beam_size,
            "sentences": len(outputs),
            "seconds": round(seconds, 2),
            "per_second": round(len(outputs) / seconds, 2),
            "by_round": [round(len(run.outputs) / run.seconds, 2) for run in runs],
            "bleu": round(BLEU().corpus_score(outputs, [references]).score, 2),
            "peak_mb": round(max(run.peak_mb for run in runs)),
        }
        if runs[0].ready_seconds is not None:
            row["ready_seconds"] = round(max(run.ready_seconds or 0 for run in runs), 2)
            row["cpu_ms"] = round(sum(sum(run.cpu_seconds) for run in runs) / len(outputs) * 1e3, 2)
            if len(runs[0].cpu_seconds) > 1:  # what more processes cannot share
                serial = sum(run.cpu_seconds[0] for run in runs)
                row["first_process_ms"] = round(serial / len(outputs) * 1e3, 3)
        return row
