"""Inserts that update a row which is already there, in either database's dialect."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from sqlalchemy import ARRAY, Connection, Table, func, literal, select
from sqlalchemy.dialects.sqlite import Insert as SqliteInsert

if TYPE_CHECKING:
    from sqlalchemy.dialects.postgresql import Insert


def upsert(connection: Connection, table: Table) -> "Insert | SqliteInsert":
    """Starts an INSERT that can be given an ON CONFLICT clause."""
    if connection.dialect.name == "sqlite":
        return SqliteInsert(table)
    from sqlalchemy.dialects.postgresql import Insert  # 2 MB

    return Insert(table)


def upsert_many(
    connection: Connection,
    table: Table,
    rows: Sequence[Mapping[str, Any]],
    unique: Sequence[str],
    renewed: Sequence[str],
) -> None:
    """Inserts rows that differ in their `unique` columns, or sets the `renewed` of those there."""
    insert = upsert(connection, table)
    replace = insert.on_conflict_do_update(
        index_elements=unique, set_={name: insert.excluded[name] for name in renewed}
    )
    if connection.dialect.name == "sqlite":
        connection.execute(replace, rows)
        return
    # One statement with an array for each column, where PostgreSQL would plan each row anew.
    names = list(rows[0])
    arrays = (literal([row[name] for row in rows], ARRAY(table.c[name].type)) for name in names)
    values = func.unnest(*arrays).table_valued(*names).render_derived()
    connection.execute(replace.from_select(names, select(values)))
