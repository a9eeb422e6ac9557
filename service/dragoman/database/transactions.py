"""Lends connections for reading and for writing, and turns their failures into one error."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from sqlalchemy import Connection, Table, func, inspect, select, text
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import SQLAlchemyError

from dragoman.database.dialects import open_engine
from dragoman.database.exceptions import DatabaseError
from dragoman.database.location import URL_VARIABLE, Location
from dragoman.database.schema import REVISION
from dragoman.errors import InputError

_ADVISORY_LOCK = int.from_bytes(b"dragoman")


class Connections:
    """Opens the database, and creates or upgrades its tables. Safe to share between threads."""

    def __init__(self, location: Location) -> None:
        self.location = location
        self.is_sqlite = location.path is not None
        # SQLite has one writer at a time, and would have the others poll for their turn.
        self._turn = threading.Lock() if self.is_sqlite else nullcontext()
        with self._explaining():
            self._engine = open_engine(location)
        try:
            self._upgrade()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with self._explaining(), self._engine.connect() as connection:
            yield connection

    @contextmanager
    def writing(self, *, alone: bool = False) -> Iterator[Connection]:
        """Runs the block in a transaction. With `alone`, no other such block runs meanwhile."""
        with self._explaining(), self._turn, self._engine.begin() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE" if self.is_sqlite else "BEGIN")
            if alone and not self.is_sqlite:
                connection.execute(select(func.pg_advisory_xact_lock(_ADVISORY_LOCK)))
            yield connection

    def _upgrade(self) -> None:
        with self.reading() as connection:
            if _revision(connection) == REVISION:
                return
        from dragoman.database.migrations import upgrade  # Alembic is slow to import

        with self.writing(alone=True) as connection:
            upgrade(connection)

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (SQLAlchemyError, OSError) as error:
            cause = getattr(error, "orig", None) or error
            if isinstance(cause, InputError):
                raise cause from None
            hint = f"; {URL_VARIABLE} can name another" if self.is_sqlite else ""
            raise DatabaseError(f"the database cannot be used: {_reason(cause)}{hint}") from None


def upsert(connection: Connection, table: Table) -> postgresql.Insert | sqlite.Insert:
    """Starts an INSERT that can be given an ON CONFLICT clause."""
    return sqlite.insert(table) if connection.dialect.name == "sqlite" else postgresql.insert(table)


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("schema_revision"):
        return None
    return connection.execute(text("SELECT version_num FROM schema_revision")).scalar()


def _reason(error: BaseException) -> str:
    """Gives the driver's message. PostgreSQL's comes with details, which may quote a row."""
    if isinstance(error.__cause__, OSError):  # the driver's own would tell clients the host
        error = error.__cause__
    match error.args:
        case [{"M": message}]:
            return str(message)
    return getattr(error, "strerror", None) or str(error)
