"""Real text: Dragoman through its HTTP server, beside CTranslate2 as a library."""

import argparse
import json
import shlex
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from http.client import HTTPConnection
from pathlib import Path

from benchmark_conversion import convert
from benchmark_peer import PeerSetting, Run, peak_mb, run_peer
from own_server import LOOPBACK, own_server
from sacrebleu.metrics import BLEU

from dragoman.engine import hardware
from dragoman.files import read_text, split_lines
from dragoman.pulling import obtain

SCENARIOS = ("bulk", "latency", "clients", "scaling")
_CLIENTS = 64
_ITEMS_A_REQUEST = 1024
_LATENCY_SENTENCES = 50
_SWEEP_SENTENCES = 200
_VMAP_SIZE = 8192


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

    def rows(self) -> Iterator[dict]:
        scenarios, setting = self.options.scenarios, self.options.peer
        if setting is None and "bulk" in scenarios:
            sweep = {each: self._peer("sweep", each, _SWEEP_SENTENCES) for each in _settings(True)}
            yield from sweep.values()
            setting = max(sweep, key=lambda each: sweep[each]["per_second"])
        if "bulk" in scenarios:
            yield self._peer("bulk", setting)
            if self.options.vmap_corpus:
                self._write_vmap()
                yield self._peer("bulk", setting, use_vmap=True)
            for variant in self.options.variants:
                yield self._served("bulk", variant)
        if "latency" in scenarios:
            for each in _settings(False):
                yield self._peer("latency", each, _LATENCY_SENTENCES, clients=1)
            yield self._served("latency", "", _LATENCY_SENTENCES, clients=1)
        if "clients" in scenarios:
            for each in _settings(False):
                if each.threads == 1:
                    yield self._peer("clients", each, clients=_CLIENTS)
            yield self._served("clients", "", clients=_CLIENTS)
        if "scaling" in scenarios:
            yield from (self._served("scaling", "", count) for count in (30, 300))

    def _sample(self, count: int | None) -> list[tuple[str, str]]:
        """Spread evenly over the lengths, so that a small sample is as hard as the whole."""
        if count is None or count >= len(self.pairs):
            return self.pairs
        by_length = sorted(range(len(self.pairs)), key=lambda index: len(self.pairs[index][0]))
        chosen = [by_length[int((n + 0.5) * len(by_length) / count)] for n in range(count)]
        return [self.pairs[index] for index in sorted(chosen)]

    def _peer(self, scenario: str, setting: PeerSetting, count: int | None = None, **extra) -> dict:
        bundle, pairs = self.bundle, self._sample(count)
        prefix, end = bundle.prefix_ids(self.direction), bundle.spec.end_id
        sources = [[*prefix, *bundle.source_vocabulary.encode(text), end] for text, _ in pairs]
        search = {"beam_size": self.options.beam_size, "length_penalty": 0.6}
        run = run_peer(self.work, setting, sources, **search, **extra)
        unknown = bundle.spec.unknown_id  # dropping it scores better than printing it
        texts = [bundle.target_vocabulary.decode(t for t in o if t != unknown) for o in run.outputs]
        name = f"CTranslate2 {setting}" + (" vmap" if "use_vmap" in extra else "")
        return self._row(scenario, name, replace(run, outputs=texts), pairs)

    def _served(
        self, scenario: str, variant: str, count: int | None = None, clients: int = 0
    ) -> dict:
        pairs = self._sample(count)
        texts = [text for text, _ in pairs]
        options = ["--model", str(self.bundle.path), "--device", "cpu", "--cache-size", "0"]
        options += shlex.split(variant)
        if variant:  # once before, since building its graphs must not count as memory or start-up
            with own_server(options, self.work / "server.log"):
                pass
        launched = time.perf_counter()
        with own_server(options, self.work / "server.log") as server:
            ready_seconds = time.perf_counter() - launched
            self._post(server.port, texts[:1])  # to warm up
            size = 1 if clients else _ITEMS_A_REQUEST
            requests = [texts[at : at + size] for at in range(0, len(texts), size)]
            started = time.perf_counter()
            with ThreadPoolExecutor(clients or 1) as pool:
                replies = list(pool.map(lambda q: self._post(server.port, q), requests))
            seconds = time.perf_counter() - started
            run = Run([text for q in replies for text in q], seconds, peak_mb(server.process.pid))
        row = self._row(scenario, f"Dragoman {variant}".strip(), run, pairs)
        return row | {"ready_seconds": round(ready_seconds, 1)}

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
        return reply["translatedText"]

    def _row(self, scenario: str, engine: str, run: Run, pairs: list[tuple[str, str]]) -> dict:
        bleu = BLEU().corpus_score(run.outputs, [[reference for _, reference in pairs]])
        return {
            "scenario": scenario,
            "engine": engine,
            "model": self.bundle.name,
            "text": self.options.source_file.name,
            "beam": self.options.beam_size,
            "sentences": len(pairs),
            "seconds": round(run.seconds, 2),
            "per_second": round(len(pairs) / run.seconds, 2),
            "bleu": round(bleu.score, 2),
            "peak_mb": round(run.peak_mb),
        }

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


def _settings(batched: bool) -> list[PeerSetting]:
    cores = hardware.usable_cores()
    isas = ["", "AVX512"] if "avx512f" in hardware.cpu_features() else [""]
    shapes = [(cores, 1, batch) for batch in (4, 8, 16, 32, 64)] + [(1, cores, 16)]
    shapes = shapes if batched else [(cores, 1, 1), (1, cores, 1)]
    return [PeerSetting(*shape, isa) for isa in isas for shape in dict.fromkeys(shapes)]
