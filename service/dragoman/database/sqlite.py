"""Opens an SQLite file, and notices if it is deleted, replaced or damaged."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from filelock import FileLock
from sqlalchemy import Engine, NullPool, QueuePool, create_engine

from dragoman.database.exceptions import DatabaseError, damaged_database
from dragoman.database.location import URL_VARIABLE
from dragoman.database.pooling import ENGINE_OPTIONS, PATIENCE_SECONDS, POOL_SIZES

# With a write-ahead log, readers never wait. Each transaction chooses its own `synchronous`.
_PRAGMAS = """
    PRAGMA journal_mode = WAL;
    PRAGMA journal_size_limit = 33554432;
    PRAGMA fullfsync = ON;
    PRAGMA foreign_keys = ON;
    PRAGMA secure_delete = ON;
"""
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class SqliteFile:
    """Creates the file if it is missing."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._watched = [path]
        if not path.exists():
            self._create()
        if os.access(path.resolve().parent, os.W_OK):
            self.engine = self._open()
            self._watched.append(Path(f"{path.resolve()}-wal"))
        else:
            self.engine = self._open_read_only()
        self.engine.connect().close()  # the pool keeps it open, and so the log stays
        self._identity = self._identify()

    def is_in_place(self) -> bool:
        """SQLite itself would go on reading and writing a file that has been deleted."""
        return self._identify() == self._identity

    def _identify(self) -> list[tuple[int, int]] | None:
        try:
            found = [path.stat() for path in self._watched]
        except OSError:
            return None
        return [(each.st_dev, each.st_ino) for each in found] if found[0].st_size else None

    def _create(self) -> None:
        with creation_lock(self._path):
            if not self._path.exists():
                remove_log(self._path)
                self._path.touch(0o660)  # it will hold users' documents
                with closing(self._connect()):
                    pass

    def _connect(self) -> sqlite3.Connection:
        uri = f"{self._path.as_uri()}?mode=rw"
        connection = sqlite3.connect(uri, PATIENCE_SECONDS, check_same_thread=False, uri=True)
        try:
            connection.executescript(_PRAGMAS)
            connection.execute("PRAGMA user_version")  # the first read opens the log
        except sqlite3.Error:
            connection.close()
            raise
        return connection

    def _open(self) -> Engine:
        options = {"poolclass": QueuePool, **POOL_SIZES, **ENGINE_OPTIONS}
        return create_engine("sqlite://", creator=self._connect, **options)

    def _open_read_only(self) -> Engine:
        """On a read-only disk, SQLite cannot create the log that it would read."""

        def connect() -> sqlite3.Connection:
            mode = "mode=ro" if Path(f"{self._path.resolve()}-wal").exists() else "immutable=1"
            return sqlite3.connect(f"{self._path.as_uri()}?{mode}", uri=True)

        return create_engine("sqlite://", creator=connect, poolclass=NullPool, **ENGINE_OPTIONS)


@contextmanager
def creation_lock(path: Path) -> Iterator[None]:
    """Keeps other processes from putting a database at this path meanwhile."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_name(f".{path.name}.lock")):
        yield


def remove_log(path: Path) -> None:
    """Removes what a deleted database has left, which SQLite would apply to a new one."""
    for suffix in ("-wal", "-shm"):
        Path(f"{path.resolve()}{suffix}").unlink(missing_ok=True)


def explain(error: BaseException) -> DatabaseError:
    reason = getattr(error, "strerror", None) or str(error)
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code in _DAMAGE or reason.startswith("no such table"):
        return damaged_database(reason)
    return DatabaseError(f"the database cannot be used: {reason}; {URL_VARIABLE} can name another")
