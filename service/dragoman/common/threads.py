"""Passes work between the event loop and other threads."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError, ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

from dragoman.common.turns import StoppableWork

T = TypeVar("T")
U = TypeVar("U")

# Long work sleeps until its turn, and must leave threads for short work. A thread is started only
# when none is idle.
_THREADS = ThreadPoolExecutor(256, "dragoman-text")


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


async def perform(work: Callable[[], T], *, heavy: bool) -> T:
    """Run heavy work on a thread, and light work here, since it is not worth a thread."""
    return await off_the_loop(work) if heavy else work()


def then(future: Future[T], convert: Callable[[T], U]) -> Future[U]:
    """A future of the converted result. Cancelling either of the two cancels the other."""
    converted: Future[U] = Future()
    # Emptied once `future` is done, so that the two don't form a cycle for the collector to find.
    unfinished = [future]

    def pass_on(done: Future[T]) -> None:
        unfinished.clear()
        if done.cancelled():
            converted.cancel()
            return
        with suppress(InvalidStateError):  # cancelled meanwhile
            try:
                converted.set_result(convert(done.result()))
            except Exception as error:
                converted.set_exception(error)

    def cancel_unfinished(_: Future[U]) -> None:
        for each in unfinished:
            each.cancel()

    converted.add_done_callback(cancel_unfinished)
    future.add_done_callback(pass_on)
    return converted
