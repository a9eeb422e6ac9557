"""Counts each caller's characters, and holds callers to their monthly quotas."""

import asyncio
import math
import time
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from dragoman.database.records import month_of
from dragoman.server.accounts.key_ring import ANYONE, Caller
from dragoman.server.http.refusals import QuotaError
from dragoman.server.storage import DatabaseAccess, SharedCall

_GATHER_SECONDS = 0.1  # counts without a quota are written together, and no request waits for it
_FRESH_SECONDS = 0.25  # how long the totals are trusted, to which other replicas add
_OPENING_SECONDS = 3


class UsageMeter:
    """Counts in memory and writes behind, so that it goes on while the database is away."""

    def __init__(self, storage: DatabaseAccess) -> None:
        self._storage = storage
        self._stored: dict[tuple[str, str], int] = {}  # by month and caller, as last read
        self._read_at = -math.inf
        self._unwritten: Counter[tuple[str, str]] = Counter()
        self._reserved: Counter[str] = Counter()  # for requests in progress
        self._gathering: asyncio.TimerHandle | None = None
        self._syncing = SharedCall(self._sync, "record usage")

    def count(self, caller: Caller, characters: int) -> None:
        self._unwritten[month_of(time.time()), caller.name] += characters
        if self._gathering is None:
            loop = asyncio.get_running_loop()
            self._gathering = loop.call_later(_GATHER_SECONDS, self._write_behind)

    @asynccontextmanager
    async def reserving(self, caller: Caller, characters: int) -> AsyncIterator[None]:
        """Refuses work that would pass the quota. What the block counts is stored at its end."""
        if caller.quota is None:
            yield
            return
        if time.monotonic() - self._read_at > _FRESH_SECONDS:
            await self._syncing.wait()
        used = self._used(caller) + self._reserved[caller.name]
        if used + characters > caller.quota:
            raise QuotaError(characters, used, caller.quota)
        self._reserved[caller.name] += characters
        try:
            yield
        finally:
            self._reserved[caller.name] -= characters
        await self._syncing.wait()

    async def report(self, caller: Caller) -> int:
        """Gives the caller's characters of this month, having stored them."""
        await self._syncing.wait(_OPENING_SECONDS)
        return self._used(caller)

    async def flush(self) -> None:
        if self._is_worth_writing():
            await self._syncing.wait(_OPENING_SECONDS)

    def _used(self, caller: Caller) -> int:
        key = month_of(time.time()), caller.name
        return self._stored.get(key, 0) + self._unwritten[key]

    def _write_behind(self) -> None:
        self._gathering = None
        if self._is_worth_writing():
            self._syncing.start()

    def _is_worth_writing(self) -> bool:
        """A server without keys does not create a database for its count alone."""
        has_keys = any(name != ANYONE.name for _, name in self._unwritten)
        return bool(self._unwritten) and (has_keys or self._storage.in_use)

    async def _sync(self) -> None:
        if counts := +self._unwritten:
            await self._storage.run(lambda database: database.usage.add(counts))
            self._unwritten -= counts
            self._stored = dict(Counter(self._stored) + counts)
        began, month = time.monotonic(), month_of(time.time())
        totals = await self._storage.run(lambda database: database.usage.of_month(month))
        self._stored = {(month, name): total for name, total in totals.items()}
        self._read_at = began
