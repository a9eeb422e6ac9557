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

import psutil
import psycopg
import pytest

from tests.support.server import free_port, wait_until

# PostgreSQL refuses to run as root.
_ACCOUNT = "nobody" if os.geteuid() == 0 else None
_PASSWORD = "p@ss word"
_POOLER = """
[databases]
* = host=127.0.0.1 port={behind}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = scram-sha-256
auth_file = users
pool_mode = transaction
default_pool_size = 2
"""


def self_signed(stem: Path, account: str | None = None) -> Path:
    certificate = stem.with_suffix(".crt")
    command = ["openssl", "req", "-x509", "-nodes", "-subj", "/CN=localhost", "-newkey", "rsa:2048"]
    command += ["-keyout", str(stem.with_suffix(".key")), "-out", str(certificate)]
    subprocess.run(command, user=account, check=True, capture_output=True)
    return certificate


class PostgreSQL:
    def __init__(self, programs: Path, folder: Path) -> None:
        self._programs, self._folder, self._port = programs, folder, free_port()
        self._numbers = itertools.count()
        (folder / "password").write_text(_PASSWORD)
        self._run("initdb", "-U", "dragoman", "-A", "scram-sha-256", "--pwfile=password", "-N")
        self.certificate = self_signed(folder / "data" / "server", _ACCOUNT)  # for localhost

    def new_database(self) -> str:
        """Creates an empty database, and gives its URL."""
        name = f"test{next(self._numbers)}"
        self.execute(f"CREATE DATABASE {name} TEMPLATE template0 ENCODING 'UTF8'")
        return self._url(name)

    def by_socket(self, url: str) -> str:
        """Gives a URL that also works from another network namespace."""
        self._folder.chmod(0o711)
        return (
            url.replace(f"127.0.0.1:{self._port}", "") + f"&host={self._folder}&port={self._port}"
        )

    def execute(self, statement: str, url: str | None = None) -> None:
        with psycopg.connect(url or self._url("postgres"), autocommit=True) as connection:
            connection.execute(statement)

    @contextmanager
    def pooled(self, url: str) -> Iterator[str]:
        """Gives the URL of a PgBouncer, which lends its two connections by the transaction."""
        program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
        if not program:
            pytest.skip("needs PgBouncer: run .ci/install-references")
        port = free_port()
        (self._folder / "users").write_text(f'"dragoman" "{_PASSWORD}"\n')
        (self._folder / "pooler.ini").write_text(_POOLER.format(port=port, behind=self._port))
        where = {"cwd": self._folder, "user": _ACCOUNT, "stderr": subprocess.DEVNULL}
        with subprocess.Popen([program, "pooler.ini"], **where) as pooler:
            try:
                wait_until(lambda: psutil.Process(pooler.pid).net_connections())
                yield url.replace(f":{self._port}/", f":{port}/")
            finally:
                pooler.kill()

    def start(self) -> None:
        options = f"-h 127.0.0.1 -p {self._port} -k {self._folder} -c fsync=off -c ssl=on"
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

    def _url(self, name: str) -> str:
        return f"postgresql://dragoman:p%40ss%20word@127.0.0.1:{self._port}/{name}?sslmode=disable"

    def _run(self, program: str, *arguments: str) -> None:
        command = [self._programs / program, "-D", "data", *arguments]
        subprocess.run(command, cwd=self._folder, user=_ACCOUNT, check=True, capture_output=True)


@contextmanager
def running_postgresql() -> Iterator[PostgreSQL]:
    found = [*Path("/usr/lib/postgresql").glob("*/bin/initdb"), shutil.which("initdb")]
    if not found[0]:
        pytest.skip("needs PostgreSQL: run .ci/install-references")
    with tempfile.TemporaryDirectory() as folder:
        if _ACCOUNT:
            shutil.chown(folder, _ACCOUNT)
        server = PostgreSQL(Path(found[0]).parent, Path(folder))
        server.start()
        try:
            yield server
        finally:
            server.stop()
