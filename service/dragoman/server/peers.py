"""What the processes of one server share, so that its limits and its state hold for the whole.

It lies in memory that all of them map. Each process writes only its own place in a column, so those
need no lock, and the supervisor clears the place of one that dies. A lone process has the same
columns in private memory.
"""

import mmap
import os
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from enum import IntEnum
from hashlib import blake2b
from typing import Literal, Protocol, get_args

from cachetools import LRUCache

PoolName = Literal["short", "long", "bodies", "uploaded files", "uploaded fields"]
TableName = Literal["rates", "wrong keys", "proven keys", "usage"]

_STATE_COLUMNS = 6
_COLUMNS = _STATE_COLUMNS + len(get_args(PoolName))
_ENTRIES = 65_536  # of a table
_WAYS = 8  # the entries in which one key may lie
_TABLE_BYTES = 16 * _ENTRIES


class Phase(IntEnum):
    LOADING = 0
    SERVING = 1
    DRAINING = 2
    ABANDONING = 3  # after a second signal


class Table(Protocol):
    """Numbers by key. When it is full it forgets some, so it is only for what may be forgotten."""

    def get(self, key: str, default: float, /) -> float: ...
    def __setitem__(self, key: str, value: float, /) -> None: ...


class Peers:
    def __init__(self, count: int = 1, place: int = 0, file: int | None = None) -> None:
        """`file` is a descriptor of the same file in each process. It starts empty."""
        self.count, self.place, self._file = count, place, file
        head = 8 * (1 + _COLUMNS * count)
        if file is None:
            memory = memoryview(bytearray(head))
        else:
            os.ftruncate(file, size := head + _TABLE_BYTES * len(get_args(TableName)))
            memory = memoryview(mmap.mmap(file, size))
        self._phase, self._tables = memory[:8].cast("q"), memory[head:]
        numbers = memory[8:head].cast("q")
        self._columns = [numbers[n * count : (n + 1) * count] for n in range(_COLUMNS)]
        self.process_ids = self._columns[0]  # 0 until the process has loaded its models
        self.connections = self._columns[1]
        self.accepting = self._columns[2]
        self.engines_dead = self._columns[3]
        # By the monotonic clock, which processes share. A process that hangs stops advancing it.
        self._progress_milliseconds = self._columns[4]
        self.unstored_since = self._columns[5]  # `monotonic_ns` of the oldest such usage, or 0

    @property
    def phase(self) -> int:
        return self._phase[0]

    @phase.setter
    def phase(self, phase: Phase) -> None:
        self._phase[0] = phase

    def levels(self, pool: PoolName) -> memoryview:
        """Give the column of what each process uses of a pool."""
        return self._columns[_STATE_COLUMNS + get_args(PoolName).index(pool)]

    def table(self, name: TableName) -> Table:
        """Give a table, to be used while `locked`. Ask for each only once."""
        if self._file is None:
            return LRUCache[str, float](_ENTRIES)
        start = _TABLE_BYTES * get_args(TableName).index(name)
        return _SharedTable(self._tables[start : start + _TABLE_BYTES])

    def locked(self) -> AbstractContextManager[None]:
        return nullcontext() if self._file is None else _file_lock(self._file)

    def join(self) -> None:
        """Say that this process has loaded its models."""
        self.report_engine(alive=True, stalled_seconds=0)
        self.process_ids[self.place] = os.getpid()

    def report_engine(self, *, alive: bool, stalled_seconds: float) -> None:
        self.engines_dead[self.place] = not alive
        self._progress_milliseconds[self.place] = int(1000 * (time.monotonic() - stalled_seconds))

    def stalled_seconds(self, place: int) -> float:
        return time.monotonic() - self._progress_milliseconds[place] / 1000

    def others(self) -> list[int]:
        """Give the places of the other processes that have loaded their models."""
        return [n for n, loaded in enumerate(self.process_ids) if loaded and n != self.place]

    def is_another_less_busy(self) -> bool:
        """Whether another process that accepts has clearly fewer connections."""
        own = self.connections[self.place]
        rivals = zip(self.accepting, self.connections, strict=True)
        return any(accepting and theirs < own - 1 - own // 8 for accepting, theirs in rivals)

    def clear(self, place: int) -> None:
        for column in self._columns:
            column[place] = 0


@contextmanager
def _file_lock(file: int) -> Iterator[None]:
    """Lock the file. Unlike a semaphore, this is released if its process is killed."""
    os.lockf(file, os.F_LOCK, 1)
    try:
        yield
    finally:
        os.lockf(file, os.F_ULOCK, 1)


class _SharedTable:
    """A set-associative hash table, in which a new key displaces the least number of its set.

    The numbers are moments or amounts, so that is the one that matters least.
    """

    def __init__(self, memory: memoryview) -> None:
        self._digests = memory[: 8 * _ENTRIES].cast("Q")
        self._numbers = memory[8 * _ENTRIES :].cast("d")

    def get(self, key: str, default: float, /) -> float:
        digest, ways = _locate(key)
        return next((self._numbers[n] for n in ways if self._digests[n] == digest), default)

    def __setitem__(self, key: str, value: float, /) -> None:
        digest, ways = _locate(key)
        own = [n for n in ways if self._digests[n] == digest]
        entry = own[0] if own else min(ways, key=self._numbers.__getitem__)
        self._digests[entry], self._numbers[entry] = digest, value


def _locate(key: str) -> tuple[int, range]:
    digest = int.from_bytes(blake2b(key.encode(errors="surrogatepass"), digest_size=8).digest())
    first = digest % (_ENTRIES // _WAYS) * _WAYS
    return digest, range(first, first + _WAYS)
