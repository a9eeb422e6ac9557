"""Bounds the work that has been accepted, counted in characters so that it needs no tokenising."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Iterator
from contextlib import AbstractContextManager, asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from typing import Self

from dragoman.server.http.refusals import RefusalError

# On either device this is a few minutes of work, which is well inside the default deadline.
DEFAULT_QUEUE_CHARACTERS = {"cpu": 500_000, "cuda": 8_000_000}

SHORT_REQUEST_CHARACTERS = 2_000
_SHORT_SHARE = 1 / 8
_ITEM_CHARACTERS = 16  # even a text of one letter takes a place in a batch for a few steps
_FREE_BYTES = 32_768
_SMALL_FILE_BYTES = 65_536
_FILES_AT_ONCE = 8  # each takes memory while it is read


@dataclass
class Pool:
    """Admits any request while it has any room, so that small ones cannot shut out large ones.

    It can therefore run over by one request, and an idle server accepts whatever its limits allow.
    """

    name: str
    capacity: int
    retry_after: int
    used: int = 0
    held: Counter[str] = field(default_factory=Counter)  # what reservations use, by holder

    @property
    def full(self) -> bool:
        return self.used >= self.capacity

    def refusal(self) -> RefusalError:
        message = f"the queue for {self.name} requests is full; try again in {self.retry_after} s"
        return RefusalError(429, message, retry_after=self.retry_after)

    @contextmanager
    def reserve(self, amount: int) -> Iterator[None]:
        if self.full:
            raise self.refusal()
        self.used += amount
        try:
            yield
        finally:
            self.used -= amount


class Reservation:
    """A share of a pool for a body that is still arriving. Its first bytes are free.

    A `holder` may take only as much as it leaves free, so that none can fill the pool alone.
    """

    def __init__(self, pool: Pool, holder: str = "") -> None:
        self._pool = pool
        self._holder = holder
        self._amount = 0

    def grow_to(self, size: int) -> None:
        if (more := size - _FREE_BYTES - self._amount) > 0:
            pool = self._pool
            own = pool.held[self._holder] if self._holder else 0
            if own >= pool.capacity - pool.used:
                raise pool.refusal()
            pool.used += more
            pool.held[self._holder] += more
            self._amount += more

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._amount:
            self._pool.used -= self._amount
            self._pool.held -= Counter({self._holder: self._amount})


class FileTurns:
    """Lets each caller have one large file and one small one read at a time."""

    def __init__(self) -> None:
        self._lanes: defaultdict[tuple[str, bool], asyncio.Lock] = defaultdict(asyncio.Lock)
        self._places = asyncio.Semaphore(_FILES_AT_ONCE)

    @asynccontextmanager
    async def take(self, caller: str, size: int) -> AsyncIterator[None]:
        async with self._lanes[caller, size > _SMALL_FILE_BYTES], self._places:
            yield


class Admission:
    """Sorts requests into two pools, so that no number of long ones keeps short ones out."""

    def __init__(self, characters: int) -> None:
        kept = max(1, int(characters * _SHORT_SHARE))
        self.short = Pool("short", kept, retry_after=1)
        self.long = Pool("long", max(1, characters - kept), retry_after=5)

    @property
    def pools(self) -> tuple[Pool, Pool]:
        return self.short, self.long

    def reserve(self, characters: int, items: int) -> AbstractContextManager[None]:
        work = characters + _ITEM_CHARACTERS * max(1, items)
        pool = self.short if work <= SHORT_REQUEST_CHARACTERS else self.long
        return pool.reserve(work)
