"""Stores named translation memories.

A large change is made in many short transactions, so that it holds up no other writer. Only one
of them changes what readers see, so the change is still whole or nothing:

- An import's rows are hidden until its state is `stored`. Then they hide those that they replace.
- A memory is deleted by taking its owner away.

`tidy` removes the hidden rows afterwards.
"""

import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeVar

from sqlalchemy import Connection, bindparam, delete, exists, func, insert, select, update

from dragoman.database.exceptions import DatabaseError, no_memory
from dragoman.database.memory_rows import (
    BATCH_ROWS,
    IS_CURRENT,
    count_new,
    remove_hidden_rows,
    store_rows,
)
from dragoman.database.records import MemoryInfo
from dragoman.database.schema import memories
from dragoman.database.schema import memory_entries as entries
from dragoman.database.schema import memory_imports as imports
from dragoman.database.transactions import Connections
from dragoman.errors import InputError
from dragoman.translating.memory.entries import Entry

T = TypeVar("T")

MAX_MEMORIES = 1_000  # of one owner

_KEYS_AT_ONCE = 200  # bounds what one answer holds, since an entry may be long
_LEASE_SECONDS = 300  # without a batch, after which an import is taken to have been killed
_INFO = select(*memories.c["id", "name", "entry_count", "created"]).order_by(memories.c.name)
_LISTED = _INFO.where(memories.c.listed)
_LOOK_UP = select(entries.c.id, entries.c.key, *entries.c[Entry._fields]).where(
    entries.c.memory_id == bindparam("memory"), entries.c.key.in_(bindparam("keys")), IS_CURRENT
)


@dataclass(frozen=True)
class OpenMemory:
    """A memory to translate with."""

    connections: Connections
    id: int

    def look_up(self, keys: Collection[bytes]) -> Iterator[tuple[bytes, Entry]]:
        for batch in _batches(keys, _KEYS_AT_ONCE):
            with self.connections.reading() as connection:
                rows = connection.execute(_LOOK_UP, {"memory": self.id, "keys": batch}).all()
            yield from ((key, Entry(*entry)) for _, key, *entry in sorted(rows))


class StoredMemories:
    def __init__(self, connections: Connections) -> None:
        self._connections = connections

    def all(self, owner: str) -> list[MemoryInfo]:
        with self._connections.reading() as connection:
            rows = connection.execute(_LISTED.where(memories.c.owner == owner))
            return [MemoryInfo(*row) for row in rows]

    def get(self, owner: str, name: str) -> MemoryInfo:
        query = _LISTED.where(memories.c.owner == owner, memories.c.name == name)
        with self._connections.reading() as connection:
            if (row := connection.execute(query).first()) is None:
                raise no_memory()
        return MemoryInfo(*row)

    def open(self, owner: str, name: str) -> OpenMemory:
        return OpenMemory(self._connections, self.get(owner, name).id)

    def add(self, owner: str, name: str, new: Iterable[Entry]) -> MemoryInfo:
        """Adds all the entries or none, to a memory that it creates if need be."""
        with self._connections.writing(alone=True, durable=False) as connection:
            memory_id = _find_or_create(connection, owner, name)
            row = {"memory_id": memory_id, "state": "storing", "renewed": time.time()}
            import_id = connection.execute(insert(imports).returning(imports.c.id), row).one()[0]
        try:
            for batch in _batches(new, BATCH_ROWS):
                with self._connections.writing(durable=False) as connection:
                    _renew(connection, memory_id, import_id, "storing")
                    store_rows(connection, memory_id, import_id, batch)
            with self._connections.writing() as connection:
                return _publish(connection, memory_id, import_id)
        finally:
            with suppress(DatabaseError):  # it is left to `tidy`
                self._abandon(imports.c.id == import_id)
                self._tidy_imports(imports.c.id == import_id)

    def entries(self, owner: str, name: str) -> Iterator[Entry]:
        """Gives a memory's entries, oldest first. It holds no connection between two of them."""
        return self._entries(self.get(owner, name).id)

    def delete(self, owner: str, name: str) -> None:
        owned = update(memories).where(memories.c.owner == owner, memories.c.name == name)
        disown = owned.where(memories.c.listed).values(owner=None).returning(memories.c.id)
        with self._connections.writing() as connection:
            if (id := connection.scalar(disown)) is None:
                raise no_memory()
        with suppress(DatabaseError):  # it is left to `tidy`
            self._remove(id)

    def tidy(self) -> None:
        """Removes the rows that a kill or a full disk has left of an import or a delete."""
        with self._connections.reading() as connection:
            deleted = connection.scalars(select(memories.c.id).filter_by(owner=None)).all()
            has_imports = connection.scalar(select(imports.c.id).limit(1)) is not None
        for id in deleted:
            self._remove(id)
        if has_imports:
            self._abandon(imports.c.renewed < time.time() - _LEASE_SECONDS)
            self._tidy_imports()

    def _abandon(self, which: Any) -> None:
        unfinished = update(imports).where(which, imports.c.state == "storing")
        self._execute(unfinished.values(state="abandoned"))

    def _tidy_imports(self, *which: Any) -> None:
        ended = select(*imports.c["id", "memory_id", "state"]).where(imports.c.state != "storing")
        with self._connections.reading() as connection:
            found = connection.execute(ended.where(*which)).all()
        for id, memory_id, state in found:
            remove_hidden_rows(self._connections, memory_id, id, is_stored=state == "stored")
            is_unused = ~memories.c.listed & ~exists().where(imports.c.memory_id == memory_id)
            with self._connections.writing(alone=True, durable=False) as connection:
                connection.execute(delete(imports).where(imports.c.id == id))
                connection.execute(delete(memories).where(memories.c.id == memory_id, is_unused))

    def _remove(self, id: int) -> None:
        some = select(entries.c.id).where(entries.c.memory_id == id).order_by(entries.c.id)
        while self._execute(delete(entries).where(entries.c.id.in_(some.limit(BATCH_ROWS)))):
            pass
        self._execute(delete(memories).where(memories.c.id == id))

    def _entries(self, id: int) -> Iterator[Entry]:
        query = select(entries.c.id, *entries.c[Entry._fields]).order_by(entries.c.id)
        query = query.where(entries.c.memory_id == id, entries.c.exact, IS_CURRENT)
        last = 0
        while True:
            with self._connections.reading() as connection:
                rows = connection.execute(query.where(entries.c.id > last).limit(BATCH_ROWS)).all()
                if connection.scalar(select(memories.c.owner).filter_by(id=id)) is None:
                    raise no_memory()  # or a part would pass for the whole
            if not rows:
                return
            yield from (Entry(*row[1:]) for row in rows)
            last = rows[-1].id

    def _execute(self, statement: Any) -> int:
        with self._connections.writing(durable=False) as connection:
            return connection.execute(statement).rowcount


def _find_or_create(connection: Connection, owner: str, name: str) -> int:
    owned = select(memories.c.id).where(memories.c.owner == owner)
    if (id := connection.scalar(owned.where(memories.c.name == name))) is not None:
        return int(id)
    if connection.execute(owned.with_only_columns(func.count())).scalar_one() >= MAX_MEMORIES:
        raise InputError(f"a key may have {MAX_MEMORIES:,} memories; delete one first")
    row = {"owner": owner, "name": name, "entry_count": 0, "created": time.time(), "listed": False}
    return int(connection.execute(insert(memories).returning(memories.c.id), row).scalar_one())


def _renew(connection: Connection, memory_id: int, import_id: int, state: str) -> None:
    """Locks the memory, and makes sure that the import may go on."""
    lock = select(memories.c.owner).where(memories.c.id == memory_id).with_for_update()
    if connection.scalar(lock) is None:
        raise no_memory()
    held = update(imports).where(imports.c.id == import_id, imports.c.state == "storing")
    if not connection.execute(held.values(state=state, renewed=time.time())).rowcount:
        raise DatabaseError("the import stood still for too long, and was undone; send it again")


def _publish(connection: Connection, memory_id: int, import_id: int) -> MemoryInfo:
    _renew(connection, memory_id, import_id, "stored")
    count = memories.c.entry_count + count_new(connection, import_id)
    memory = memories.c.id == memory_id
    connection.execute(update(memories).where(memory).values(entry_count=count, listed=True))
    return MemoryInfo(*connection.execute(_INFO.where(memory)).one())


def _batches(items: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch
