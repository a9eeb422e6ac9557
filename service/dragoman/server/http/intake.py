"""Keeps each turn of the event loop short, however many requests arrive in it.

A probe needs a few turns. If one turn could start a thousand translations, it would wait seconds.
"""

import asyncio
import time
from collections import deque
from collections.abc import Callable

# Each is a few milliseconds of Python.
_STARTS_A_TURN = 12
_REFUSALS_A_TURN = 36
_LONGEST_WAIT_SECONDS = 1

_Start = Callable[[], None]


class Intake:
    """Starts requests in the order of their arrival, a few in each turn.

    Where Python and not the engine is the limit, this is the queue that grows. What would wait too
    long in it is surplus, and goes into a quicker line, to be refused.
    """

    def __init__(self) -> None:
        self._waiting: deque[_Start] = deque()
        self._surplus: deque[_Start] = deque()
        self._turn_seconds = 0.0  # a moving mean, since the lines were last empty
        self._turn_began = 0.0

    def add(self, start: _Start) -> bool:
        """Put a request in line, and tell whether it is surplus."""
        if not (self._waiting or self._surplus):
            self._turn_seconds, self._turn_began = 0.0, time.monotonic()
            asyncio.get_running_loop().call_soon(self._take_turn)
        wait = len(self._waiting) // _STARTS_A_TURN * self._turn_seconds
        is_surplus = wait > _LONGEST_WAIT_SECONDS
        (self._surplus if is_surplus else self._waiting).append(start)
        return is_surplus

    def _take_turn(self) -> None:
        now = time.monotonic()
        self._turn_seconds += (now - self._turn_began - self._turn_seconds) / 8
        self._turn_began = now
        try:
            for line, most in ((self._waiting, _STARTS_A_TURN), (self._surplus, _REFUSALS_A_TURN)):
                for _ in range(min(len(line), most)):
                    line.popleft()()
        finally:
            if self._waiting or self._surplus:
                asyncio.get_running_loop().call_soon(self._take_turn)
