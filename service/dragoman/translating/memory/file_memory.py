"""A memory read from files, and indexed in a temporary database so that it may be of any size."""

import sqlite3
import threading
import weakref
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from pathlib import Path

from dragoman.common.files import open_binary
from dragoman.common.languages import normalise_code
from dragoman.errors import InputError
from dragoman.translating.memory.entries import Entry, places_of
from dragoman.translating.memory.importing import read_entries
from dragoman.translating.memory.varieties import variety_of

_ROWS_AT_ONCE = 1000
_MEMORIES_KEPT = 8
_SCHEMA = """
    PRAGMA journal_mode = OFF;
    CREATE TABLE entries (id INTEGER PRIMARY KEY, source_language, target_language, source, target);
    CREATE TABLE all_keys (key, spelling, variety, entry);
"""
# One sort at the end is far quicker than keeping an index.
_INDEX = """
    CREATE TABLE keys (key, entry, PRIMARY KEY (key, entry)) WITHOUT ROWID;
    INSERT INTO keys SELECT key, max(entry) FROM all_keys GROUP BY key, spelling, variety;
    DROP TABLE all_keys;
"""
_LOOK_UP = """
    SELECT source_language, target_language, source, target FROM entries
    WHERE id IN (SELECT entry FROM keys WHERE key = ?) ORDER BY id
"""


class FileMemory:
    """Reads its files when it is first used. A later entry replaces its like."""

    def __init__(self, paths: Sequence[Path], target: str | None = None) -> None:
        """`target` is the language of a file that names none."""
        self._paths = paths
        self._target = target
        self._lock = threading.Lock()
        self._database: sqlite3.Connection | None = None

    def look_up(self, keys: Collection[bytes]) -> Iterator[tuple[bytes, Entry]]:
        for key in keys:
            with self._lock:
                rows = self._open().execute(_LOOK_UP, (key,)).fetchall()
            yield from ((key, Entry(*row)) for row in rows)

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
        entries = enumerate(self._entries())
        while rows := list(islice(entries, _ROWS_AT_ONCE)):
            database.executemany(
                "INSERT INTO entries VALUES (?, ?, ?, ?, ?)", [(id, *entry) for id, entry in rows]
            )
            keys = [(*at, variety_of(*each[:2]), id) for id, each in rows for at in places_of(each)]
            database.executemany("INSERT INTO all_keys VALUES (?, ?, ?, ?)", keys)
        database.executescript(_INDEX)

    def _entries(self) -> Iterator[Entry]:
        for path in self._paths:
            with open_binary(path) as stream:
                yield from read_entries(stream, str(path), target=self._target)


class FileMemories:
    """Keeps the memories last used, each for as long as its files stay the same."""

    def __init__(self) -> None:
        self._open = lru_cache(_MEMORIES_KEPT)(lambda paths, target, _: FileMemory(paths, target))

    def get(self, paths: tuple[Path, ...], target: str) -> FileMemory:
        try:
            versions = tuple((s.st_ino, s.st_mtime_ns, s.st_size) for s in map(Path.stat, paths))
        except OSError as error:
            raise InputError(f"cannot read {error.filename}: {error.strerror}") from None
        # TMX always names its languages, so one index of it serves every target.
        is_labelled = all(path.suffix.lower() == ".tmx" for path in paths)
        return self._open(
            tuple(map(Path.absolute, paths)), None if is_labelled else target, versions
        )
