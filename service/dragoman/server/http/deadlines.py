"""Ends a request's work at its deadline, or when its client leaves."""

import asyncio
from types import TracebackType

from starlette.requests import Request

from dragoman.server.http.refusals import ClientLeftError, RefusalError

# Most requests end sooner, and so never pay for a task to watch their client.
_UNWATCHED_SECONDS = 0.05


class Deadline:
    """Cancels a block at the deadline, which a client that leaves brings forward to now."""

    def __init__(self, request: Request, deadline: float) -> None:
        self._request = request
        self._deadline = deadline
        self._timeout = asyncio.timeout(None)
        self._watcher: asyncio.Task[None] | None = None

    async def __aenter__(self) -> None:
        loop = asyncio.get_running_loop()
        await self._timeout.__aenter__()
        delay, end = min(_UNWATCHED_SECONDS, self._deadline), loop.time() + self._deadline
        self._timer = loop.call_later(delay, self._start_watching, end)

    async def __aexit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        at: TracebackType | None,
    ) -> None:
        self._timer.cancel()
        has_left = self._watcher is not None and not self._watcher.cancel()
        try:
            await self._timeout.__aexit__(kind, error, at)
        except TimeoutError:
            if has_left:
                raise ClientLeftError from None
            limit = f"the deadline of {self._deadline:g} s"
            raise RefusalError(504, f"not finished within {limit}; send less at a time") from None

    def _start_watching(self, end: float) -> None:
        self._timeout.reschedule(end)
        self._watcher = asyncio.create_task(self._watch_client())

    async def _watch_client(self) -> None:
        while (await self._request.receive())["type"] != "http.disconnect":
            pass
        if not self._timeout.expired():
            self._timeout.reschedule(0)
