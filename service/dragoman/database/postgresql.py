"""Opens PostgreSQL through libpq, so that a URL means what it means to `psql`."""

import os
import re
import ssl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import psycopg
from psycopg.abc import RV, PQGen
from psycopg.conninfo import conninfo_to_dict
from sqlalchemy import Connection, Engine, create_engine, event
from sqlalchemy.exc import DisconnectionError
from sqlalchemy.pool import ConnectionPoolEntry

from dragoman.database.exceptions import DatabaseError, LostDatabaseError, damaged_database
from dragoman.database.pooling import ENGINE_OPTIONS, PATIENCE_SECONDS, POOL_SIZES

_TRUSTED_SECONDS = 0.1  # since a connection was last used, after which it is tested first
# Some hosts add these for Prisma and for their own statistics. libpq would refuse them.
_HINTS = re.compile(r"(?<=[?&])(?:pgbouncer|supa)=[^&]*&?")
_NO_DATABASE = re.compile('database "[^"]*" does not exist|no such database')
_MISSING = "the database is missing, so the server stays closed; create it, or restore a backup"


class _ImpatientConnection(psycopg.Connection[Any]):
    """Gives up on a server that has stopped answering. libpq would wait for ever."""

    patience: float | None = PATIENCE_SECONDS

    def wait(self, gen: PQGen[RV], interval: float = 0.1, timeout: float | None = None) -> RV:
        try:
            return super().wait(gen, interval, timeout or self.patience)
        except psycopg.errors._WaitTimeout:
            self.pgconn.finish()
            raise psycopg.OperationalError("the server does not answer") from None


def open_engine(url: str) -> Engine:
    parameters = _parameters(url)

    def connect() -> psycopg.Connection[Any]:
        # Behind a pooler, the next statement may reach a session that has not prepared it.
        return _ImpatientConnection.connect(prepare_threshold=None, **parameters)

    engine = create_engine("postgresql+psycopg://", creator=connect, **POOL_SIZES, **ENGINE_OPTIONS)

    # SQLAlchemy's `pool_pre_ping` would test a connection before every look-up.
    @event.listens_for(engine, "checkout")
    def test_if_idle(connection: Any, record: ConnectionPoolEntry, _: object) -> None:
        now = time.monotonic()
        last_used, record.info["used"] = record.info.get("used", now), now
        if now - last_used > _TRUSTED_SECONDS:
            try:
                engine.dialect.do_ping(connection)
            except Exception as error:
                raise DisconnectionError from error  # the pool then opens another

    @event.listens_for(engine, "before_cursor_execute", named=True)
    def choose_format(cursor: Any, context: Any, **_: object) -> None:
        """With the option `binary`, bytes come as they are, and not spelt in hexadecimal."""
        if context.execution_options.get("binary"):
            cursor.format = psycopg.pq.Format.BINARY

    return engine


@contextmanager
def waiting_patiently(connection: Connection) -> Iterator[None]:
    """Lets the block's statements take as long as they need."""
    driver = connection.connection.driver_connection
    assert isinstance(driver, _ImpatientConnection)
    driver.patience = None
    try:
        yield
    finally:
        del driver.patience


def explain(error: BaseException) -> DatabaseError:
    """Clients read the result, so it leaves out the rows, hosts and names that libpq quotes."""
    reason = str(error).partition("\n")[0].rpartition(" failed: ")[2].removeprefix("FATAL:").strip()
    if _NO_DATABASE.search(reason):
        return LostDatabaseError(_MISSING)
    reason = re.sub(r"\"[^\"]*\"|(?<=host )'[^']*'", '"…"', reason)
    errors = psycopg.errors
    if isinstance(error, errors.UndefinedTable | errors.DataCorrupted | errors.IndexCorrupted):
        return damaged_database(reason)
    return DatabaseError(f"the database cannot be used: {reason}")


def _parameters(url: str) -> dict[str, Any]:
    try:
        parameters: dict[str, Any] = conninfo_to_dict(_HINTS.sub("", url))
    except (psycopg.Error, UnicodeError) as error:
        # libpq's other messages quote the URL, with its password.
        unknown = re.search(r'query parameter: "(\w+)"', str(error))
        fault = f"libpq has no parameter {unknown[1]}" if unknown else "percent-encode its password"
        raise DatabaseError(f"the database URL is malformed: {fault}") from None
    parameters.setdefault("fallback_application_name", "dragoman")
    parameters["client_encoding"] = "utf8"
    if "PGCONNECT_TIMEOUT" not in os.environ:
        parameters.setdefault("connect_timeout", PATIENCE_SECONDS)
    _trust_the_system(parameters)
    return parameters


def _trust_the_system(parameters: dict[str, Any]) -> None:
    """Finds the system's authorities, which the OpenSSL in psycopg's wheel does not."""
    mode = parameters.get("sslmode") or os.environ.get("PGSSLMODE")
    authorities = parameters.get("sslrootcert") or os.environ.get("PGSSLROOTCERT")
    if authorities == "system":
        is_wanted = mode in (None, "verify-full")  # libpq refuses the others
    else:  # hosts with a public certificate hand out this mode alone
        own_file = os.path.expanduser("~/.postgresql/root.crt")  # noqa: PTH111
        is_wanted = mode == "verify-full" and not authorities and not os.path.lexists(own_file)
    if is_wanted:
        system = ssl.get_default_verify_paths().cafile or "system"
        parameters.update(sslmode="verify-full", sslrootcert=system)
