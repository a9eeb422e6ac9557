"""Measures the CPU time of a request that the cache answers, beside bare uvicorn's for an echo."""

import argparse
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import psutil

from benchmarks.server_process import LOOPBACK, launch_server
from benchmarks.speed.clients import post_all
from benchmarks.speed.report import Row, peak_mb

_SENTENCE = (
    "The committee said on Tuesday that it would publish its report on the new bridge "
    "before the end of winter."
)
_CLIENTS = 64
_REQUESTS = 10_000
_ROUNDS = 5


def cached_rows(options: argparse.Namespace, work: Path) -> Iterator[Row]:
    body = {"q": _SENTENCE, "source": options.source, "target": options.target}
    serve = ["--model", options.model, "--processes", "1", *options.options.split()]
    database = {"DRAGOMAN_DATABASE_URL": f"sqlite:///{work}/dragoman.db"}
    with launch_server(serve, work / "server.log", database) as server, _bare_uvicorn() as bare:
        servers = [(server.process.pid, server.port), bare]
        for _, port in servers:
            post_all(port, [body] * 1000, _CLIENTS)
        rounds = [[_microseconds(*each, body) for each in servers] for _ in range(_ROUNDS)]
        yield {
            "scenario": "cached request",
            "engine": "dragoman",
            "cpu_microseconds": round(median(ours for ours, _ in rounds)),
            "bare_uvicorn_microseconds": round(median(theirs for _, theirs in rounds)),
            "times_bare_uvicorn": round(median(ours / theirs for ours, theirs in rounds), 2),
            "peak_mb": round(peak_mb(server.process.pid)),
        }


def _microseconds(process_id: int, port: int, body: object) -> float:
    process = psutil.Process(process_id)
    before = sum(process.cpu_times()[:2])
    post_all(port, [body] * _REQUESTS, _CLIENTS)
    return float(sum(process.cpu_times()[:2]) - before) / _REQUESTS * 1e6


@contextmanager
def _bare_uvicorn() -> Iterator[tuple[int, int]]:
    """Start it, and give its process id and its port."""
    with socket.create_server((LOOPBACK, 0)) as listener:
        command = [sys.executable, "-m", "benchmarks.speed.bare_uvicorn", str(listener.fileno())]
        with subprocess.Popen(command, pass_fds=[listener.fileno()]) as process:
            try:
                yield process.pid, listener.getsockname()[1]
            finally:
                process.kill()
