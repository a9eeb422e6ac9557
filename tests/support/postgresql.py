"""A real PostgreSQL server on loopback, with a cluster of its own."""

import itertools
import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pg8000.native
import psutil
import pytest

from tests.support.server import free_port

# PostgreSQL refuses to run as root.
_ACCOUNT = "nobody" if os.geteuid() == 0 else None
_PASSWORD = "p@ss word"


class PostgreSQL:
    def __init__(self, programs: Path, folder: Path) -> None:
        self._programs, self._folder, self._port = programs, folder, free_port()
        self._numbers = itertools.count()
        (folder / "password").write_text(_PASSWORD)
        self._run("initdb", "-U", "dragoman", "-A", "scram-sha-256", "--pwfile=password", "-N")

    def new_database(self) -> str:
        """Creates an empty database, and gives its URL."""
        name = f"test{next(self._numbers)}"
        where = {"host": "127.0.0.1", "port": self._port, "database": "postgres"}
        with pg8000.native.Connection("dragoman", password=_PASSWORD, **where) as connection:
            connection.run(f"CREATE DATABASE {name} TEMPLATE template0 ENCODING 'UTF8'")
        return f"postgresql://dragoman:p%40ss%20word@127.0.0.1:{self._port}/{name}?sslmode=disable"

    def start(self) -> None:
        options = f"-h 127.0.0.1 -p {self._port} -k '' -c fsync=off"
        self._run("pg_ctl", "start", "--wait", "--log=log", "-o", options)

    def stop(self) -> None:
        self._run("pg_ctl", "stop", "--wait", "--mode=fast")

    @contextmanager
    def stopped(self) -> Iterator[None]:
        self.stop()
        try:
            yield
        finally:
            self.start()

    @contextmanager
    def frozen(self) -> Iterator[None]:
        """Leaves the connections open and unanswered, as a broken network does."""
        first = psutil.Process(int((self._folder / "data/postmaster.pid").read_text().split()[0]))
        processes = [first, *first.children()]
        for process in processes:
            process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            for process in processes:
                process.send_signal(signal.SIGCONT)

    def _run(self, program: str, *arguments: str) -> None:
        command = [self._programs / program, "-D", "data", *arguments]
        subprocess.run(command, cwd=self._folder, user=_ACCOUNT, check=True, capture_output=True)


@contextmanager
def running_postgresql() -> Iterator[PostgreSQL]:
    found = [*Path("/usr/lib/postgresql").glob("*/bin/initdb"), shutil.which("initdb")]
    if not found[0]:
        pytest.skip("needs PostgreSQL: run .ci/install-tools")
    with tempfile.TemporaryDirectory() as folder:
        if _ACCOUNT:
            shutil.chown(folder, _ACCOUNT)
        server = PostgreSQL(Path(found[0]).parent, Path(folder))
        server.start()
        try:
            yield server
        finally:
            server.stop()
