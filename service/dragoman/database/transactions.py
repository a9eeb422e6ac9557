"""Lends connections for reading and for writing, and turns their failures into one error."""

import logging
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from sqlalchemy import Connection, func, inspect, select, text
from sqlalchemy.exc import SQLAlchemyError

from dragoman.database import sqlite
from dragoman.database.exceptions import (
    DatabaseError,
    LostDatabaseError,
    damaged_database,
    lost_database,
)
from dragoman.database.location import Location
from dragoman.database.moving import move_database
from dragoman.database.schema import REVISION
from dragoman.errors import InputError

_ADVISORY_LOCK = int.from_bytes(b"dragoman")

logger = logging.getLogger(__name__)


class Connections:
    """Opens the database, and creates or upgrades its tables. Safe to share between threads."""

    def __init__(self, location: Location, *, anew: bool = False) -> None:
        self.is_sqlite = location.path is not None
        # SQLite has one writer at a time, and would have the others poll for their turn.
        self._turn = threading.Lock() if self.is_sqlite else nullcontext()
        self._is_lost = False
        self._file: sqlite.SqliteFile | None = None
        self._had_keys = location.key_marks.latest() is not None
        may_create = anew or not self._had_keys
        if location.path is None:
            from dragoman.database import postgresql  # SQLite needs no libpq

            self._engine, self._explain = postgresql.open_engine(location.url), postgresql.explain
        else:
            self._explain = sqlite.explain
            with self._explaining():
                self._file = _open_file(location, may_create)
            self._engine = self._file.engine
        try:
            self._upgrade(may_create)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._engine.dispose()

    def is_sound(self) -> bool:
        return not self._is_lost and (self._file is None or self._file.is_in_place())

    def verify(self) -> None:
        """Reads the whole of an SQLite file, and raises if it is damaged."""
        if self.is_sqlite:
            with self.reading() as connection:
                if connection.scalar(text("PRAGMA quick_check(1)")) != "ok":
                    raise damaged_database("it fails SQLite's check")

    @contextmanager
    def reading(self, *, uncached: bool = False) -> Iterator[Connection]:
        """With `uncached`, SQLite reads from the file, and so sees if that was overwritten."""
        with self._explaining(), self._engine.connect() as connection:
            if uncached and self.is_sqlite:
                connection.exec_driver_sql("PRAGMA shrink_memory")
            yield connection

    @contextmanager
    def writing(self, *, alone: bool = False, durable: bool = True) -> Iterator[Connection]:
        """Runs the block in a transaction. With `alone`, no other such block runs meanwhile.

        A commit that is not `durable` outlives the process, but SQLite does not wait for the disk.
        """
        with self._explaining(), self._turn, self._engine.begin() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql(f"PRAGMA synchronous={'FULL' if durable else 'NORMAL'}")
            connection.exec_driver_sql("BEGIN IMMEDIATE" if self.is_sqlite else "BEGIN")
            if alone and not self.is_sqlite:
                connection.execute(select(func.pg_advisory_xact_lock(_ADVISORY_LOCK)))
            yield connection
        if not self.is_sound():
            raise DatabaseError("the database was deleted or replaced, so nothing was stored")

    def _upgrade(self, may_create: bool) -> None:
        with self.reading() as connection:
            revision = _revision(connection)
        if revision == REVISION:
            return
        if revision is None and self._had_keys:
            if not may_create:
                raise lost_database("empty")
            logger.warning("the database that held the keys is gone, so this starts a new one")
        from dragoman.database.migrations import upgrade  # Alembic is slow to import

        with self.writing(alone=True) as connection, self._patiently(connection):
            upgrade(connection)

    def _patiently(self, connection: Connection) -> AbstractContextManager[None]:
        if self.is_sqlite:
            return nullcontext()
        from dragoman.database.postgresql import waiting_patiently

        return waiting_patiently(connection)

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (SQLAlchemyError, sqlite3.Error, OSError) as error:
            cause = getattr(error, "orig", None) or error
            if isinstance(cause, InputError):
                raise cause from None
            explained = self._explain(cause)
            self._is_lost |= isinstance(explained, LostDatabaseError)
            raise explained from None


def _open_file(location: Location, may_create: bool) -> sqlite.SqliteFile:
    assert location.path
    path = location.path
    if location.former_path:
        path = move_database(location.former_path, path, location.key_marks)
    if not may_create and not (path.exists() and path.stat().st_size):
        raise lost_database("empty" if path.exists() else "missing")
    return sqlite.SqliteFile(path)


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("schema_revision"):
        return None
    return connection.execute(text("SELECT version_num FROM schema_revision")).scalar()
