"""Stores named translation memories.

A large change is made in many short transactions, so that it holds up no other writer. Only one
of them changes what readers see, so the change is still whole or nothing:

- An import's rows are hidden until its state is `stored`. Then they hide those that they replace.
- A memory is deleted by taking its owner away.

`tidy` removes the hidden rows afterwards.
"""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import Any

from sqlalchemy import Connection, bindparam, delete, exists, func, insert, select, update

from dragoman.common.batches import batches
from dragoman.database.exceptions import DatabaseError, no_memory
from dragoman.database.memory_index import BLOCKS_AT_ONCE, OpenMemory, add_to_index
from dragoman.database.memory_rows import (
    BATCH_ROWS,
    RECORDS,
    Import,
    count_new,
    record_of,
    recount,
)
from dragoman.database.memory_tidying import remove_hidden_rows
from dragoman.database.owners import owner_for
from dragoman.database.records import MemoryInfo
from dragoman.database.schema import memories
from dragoman.database.schema import memory_blocks as blocks
from dragoman.database.schema import memory_entries as entries
from dragoman.database.schema import memory_imports as imports
from dragoman.database.transactions import Connections
from dragoman.errors import InputError
from dragoman.translating.memory.entries import Entry
from dragoman.translating.memory.near_index import WORDS_AT_ONCE

MAX_MEMORIES = 1_000  # of one owner

Publishing = Callable[[Connection, Import], AbstractContextManager[None]]

_LEASE_SECONDS = 300  # without a batch, after which an import is taken to have been killed
_INFO = select(*memories.c["id", "name", "entry_count", "created", "updated", "pairs"])
_LISTED = _INFO.where(memories.c.listed, memories.c.owner == owner_for(bindparam("caller")))
_NAMED = _LISTED.where(memories.c.name == bindparam("name"))
_TO_OPEN = _NAMED.with_only_columns(*memories.c["id", "next_number"])


class StoredMemories:
    def __init__(self, connections: Connections) -> None:
        self._connections = connections

    def all(self, caller: str) -> list[MemoryInfo]:
        with self._connections.reading() as connection:
            rows = connection.execute(_LISTED.order_by(memories.c.name), {"caller": caller})
            return [MemoryInfo(*row) for row in rows]

    def get(self, caller: str, name: str) -> MemoryInfo:
        return MemoryInfo(*self._find(_NAMED, caller, name))

    def open(self, caller: str, name: str) -> OpenMemory:
        return OpenMemory(self._connections, *self._find(_TO_OPEN, caller, name))

    def add(
        self,
        caller: str,
        name: str,
        new: Iterable[Entry],
        *,
        publishing: Publishing = lambda *_: nullcontext(),
    ) -> MemoryInfo:
        """Adds all the entries or none, to a memory that it creates if need be.

        They become visible within `publishing`, which has the memory's lock. If that raises, the
        import is undone.
        """
        with self._connections.writing(alone=True, durable=False) as connection:
            memory_id = _find_or_create(connection, caller, name)
            row = {"memory_id": memory_id, "state": "storing", "renewed": time.time()}
            import_id = connection.execute(insert(imports).returning(imports.c.id), row).one()[0]
        begun = Import(memory_id, import_id, author=caller or None)
        try:
            self._store(begun, new)
            with self._connections.writing() as connection:
                lock_memory(connection, memory_id)
                with publishing(connection, begun):
                    _renew(connection, begun, "stored")
                    recount(connection, memory_id, count_new(connection, import_id))
                return MemoryInfo(*connection.execute(_INFO.filter_by(id=memory_id)).one())
        finally:
            with suppress(DatabaseError):  # it is left to `tidy`
                self._abandon(imports.c.id == import_id)
                self._tidy_imports(imports.c.id == import_id)

    def entries(self, caller: str, name: str) -> Iterator[Entry]:
        """Gives a memory's entries, oldest first. It holds no connection between two of them."""
        return self._entries(self.get(caller, name).id)

    def delete(self, caller: str, name: str) -> None:
        owned = update(memories).filter_by(owner=owner_for(caller), name=name)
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

    def _find(self, query: Any, caller: str, name: str) -> Any:
        with self._connections.reading() as connection:
            if (row := connection.execute(query, {"caller": caller, "name": name}).first()) is None:
                raise no_memory()
        return row

    def _store(self, begun: Import, new: Iterable[Entry]) -> None:
        for batch in batches(new, BATCH_ROWS):
            with self._connections.writing(durable=False) as connection:
                _renew(connection, begun, "storing")
                begun.store(connection, batch, time.time())
            if len(begun.words) > WORDS_AT_ONCE:
                self._index(begun)
        self._index(begun)

    def _index(self, begun: Import) -> None:
        for additions in batches(begun.words.take(), BLOCKS_AT_ONCE):
            with self._connections.writing(durable=False) as connection:
                _renew(connection, begun, "storing")
                add_to_index(connection, begun.memory_id, additions)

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
                unused = update(memories).where(memories.c.id == memory_id, is_unused)
                is_gone = connection.execute(unused.values(owner=None)).rowcount
            if is_gone:
                self._remove(memory_id)

    def _remove(self, id: int) -> None:
        some = select(entries.c.id).where(entries.c.memory_id == id).order_by(entries.c.id)
        while self._execute(delete(entries).where(entries.c.id.in_(some.limit(BATCH_ROWS)))):
            pass
        segments = select(blocks.c.segment).filter_by(memory_id=id).limit(1).scalar_subquery()
        while self._execute(delete(blocks).filter_by(memory_id=id, segment=segments)):
            pass
        self._execute(delete(memories).where(memories.c.id == id))

    def _entries(self, id: int) -> Iterator[Entry]:
        query = RECORDS.where(entries.c.memory_id == id).order_by(entries.c.id)
        last = 0
        while True:
            with self._connections.reading() as connection:
                rows = connection.execute(query.where(entries.c.id > last).limit(BATCH_ROWS)).all()
                if connection.scalar(select(memories.c.owner).filter_by(id=id)) is None:
                    raise no_memory()  # or a part would pass for the whole
            if not rows:
                return
            yield from (record_of(row).entry for row in rows)
            last = rows[-1].id

    def _execute(self, statement: Any) -> int:
        with self._connections.writing(durable=False) as connection:
            return connection.execute(statement).rowcount


def lock_memory(connection: Connection, memory_id: int) -> None:
    lock = select(memories.c.owner).where(memories.c.id == memory_id).with_for_update()
    if connection.scalar(lock) is None:
        raise no_memory()


def _find_or_create(connection: Connection, caller: str, name: str) -> int:
    owner = connection.execute(select(owner_for(caller))).scalar_one()
    owned = select(memories.c.id).where(memories.c.owner == owner)
    if (id := connection.scalar(owned.where(memories.c.name == name))) is not None:
        return int(id)
    if connection.execute(owned.with_only_columns(func.count())).scalar_one() >= MAX_MEMORIES:
        raise InputError(f"there may be {MAX_MEMORIES:,} memories; delete one first")
    empty = insert(memories).values(entry_count=0, pairs={}, next_number=0, listed=False)
    new = empty.values(owner=owner, name=name, created=time.time()).returning(memories.c.id)
    return int(connection.execute(new).scalar_one())


def _renew(connection: Connection, begun: Import, state: str) -> None:
    """Locks the memory, and makes sure that the import may go on."""
    lock_memory(connection, begun.memory_id)
    held = update(imports).where(imports.c.id == begun.id, imports.c.state == "storing")
    if not connection.execute(held.values(state=state, renewed=time.time())).rowcount:
        raise DatabaseError("the import stood still for too long, and was undone; send it again")
