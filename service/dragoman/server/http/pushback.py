"""Paces refusals, so that clients which ask again at once cannot take the cores from translating.

A client that waits for its reply cannot ask again before it has it. So holding a 429 back costs a
timer, and saves all the requests that the client would have made meanwhile.
"""

import asyncio
import time
from collections.abc import Callable

from cachetools import LRUCache

# A refusal takes about 0.1 ms, so an allowance is a few hundredths of a core.
_REFUSALS_A_SECOND = 250  # and as many at once
_LONGEST_HOLD_SECONDS = 3  # some clients give up after 5
_MOST_HELD = 8192  # clients that don't wait for replies would otherwise use up the open files
_MOST_CLIENTS = 65_536

Client = tuple[str, int]  # an address and a port, which is 0 behind a proxy


class Pushback:
    """Connections that ask before their `Retry-After` is over share one allowance of refusals.

    All others share their address's, which paces a client that connects anew for each request.
    """

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._not_before = LRUCache[Client, float](_MOST_CLIENTS)
        self._used_until = LRUCache[str | None, float](_MOST_CLIENTS)
        self._held = 0

    async def hold(self, client: Client, retry_after: float) -> None:
        if self._held < _MOST_HELD and (seconds := self.seconds_to_hold(client, retry_after)):
            self._held += 1
            try:
                await asyncio.sleep(seconds)
            finally:
                self._held -= 1

    def seconds_to_hold(self, client: Client, retry_after: float) -> float:
        now = self._clock()
        allowance = None if now < self._not_before.get(client, now) else client[0]
        turn = max(self._used_until.get(allowance, 0.0), now - 1)
        turn = min(turn + 1 / _REFUSALS_A_SECOND, now + _LONGEST_HOLD_SECONDS)
        self._used_until[allowance] = turn
        self._not_before[client] = max(turn, now) + retry_after
        return max(turn - now, 0.0)
