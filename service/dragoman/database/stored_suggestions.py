"""Stores suggested translations, until a reviewer approves them into a memory or dismisses them."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import ColumnElement, Connection, delete, func, insert, select

from dragoman.database.exceptions import no_suggestion
from dragoman.database.memory_rows import Import
from dragoman.database.owners import owner_for
from dragoman.database.records import EntryPage, EntryRecord, MemoryInfo, Seen
from dragoman.database.schema import suggestions
from dragoman.database.stored_entries import check_replacing
from dragoman.database.stored_memories import StoredMemories
from dragoman.database.transactions import Connections
from dragoman.errors import InputError
from dragoman.translating.memory.entries import Entry

MAX_SUGGESTIONS = 10_000  # of one owner

_RECORDS = select(*suggestions.c[("id", "author", "created", *Entry._fields)])


class StoredSuggestions:
    def __init__(self, connections: Connections, memories: StoredMemories) -> None:
        self._connections = connections
        self._memories = memories

    def add(self, caller: str, entry: Entry) -> None:
        """A suggestion that is already waiting is stored only once."""
        waiting = select(func.count()).select_from(suggestions).where(_owned(caller))
        with self._connections.writing(alone=True) as connection:
            if connection.scalar(waiting.filter_by(**entry._asdict())):
                return
            if connection.execute(waiting).scalar_one() >= MAX_SUGGESTIONS:
                raise InputError(f"{MAX_SUGGESTIONS:,} suggestions await review; review some first")
            new = insert(suggestions).values(owner=owner_for(caller), **entry._asdict())
            connection.execute(new.values(author=caller or None, created=time.time()))

    def page(self, caller: str, cursor: int | None, limit: int) -> EntryPage:
        """Gives the oldest first."""
        found = self._read(_owned(caller) & (suggestions.c.id > (cursor or 0)), limit + 1)
        return EntryPage(found[:limit], found[limit - 1].id if len(found) > limit else None)

    def approve(
        self, caller: str, id: int, memory: str, target: str | None, seen: Seen
    ) -> MemoryInfo:
        """Moves a suggestion into a memory, in the reviewer's name and perhaps corrected."""
        if not (found := self._read(_owned(caller) & (suggestions.c.id == id), 1)):
            raise no_suggestion()
        entry = found[0].entry._replace(target=target or found[0].entry.target)

        @contextmanager
        def publishing(connection: Connection, begun: Import) -> Iterator[None]:
            _delete(connection, caller, id)
            check_replacing(connection, begun.memory_id, [entry], seen)
            yield

        return self._memories.add(caller, memory, [entry], publishing=publishing)

    def delete(self, caller: str, id: int) -> None:
        with self._connections.writing() as connection:
            _delete(connection, caller, id)

    def _read(self, which: ColumnElement[bool], limit: int) -> list[EntryRecord]:
        query = _RECORDS.where(which).order_by(suggestions.c.id).limit(limit)
        with self._connections.reading() as connection:
            rows = connection.execute(query).all()
        return [EntryRecord(id, author, time, Entry(*entry)) for id, author, time, *entry in rows]


def _owned(caller: str) -> ColumnElement[bool]:
    return suggestions.c.owner == owner_for(caller)


def _delete(connection: Connection, caller: str, id: int) -> None:
    if not connection.execute(delete(suggestions).where(_owned(caller)).filter_by(id=id)).rowcount:
        raise no_suggestion()
