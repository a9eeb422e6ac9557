"""Runs `dragoman serve` on loopback, for the length of a benchmark, a load test or a test."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from dragoman.errors import DragomanError

LOOPBACK = "127.0.0.1"
_WITHOUT_KEYS = {"DRAGOMAN_API_KEY": "", "DRAGOMAN_API_KEY_FILE": ""}


class ServerProcessError(DragomanError):
    """The server did not start, or lacks something that is to be measured."""


@dataclass
class ServerProcess:
    process: subprocess.Popen[bytes]
    port: int

    @property
    def url(self) -> str:
        return f"http://{LOOPBACK}:{self.port}"

    def get(self, path: str) -> tuple[int, str]:
        connection = HTTPConnection(LOOPBACK, self.port, timeout=60)
        try:
            connection.request("GET", path)
            reply = connection.getresponse()
            return reply.status, reply.read().decode()
        finally:
            connection.close()

    def metric(self, *names: str) -> float:
        """The sum of every series that has one of these names."""
        families = text_string_to_metric_families(self.get("/metrics")[1])
        samples = [each for family in families for each in family.samples if each.name in names]
        if missing := set(names) - {each.name for each in samples}:
            raise ServerProcessError(f"the server has no metric named {missing.pop()}")
        return sum(each.value for each in samples)

    def work_held(self) -> float:
        """Waits a while for the server to go idle, and returns what it still holds: ideally 0."""
        names = ("batch_rows", "sentences_waiting", "sentences_running", "queue_characters")
        for _ in range(60):
            if not (held := self.metric(*(f"dragoman_{name}" for name in names))):
                break
            time.sleep(0.5)
        return held


@contextmanager
def launch_server(
    options: Sequence[str],
    log: Path,
    variables: Mapping[str, str] | None = None,
    patience: float = 3600,  # seconds; a first start may have to download a model
) -> Iterator[ServerProcess]:
    """Starts a server on a free port, waits until it is ready, and kills it afterwards."""
    command = [sys.executable, "-m", "dragoman", "serve", *options]
    log_level = "debug" if "debug" in options else "info"  # a quieter log would not give the port
    command += ["--host", LOOPBACK, "--port", "0", "--log-level", log_level]
    environment = {**os.environ, **_WITHOUT_KEYS, **(variables or {})}
    with log.open("wb") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, env=environment)
    try:
        yield ServerProcess(process, _wait_for_port(process, log, time.monotonic() + patience))
    finally:
        process.kill()
        process.wait()


def _wait_for_port(process: subprocess.Popen[bytes], log: Path, give_up: float) -> int:
    while process.poll() is None and time.monotonic() < give_up:
        for line in log.read_text().split("\n")[:-1]:
            if '"message": "ready"' in line:
                return int(json.loads(line)["url"].rpartition(":")[2])
        time.sleep(0.02)
    raise ServerProcessError(f"the server did not start: {log.read_text().strip()}")
