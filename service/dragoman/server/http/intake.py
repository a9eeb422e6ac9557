"""Keeps each turn of the event loop short, however many requests arrive in it.

A probe needs a few turns. If one turn could start a thousand translations, it would wait seconds.
"""

import asyncio
import time
from collections import deque
from collections.abc import Callable

_TURN_SECONDS = 0.005
_FEWEST_STARTS, _MOST_STARTS = 4, 32  # in a turn
_REFUSALS_A_START = 3
_LONGEST_WAIT_SECONDS = 3  # in a flood, a refusal would be held back for as long

_Start = Callable[[], None]


class Intake:
    """Starts requests in the order of their arrival, as many in each turn as keep it short.

    Where Python and not the engine is the limit, this is the queue that grows. What would wait too
    long in it is surplus, and goes into a quicker line, to be refused.
    """

    def __init__(self) -> None:
        self._waiting: deque[_Start] = deque()
        self._surplus: deque[_Start] = deque()
        self._starts = _MOST_STARTS // 2
        self._seconds_each = 0.0  # a moving mean, since the lines were last empty
        self._turn_began: float | None = None  # if the last turn left some waiting

    def add(self, start: _Start) -> bool:
        """Put a request in line, and tell whether it is surplus."""
        if not (self._waiting or self._surplus):
            self._seconds_each, self._turn_began = 0.0, None
            asyncio.get_running_loop().call_soon(self._take_turn)
        is_surplus = len(self._waiting) * self._seconds_each > _LONGEST_WAIT_SECONDS
        (self._surplus if is_surplus else self._waiting).append(start)
        return is_surplus

    def _take_turn(self) -> None:
        began, self._turn_began = self._turn_began, time.monotonic()
        if began is not None:
            each = (self._turn_began - began) / self._starts
            self._seconds_each += (each - self._seconds_each) / 16
            fitting = int(_TURN_SECONDS / max(each, _TURN_SECONDS / _MOST_STARTS))
            self._starts = max(fitting, _FEWEST_STARTS)
        try:
            for line, share in ((self._waiting, 1), (self._surplus, _REFUSALS_A_START)):
                for _ in range(min(len(line), share * self._starts)):
                    line.popleft()()
        finally:
            if self._waiting or self._surplus:
                asyncio.get_running_loop().call_soon(self._take_turn)
