"""Inserts that update a row which is already there, in either database's dialect."""

from sqlalchemy import Connection, Table
from sqlalchemy.dialects.postgresql import Insert as PostgresqlInsert
from sqlalchemy.dialects.sqlite import Insert as SqliteInsert


def upsert(connection: Connection, table: Table) -> PostgresqlInsert | SqliteInsert:
    """Starts an INSERT that can be given an ON CONFLICT clause."""
    return SqliteInsert(table) if connection.dialect.name == "sqlite" else PostgresqlInsert(table)
