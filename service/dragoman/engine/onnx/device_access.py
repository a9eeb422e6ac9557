"""Decides which thread runs a graph: on a CPU the worker itself, on a GPU one thread for all.

A GPU has two workers, so that it runs one's step while the other does its bookkeeping.
"""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple, TypeVar

T = TypeVar("T")

_PATIENCE_SECONDS = 0.002  # longer than a full batch's bookkeeping; it is lost when a worker stops


class DeviceAccess:
    """Runs everything at once, on the caller's thread."""

    def run(self, work: Callable[[], T]) -> T:
        return work()

    def prepare(self, work: Callable[[], None]) -> None:
        """Have work done at some time before the next `run`."""
        work()


class GpuAccess(DeviceAccess):
    """One batch's way to the GPU's thread.

    A worker admits sentences and copies rows in the middle of its bookkeeping. To wait for the
    device there would stall it behind the other worker's step, and then both would need the host
    at once. So the encoder's run and the copies travel with its own next step.
    """

    def __init__(self) -> None:
        self._preparations: list[Callable[[], None]] = []

    def run(self, work: Callable[[], T]) -> T:
        preparations, self._preparations = self._preparations, []
        return _GPU_THREAD.run(preparations, work)

    def prepare(self, work: Callable[[], None]) -> None:
        self._preparations.append(work)


class _Order(NamedTuple):
    preparations: Sequence[Callable[[], None]]
    work: Callable[[], Any]
    answer: Callable[[Any], None]  # takes the result, or the exception


class _GpuThread:
    """Runs and captures all CUDA graphs: each belongs to the thread that captured it."""

    def __init__(self) -> None:
        self._orders: SimpleQueue[_Order] = SimpleQueue()
        self._thread = threading.Thread(target=self._serve, name="dragoman-gpu", daemon=True)
        self._starting = threading.Lock()

    def run(self, preparations: Sequence[Callable[[], None]], work: Callable[[], T]) -> T:
        if threading.current_thread() is self._thread:
            for preparation in preparations:
                preparation()
            return work()
        with self._starting:
            if self._thread.ident is None:
                self._thread.start()
        answers: SimpleQueue[T | Exception] = SimpleQueue()  # far quicker than a Future
        self._orders.put(_Order(preparations, work, answers.put))
        outcome = answers.get()
        if not isinstance(outcome, Exception):
            return outcome
        try:
            raise outcome
        finally:
            del outcome  # a cycle through its traceback would keep the model's buffers

    def _serve(self) -> None:
        while True:
            answer = _carry_out(self._orders.get(), lambda: None)
            if not self._orders.empty():
                # Two workers take turns. If one is late, the other's answer waits for it: with both
                # awake, the second would hold the GIL just as the first one's step is due to start.
                with suppress(Empty):
                    while True:
                        answer = _carry_out(self._orders.get(timeout=_PATIENCE_SECONDS), answer)
            answer()
            del answer  # or an idle thread would keep an unloaded model's buffers


def _carry_out(order: _Order, answer_previous: Callable[[], None]) -> Callable[[], None]:
    """Run an order, and return the function that answers it.

    A worker that has its answer takes the GIL for its bookkeeping. So it gets that answer only when
    this thread is about to let go of the GIL for a whole step.
    """
    try:
        try:
            for preparation in order.preparations:
                preparation()
        finally:
            answer_previous()
        return partial(order.answer, order.work())
    except Exception as error:
        return partial(order.answer, error)


_GPU_THREAD = _GpuThread()
