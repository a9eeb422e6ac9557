"""Ends a request's work at its deadline, or when its client leaves."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.requests import Request

from dragoman.server.http.refusals import CLIENT_LEFT, RefusalError


@asynccontextmanager
async def while_awaited(request: Request, deadline: float) -> AsyncIterator[None]:
    """Cancels the block at the deadline, which a client that leaves brings forward to now."""
    timeout = asyncio.timeout(deadline)

    async def watch_client() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass
        if not timeout.expired():
            timeout.reschedule(0)

    watcher = asyncio.create_task(watch_client())
    try:
        async with timeout:
            yield
    except TimeoutError:
        if not timeout.expired():
            raise
        if watcher.done():
            raise RefusalError(CLIENT_LEFT, "the client closed the connection") from None
        message = f"not finished within the deadline of {deadline:g} s; send less at a time"
        raise RefusalError(504, message) from None
    finally:
        watcher.cancel()
