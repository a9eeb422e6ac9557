"""Real text: Dragoman through its HTTP server, beside CTranslate2 as a library."""

import argparse
import json
import shlex
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

from sacrebleu.metrics.bleu import BLEU

from benchmarks.server_process import LOOPBACK, ServerProcess, launch_server
from benchmarks.speed.ctranslate2_conversion import convert
from benchmarks.speed.ctranslate2_peer import PeerSetting, TimedRun, peak_mb, run_peer
from benchmarks.speed.report import Row
from dragoman.common.files import read_text, split_lines
from dragoman.engine.machine import hardware
from dragoman.pulling import obtain

SCENARIOS = ("bulk", "latency", "clients", "scaling")
_CLIENTS = 64
_ITEMS_A_REQUEST = 1024
_FINALISTS = 2  # of the peer's settings: the sweep is too short to tell the best two apart
_VMAP_SIZE = 8192

# In each round.
_CLIENTS_SENTENCES = 400
_LATENCY_SENTENCES = 40
_SWEEP_SENTENCES = 128

Engines = dict[str, Callable[[list[str]], TimedRun]]


class Comparison:
    def __init__(self, options: argparse.Namespace, work: Path) -> None:
        self.options = options
        self.work = work
        self.bundle = obtain(options.model)
        sources, references = (
            split_lines(read_text(path))[:: options.every]
            for path in (options.source_file, options.reference_file)
        )
        self.pairs = list(zip(sources, references, strict=True))
        self.direction = next(
            each
            for each in self.bundle.manifest.directions
            if (each.source, each.target) == (options.source, options.target)
        )
        convert(self.bundle, work, "int8")

    def rows(self) -> Iterator[Row]:
        options, scenarios = self.options, self.options.scenarios
        if "bulk" in scenarios:
            settings = options.peers
            if not settings:
                swept = _settings(batched=True)
                sweep = self._contest("sweep", self._peers(swept), _SWEEP_SENTENCES)
                yield from sweep
                speeds = {each: row["per_second"] for each, row in zip(swept, sweep, strict=True)}
                settings = sorted(swept, key=speeds.__getitem__, reverse=True)[:_FINALISTS]
            engines = self._peers(settings) | self._servers(options.variants)
            if options.vmap_corpus:
                self._write_vmap()
                engines |= self._peers(settings[:1], " vmap", use_vmap=True)
            yield from self._contest("bulk", engines)
        if "latency" in scenarios:
            engines = self._peers(_settings(batched=False), clients=1) | self._servers(clients=1)
            yield from self._contest("latency", engines, _LATENCY_SENTENCES)
        if "clients" in scenarios:
            settings = [each for each in _settings(batched=False) if each.threads == 1]
            engines = self._peers(settings, clients=_CLIENTS) | self._servers(clients=_CLIENTS)
            yield from self._contest("clients", engines, _CLIENTS_SENTENCES)
        if "scaling" in scenarios:
            for count in (30, 300):
                yield from self._contest("scaling", self._servers(), count)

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

    def _peers(self, settings: Sequence[PeerSetting], note: str = "", **extra: Any) -> Engines:
        return {f"CTranslate2 {each}{note}": partial(self._peer, each, extra) for each in settings}

    def _servers(self, variants: Sequence[str] = ("",), clients: int = 0) -> Engines:
        for variant in variants:  # building graphs must not count as memory or as start-up
            with self._start(variant):
                pass
        return {f"Dragoman {v}".strip(): partial(self._served, v, clients) for v in variants}

    def _peer(self, setting: PeerSetting, extra: dict[str, Any], texts: list[str]) -> TimedRun:
        bundle = self.bundle
        prefix, end = bundle.prefix_ids(self.direction), bundle.spec.end_id
        sources = [[*prefix, *bundle.source_vocabulary.encode(text), end] for text in texts]
        search: dict[str, Any] = {"beam_size": self.options.beam_size, "length_penalty": 0.6}
        run = run_peer(self.work, setting, sources, **search, **extra)
        unknown = bundle.spec.unknown_id  # dropping it scores better than printing it
        texts = [bundle.target_vocabulary.decode(t for t in o if t != unknown) for o in run.outputs]
        return replace(run, outputs=texts)

    def _start(self, variant: str) -> AbstractContextManager[ServerProcess]:
        options = ["--model", str(self.bundle.path), "--device", "cpu", "--cache-size", "0"]
        return launch_server(options + shlex.split(variant), self.work / "server.log")

    def _served(self, variant: str, clients: int, texts: list[str]) -> TimedRun:
        launched = time.perf_counter()
        with self._start(variant) as server:
            ready_seconds = time.perf_counter() - launched
            self._post(server.port, texts[:1])  # to warm up
            size = 1 if clients else _ITEMS_A_REQUEST
            requests = [texts[at : at + size] for at in range(0, len(texts), size)]
            started = time.perf_counter()
            with ThreadPoolExecutor(clients or 1) as pool:
                replies = list(pool.map(lambda q: self._post(server.port, q), requests))
            seconds = time.perf_counter() - started
            outputs = [text for q in replies for text in q]
            return TimedRun(outputs, seconds, peak_mb(server.process.pid), ready_seconds)

    def _post(self, port: int, texts: list[str]) -> list[str]:
        options = self.options
        body = {"q": texts, "source": options.source, "target": options.target}
        body["beam_size"] = options.beam_size
        connection = HTTPConnection(LOOPBACK, port, timeout=3600)
        connection.request(
            "POST", "/translate", json.dumps(body), {"content-type": "application/json"}
        )
        reply = json.load(connection.getresponse())
        connection.close()
        if "error" in reply:
            raise SystemExit(f"the server refused a request: {reply['error']}")
        return list(reply["translatedText"])

    def _row(self, scenario: str, engine: str, runs: list[TimedRun], references: list[str]) -> Row:
        outputs = [text for run in runs for text in run.outputs]
        seconds = sum(run.seconds for run in runs)
        row: Row = {
            "scenario": scenario,
            "engine": engine,
            "model": self.bundle.name,
            "text": self.options.source_file.name,
            "beam": self.options.beam_size,
            "sentences": len(outputs),
            "seconds": round(seconds, 2),
            "per_second": round(len(outputs) / seconds, 2),
            "by_round": [round(len(run.outputs) / run.seconds, 2) for run in runs],
            "bleu": round(BLEU().corpus_score(outputs, [references]).score, 2),
            "peak_mb": round(max(run.peak_mb for run in runs)),
        }
        if runs[0].ready_seconds is not None:
            row["ready_seconds"] = round(max(run.ready_seconds or 0 for run in runs), 1)
        return row

    def _write_vmap(self) -> None:
        """The usual kind of shortlist: a corpus's commonest pieces, and each source's own."""
        source, target = self.bundle.source_vocabulary, self.bundle.target_vocabulary
        lines = split_lines(read_text(self.options.vmap_corpus))
        counts = Counter(token for line in lines for token in target.encode(line))
        rules = ["\t" + " ".join(str(token) for token, _ in counts.most_common(_VMAP_SIZE))]
        rules += [
            f"{source.ids[p]}\t{target.ids[p]}" for p in source.ids.keys() & target.ids.keys()
        ]
        (self.work / "vmap.txt").write_text("\n".join(rules) + "\n")


def _settings(*, batched: bool) -> list[PeerSetting]:
    cores = hardware.usable_cores()
    isas = ["", "AVX512"] if "avx512f" in hardware.cpu_features() else [""]
    shapes = [(cores, 1, batch) for batch in (4, 8, 16, 32, 64)] + [(1, cores, 16)]
    shapes = shapes if batched else [(cores, 1, 1), (1, cores, 1)]
    return [PeerSetting(*shape, isa) for isa in isas for shape in dict.fromkeys(shapes)]
