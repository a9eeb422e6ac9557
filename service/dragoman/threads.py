"""Takes heavy work off the event loop."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

T = TypeVar("T")


async def off_the_loop(work: Callable[[], T]) -> T:
    """Like `asyncio.to_thread`, except that a cancelled caller waits for work that has begun.

    A thread cannot be stopped. If its request gave up its place in the queue at once, a client
    could fill every thread by sending documents and disconnecting.
    """
    wanted = True
    job = asyncio.get_running_loop().run_in_executor(None, lambda: [work()] if wanted else [])
    try:
        return (await asyncio.shield(job))[0]
    except asyncio.CancelledError:
        wanted = False
        with suppress(Exception):
            await job
        raise
