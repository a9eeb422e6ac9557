"""Counts each caller's characters, and holds callers to their monthly quotas."""

import asyncio
import math
import os
import time
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from dragoman.database.records import month_of
from dragoman.server.accounts.key_ring import ANYONE, Caller
from dragoman.server.http.refusals import QuotaError
from dragoman.server.peers import Peers
from dragoman.server.storage import DatabaseAccess, SharedCall

_GATHER_SECONDS = 0.1  # counts without a quota are written together, and no request waits for it
_FRESH_SECONDS = 0.25  # how long the totals are trusted, to which other replicas add
_OPENING_SECONDS = 3
_POLL_SECONDS = 0.02


class UsageMeter:
    """Counts in memory and writes behind, so that it goes on while the database is away."""

    def __init__(self, storage: DatabaseAccess, peers: Peers) -> None:
        self._storage = storage
        self._peers = peers
        # By process and caller with a quota: what is reserved, or counted and not yet stored.
        self._pending = peers.table("usage")
        self._stored: dict[tuple[str, str], int] = {}  # by month and caller, as last read
        self._read_at = -math.inf
        self._unwritten: Counter[tuple[str, str]] = Counter()
        self._reserved: Counter[str] = Counter()  # for requests in progress
        self._month = ""  # in which the present gathering began
        self._gathering: asyncio.TimerHandle | None = None
        self._syncing = SharedCall(self._sync, "record usage")

    def count(self, caller: Caller, characters: int) -> None:
        if self._gathering is None:
            self._month = month_of(time.time())
            if not self._peers.unstored_since[self._peers.place]:
                self._peers.unstored_since[self._peers.place] = time.monotonic_ns()
            loop = asyncio.get_running_loop()
            self._gathering = loop.call_later(_GATHER_SECONDS, self._end_gathering)
        self._unwritten[self._month, caller.name] += characters

    @asynccontextmanager
    async def reserving(self, caller: Caller, characters: int) -> AsyncIterator[None]:
        """Holds any quota's characters during the block, and stores the counts after it."""
        if caller.quota is None:
            yield
            return
        await self.reserve(caller, characters)
        try:
            yield
        finally:
            self.release(caller, characters)
        await self.store()

    async def reserve(self, caller: Caller, characters: int) -> None:
        """Refuses work that would pass the caller's quota. Otherwise, `release` must follow."""
        assert caller.quota is not None
        if time.monotonic() - self._read_at > _FRESH_SECONDS:
            await self.store()
        earlier = self._reserved[caller.name]
        if (used := self._used(caller) + earlier) + characters > caller.quota:
            raise QuotaError(characters, used, caller.quota)
        self._reserved[caller.name] += characters
        if self._peers.count == 1:
            return
        try:
            # What the other processes don't hold at this moment, they have stored before our
            # reading begins, or will reserve knowing of ours.
            elsewhere = self._tell_peers(caller.name)
            await self.store()
            earlier = min(earlier, self._reserved[caller.name] - characters)
            if (used := self._used(caller) + earlier + elsewhere) + characters > caller.quota:
                raise QuotaError(characters, used, caller.quota)
        except BaseException:
            self.release(caller, characters)
            raise

    def release(self, caller: Caller, characters: int) -> None:
        self._reserved[caller.name] -= characters
        self._tell_peers(caller.name)

    async def store(self) -> None:
        """Writes the counts and reads the totals, but waits for that only briefly."""
        await self._syncing.wait()

    async def report(self, caller: Caller) -> int:
        """Gives the caller's characters of this month, having stored them."""
        asked_at, peers = time.monotonic_ns(), self._peers

        def is_any_behind() -> bool:
            return any(0 < peers.unstored_since[place] < asked_at for place in peers.others())

        was_behind = is_any_behind()
        await self._syncing.wait(_OPENING_SECONDS)
        if was_behind and not self._syncing.failure:
            give_up = time.monotonic() + _OPENING_SECONDS
            while is_any_behind() and time.monotonic() < give_up:
                await asyncio.sleep(_POLL_SECONDS)
            await self.store()
        return self._used(caller)

    def write_behind(self) -> None:
        if self._gathering is None and self._is_worth_writing():
            self._syncing.start()

    async def flush(self) -> None:
        if self._is_worth_writing():
            await self._syncing.wait(_OPENING_SECONDS)

    def _used(self, caller: Caller) -> int:
        key = month_of(time.time()), caller.name
        return self._stored.get(key, 0) + self._unwritten[key]

    def _tell_peers(self, name: str) -> int:
        """Publish what this process has pending for a caller, and give what the others have."""
        if (peers := self._peers).count == 1:
            return 0
        own = self._reserved[name] + self._unwritten[month_of(time.time()), name]
        with peers.locked():
            self._pending[f"{os.getpid()} {name}"] = own
            others = (f"{peers.process_ids[place]} {name}" for place in peers.others())
            return int(sum(self._pending.get(key, 0) for key in others))

    def _end_gathering(self) -> None:
        self._gathering = None
        self.write_behind()

    def _is_worth_writing(self) -> bool:
        """A server without keys does not create a database for its count alone."""
        has_keys = any(name != ANYONE.name for _, name in self._unwritten)
        return bool(self._unwritten) and (has_keys or self._storage.in_use)

    async def _sync(self) -> None:
        counts, taken_at = +self._unwritten, time.monotonic_ns()
        if counts:
            await self._storage.run(lambda database: database.usage.add(counts))
            self._unwritten -= counts
            self._stored = dict(Counter(self._stored) + counts)
            for _, name in counts:
                self._tell_peers(name)
        self._peers.unstored_since[self._peers.place] = taken_at if +self._unwritten else 0
        began, month = time.monotonic(), month_of(time.time())
        totals = await self._storage.run(lambda database: database.usage.of_month(month))
        self._stored = {(month, name): total for name, total in totals.items()}
        self._read_at = began
