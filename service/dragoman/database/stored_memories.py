"""Stores named translation memories.

Large changes are made in many short transactions, so that they hold up no other writer.
"""

import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import Any, TypeVar

from sqlalchemy import Connection, bindparam, delete, func, select, update

from dragoman.database.exceptions import no_memory
from dragoman.database.location import Location
from dragoman.database.records import MemoryInfo
from dragoman.database.schema import memories
from dragoman.database.schema import memory_entries as entries
from dragoman.database.transactions import Connections, upsert
from dragoman.errors import InputError
from dragoman.memory.entries import Entry, keys_of

T = TypeVar("T")

MAX_MEMORIES = 1_000  # of one owner

_BATCH_ROWS = 2_000
_INFO = select(*memories.c["id", "name", "entry_count", "created"]).order_by(memories.c.name)
_AMONG_KEYS = (entries.c.memory_id == bindparam("memory")) & entries.c.key.in_(bindparam("keys"))
_LOOK_UP = select(entries.c.key, *entries.c[Entry._fields]).where(_AMONG_KEYS)
_COUNT_KNOWN = select(func.count()).where(_AMONG_KEYS)


@dataclass(frozen=True)
class OpenMemory:
    """A memory to translate with. It can be pickled, and then opens the database for itself."""

    connections: Connections
    id: int

    def look_up(self, keys: Collection[bytes]) -> Mapping[bytes, Entry]:
        with self.connections.reading() as connection:
            return {
                key: Entry(*entry)
                for batch in _batches(keys)
                for key, *entry in connection.execute(_LOOK_UP, {"memory": self.id, "keys": batch})
            }

    def __reduce__(self) -> tuple[Any, ...]:
        return _reopen, (self.connections.location, self.id)


class StoredMemories:
    def __init__(self, connections: Connections) -> None:
        self._connections = connections

    def all(self, owner: str) -> list[MemoryInfo]:
        with self._connections.reading() as connection:
            rows = connection.execute(_INFO.where(memories.c.owner == owner))
            return [MemoryInfo(*row) for row in rows]

    def get(self, owner: str, name: str) -> MemoryInfo:
        query = _INFO.where(memories.c.owner == owner, memories.c.name == name)
        with self._connections.reading() as connection:
            if (row := connection.execute(query).first()) is None:
                raise no_memory()
        return MemoryInfo(*row)

    def open(self, owner: str, name: str) -> OpenMemory:
        return OpenMemory(self._connections, self.get(owner, name).id)

    def add(self, owner: str, name: str, new: Iterable[Entry]) -> MemoryInfo:
        """Adds entries to a memory, which it creates if need be. Each replaces its like."""
        id = self._create(owner, name)
        for batch in _batches(new):
            rows = {
                key: {"memory_id": id, "key": key, "exact": position == 0, **entry._asdict()}
                for entry in batch
                for position, key in enumerate(keys_of(entry))
            }
            with self._connections.writing() as connection:
                _store(connection, id, list(rows.values()))
        return self.get(owner, name)

    def entries(self, owner: str, name: str) -> Iterator[Entry]:
        """Gives a memory's entries, oldest first. It holds no connection between two of them."""
        return self._entries(self.get(owner, name).id)

    def delete(self, owner: str, name: str) -> None:
        owned = update(memories).where(memories.c.owner == owner, memories.c.name == name)
        with self._connections.writing() as connection:
            if not connection.execute(owned.values(owner=None)).rowcount:
                raise no_memory()
        self.remove_deleted()

    def remove_deleted(self) -> None:
        """Removes the rows of deleted memories, including any that a killed server left."""
        with self._connections.reading() as connection:
            ids = connection.scalars(select(memories.c.id).where(memories.c.owner.is_(None))).all()
        for id in ids:
            some = select(entries.c.id).where(entries.c.memory_id == id).order_by(entries.c.id)
            remove = delete(entries).where(entries.c.id.in_(some.limit(_BATCH_ROWS)))
            while self._execute(remove):
                pass
            self._execute(delete(memories).where(memories.c.id == id))

    def _entries(self, id: int) -> Iterator[Entry]:
        query = select(entries.c.id, *entries.c[Entry._fields]).order_by(entries.c.id)
        query = query.where(entries.c.memory_id == id, entries.c.exact).limit(_BATCH_ROWS)
        last = 0
        while True:
            with self._connections.reading() as connection:
                rows = connection.execute(query.where(entries.c.id > last)).all()
            if not rows:
                return
            yield from (Entry(*row[1:]) for row in rows)
            last = rows[-1].id

    def _create(self, owner: str, name: str) -> int:
        row = {"owner": owner, "name": name, "entry_count": 0, "created": time.time()}
        owned = select(memories.c.name, memories.c.id).where(memories.c.owner == owner)
        with self._connections.writing(alone=True) as connection:
            ids: dict[str, int] = dict(connection.execute(owned).all())
            if name in ids:
                return ids[name]
            if len(ids) >= MAX_MEMORIES:
                raise InputError(f"a key may have {MAX_MEMORIES:,} memories; delete one first")
            created = connection.execute(memories.insert().returning(memories.c.id), row)
            return int(created.scalar_one())

    def _execute(self, statement: Any) -> int:
        with self._connections.writing() as connection:
            return connection.execute(statement).rowcount


def _store(connection: Connection, id: int, rows: list[dict[str, Any]]) -> None:
    lock = select(memories.c.owner).where(memories.c.id == id).with_for_update()
    if connection.scalar(lock) is None:
        raise no_memory()
    exact = [row["key"] for row in rows if row["exact"]]
    known = connection.execute(_COUNT_KNOWN, {"memory": id, "keys": exact}).scalar_one()
    insert = upsert(connection, entries)
    replace = insert.on_conflict_do_update(
        index_elements=["memory_id", "key"],
        set_={name: insert.excluded[name] for name in Entry._fields},
    )
    # Only with RETURNING does SQLAlchemy send PostgreSQL many rows in one statement.
    is_local = connection.dialect.name == "sqlite"
    connection.execute(replace if is_local else replace.returning(entries.c.exact), rows)
    count = memories.c.entry_count + len(exact) - known
    connection.execute(update(memories).where(memories.c.id == id).values(entry_count=count))


def _batches(items: Iterable[T]) -> Iterator[list[T]]:
    remaining = iter(items)
    while batch := list(islice(remaining, _BATCH_ROWS)):
        yield batch


_connections_to = cache(Connections)


def _reopen(location: Location, id: int) -> OpenMemory:
    return OpenMemory(_connections_to(location), id)
