"""A `dragoman serve` process on loopback, for the length of one measurement."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

LOOPBACK = "127.0.0.1"


@dataclass
class Server:
    process: subprocess.Popen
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
            raise SystemExit(f"the server has no metric named {missing.pop()}")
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
def own_server(options: Sequence[str], log: Path) -> Iterator[Server]:
    dragoman = Path(sys.executable).with_name("dragoman")
    command = [
        dragoman,
        "serve",
        *options,
        "--host",
        LOOPBACK,
        "--port",
        "0",
        "--log-level",
        "info",
    ]
    with log.open("wb") as output:
        variables = os.environ | {"DRAGOMAN_API_KEY": "", "DRAGOMAN_API_KEY_FILE": ""}
        process = subprocess.Popen(command, stdout=output, stderr=output, env=variables)
    try:
        yield Server(process, _wait_for_port(process, log))
    finally:
        process.kill()
        process.wait()


def _wait_for_port(process: subprocess.Popen, log: Path) -> int:
    while process.poll() is None:
        for line in log.read_text().split("\n")[:-1]:
            if '"message": "ready"' in line:
                return int(json.loads(line)["url"].rpartition(":")[2])
        time.sleep(0.02)
    raise SystemExit(f"the server did not start: {log.read_text().strip()}")
