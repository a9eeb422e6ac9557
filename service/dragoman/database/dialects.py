"""Opens SQLite and PostgreSQL. Both are in autocommit mode, so that a read is one statement."""

import os
import sqlite3
import ssl
import time
from pathlib import Path
from typing import Any

from sqlalchemy import Engine, NullPool, QueuePool, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, DisconnectionError
from sqlalchemy.pool import ConnectionPoolEntry

from dragoman.database.exceptions import DatabaseError
from dragoman.database.location import Location

_PATIENCE_SECONDS = 30  # for another writer, or for a server's answer
_TRUSTED_SECONDS = 0.1  # since a connection was last used, after which it is tested first
_COMMON: dict[str, Any] = {"isolation_level": "AUTOCOMMIT", "hide_parameters": True}
_POOL: dict[str, Any] = {"poolclass": QueuePool, "pool_size": 8, "max_overflow": 24}

# With a write-ahead log, readers never wait, and a commit outlives the process without an fsync.
_PRAGMAS = """
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    PRAGMA journal_size_limit = 33554432;
    PRAGMA foreign_keys = ON;
    PRAGMA secure_delete = ON;
"""


def open_engine(location: Location) -> Engine:
    if location.path is None:
        return _open_postgresql(location.url)
    if location.path.exists() and not os.access(location.path.parent, os.W_OK):
        return _open_read_only_sqlite(location.path)
    return _open_sqlite(location.path)


def _open_sqlite(path: Path) -> Engine:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o660)  # it will hold users' documents

    def connect() -> sqlite3.Connection:
        connection = sqlite3.connect(path, _PATIENCE_SECONDS, check_same_thread=False)
        connection.executescript(_PRAGMAS)
        return connection

    return create_engine("sqlite://", creator=connect, **_POOL, **_COMMON)


def _open_read_only_sqlite(path: Path) -> Engine:
    """Opens a file on a read-only disk, where SQLite cannot create the log that it would read."""

    def connect() -> sqlite3.Connection:
        mode = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
        return sqlite3.connect(f"{path.as_uri()}?{mode}", uri=True)

    return create_engine("sqlite://", creator=connect, poolclass=NullPool, **_COMMON)


def _open_postgresql(address: str) -> Engine:
    try:
        url = make_url(address).set(drivername="postgresql+pg8000")
    except (ArgumentError, ValueError):
        raise DatabaseError("the database URL is malformed") from None
    options = {name: str(value) for name, value in url.query.items()}
    arguments = {
        "ssl_context": _tls(options.pop("sslmode", "prefer"), options.pop("sslrootcert", None)),
        "timeout": _PATIENCE_SECONDS,
        "application_name": "dragoman",
    }
    if options or not url.username:
        raise DatabaseError("the database URL needs a user, and takes only sslmode and sslrootcert")
    engine = create_engine(url.set(query={}), connect_args=arguments, **_POOL, **_COMMON)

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

    return engine


def _tls(mode: str, authority_file: str | None) -> ssl.SSLContext | bool | None:
    """Turns PostgreSQL's `sslmode` into the driver's `ssl_context`."""
    if mode == "verify-full":
        return ssl.create_default_context(cafile=authority_file)
    unverified = {"disable": False, "prefer": None, "require": True}
    if mode not in unverified:
        raise DatabaseError("sslmode must be disable, prefer, require or verify-full")
    return unverified[mode]
