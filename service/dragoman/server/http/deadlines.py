"""Ends a request's work at its deadline, or when its client leaves."""

import asyncio
import time

from starlette.requests import Request

from dragoman.server.http.refusals import ClientLeftError, RefusalError

_ROUND_SECONDS = 0.05


class Deadlines:
    """Looks at all work in progress in rounds, so that no request pays for a timer of its own."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.running: set[Deadline] = set()
        self.is_watching = False

    def watch(self) -> None:
        self.is_watching = True
        asyncio.get_running_loop().call_later(min(_ROUND_SECONDS, self.seconds), self._make_round)

    def _make_round(self) -> None:
        self.is_watching, now = False, time.monotonic()
        for deadline in self.running:
            deadline.check(now)
        if self.running:
            self.watch()


class Deadline:
    """Cancels a block as `asyncio.timeout` does, and also once the client has left."""

    _refusal: RefusalError | None = None
    _listener: asyncio.Task[None] | None = None

    def __init__(self, deadlines: Deadlines, request: Request) -> None:
        self._deadlines, self._request = deadlines, request

    def __enter__(self) -> None:
        task, deadlines = asyncio.current_task(), self._deadlines
        assert task is not None
        self._task, self._end = task, time.monotonic() + deadlines.seconds
        deadlines.running.add(self)
        if not deadlines.is_watching:
            deadlines.watch()

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._deadlines.running.remove(self)
        if self._listener:
            self._listener.cancel()
        # If the task has been cancelled from elsewhere too, that goes on.
        if self._refusal and not self._task.uncancel() and kind is asyncio.CancelledError:
            raise self._refusal from None

    def check(self, now: float) -> None:
        if self._refusal:
            return
        if self._has_client_left():
            self._refusal = ClientLeftError()
        elif now >= self._end:
            limit = f"the deadline of {self._deadlines.seconds:g} s"
            self._refusal = RefusalError(504, f"not finished within {limit}; send less at a time")
        if self._refusal:
            self._task.cancel()

    def _has_client_left(self) -> bool:
        if connection := self._request.scope.get("connection"):
            return bool(connection.is_lost)
        # Behind Ray, only ASGI's own way will tell.
        self._listener = self._listener or asyncio.create_task(self._wait_for_disconnect())
        return self._listener.done()

    async def _wait_for_disconnect(self) -> None:
        while (await self._request.receive())["type"] != "http.disconnect":
            pass
