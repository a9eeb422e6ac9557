"""Lets long work on threads stop when its caller has gone, and take turns with other long work.

Python runs one thread at a time, so parsing six documents at once finishes none of them sooner. It
only makes the event loop and the engine queue behind six threads whenever they want to run.
"""

import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextvars import ContextVar
from typing import Generic, TypeVar

T = TypeVar("T")

_TURN_SECONDS = 0.02  # work that is done within its first turn never waits for other work
_HAND_OVER_SECONDS = 0.0002  # a lock is not fair: without a pause, its holder would get it back

_turn = threading.Lock()
_current: ContextVar["StoppableWork[object] | None"] = ContextVar("work", default=None)


def checkpoint() -> None:
    """Let other long work have a turn, or raise `CancelledError` if this work has been stopped.

    Call it often in any long loop.
    """
    if (work := _current.get()) is not None:
        work.pause_if_due()


class StoppableWork(Generic[T]):
    """A function to run on a thread, which can be stopped at its checkpoints from any other."""

    def __init__(self, function: Callable[[], T]) -> None:
        self._function = function
        self._stopped = False
        self._has_turn = False
        self._turn_ends = 0.0

    def stop(self) -> None:
        self._stopped = True

    def run(self) -> T:
        self._turn_ends = time.thread_time() + _TURN_SECONDS
        token = _current.set(self)  # type: ignore[arg-type]
        try:
            self.pause_if_due()
            return self._function()
        finally:
            _current.reset(token)
            self._give_up_turn()

    def pause_if_due(self) -> None:
        if not self._stopped and time.thread_time() > self._turn_ends:
            if self._has_turn:
                self._give_up_turn()
                time.sleep(_HAND_OVER_SECONDS)
            self._has_turn = _turn.acquire()
            self._turn_ends = time.thread_time() + _TURN_SECONDS
        if self._stopped:
            raise CancelledError

    def _give_up_turn(self) -> None:
        if self._has_turn:
            self._has_turn = False
            _turn.release()
