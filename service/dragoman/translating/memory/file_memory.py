"""A memory read from files, and indexed in a temporary database so that it may be of any size."""

import sqlite3
import threading
import weakref
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import islice, product
from pathlib import Path
from typing import NamedTuple

from dragoman.common.languages import normalise_code
from dragoman.errors import InputError
from dragoman.translating.memory.entries import Entry, pair_of, places_of
from dragoman.translating.memory.memory_names import MemoryFiles, group_names
from dragoman.translating.memory.near_index import WORDS_AT_ONCE, Blocks, NewWords
from dragoman.translating.memory.near_matches import near_matches, words_of
from dragoman.translating.memory.varieties import variety_of

_ROWS_AT_ONCE = 1000
_MEMORIES_KEPT = 8
_SCHEMA = """
    PRAGMA journal_mode = OFF;
    CREATE TABLE entries (id INTEGER PRIMARY KEY, source_language, target_language, source, target);
    CREATE TABLE all_keys (key, spelling, variety, entry, exact);
"""
# One sort at the end is far quicker than keeping an index.
_INDEX = """
    CREATE TABLE keys (key, entry, exact, PRIMARY KEY (key, entry)) WITHOUT ROWID;
    INSERT INTO keys SELECT key, max(entry), exact FROM all_keys GROUP BY key, spelling, variety;
    DROP TABLE all_keys;
"""
_BLOCKS = "CREATE TABLE blocks (segment, bucket, data, PRIMARY KEY (segment, bucket))"
_CURRENT = """
    SELECT id, source_language, target_language, source FROM entries
    WHERE id IN (SELECT entry FROM keys WHERE exact) ORDER BY id
"""
_LOOK_UP = """
    SELECT source_language, target_language, source, target FROM entries
    WHERE id IN (SELECT entry FROM keys WHERE key = ?) ORDER BY id
"""


class FileMemory:
    """Reads its files when it is first used. A later entry replaces its like."""

    def __init__(self, read: Callable[[], Iterable[Entry]]) -> None:
        self._read = read
        self._lock = threading.Lock()
        self._database: sqlite3.Connection | None = None
        self._index: _NearIndex | None = None

    def look_up(self, keys: Collection[bytes]) -> Iterator[tuple[bytes, Entry]]:
        for key in keys:
            with self._lock:
                rows = self._open().execute(_LOOK_UP, (key,)).fetchall()
            yield from ((key, Entry(*row)) for row in rows)

    def near(self, text: str, source: str, target: str, limit: int) -> list[Entry]:
        with self._lock:
            self._index = self._index or _NearIndex(self._open())
            found = near_matches(self._index, text, source, target, limit=limit)
        return [each.found.entry for each in found]

    def pairs(self) -> set[tuple[str, str]]:
        """The source and target languages of the entries."""
        with self._lock:
            rows = self._open().execute(
                "SELECT DISTINCT source_language, target_language FROM entries"
            )
            return {(normalise_code(source), normalise_code(target)) for source, target in rows}

    def _open(self) -> sqlite3.Connection:
        if self._database is None:
            # Without a name, SQLite keeps a file that no other process sees, and deletes it.
            database = sqlite3.connect("", check_same_thread=False)
            weakref.finalize(self, database.close)
            try:
                self._fill(database)
            except sqlite3.OperationalError as error:
                raise InputError(
                    f"cannot index the memory in the temporary folder: {error}"
                ) from None
            self._database = database
        return self._database

    def _fill(self, database: sqlite3.Connection) -> None:
        database.executescript(_SCHEMA)
        entries = enumerate(self._read())
        while rows := list(islice(entries, _ROWS_AT_ONCE)):
            database.executemany(
                "INSERT INTO entries VALUES (?, ?, ?, ?, ?)", [(id, *entry) for id, entry in rows]
            )
            keys = [
                (*place, variety_of(*each[:2]), id, not position)
                for id, each in rows
                for position, place in enumerate(places_of(each))
            ]
            database.executemany("INSERT INTO all_keys VALUES (?, ?, ?, ?, ?)", keys)
        database.executescript(_INDEX)


class _Found(NamedTuple):
    entry: Entry


class _NearIndex:
    """An `IndexedMemory` of the entries that no later one has replaced."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self.size: int = database.execute("SELECT count(*) FROM entries").fetchone()[0]
        database.execute(_BLOCKS)
        words = NewWords()
        for id, source, target, text in database.execute(_CURRENT):
            words.add(id, pair_of(source, target), words_of(text))
            if len(words) > WORDS_AT_ONCE:
                self._add(words)
        self._add(words)

    def blocks(self, segments: Sequence[int], buckets: Iterable[int]) -> Blocks:
        query = "SELECT data FROM blocks WHERE segment = ? AND bucket = ?"
        places = product(segments, buckets)
        return {at: data for at in places for (data,) in self._database.execute(query, at)}

    def numbered(self, numbers: Sequence[int]) -> list[_Found]:
        query = "SELECT source_language, target_language, source, target FROM entries WHERE id = ?"
        rows = (self._database.execute(query, (id,)).fetchone() for id in sorted(numbers))
        return [_Found(Entry(*row)) for row in rows]

    def _add(self, words: NewWords) -> None:
        for new in words.take():
            block = self.blocks([new.segment], [new.bucket]).get((new.segment, new.bucket), b"")
            row = new.segment, new.bucket, new.merged_with(block)
            self._database.execute("REPLACE INTO blocks VALUES (?, ?, ?)", row)


class FileMemories:
    """Keeps the memories last used, each for as long as its files stay the same."""

    def __init__(self) -> None:
        self._open = lru_cache(_MEMORIES_KEPT)(
            lambda files, source, targets, _: FileMemory(partial(_read, files, source, targets))
        )

    def get(self, names: Sequence[str], source: str, target: str) -> FileMemory:
        files = list(map(_as_files, group_names(names)))
        paths = [p for each in files for p in (each.path, *each.translations([target]).values())]
        paths += [inner for path in paths if path.is_dir() for inner in sorted(path.rglob("*"))]
        try:
            versions = tuple((s.st_ino, s.st_mtime_ns, s.st_size) for s in map(Path.stat, paths))
        except OSError as error:
            raise InputError(f"cannot read {error.filename}: {error.strerror}") from None
        # TMX always names its languages, so one index of it serves every target.
        is_labelled = all(each.path.suffix.lower() == ".tmx" for each in files)
        source = source if any(each.translation for each in files) else ""
        absolute = tuple(MemoryFiles(a.absolute(), b and b.absolute()) for a, b in files)
        return self._open(absolute, source, () if is_labelled else (target,), versions)


def _as_files(files: MemoryFiles | str) -> MemoryFiles:
    if isinstance(files, str):
        raise InputError(f"{files} is stored on a server; export it, and name that file")
    return files


def _read(files: Sequence[MemoryFiles], source: str, targets: Sequence[str]) -> Iterator[Entry]:
    for each in files:
        yield from each.entries(source, targets)
