"""Writes the rows of an import into a memory, and says which rows readers see."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    FromClause,
    Row,
    exists,
    func,
    select,
    update,
)

from dragoman.database.records import EntryRecord
from dragoman.database.schema import memories
from dragoman.database.schema import memory_entries as entries
from dragoman.database.schema import memory_imports as imports
from dragoman.database.upserts import upsert_many
from dragoman.translating.memory.entries import Entry, pair_of, places_of
from dragoman.translating.memory.near_index import NewWords
from dragoman.translating.memory.near_matches import words_of
from dragoman.translating.memory.varieties import variety_of

BATCH_ROWS = 2_000

_PLACE = ("memory_id", "key", "spelling", "variety")  # of the rows in one place, the latest counts
OTHER = entries.alias("other")


def is_published(rows: FromClause) -> ColumnElement[bool]:
    unfinished = exists().where(imports.c.id == rows.c.import_id, imports.c.state != "stored")
    return ~unfinished.correlate_except(imports)


IS_RIVAL = (
    *(OTHER.c[name] == entries.c[name] for name in _PLACE),
    OTHER.c.import_id != entries.c.import_id,
    is_published(OTHER),
)
# Given a plain comparison of the ids, SQLite would scan all later rows and not look up the key.
_IS_REPLACED = exists().where(*IS_RIVAL, OTHER.c.id - entries.c.id > 0)
IS_CURRENT = is_published(entries) & ~_IS_REPLACED

RECORDS = select(*entries.c[("id", "number", "author", "updated", *Entry._fields)]).where(
    entries.c.exact, IS_CURRENT
)
_RENEWED = ("id", "number", "updated", *Entry._fields)


def record_of(row: Row[Any]) -> EntryRecord:
    """Reads a row of `RECORDS`."""
    languages = row.source_language, row.target_language
    return EntryRecord(
        row.number, row.author, row.updated, Entry(*languages, row.source, row.target)
    )


@dataclass
class Import:
    """Entries on their way into a memory. Its methods need the memory's lock."""

    memory_id: int
    id: int
    author: str | None
    words: NewWords = field(default_factory=NewWords)  # of new sources, not yet in the index
    last_number: int = -1

    def store(self, connection: Connection, batch: Sequence[Entry], updated: float | None) -> None:
        placed = [(entry, variety_of(*entry[:2]), places_of(entry)) for entry in batch]
        numbers = self._numbers(connection, {places[0].key for _, _, places in placed})
        memory = memories.c.id == self.memory_id
        free = connection.execute(select(memories.c.next_number).where(memory)).scalar_one()
        shared = {"memory_id": self.memory_id, "import_id": self.id}
        signed = {"author": self.author, "updated": updated}
        rows: dict[tuple[bytes, bytes, str], dict[str, Any]] = {}
        for entry, variety, places in placed:
            if (number := numbers.setdefault((*places[0], variety), free)) == free:
                self.words.add(number, pair_of(*entry[:2]), words_of(entry.source))
                free += 1
            row = {**shared, **signed, "variety": variety, "number": number, **entry._asdict()}
            for position, (key, spelling) in enumerate(places):
                rows.pop((key, spelling, variety), None)  # so that the later entry comes later
                own = {"key": key, "spelling": spelling, "exact": position == 0}
                rows[key, spelling, variety] = row | own
            self.last_number = number
        upsert_many(connection, entries, list(rows.values()), [*_PLACE, "import_id"], _RENEWED)
        connection.execute(update(memories).where(memory).values(next_number=free))

    def _numbers(
        self, connection: Connection, keys: set[bytes]
    ) -> dict[tuple[bytes, bytes, str], int]:
        """An entry inherits the number of one that it replaces, and so its place in the index."""
        known = select(*entries.c["key", "spelling", "variety", "number"]).where(
            entries.c.memory_id == self.memory_id,
            entries.c.key.in_(keys),
            (entries.c.import_id == self.id) | IS_CURRENT,
        )
        return {(key, how, variety): n for key, how, variety, n in connection.execute(known)}


def count_new(connection: Connection, import_id: int) -> Counter[str]:
    """Counts the import's entries that replace none, by their variety."""
    is_new = entries.c.import_id == import_id, entries.c.exact, ~exists().where(*IS_RIVAL)
    query = select(entries.c.variety, func.count()).where(*is_new).group_by(entries.c.variety)
    return Counter(dict(connection.execute(query).all()))


def recount(connection: Connection, memory_id: int, change: Counter[str]) -> None:
    """Records that a locked memory has changed, and by how many entries of each pair."""
    memory = memories.c.id == memory_id
    pairs = Counter[str](connection.execute(select(memories.c.pairs).where(memory)).scalar_one())
    pairs += change
    counted = {"pairs": dict(pairs), "entry_count": pairs.total(), "updated": time.time()}
    connection.execute(update(memories).where(memory).values(**counted, listed=True))
