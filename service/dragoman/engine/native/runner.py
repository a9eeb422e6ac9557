"""The native runner's threads: hands them greedy sentences, and collects the translations.

They signal one file descriptor, which the event loop watches. So no Python runs between `submit`
and `_collect`, and the loop gets finished sentences in batches.
"""

import asyncio
import ctypes
import math
import os
import struct
import threading
import weakref
from array import array
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from dragoman.engine.backend import Capacity
from dragoman.engine.failures import not_finite, report_failure, stopped, unloaded
from dragoman.engine.futures import Outcome, settle
from dragoman.engine.native.bindings import Library, Sentences, Status
from dragoman.engine.native.model import NativeModel
from dragoman.engine.statistics import Statistics
from dragoman.engine.tasks import Hypothesis, Priority, SentenceFuture, Task, length_penalty

# The sentence's address, an error, the log-probability, the length, and the attention's width.
_RECORD = struct.Struct("PPfii4x")


class Hosted(NamedTuple):
    """A model in the runner. It keeps alive all that the runner's threads read."""

    name: str
    address: int
    model: NativeModel
    statistics: Statistics


class Runner:
    """The runner in C. All methods may be called on any thread, and `submit` on any event loop."""

    def __init__(self, library: Library, threads: int) -> None:
        self.library = library
        self._signal = os.eventfd(0, os.EFD_NONBLOCK | os.EFD_CLOEXEC)
        # A loop that watches it keeps us alive. At exit, `stop` may yet write to it.
        weakref.finalize(self, os.close, self._signal).atexit = False
        self.address: int | None = library.start_runner(threads, self._signal)
        if not self.address:
            raise MemoryError(f"cannot start {threads} threads")
        self._lock = threading.Lock()  # a sentence's address is valid only while it is pending
        self._pending: dict[int, tuple[Task, Hosted]] = {}
        self._hosted: dict[int, Hosted] = {}
        self._loops = weakref.WeakSet[asyncio.AbstractEventLoop]()

    def host(self, name: str, model: NativeModel, capacity: Capacity) -> Hosted:
        statistics = Statistics()
        sizes = capacity.rows, capacity.encoder_tokens
        with self._lock:
            if not self.address:
                raise stopped()
            counts = ctypes.byref(statistics)
            address = self.library.host_model(self.address, model.address, counts, *sizes)
            if not address:
                raise MemoryError
            hosted = self._hosted[address] = Hosted(name, address, model, statistics)
        return hosted

    def remove(self, hosted: Hosted, error: Exception) -> None:
        """Take a model out. Its unfinished sentences fail with `error`."""
        with self._lock:
            if self._hosted.pop(hosted.address, None) is None:
                return
            own = [address for address, (_, of) in self._pending.items() if of is hosted]
            tasks = [self._pending.pop(address)[0] for address in own]
        self.library.remove_model(self.address, hosted.address)
        settle([(task.future, error) for task in tasks])

    def submit(self, hosted: Hosted, request: Sequence[Task]) -> None:
        """Queue the tasks of one request, which all have the same options and priority."""
        first = request[0]
        # Longest first, so that a request does not end with one long sentence running alone.
        tasks = sorted(request, key=lambda task: -len(task.source.tokens))
        is_bulk = first.priority is Priority.BULK
        numbers = array("i", (is_bulk, len(tasks), first.source.shortlist, first.options.attention))
        for task in tasks:
            numbers.extend((len(task.source.tokens), task.max_length, *task.source.tokens))
        addresses = array("Q", bytes(8 * len(tasks)))
        places = numbers.buffer_info()[0], addresses.buffer_info()[0]

        with self._lock:
            if self._hosted.get(hosted.address) is not hosted:
                raise unloaded() if self.address else stopped()
            if (loop := first.future.get_loop()) not in self._loops:
                loop.add_reader(self._signal, self._collect)
                self._loops.add(loop)
            if not self.library.submit(self.address, hosted.address, *places):
                raise report_failure(MemoryError())
            for task, address in zip(tasks, addresses, strict=True):
                self._pending[address] = task, hosted
                task.future.on_cancel, task.future.address = self._cancel, address

    def status(self) -> Status:
        status = Status()
        with self._lock:
            if self.address:
                self.library.read_status(self.address, ctypes.byref(status))
        return status

    def stop(self) -> None:
        """End the threads. No search in Python may be running a step."""
        for hosted in list(self._hosted.values()):
            self.remove(hosted, stopped())
        with self._lock:
            address, self.address = self.address, None
        if address:
            self.library.stop_runner(address)
            os.eventfd_write(self._signal, 1)  # so that each loop stops watching

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def _cancel(self, future: SentenceFuture) -> None:
        with self._lock:
            if (pending := self._pending.get(future.address)) and pending[0].future is future:
                self.library.cancel(self.address, future.address)

    def _collect(self) -> None:
        outcomes: list[tuple[SentenceFuture, Outcome]] = []
        with self._lock:
            if not self.address:
                asyncio.get_running_loop().remove_reader(self._signal)
                return
            taken = ctypes.byref(Sentences())
            records = array("b", bytes(self.library.take_finished(self.address, taken)))
            self.library.collect(taken, records.buffer_info()[0])
            at = 0
            while at < len(records):
                address, error, log_prob, length, width = _RECORD.unpack_from(records, at)
                start, at = at + _RECORD.size, at + _RECORD.size + 4 * length * (1 + width)
                task, hosted = self._pending.pop(address, (None, None))
                if task and hosted and not task.future.cancelled():
                    outcome = _outcome(task, hosted, error, log_prob, length, records, start)
                    outcomes.append((task.future, outcome))
        settle(outcomes)


def _outcome(
    task: Task,
    hosted: Hosted,
    error: int,
    log_prob: float,
    length: int,
    records: "array[int]",
    at: int,
) -> Outcome:
    """Read a finished sentence, whose tokens start at byte `at`."""
    if error:
        return report_failure(RuntimeError(ctypes.string_at(error).decode()))
    if not math.isfinite(log_prob):
        return not_finite(hosted.name)
    tokens = struct.unpack_from(f"{length}i", records, at)
    if finished := tokens[-1] == hosted.model.layout.spec.end_id:
        tokens = tokens[:-1]
    attention = None
    if task.options.attention:
        shape = len(tokens), len(task.source.tokens)
        attention = task.source.own_shares(np.ndarray(shape, np.float32, records, at + 4 * length))
    score = log_prob / length_penalty(length, task.options.length_penalty)
    return [Hypothesis(tokens, score, finished, attention)]
