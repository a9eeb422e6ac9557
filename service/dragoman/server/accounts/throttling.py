"""Slows callers down: those who send too many requests, and those who send wrong keys."""

import asyncio
import math
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any

from dragoman.server.http.refusals import RefusalError

_MAX_CALLERS = 65_536

_FREE_WRONG_KEYS = 10
_SECONDS_FOR_A_KEY = 1
_LONGEST_WAIT_SECONDS = 3


class RateLimiter:
    """A token bucket for each caller, which holds a minute's requests and refills evenly."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._buckets: OrderedDict[str, tuple[float, float]] = OrderedDict()  # tokens, and when

    def take(self, caller: str, per_minute: int) -> None:
        now, per_second = self._clock(), per_minute / 60
        tokens, then = self._buckets.get(caller, (per_minute, now))
        tokens = min(per_minute, tokens + (now - then) * per_second)
        _remember(self._buckets, caller, (tokens - 1 if tokens >= 1 else tokens, now))
        if tokens < 1:
            raise RefusalError(
                429,
                f"the rate limit is {per_minute:,} requests a minute",
                retry_after=math.ceil((1 - tokens) / per_second),
            )


class WrongKeyLimiter:
    """After an address's first few wrong keys, checks only one new key a second from it.

    The wait comes before the check, so a right guess is no quicker than a wrong one. A key that the
    address has already used well doesn't wait, so one bad client can't shut out its neighbours.
    """

    def __init__(self) -> None:
        self._busy_until: OrderedDict[str, float] = OrderedDict()
        self._proven: OrderedDict[tuple[str, bytes], None] = OrderedDict()

    async def wait_for_turn(self, address: str, digest: bytes) -> None:
        if (address, digest) in self._proven:
            return
        now = time.monotonic()
        busy_until = max(now, self._busy_until.get(address, now)) + _SECONDS_FOR_A_KEY
        wait = busy_until - now - _FREE_WRONG_KEYS * _SECONDS_FOR_A_KEY
        if wait > _LONGEST_WAIT_SECONDS:
            message = "too many wrong keys have come from this address; try again shortly"
            raise RefusalError(429, message, retry_after=math.ceil(wait))
        _remember(self._busy_until, address, busy_until)
        if wait > 0:
            await asyncio.sleep(wait)

    def accepted(self, address: str, digest: bytes) -> None:
        if (address, digest) not in self._proven:
            _remember(self._proven, (address, digest), None)
            if address in self._busy_until:
                self._busy_until[address] -= _SECONDS_FOR_A_KEY

    def refused(self, address: str, digest: bytes) -> None:
        self._proven.pop((address, digest), None)  # it has been revoked


def _remember(recent: OrderedDict[Any, Any], key: Hashable, value: object) -> None:
    recent[key] = value
    recent.move_to_end(key)
    if len(recent) > _MAX_CALLERS:
        recent.popitem(last=False)
