"""Writes the rows of an import into a memory, and says which rows readers see."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, FromClause, delete, exists, func, select

from dragoman.database.schema import memories
from dragoman.database.schema import memory_entries as entries
from dragoman.database.schema import memory_imports as imports
from dragoman.database.transactions import Connections, upsert
from dragoman.translating.memory.entries import Entry, keys_of
from dragoman.translating.memory.varieties import variety_of

BATCH_ROWS = 2_000

_PLACE = ("memory_id", "key", "variety")  # of the rows in one place, the latest counts
_OTHER = entries.alias("other")


def _is_published(rows: FromClause) -> ColumnElement[bool]:
    unfinished = exists().where(imports.c.id == rows.c.import_id, imports.c.state != "stored")
    return ~unfinished.correlate_except(imports)


_IS_RIVAL = (
    *(_OTHER.c[name] == entries.c[name] for name in _PLACE),
    _OTHER.c.import_id != entries.c.import_id,
    _is_published(_OTHER),
)
# Given a plain comparison of the ids, SQLite would scan all later rows and not look up the key.
_IS_REPLACED = exists().where(*_IS_RIVAL, _OTHER.c.id - entries.c.id > 0)
IS_CURRENT = _is_published(entries) & ~_IS_REPLACED


def store_rows(
    connection: Connection, memory_id: int, import_id: int, batch: Sequence[Entry]
) -> None:
    rows: dict[tuple[bytes, str], dict[str, Any]] = {}
    for entry in batch:
        variety = variety_of(entry.source_language, entry.target_language)
        row = {"memory_id": memory_id, "import_id": import_id, "variety": variety}
        for position, key in enumerate(keys_of(entry)):
            rows.pop((key, variety), None)  # so that the later entry comes later
            rows[key, variety] = {**row, "key": key, "exact": position == 0, **entry._asdict()}
    insert = upsert(connection, entries)
    replace = insert.on_conflict_do_update(
        index_elements=[*_PLACE, "import_id"],
        set_={name: insert.excluded[name] for name in ("id", *Entry._fields)},
    )
    connection.execute(replace, list(rows.values()))


def count_new(connection: Connection, import_id: int) -> int:
    """Counts the import's entries that replace none."""
    is_new = entries.c.import_id == import_id, entries.c.exact, ~exists().where(*_IS_RIVAL)
    return connection.execute(select(func.count()).where(*is_new)).scalar_one()


def remove_hidden_rows(
    connections: Connections, memory_id: int, import_id: int, *, is_stored: bool
) -> None:
    """Removes the rows that an import has replaced or, if it was abandoned, its own."""
    own = select(entries.c.id).where(entries.c.import_id == import_id).order_by(entries.c.id)
    last = 0
    while True:
        with connections.reading() as connection:
            ids = connection.scalars(own.where(entries.c.id > last).limit(BATCH_ROWS)).all()
            if not ids:
                return
            hidden, last = ids, ids[-1]
            if is_stored:
                in_batch = entries.c.import_id == import_id, entries.c.id.between(ids[0], last)
                rivals = select(entries.c.id, _OTHER.c.id).where(*in_batch, *_IS_RIVAL)
                hidden = [min(pair) for pair in connection.execute(rivals)]
        if hidden:
            with connections.writing(durable=False) as connection:
                lock = select(memories.c.id).where(memories.c.id == memory_id).with_for_update()
                connection.execute(lock)
                in_memory = entries.c.memory_id == memory_id, entries.c.id.in_(hidden)
                connection.execute(delete(entries).where(*in_memory))
