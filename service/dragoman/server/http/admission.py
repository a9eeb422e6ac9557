"""Bounds the work that has been accepted, counted in characters so that it needs no tokenising."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Self

from dragoman.server.http.refusals import RefusalError
from dragoman.server.peers import Peers, PoolName

# On either device this is a few minutes of work, which is well inside the default deadline.
DEFAULT_QUEUE_CHARACTERS = {"cpu": 500_000, "cuda": 8_000_000}

SHORT_REQUEST_CHARACTERS = 2_000
_SHORT_SHARE = 1 / 8
_ITEM_CHARACTERS = 16  # even a text of one letter takes a place in a batch for a few steps
FREE_BYTES = 32_768
_SMALL_FILE_BYTES = 65_536
_FILES_AT_ONCE = 8  # each takes memory while it is read


class Pool:
    """Admits any request while it has any room, so that small ones cannot shut out large ones.

    It can therefore run over by one request, and an idle server accepts whatever its limits allow.
    All of a server's processes fill the same pool.
    """

    def __init__(
        self, name: str, capacity: int, retry_after: int, peers: Peers, column: PoolName
    ) -> None:
        self.name = name
        self.capacity = capacity
        self.retry_after = retry_after
        self.held: Counter[str] = Counter()  # what this process's reservations use, by holder
        self._levels, self._place = peers.levels(column), peers.place

    @property
    def used(self) -> int:
        return sum(self._levels)

    @property
    def full(self) -> bool:
        return sum(self._levels) >= self.capacity

    def add(self, amount: int) -> None:
        self._levels[self._place] += amount

    def refusal(self) -> RefusalError:
        message = f"the queue for {self.name} requests is full; try again in {self.retry_after} s"
        return RefusalError(429, message, retry_after=self.retry_after)


class Reservation:
    """A share of a pool for a body that is still arriving. Its first bytes are free.

    A `holder` may take only as much as it leaves free, so that none can fill the pool alone.
    """

    def __init__(self, pool: Pool, holder: str = "") -> None:
        self._pool = pool
        self._holder = holder
        self._amount = 0

    def grow_to(self, size: int) -> None:
        if (more := size - FREE_BYTES - self._amount) > 0:
            pool = self._pool
            own = pool.held[self._holder] if self._holder else 0
            if own >= pool.capacity - pool.used:
                raise pool.refusal()
            pool.add(more)
            pool.held[self._holder] += more
            self._amount += more

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._amount:
            self._pool.add(-self._amount)
            self._pool.held -= Counter({self._holder: self._amount})


class FileTurns:
    """Lets each caller have one large file and one small one read at a time."""

    def __init__(self, at_once: int = _FILES_AT_ONCE) -> None:
        self._lanes: defaultdict[tuple[str, bool], asyncio.Lock] = defaultdict(asyncio.Lock)
        self._places = asyncio.Semaphore(at_once)

    @asynccontextmanager
    async def take(self, caller: str, size: int) -> AsyncIterator[None]:
        async with self._lanes[caller, size > _SMALL_FILE_BYTES], self._places:
            yield


class Admission:
    """Sorts requests into two pools, so that no number of long ones keeps short ones out."""

    def __init__(self, characters: int, peers: Peers) -> None:
        kept = max(1, int(characters * _SHORT_SHARE))
        self.short = Pool("short", kept, 1, peers, "short")
        self.long = Pool("long", max(1, characters - kept), 5, peers, "long")

    @property
    def pools(self) -> tuple[Pool, Pool]:
        return self.short, self.long

    def take(self, characters: int, items: int) -> tuple[Pool, int]:
        """Give a request's pool and the amount that it has taken of that, or refuse it."""
        work = characters + _ITEM_CHARACTERS * (items or 1)
        pool = self.short if work <= SHORT_REQUEST_CHARACTERS else self.long
        if pool.full:
            raise pool.refusal()
        pool.add(work)
        return pool, work
