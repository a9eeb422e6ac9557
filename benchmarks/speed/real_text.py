"""Real text: Dragoman through its HTTP server, beside a peer as a library."""

import argparse
import shlex
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import partial
from operator import sub
from pathlib import Path

import psutil
from sacrebleu.metrics.bleu import BLEU

from benchmarks.server_process import ServerProcess, launch_server
from benchmarks.speed.base_memory import PLAIN_SENTENCE, write_base_memory
from benchmarks.speed.clients import post_all
from benchmarks.speed.loads import LOADS, Load, with_tags, without_tags
from benchmarks.speed.peers import Bergamot, CTranslate2, Peer
from benchmarks.speed.report import Row, TimedRun, peak_mb
from benchmarks.speed.word_files import last_paragraphs, translate_word_file, write_word_file
from dragoman.common.files import read_text, split_lines
from dragoman.pulling import obtain
from dragoman.translating.routing.router import directions_by_pair

_FINALISTS = 2  # of the peer's settings: the sweep is too short to tell the best two apart

# Sentences in each round, by the number of clients. A Firefox model is given a multiple of them.
_SENTENCES = {64: 400, 1: 40}
_SWEPT_SENTENCES = 128
_FAST_MODEL_FACTOR = 8

Engines = dict[str, Callable[[list[str]], TimedRun]]


class SideBySide:
    def __init__(self, options: argparse.Namespace, work: Path) -> None:
        self.options = options
        self.work = work
        self.pairs: list[tuple[str, str]] = list(
            zip(*map(self._lines, (options.source_file, options.reference_file)), strict=True)
        )
        self.server_options = ["--device", "cpu", "--cache-size", "0"]
        if options.base_memory:
            write_base_memory(Path(options.model), work / "base-memory")
            options.model = str(work / "base-memory")
            self.pairs = [pair for pair in self.pairs if PLAIN_SENTENCE.fullmatch(pair[0])]
            self.server_options.append("--no-guesses")
        self.pairs *= options.repeat
        self.bundle = obtain(options.model)
        self.beam_size = options.beam_size or self.bundle.manifest.search.beam_size
        self.peer = self._choose_peer()
        self.factor = _FAST_MODEL_FACTOR if options.bergamot else 1

    def rows(self) -> Iterator[Row]:
        for name in self.options.loads:
            load = LOADS[name]
            if load.tagged and not self.peer.reads_html:
                continue
            settings = self.peer.settings(load.clients)
            if self.options.peers and load.clients != 1:
                settings = self.options.peers
            elif len(settings) > _FINALISTS:
                engines = self._peers(settings, load)
                sweep = self._contest(name, engines, _SWEPT_SENTENCES, rounds=1)
                speeds = {key: row["per_second"] for key, row in zip(settings, sweep, strict=True)}
                settings = sorted(settings, key=speeds.__getitem__, reverse=True)[:_FINALISTS]
            engines = self._peers(settings, load) | self._servers(load)
            rows = self._contest(name, engines, _SENTENCES.get(load.clients), self.options.rounds)
            best = max(row["per_second"] for row in rows[: len(settings)])
            yield from (row | {"ratio": round(row["per_second"] / best, 2)} for row in rows)

    def _lines(self, path: Path) -> list[str]:
        return split_lines(read_text(path))[:: self.options.every]

    def _choose_peer(self) -> Peer:
        options = self.options
        if options.bergamot:
            return Bergamot(options.bergamot, Path(options.model))
        direction = directions_by_pair(self.bundle)[options.source, options.target]
        peer = CTranslate2(self.bundle, direction, self.work, self.beam_size)
        if options.vmap_corpus:
            peer.use_vmap(split_lines(read_text(options.vmap_corpus)))
        return peer

    def _contest(self, load: str, engines: Engines, a_round: int | None, rounds: int) -> list[Row]:
        """Engines take turns on each part of the text, so that a slow spell hits them all."""
        pairs = self._sample(a_round and a_round * rounds * self.factor)
        parts = [pairs[first::rounds] for first in range(min(rounds, len(pairs)))]
        runs: dict[str, list[TimedRun]] = {name: [] for name in engines}
        for part in parts:
            texts = [with_tags(text) if LOADS[load].tagged else text for text, _ in part]
            for name, translate in engines.items():
                runs[name].append(translate(texts))
        references = [reference for part in parts for _, reference in part]
        return [self._row(load, name, runs[name], references) for name in engines]

    def _sample(self, count: int | None) -> list[tuple[str, str]]:
        """Spread evenly over the lengths, so that a small sample is as hard as the whole."""
        if count is None or count >= len(self.pairs):
            return self.pairs
        by_length = sorted(range(len(self.pairs)), key=lambda index: len(self.pairs[index][0]))
        chosen = [by_length[int((n + 0.5) * len(by_length) / count)] for n in range(count)]
        return [self.pairs[index] for index in sorted(chosen)]

    def _peers(self, settings: Sequence[str], load: Load) -> Engines:
        peer = self.peer
        return {f"{peer.name} {each}": partial(peer.run, each, load) for each in settings}

    def _servers(self, load: Load) -> Engines:
        variants = self.options.variants
        for variant in variants:  # building graphs must not count as memory or as start-up
            with self._start(variant):
                pass
        return {f"Dragoman {v}".strip(): partial(self._served, v, load) for v in variants}

    def _start(self, variant: str) -> AbstractContextManager[ServerProcess]:
        options = ["--model", str(self.bundle.path), *self.server_options, *shlex.split(variant)]
        return launch_server(options, self.work / "server.log")

    def _served(self, variant: str, load: Load, texts: list[str]) -> TimedRun:
        launched = time.perf_counter()
        with self._start(variant) as server:
            ready_seconds = time.perf_counter() - launched
            self._translate(server.port, texts[:8], load)  # to warm up
            first = psutil.Process(server.process.pid)
            processes = [first, *first.children()]
            before = _cpu_seconds(processes)
            outputs, seconds = self._translate(server.port, texts, load)
            cpu, python = map(sub, _cpu_seconds(processes), before)
            memory = sum(peak_mb(each.pid) for each in processes)
            return TimedRun(outputs, seconds, memory, ready_seconds, cpu, python)

    def _translate(self, port: int, texts: list[str], load: Load) -> tuple[list[str], float]:
        options, size = self.options, load.items
        fields = {"source": options.source, "target": options.target}
        if load.word:
            file = write_word_file(texts, options.word_file)
            translated, seconds = translate_word_file(port, file, fields)
            return last_paragraphs(translated, len(texts)), seconds
        fields |= {"beam_size": self.beam_size, "format": "html" if load.tagged else "text"}
        bodies = [{"q": texts[at : at + size], **fields} for at in range(0, len(texts), size)]
        started = time.perf_counter()
        replies = post_all(port, bodies, load.clients or 1)
        seconds = time.perf_counter() - started
        return [text for reply in replies for text in reply["translatedText"]], seconds

    def _row(self, scenario: str, engine: str, runs: list[TimedRun], references: list[str]) -> Row:
        outputs = [text for run in runs for text in run.outputs]
        if LOADS[scenario].tagged:
            outputs = list(map(without_tags, outputs))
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
            cpu = sum(run.cpu_seconds for run in runs)
            row["cpu_ms"] = round(cpu / len(outputs) * 1e3, 2)
            if self.beam_size == 1:  # a beam's steps run on Python's threads, without the GIL
                row["python_share"] = round(sum(run.python_seconds for run in runs) / cpu, 2)
        return row


def _cpu_seconds(processes: Sequence[psutil.Process]) -> tuple[float, float]:
    """The CPU time of a server, and the part outside the runner's threads, which needs the GIL."""
    total = sum(sum(each.cpu_times()[:2]) for each in processes)
    native = sum(
        thread.user_time + thread.system_time
        for process in processes
        for thread in process.threads()
        if Path(f"/proc/{process.pid}/task/{thread.id}/comm").read_text() == "dragoman-runner\n"
    )
    return total, total - native
