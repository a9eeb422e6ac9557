"""Searches, changes and deletes the entries of a stored memory one by one."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, delete, select

from dragoman.common.batches import batches
from dragoman.common.languages import normalise_code, standard_tag
from dragoman.database.exceptions import StaleEditError, no_entry, unseen
from dragoman.database.memory_index import OpenMemory
from dragoman.database.memory_rows import (
    BATCH_ROWS,
    IS_CURRENT,
    RECORDS,
    Import,
    is_published,
    record_of,
    recount,
)
from dragoman.database.records import EntryPage, EntryRecord, EntrySearch, MemoryInfo, Seen, is_seen
from dragoman.database.schema import memories
from dragoman.database.schema import memory_entries as entries
from dragoman.database.stored_memories import StoredMemories, lock_memory
from dragoman.database.transactions import Connections
from dragoman.translating.memory.entries import Entry, pair_of, places_of
from dragoman.translating.memory.near_index import likely_entries
from dragoman.translating.memory.near_matches import words_of
from dragoman.translating.memory.varieties import names_variety, variety_of

MayReplace = Callable[[Entry, EntryRecord], bool]  # whether a new entry may replace a stored one

_MOST_HEIRS = 64  # entries with a deleted one's words, among which its pattern is sought


class StoredEntries:
    def __init__(self, connections: Connections, memories: StoredMemories) -> None:
        self._connections = connections
        self._memories = memories

    def search(self, caller: str, name: str, search: EntrySearch) -> EntryPage:
        """Gives the latest first. It reads the memory until the page is full."""
        memory = self._memories.get(caller, name)
        conditions = [entries.c.memory_id == memory.id, *self._conditions(search)]
        query = RECORDS.where(*conditions).order_by(entries.c.id.desc())
        if search.source or search.target:
            asked = search.source, search.target
            wanted = [pair for pair in memory.pairs if all(map(_is_within, pair.split(), asked))]
            query = query.where(entries.c.variety.in_(wanted))
        with self._connections.reading() as connection:
            rows = connection.execute(query.limit(search.limit + 1)).all()
        page = rows[: search.limit]
        return EntryPage(list(map(record_of, page)), page[-1].id if rows != page else None)

    def get(self, caller: str, name: str, id: int) -> EntryRecord:
        return _get(self._memories.open(caller, name), id)

    def add(self, caller: str, name: str, new: Sequence[Entry], seen: Seen) -> MemoryInfo:
        @contextmanager
        def publishing(connection: Connection, begun: Import) -> Iterator[None]:
            check_replacing(connection, begun.memory_id, new, seen)
            yield

        return self._memories.add(caller, name, new, publishing=publishing)

    def offer(
        self, caller: str, name: str, new: Sequence[Entry], may_replace: MayReplace
    ) -> dict[Entry, EntryRecord]:
        """Adds the entries that lose nothing. Returns the others, each with the one in its way."""
        held: dict[Entry, EntryRecord] = {}

        @contextmanager
        def publishing(connection: Connection, begun: Import) -> Iterator[None]:
            replaced = replaced_by(connection, begun.memory_id, new)
            if found := {entry: old for entry, old in replaced if not may_replace(entry, old)}:
                held.update(found)
                raise StaleEditError
            yield

        while new := [entry for entry in new if entry not in held]:
            with suppress(StaleEditError):
                self._memories.add(caller, name, new, publishing=publishing)
                break
        return held

    def change(
        self, caller: str, name: str, id: int, *, source: str | None, target: str | None, seen: Seen
    ) -> EntryRecord:
        """With another source, the entry gets another id, or replaces the entry that has it."""
        old = self.get(caller, name, id).entry
        new = old._replace(source=source or old.source, target=target or old.target)
        changed: list[EntryRecord] = []

        @contextmanager
        def publishing(connection: Connection, begun: Import) -> Iterator[None]:
            memory = _within(connection, begun.memory_id)
            if (stored := _get(memory, id)).entry.target != new.target:
                _require_seen(stored, seen if target else {})  # or the old target would come back
            check_replacing(connection, memory.id, [new], seen)
            yield
            if begun.last_number != id:
                _delete(connection, memory, id)
            changed.append(_get(memory, begun.last_number))

        self._memories.add(caller, name, [new], publishing=publishing)
        return changed[0]

    def delete(self, caller: str, name: str, id: int, seen: Seen) -> None:
        memory_id = self._memories.get(caller, name).id
        with self._connections.writing() as connection:
            lock_memory(connection, memory_id)
            memory = _within(connection, memory_id)
            _require_seen(_get(memory, id), seen)
            _delete(connection, memory, id)

    def _conditions(self, search: EntrySearch) -> Iterator[ColumnElement[bool]]:
        if search.cursor is not None:
            yield entries.c.id < search.cursor
        if search.author:
            yield entries.c.author == search.author
        if search.text:
            yield self._holds(entries.c.source, search) | self._holds(entries.c.target, search)

    def _holds(self, column: ColumnElement[str], search: EntrySearch) -> ColumnElement[bool]:
        """SQLite's LIKE knows only ASCII's case, and PostgreSQL's depends on the locale."""
        is_sqlite, pattern = self._connections.is_sqlite, ""
        for character in search.text:
            cases = {character, character.lower(), character.upper()}
            if not search.match_case and len(cases := {c for c in cases if len(c) == 1}) > 1:
                pattern += f"[{''.join(sorted(cases))}]"
            elif is_sqlite:
                pattern += f"[{character}]" if character in "*?[" else character
            else:
                pattern += character if character.isalnum() else f"\\U{ord(character):08x}"
        return column.bool_op("GLOB")(f"*{pattern}*") if is_sqlite else column.regexp_match(pattern)


def replaced_by(
    connection: Connection, memory_id: int, new: Iterable[Entry]
) -> Iterator[tuple[Entry, EntryRecord]]:
    """Gives each new entry that would replace another translation, with the entry that has that."""
    stored = RECORDS.add_columns(*entries.c["key", "spelling", "variety"])
    stored = stored.where(entries.c.memory_id == memory_id)
    for batch in batches(new, BATCH_ROWS):
        placed = [((*places_of(each)[0], variety_of(*each[:2])), each) for each in batch]
        rows = connection.execute(stored.where(entries.c.key.in_({at[0] for at, _ in placed})))
        found = {(row.key, row.spelling, row.variety): record_of(row) for row in rows}
        for place, entry in placed:
            if (old := found.get(place)) and old.entry.target != entry.target:
                yield entry, old


def check_replacing(
    connection: Connection, memory_id: int, new: Iterable[Entry], seen: Seen
) -> None:
    if seen is not None:
        for _, old in replaced_by(connection, memory_id, new):
            _require_seen(old, seen)


def _require_seen(stored: EntryRecord, seen: Seen) -> None:
    if not is_seen(seen, stored.entry.source, stored.entry.target):
        raise unseen(stored.entry.source, stored.entry.target, stored.author)


@dataclass(frozen=True)
class _Transaction:
    connection: Connection

    def reading(self) -> AbstractContextManager[Connection]:
        return nullcontext(self.connection)


def _within(connection: Connection, memory_id: int) -> OpenMemory:
    size = select(memories.c.next_number).filter_by(id=memory_id)
    return OpenMemory(_Transaction(connection), memory_id, connection.execute(size).scalar_one())


def _get(memory: OpenMemory, id: int) -> EntryRecord:
    if not (0 <= id < memory.size and (found := memory.numbered([id]))):
        raise no_entry()
    return found[-1]


def _is_within(tag: str, asked: str | None) -> bool:
    if asked and names_variety(asked):
        return tag == standard_tag(asked)
    return not asked or normalise_code(tag) == normalise_code(asked)


def _delete(connection: Connection, memory: OpenMemory, id: int) -> None:
    """Its number stays in the index, where it finds no row."""
    entry = _get(memory, id).entry
    (own, *patterns), variety = places_of(entry), variety_of(*entry[:2])
    published = delete(entries).where(entries.c.memory_id == memory.id, is_published(entries))
    connection.execute(published.filter_by(**own._asdict(), variety=variety))
    connection.execute(published.filter_by(number=id))
    recount(connection, memory.id, Counter({variety: -1}))
    if patterns:
        _hand_on_patterns(connection, memory, entry)


def _hand_on_patterns(connection: Connection, memory: OpenMemory, deleted: Entry) -> None:
    """Once `Wait 9 seconds` is gone, `Wait 5 seconds` serves the other numbers again."""
    pair, words = pair_of(*deleted[:2]), words_of(deleted.source)
    alike = likely_entries(memory.blocks, memory.size, pair, words, 1, _MOST_HEIRS)
    heirs = select(entries).where(
        entries.c.memory_id == memory.id,
        entries.c.number.in_([number for _, number in alike]),
        entries.c.exact,
        IS_CURRENT,
    )
    rows = [row._asdict() for row in sorted(connection.execute(heirs), reverse=True)]
    variety = variety_of(*deleted[:2])
    for place in places_of(deleted)[1:]:
        at = {"memory_id": memory.id, **place._asdict(), "variety": variety}
        if connection.scalar(select(entries.c.id).filter_by(**at).where(IS_CURRENT)):
            continue
        for row in rows:
            entry = Entry(*(row[name] for name in Entry._fields))
            if row["variety"] == variety and place in places_of(entry):
                copy = {name: row[name] for name in row if name != "id"} | at | {"exact": False}
                connection.execute(entries.insert(), copy)
                break
