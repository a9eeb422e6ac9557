"""The back end through which a search in Python calls the native runner's encoder and step."""

import ctypes
import time
import weakref
from array import array
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dragoman.engine.backend import Candidates, Capacity, Copies, Indices, StepInput
from dragoman.engine.buffers import untouched_zeros
from dragoman.engine.graph.layout import SEATS
from dragoman.engine.native.bindings import Library, Step, check
from dragoman.engine.native.model import NativeModel
from dragoman.engine.native.runner import Runner
from dragoman.engine.tasks import Source


class NativeBackend:
    def __init__(
        self, runner: Runner, model: NativeModel, capacity: Capacity, is_alone: Callable[[], bool]
    ) -> None:
        """Allocate the buffers. `is_alone` is asked before each run, to make use of idle cores."""
        self.encoder_seconds = 0.0
        self._runner, self._library = runner, runner.library
        self._model, self._layout = model, model.layout
        self._is_alone = is_alone
        shape = model.layout.target_cache
        self._cache = untouched_zeros((capacity.rows, shape.planes, *shape.entry), shape.dtype)
        self._encoded_tokens = 0

        # The runner's structure for each slot's sentence, with its KV cache and its shortlist.
        self._sources = np.zeros(capacity.slots, np.uint64)
        weakref.finalize(self, _free_sources, self._library, self._sources).atexit = False
        self._source_of_row = np.zeros(capacity.rows, np.uint64)
        self._caches = self._cache.ctypes.data + shape.entry_bytes * np.arange(capacity.rows)
        self._tokens, self._positions = np.zeros((2, capacity.rows), np.int32)
        inputs = (self._source_of_row, self._caches, self._tokens, self._positions)
        self._step = Step(0, 0, *(each.ctypes.data for each in inputs))
        self._step_address = ctypes.addressof(self._step)
        self._make_room_for(candidates=1)

    def admit(self, sources: Sequence[Source], first_slot: int) -> None:
        started, library = time.monotonic(), self._library
        _free_sources(library, self._sources[first_slot:])
        slots = self._sources[first_slot : first_slot + len(sources)]
        for index, source in enumerate(sources):
            tokens = array("i", source.tokens)
            address = library.new_source(*tokens.buffer_info(), source.shortlist)
            if not address:
                raise MemoryError
            slots[index] = address
        self._run(library.run_encoder, slots.ctypes.data, len(slots))
        self._encoded_tokens = sum(len(source.tokens) for source in sources)
        self.encoder_seconds = time.monotonic() - started

    def step(self, step: StepInput) -> Candidates:
        rows = self._step.rows = len(step.tokens)
        count = min(step.candidates, self._layout.spec.target_vocabulary_size)
        if count != self._step.candidates:
            self._make_room_for(count)
        self._tokens[:rows] = step.tokens
        self._positions[:rows] = step.positions
        self._source_of_row[:rows] = self._sources.take(step.seats // SEATS)
        self._run(self._library.run_step, self._step_address)
        attention = self._attention(rows) if step.attention else None
        return Candidates(self._log_probs[:rows], self._best_tokens[:rows], attention)

    def copy_rows(self, copies: Copies) -> None:
        cache = self._cache  # [rows, planes, 1, positions, width]
        if cache.shape[3] == 1:  # a state that does not grow
            cache[copies.targets] = cache[copies.sources]
            return
        columns = (copies.sources, copies.targets, copies.starts, copies.stops)
        for source, target, start, stop in zip(*(each.tolist() for each in columns), strict=True):
            cache[target, :, :, start:stop] = cache[source, :, :, start:stop]

    def move_slots(self, sources: Indices, targets: Indices) -> None:
        slots = self._sources
        slots[targets], slots[sources] = slots[sources], slots[targets]

    def last_states(self, rows: int) -> NDArray[np.float32]:
        return self._model.decoder.result("states", rows, self._layout.spec.d_model)

    def target_planes(self) -> NDArray[Any]:
        return self._cache.swapaxes(0, 1)

    def source_planes(self) -> NDArray[Any]:
        """The encoder's latest output, since each sentence's cache has a layout of its own."""
        planes, width = self._layout.planes, self._layout.attention_width
        memory = self._model.encoder.result("memory", self._encoded_tokens, planes * width)
        return memory.reshape(1, 1, -1, planes, width).transpose(3, 0, 1, 2, 4)

    def _run(self, function: Callable[..., bytes | None], *arguments: int) -> None:
        check(function(self._runner.address, self._is_alone(), self._model.address, *arguments))

    def _attention(self, rows: int) -> NDArray[np.float32]:
        width = self._layout.source_length
        attention = np.zeros((rows, width), np.float32)
        copy = attention.ctypes.data
        self._library.copy_attention(self._model.address, self._step_address, copy, width)
        return attention

    def _make_room_for(self, candidates: int) -> None:
        shape, step = (len(self._tokens), candidates), self._step
        self._log_probs, self._best_tokens = np.empty(shape, np.float32), np.empty(shape, np.int32)
        step.candidates = candidates
        step.log_probs = self._log_probs.ctypes.data
        step.best_tokens = self._best_tokens.ctypes.data


def _free_sources(library: Library, sources: NDArray[np.uint64]) -> None:
    for address in filter(None, sources.tolist()):
        library.free_source(address)
    sources.fill(0)
