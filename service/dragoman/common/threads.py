"""Passes work between the event loop and other threads."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from typing import TypeVar

T = TypeVar("T")
U = TypeVar("U")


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
