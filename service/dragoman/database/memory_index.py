"""Finds a stored memory's entries by their keys, and by the index for near matches."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from itertools import groupby
from typing import Protocol

from sqlalchemy import Connection, bindparam, select

from dragoman.common.batches import batches
from dragoman.database.memory_rows import IS_CURRENT, RECORDS, record_of
from dragoman.database.records import EntryRecord
from dragoman.database.schema import memory_blocks as blocks
from dragoman.database.schema import memory_entries as entries
from dragoman.database.upserts import upsert
from dragoman.translating.memory.entries import Entry
from dragoman.translating.memory.near_index import Addition, Blocks
from dragoman.translating.memory.near_matches import near_matches

BLOCKS_AT_ONCE = 512  # in a transaction

_KEYS_AT_ONCE = 200  # bounds what one answer holds, since an entry may be long
_IN_MEMORY = entries.c.memory_id == bindparam("memory")
_LOOK_UP = select(entries.c.id, entries.c.key, *entries.c[Entry._fields]).where(
    _IN_MEMORY, entries.c.key.in_(bindparam("keys")), IS_CURRENT
)
_NUMBERED = RECORDS.where(_IN_MEMORY, entries.c.number.in_(bindparam("numbers")))
_BLOCKS = (
    select(*blocks.c["segment", "bucket", "data"])
    .where(
        blocks.c.memory_id == bindparam("memory"),
        blocks.c.segment.in_(bindparam("segments")),
        blocks.c.bucket.in_(bindparam("buckets")),
    )
    .execution_options(binary=True)
)


class Reader(Protocol):
    def reading(self) -> AbstractContextManager[Connection]: ...


@dataclass(frozen=True)
class OpenMemory:
    """A memory to translate with."""

    connections: Reader
    id: int
    size: int

    def look_up(self, keys: Collection[bytes]) -> Iterator[tuple[bytes, Entry]]:
        for batch in batches(keys, _KEYS_AT_ONCE):
            with self.connections.reading() as connection:
                rows = connection.execute(_LOOK_UP, {"memory": self.id, "keys": batch}).all()
            yield from ((key, Entry(*entry)) for _, key, *entry in sorted(rows))

    def near(self, text: str, source: str, target: str, limit: int) -> list[Entry]:
        return [each.found.entry for each in near_matches(self, text, source, target, limit=limit)]

    def blocks(self, segments: Sequence[int], buckets: Iterable[int]) -> Blocks:
        with self.connections.reading() as connection:
            return _read_blocks(connection, self.id, segments, buckets)

    def numbered(self, numbers: Sequence[int]) -> list[EntryRecord]:
        with self.connections.reading() as connection:
            rows = connection.execute(_NUMBERED, {"memory": self.id, "numbers": numbers}).all()
        return list(map(record_of, sorted(rows)))


def add_to_index(connection: Connection, memory_id: int, additions: Iterable[Addition]) -> None:
    """Rewrites blocks of a memory that is locked."""
    insert = upsert(connection, blocks)
    replace = insert.on_conflict_do_update(
        index_elements=blocks.primary_key, set_={"data": insert.excluded.data}
    )
    for segment, group in groupby(additions, lambda each: each.segment):
        new = {each.bucket: each for each in group}
        old = _read_blocks(connection, memory_id, [segment], new)
        place = {"memory_id": memory_id, "segment": segment}
        rows = [
            {**place, "bucket": bucket, "data": each.merged_with(old.get((segment, bucket), b""))}
            for bucket, each in new.items()
        ]
        connection.execute(replace, rows)


def _read_blocks(
    connection: Connection, memory_id: int, segments: Sequence[int], buckets: Iterable[int]
) -> Blocks:
    wanted = {"memory": memory_id, "segments": list(segments), "buckets": list(buckets)}
    return {(at, bucket): data for at, bucket, data in connection.execute(_BLOCKS, wanted)}
