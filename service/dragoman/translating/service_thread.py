"""A `TranslationService` with an event loop of its own."""

import asyncio
import atexit
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from typing import Any, TypeVar

from dragoman.errors import EngineError
from dragoman.translating.service import TranslationService

T = TypeVar("T")


class ServiceThread:
    """Runs a service on its own thread, so that callers may be in any event loop or in none."""

    def __init__(self, service: TranslationService) -> None:
        self._service = service
        self._loop = asyncio.new_event_loop()
        self._stopping = asyncio.Event()
        self._stopped = False
        self._lock = threading.Lock()  # nothing may be handed to a loop that has been told to stop
        self._thread = threading.Thread(target=self._run, name="dragoman-translator", daemon=True)
        self._thread.start()
        atexit.register(self.close)

    def submit(self, work: Callable[[TranslationService], Coroutine[Any, Any, T]]) -> Future[T]:
        with self._lock:
            if self._stopped:
                raise EngineError("this Translator has been closed")
            return asyncio.run_coroutine_threadsafe(work(self._service), self._loop)

    def stop(self) -> None:
        """Tells the loop to end. It doesn't wait, as the garbage collector may call it anywhere."""
        with self._lock:
            if not self._stopped:
                self._stopped = True
                self._loop.call_soon_threadsafe(self._stopping.set)

    def close(self) -> None:
        self.stop()
        self._thread.join()

    def _run(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._serve())
        del self._service  # so that a closed Translator holds no weights
        atexit.unregister(self.close)

    async def _serve(self) -> None:
        await self._stopping.wait()
        self._service.close()
        # The closed engine fails the calls in progress. Let each pass that on to its caller.
        calls = asyncio.all_tasks() - {asyncio.current_task()}
        await asyncio.gather(*calls, return_exceptions=True)
