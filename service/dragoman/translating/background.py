"""Runs work that outlives the request that began it, such as a download."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")


def in_background(work: Callable[[], T]) -> Future[T]:
    """Run work on a thread of its own, which does not keep the process from exiting."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()  # from now on, nobody who waits can cancel it

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, name="dragoman-background", daemon=True).start()
    return future


async def shared_result(future: Future[T]) -> T:
    """Wait for work that others wait for too. It goes on if this caller is cancelled."""
    return future.result() if future.done() else await asyncio.wrap_future(future)
