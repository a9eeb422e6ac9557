"""Passes work between the event loop and other threads."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar
from weakref import WeakValueDictionary

from dragoman.common.turns import StoppableWork

T = TypeVar("T")

# Long work sleeps until its turn, and must leave threads for short work. A thread is started only
# when none is idle.
_THREADS = ThreadPoolExecutor(256, "dragoman-text")
_turns = WeakValueDictionary[asyncio.AbstractEventLoop, asyncio.Lock]()


async def off_the_loop(work: Callable[[], T]) -> T:
    """Like `asyncio.to_thread`, except that cancelling stops the work at its next `checkpoint`.

    The caller waits for that. If its request gave up its place in the queue at once, a client
    could fill every thread by sending documents and disconnecting.
    """
    stoppable = StoppableWork(work)
    job = asyncio.get_running_loop().run_in_executor(_THREADS, stoppable.run)
    try:
        return await asyncio.shield(job)
    except asyncio.CancelledError:
        stoppable.stop()
        with suppress(Exception, asyncio.CancelledError):
            await job
        raise
    finally:
        del job  # or its error and this frame would hold each other, and all that the work read


async def perform(work: Callable[[], T], *, heavy: bool) -> T:
    """Run heavy work on a thread, and light work here, since it is not worth a thread."""
    return await off_the_loop(work) if heavy else work()


async def turn_on_the_loop() -> None:
    """Wait for a turn to do a slice of long work on the event loop.

    The loop polls its sockets between any two turns, however many callers are waiting.
    """
    async with _turns.setdefault(asyncio.get_running_loop(), asyncio.Lock()):
        await asyncio.sleep(0)
