"""Stores glossaries. As at DeepL, each has a dictionary of terms for each of its pairs."""

import secrets
import time
import uuid
from collections.abc import Mapping
from itertools import groupby

from sqlalchemy import ColumnElement, Connection, delete, func, insert, select, update

from dragoman.database.exceptions import NotFoundError, no_glossary, unseen
from dragoman.database.owners import owner_for
from dragoman.database.records import DictionaryInfo, GlossaryInfo, Pair, Seen, is_seen
from dragoman.database.schema import dictionaries, glossaries
from dragoman.database.transactions import Connections
from dragoman.errors import InputError
from dragoman.text.glossary import check_glossary

MAX_GLOSSARIES = 1_000  # of one owner; Weblate keeps under this number, which is DeepL's

Terms = Mapping[Pair, Mapping[str, str]]

_WITH_DICTIONARIES = (
    select(
        *glossaries.c["id", "name", "created"],
        *dictionaries.c["source", "target", "entry_count", "revision"],
    )
    .select_from(glossaries.outerjoin(dictionaries))
    .order_by(glossaries.c.created, glossaries.c.id, dictionaries.c.source, dictionaries.c.target)
)


class StoredGlossaries:
    def __init__(self, connections: Connections) -> None:
        self._connections = connections

    def all(self, caller: str) -> list[GlossaryInfo]:
        with self._connections.reading() as connection:
            return _describe(connection, glossaries.c.owner == owner_for(caller))

    def get(self, caller: str, id: str) -> GlossaryInfo:
        with self._connections.reading() as connection:
            return _describe_one(connection, caller, id)

    def entries(self, caller: str, id: str, pair: Pair) -> dict[str, str]:
        query = select(dictionaries.c.entries).join(glossaries)
        with self._connections.reading() as connection:
            entries = connection.scalar(query.where(_owned(caller, id), _dictionary(id, pair)))
        if entries is None:
            raise _no_dictionary()
        return dict(entries)

    def create(self, caller: str, name: str, terms: Terms) -> GlossaryInfo:
        id = str(uuid.uuid4())
        count = select(func.count()).where(glossaries.c.owner == owner_for(caller))
        with self._connections.writing(alone=True) as connection:
            if connection.execute(count).scalar_one() >= MAX_GLOSSARIES:
                raise InputError(f"there may be {MAX_GLOSSARIES:,} glossaries; delete one first")
            row = {"id": id, "owner": owner_for(caller), "name": name, "created": time.time()}
            connection.execute(insert(glossaries).values(row))
            for pair, entries in terms.items():
                _replace(connection, id, pair, entries)
            return _describe_one(connection, caller, id)

    def change(
        self, caller: str, id: str, terms: Terms, *, merge: bool, name: str | None = None
    ) -> GlossaryInfo:
        """Replaces the dictionaries of these pairs, or with `merge` adds the terms to them."""
        with self._connections.writing() as connection:
            _lock(connection, caller, id, name)
            for pair, entries in terms.items():
                kept = _entries(connection, id, pair) if merge else {}
                _replace(connection, id, pair, {**kept, **entries})
            return _describe_one(connection, caller, id)

    def edit(
        self, caller: str, id: str, pair: Pair, changes: Mapping[str, str | None], seen: Seen
    ) -> None:
        """Sets some terms, and deletes those that are given None. The others stay as they are."""
        with self._connections.writing() as connection:
            _lock(connection, caller, id)
            entries = _entries(connection, id, pair)
            for term, new in changes.items():
                if (old := entries.get(term)) and old != new and not is_seen(seen, term, old):
                    raise unseen(term, old)
            changed = {term: new for term, new in {**entries, **changes}.items() if new}
            _replace(connection, id, pair, changed)

    def delete(self, caller: str, id: str) -> None:
        with self._connections.writing() as connection:
            if not connection.execute(delete(glossaries).where(_owned(caller, id))).rowcount:
                raise no_glossary()

    def delete_dictionary(self, caller: str, id: str, pair: Pair) -> None:
        with self._connections.writing() as connection:
            _lock(connection, caller, id)
            if not connection.execute(delete(dictionaries).where(_dictionary(id, pair))).rowcount:
                raise _no_dictionary()


def _no_dictionary() -> NotFoundError:
    return NotFoundError("there is no glossary with this id and this language pair")


def _owned(caller: str, id: str) -> ColumnElement[bool]:
    return (glossaries.c.id == id) & (glossaries.c.owner == owner_for(caller))


def _dictionary(id: str, pair: Pair) -> ColumnElement[bool]:
    columns = dictionaries.c
    return (columns.glossary_id == id) & (columns.source == pair[0]) & (columns.target == pair[1])


def _lock(connection: Connection, caller: str, id: str, name: str | None = None) -> None:
    """Locks a glossary, so that one change cannot undo another, and gives it any new name."""
    rename = update(glossaries).values(name=name or glossaries.c.name)
    if not connection.execute(rename.where(_owned(caller, id))).rowcount:
        raise no_glossary()


def _entries(connection: Connection, id: str, pair: Pair) -> dict[str, str]:
    return connection.scalar(select(dictionaries.c.entries).where(_dictionary(id, pair))) or {}


def _replace(connection: Connection, id: str, pair: Pair, entries: Mapping[str, str]) -> None:
    """A pair without terms has no dictionary."""
    check_glossary(entries)
    connection.execute(delete(dictionaries).where(_dictionary(id, pair)))
    if not entries:
        return
    row = {"glossary_id": id, "source": pair[0], "target": pair[1], "entries": dict(entries)}
    connection.execute(
        insert(dictionaries), row | {"entry_count": len(entries), "revision": secrets.token_hex(16)}
    )


def _describe_one(connection: Connection, caller: str, id: str) -> GlossaryInfo:
    if not (found := _describe(connection, _owned(caller, id))):
        raise no_glossary()
    return found[0]


def _describe(connection: Connection, condition: ColumnElement[bool]) -> list[GlossaryInfo]:
    rows = connection.execute(_WITH_DICTIONARIES.where(condition))
    return [
        GlossaryInfo(
            id,
            name,
            created,
            tuple(
                DictionaryInfo((row.source, row.target), row.entry_count, row.revision)
                for row in group
                if row.revision  # null for a glossary whose dictionaries were all deleted
            ),
        )
        for (id, name, created), group in groupby(rows, lambda row: row[:3])
    ]
