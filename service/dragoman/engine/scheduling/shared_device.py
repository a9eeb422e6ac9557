"""Lets two workers take turns on one GPU, so that it is busy while either does its bookkeeping."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import partial

from dragoman.engine.backend import Backend, Candidates, Copies, Indices, StepInput
from dragoman.engine.jobs import Source


class SharedDeviceBackend:
    """Holds the device only while the encoder or a step runs.

    The search also copies and moves in the middle of its bookkeeping. To wait for the device there
    would stall it behind the other worker's step, so such work is put off until its own next turn.
    """

    def __init__(self, backend: Backend, device: AbstractContextManager[object]) -> None:
        self._backend = backend
        self._device = device
        self._postponed: list[Callable[[], None]] = []

    def admit(self, sources: Sequence[Source], first_slot: int) -> None:
        with self._device:
            self._catch_up()
            self._backend.admit(sources, first_slot)

    def copy_rows(self, copies: Copies) -> None:
        self._postponed.append(partial(self._backend.copy_rows, copies))

    def move_slots(self, sources: Indices, targets: Indices) -> None:
        self._postponed.append(partial(self._backend.move_slots, sources, targets))

    def step(self, step: StepInput) -> Candidates:
        with self._device:
            self._catch_up()
            return self._backend.step(step)

    def _catch_up(self) -> None:
        postponed, self._postponed = self._postponed, []
        for work in postponed:
            work()
