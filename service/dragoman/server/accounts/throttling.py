"""Slows callers down: those who send too many requests, and those who send wrong keys."""

import asyncio
import math
import time
from collections.abc import Callable

from dragoman.server.http.refusals import RefusalError
from dragoman.server.peers import Peers

_ROUNDING_SECONDS = 1e-6

_FREE_WRONG_KEYS = 10
_SECONDS_FOR_A_KEY = 1
_LONGEST_WAIT_SECONDS = 3


class RateLimiter:
    """A token bucket for each caller, which holds a minute's requests and refills evenly.

    Only the moment at which a bucket will be full again is kept.
    """

    def __init__(self, peers: Peers, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._peers = peers
        self._full_at = peers.table("rates")

    def take(self, caller: str, per_minute: int) -> None:
        bucket = f"{per_minute} {caller}"  # so that a new limit holds at once
        with self._peers.locked():
            now = self._clock()
            full_at = max(now, self._full_at.get(bucket, now)) + 60 / per_minute
            if (wait := full_at - now - 60 - _ROUNDING_SECONDS) <= 0:
                self._full_at[bucket] = full_at
                return
        message = f"the rate limit is {per_minute:,} requests a minute"
        raise RefusalError(429, message, code="rate_limited", retry_after=math.ceil(wait))


class WrongKeyLimiter:
    """After an address's first few wrong keys, checks only one new key a second from it.

    The wait comes before the check, so a right guess is no quicker than a wrong one. A key that the
    address has already used well doesn't wait, so one bad client can't shut out its neighbours.
    """

    def __init__(self, peers: Peers) -> None:
        self._peers = peers
        self._busy_until = peers.table("wrong keys")
        self._proven_at = peers.table("proven keys")

    def is_proven(self, address: str, digest: bytes) -> bool:
        return self._proven_at.get(f"{address} {digest.hex()}", 0.0) > 0  # one read needs no lock

    async def wait_for_turn(self, address: str) -> None:
        with self._peers.locked():
            now = time.monotonic()
            busy_until = max(now, self._busy_until.get(address, now)) + _SECONDS_FOR_A_KEY
            wait = busy_until - now - _FREE_WRONG_KEYS * _SECONDS_FOR_A_KEY
            if wait > _LONGEST_WAIT_SECONDS:
                message = "too many wrong keys have come from this address; try again shortly"
                raise RefusalError(
                    429, message, code="too_many_wrong_keys", retry_after=math.ceil(wait)
                )
            self._busy_until[address] = busy_until
        if wait > 0:
            await asyncio.sleep(wait)

    def accepted(self, address: str, digest: bytes) -> None:
        """Note that a key which waited for its turn was right, and give the turn back."""
        with self._peers.locked():
            self._proven_at[f"{address} {digest.hex()}"] = time.monotonic()
            self._busy_until[address] = self._busy_until.get(address, 0.0) - _SECONDS_FOR_A_KEY

    def revoked(self, address: str, digest: bytes) -> None:
        with self._peers.locked():
            self._proven_at[f"{address} {digest.hex()}"] = 0.0
