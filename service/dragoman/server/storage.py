"""Reaches the database from the event loop, and opens it only when it is first needed."""

import asyncio
import logging
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import Context
from typing import TYPE_CHECKING, TypeVar

from dragoman.database.exceptions import DatabaseError
from dragoman.database.location import Location

if TYPE_CHECKING:
    from dragoman.database.database import Database

T = TypeVar("T")

_THREADS = 8
_PATIENCE_SECONDS = 0.5
_RETRY_SECONDS = 1
_TIDYING_SECONDS = 60

logger = logging.getLogger(__name__)


class DatabaseAccess:
    def __init__(self, location: Location) -> None:
        self.location = location
        self._database: Database | None = None
        self._opening = threading.Lock()
        # Threads of its own, so that a database that hangs takes none from translation.
        self._threads = ThreadPoolExecutor(_THREADS, "database")

    @property
    def is_open(self) -> bool:
        return self._database is not None

    @property
    def in_use(self) -> bool:
        """False while nothing has ever been stored."""
        return self.is_open or self.location.is_used()

    async def run(self, work: Callable[["Database"], T]) -> T:
        """Runs `work` on a thread. The first call creates the database if there is none."""
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(self._threads, lambda: work(self._open()))

    async def keep_tidy(self) -> None:
        """Removes what killed imports and deletes have left, until it is cancelled."""
        while True:
            await asyncio.sleep(_TIDYING_SECONDS)
            if self.is_open:
                with suppress(DatabaseError):
                    await self.run(lambda database: database.memories.tidy())

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        if self._database is not None:
            self._database.close()

    def _open(self) -> "Database":
        with self._opening:
            if self._database is not None and not self._database.is_sound():
                self._database.close()
                self._database = None
            if self._database is None:
                from dragoman.database.database import Database

                database = Database(self.location)
                try:
                    database.verify()
                except DatabaseError:
                    database.close()
                    raise
                self._database = database
            return self._database


class SharedCall:
    """Makes one call to the database on behalf of any number of requests that can do without it.

    They wait for it only briefly, and not at all while the database is failing or slow.
    """

    def __init__(self, call: Callable[[], Awaitable[None]], purpose: str) -> None:
        self.failure = ""  # why the last call failed
        self._call = call
        self._purpose = purpose
        self._slow = False
        self._next: asyncio.Future[None] | None = None
        self._task: asyncio.Task[None] | None = None

    def start(self) -> asyncio.Future[None]:
        """Asks for a call that begins after this moment. The future ends with it."""
        if self._next is None:
            self._next = asyncio.get_running_loop().create_future()
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._run(), context=Context())
        return self._next

    async def wait(self, patience: float = _PATIENCE_SECONDS) -> None:
        ended = self.start()
        if not (self.failure or self._slow):
            await asyncio.wait([ended], timeout=patience)
            self._slow = not ended.done()

    async def _run(self) -> None:
        while (ended := self._next) is not None:
            self._next = None
            try:
                await self._call()
                self.failure, self._slow = "", False
            except DatabaseError as error:
                if str(error) != self.failure:
                    logger.warning("cannot %s: %s", self._purpose, error)
                self.failure = str(error)
            finally:
                ended.set_result(None)
            if self.failure:
                if self._next is not None:
                    self._next.set_result(None)  # those who joined meanwhile need not wait
                self._next = asyncio.get_running_loop().create_future()
                await asyncio.sleep(_RETRY_SECONDS)
