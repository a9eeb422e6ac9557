"""The back end that runs graphs in ONNX Runtime, on a CPU or a GPU.

Everything that a step reads or writes lives in buffers that are allocated once. On a CPU, a step
runs on exactly the live rows. For CUDA graphs, whose shapes and addresses are frozen at capture, it
is padded to the next of a few fixed sizes.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dragoman.engine.backend import Candidates, Capacity, Copies, Indices, StepInput
from dragoman.engine.graph.layout import SEATS
from dragoman.engine.onnx.decoder_cache import DecoderCache, spread
from dragoman.engine.onnx.device_access import DeviceAccess
from dragoman.engine.onnx.runtime import Binding, Buffer, replay_options
from dragoman.engine.onnx.sessions import Sessions, encoder_inputs
from dragoman.engine.tasks import Source

_FIXED_CANDIDATES = 9  # enough for a beam of 8. Wider beams run without a captured graph.
_MOST_BINDINGS = 256  # exact shapes are many, and quick to bind again
_STEP_INPUTS = ("tokens", "positions", "seat_of_row", "row_of_seat", "source_last")
_graph_ids = count(1)


@dataclass(frozen=True)
class _Shape:
    rows: int
    slots: int
    candidates: int


@dataclass(frozen=True)
class _BoundStep:
    decoder: Binding
    run_options: object
    attention: Binding


class OnnxBackend:
    def __init__(
        self,
        sessions: Callable[[], Sessions],
        capacity: Capacity,
        *,
        fixed_sizes: bool = False,
        access: DeviceAccess | None = None,
    ) -> None:
        """Allocate the buffers. `sessions` is asked before each run, to make use of idle cores."""
        self.encoder_seconds = 0.0
        self._sessions = sessions
        self._access = access or DeviceAccess()
        self._capacity = capacity
        self._layout = layout = sessions().layout
        device = sessions().device
        self.target_cache = DecoderCache(device, layout.target_cache, capacity.rows)
        self.source_cache = DecoderCache(device, layout.source_cache, capacity.slots)
        # A slot's keys and values stay in the entry where they were written, for as long as the
        # step reaches that far. In a full batch of a fixed size they are never copied.
        self._entry_of_slot = np.arange(capacity.slots)
        self._source_lengths = np.ones(capacity.slots, np.intp)  # by entry

        seats = capacity.slots * SEATS
        # All of a step's inputs travel to the device in one copy: one row of this table for each.
        self._inputs = np.zeros((len(_STEP_INPUTS), max(capacity.rows, seats)), np.int32)
        self._device_inputs = Buffer(device, self._inputs.shape, np.int32)
        self._states = Buffer(device, (capacity.rows, layout.spec.d_model), layout.float_type)
        self._queries = Buffer(device, (seats, layout.attention_width), layout.float_type)
        self._attention = Buffer(device, (capacity.rows, layout.source_length), np.float32)
        self._results: dict[int, tuple[Buffer, Buffer]] = {}
        self._fixed_sizes = _fixed_sizes(capacity) if fixed_sizes else []
        self._bound: dict[tuple[Sessions, _Shape], _BoundStep] = {}

    def warm_up(self) -> None:
        """Run each fixed size once, before any sentence is in. On a GPU this captures them."""
        for slots in reversed(self._fixed_sizes):
            zeros = np.zeros(slots * SEATS, np.int32)
            self.step(StepInput(zeros, zeros, np.arange(len(zeros)), slots, candidates=1))

    def admit(self, sources: Sequence[Source], first_slot: int) -> None:
        sessions = self._sessions()
        lengths = np.array([len(source.tokens) for source in sources])
        source_of_token, positions = spread(lengths)
        entries = self._first_free_entries(first_slot)[: len(sources)]
        inputs, entry_of_token = encoder_inputs(sources), entries.take(source_of_token)

        def encode() -> None:
            started = time.monotonic()
            memory = sessions.run_encoder(inputs)
            self.source_cache.write(sessions.cache_write, memory, entry_of_token, positions)
            self.encoder_seconds = time.monotonic() - started

        self._access.prepare(encode)
        self._source_lengths[entries] = lengths

    def step(self, step: StepInput) -> Candidates:
        sessions = self._sessions()
        shape = self._shape_for(step)
        if (bound := self._bound.get((sessions, shape))) is None:
            if len(self._bound) >= _MOST_BINDINGS and not self._fixed_sizes:
                self._bound.clear()
            bound = self._access.run(partial(self._bind, sessions, shape))
            self._bound[sessions, shape] = bound
        self._keep_within(shape.slots, step.slots)
        self._send(step)
        run = partial(self._run, sessions, bound, shape.candidates, step.attention)
        log_probs, tokens, *attention = self._access.run(run)
        live = slice(len(step.tokens)), slice(step.candidates)
        return Candidates(log_probs[live], tokens[live], *(a[live[0]].copy() for a in attention))

    def copy_rows(self, copies: Copies) -> None:
        self._copy("target", self.target_cache, copies)

    def move_slots(self, sources: Indices, targets: Indices) -> None:
        entries = self._entry_of_slot
        entries[targets], entries[sources] = entries[sources], entries[targets]

    def last_states(self, rows: int) -> NDArray[np.float32]:
        return self._states.read()[:rows].copy()

    def source_planes(self) -> NDArray[Any]:
        return self.source_cache.buffer.read()

    def target_planes(self) -> NDArray[Any]:
        return self.target_cache.buffer.read()

    def _results_for(self, candidates: int) -> tuple[Buffer, Buffer]:
        """Where a step leaves this many log-probabilities and tokens for each row."""
        if candidates not in self._results:
            device, shape = self._states.device, (self._capacity.rows, candidates)
            self._results[candidates] = (
                Buffer(device, shape, np.float32),
                Buffer(device, shape, np.int64),
            )
        return self._results[candidates]

    def _run(
        self, sessions: Sessions, bound: _BoundStep, candidates: int, attention: bool
    ) -> list[NDArray[Any]]:
        sessions.decoder.run_with_iobinding(bound.decoder, bound.run_options)
        results = [buffer.read() for buffer in self._results_for(candidates)]
        if attention:
            sessions.attention_weights.run_with_iobinding(bound.attention)
            results.append(self._attention.read())
        return results

    def _first_free_entries(self, live_slots: int) -> Indices:
        """The entries of the slots that are not in use, in ascending order. It is a view."""
        free = self._entry_of_slot[live_slots:]
        free.sort()
        return free

    def _keep_within(self, entries: int, live_slots: int) -> None:
        """Move the sentences that lie beyond so many entries into free ones."""
        (beyond,) = (self._entry_of_slot[:live_slots] >= entries).nonzero()
        if len(beyond):
            sources = self._entry_of_slot[beyond]
            targets = self._first_free_entries(live_slots)[: len(beyond)]
            lengths = self._source_lengths[targets] = self._source_lengths[sources]
            copies = Copies(sources, targets, np.zeros_like(lengths), lengths)
            self._copy("source", self.source_cache, copies)
            self.move_slots(beyond, live_slots + np.arange(len(beyond)))

    def _copy(self, side: str, within: DecoderCache, copies: Copies) -> None:
        if len(copies.sources):
            session, at_once = self._sessions().cache_copy[side], self._capacity.encoder_tokens
            self._access.prepare(partial(within.copy, session, *within.cells_of(copies), at_once))

    def _shape_for(self, step: StepInput) -> _Shape:
        rows, slots, candidates = len(step.tokens), step.slots, step.candidates
        if self._fixed_sizes:  # the rows are padded to SEATS for each slot
            slots = next(size for size in self._fixed_sizes if size >= slots)
            rows, candidates = slots * SEATS, max(candidates, _FIXED_CANDIDATES)
        return _Shape(rows, slots, min(candidates, self._layout.spec.target_vocabulary_size))

    def _send(self, step: StepInput) -> None:
        """Copy a step's inputs to the device. Padding rows write where no beam reads."""
        rows, entries = len(step.tokens), self._entry_of_slot[: step.slots]
        slots = step.seats // SEATS
        seats = step.seats + (entries.take(slots) - slots) * SEATS
        self._inputs.fill(0)
        tokens, positions, seat_of_row, row_of_seat, source_last = self._inputs
        tokens[:rows] = step.tokens
        positions[:rows] = step.positions
        seat_of_row[:rows] = seats
        row_of_seat[seats] = np.arange(rows)
        source_last[entries] = self._source_lengths.take(entries) - 1
        self._access.prepare(partial(self._device_inputs.write, self._inputs))

    def _bind(self, sessions: Sessions, shape: _Shape) -> _BoundStep:
        rows, slots, layout = shape.rows, shape.slots, self._layout
        decoder = sessions.new_binding(sessions.decoder)
        self._bind_inputs(
            decoder,
            tokens=(rows,),
            positions=(rows,),
            seat_of_row=(rows, 1),
            row_of_seat=(slots, 1, SEATS),
            source_last=(slots,),
        )
        self._states.bind_input(decoder, "no_new_keys", (slots, 0, layout.attention_width))
        decoder.bind_cpu_input("count", np.array([shape.candidates], np.int64))
        self.target_cache.bind(decoder, "target", rows)
        self.source_cache.bind(decoder, "source", slots)
        self._states.bind_output(decoder, "states", (rows, layout.spec.d_model))
        queries = (slots, layout.spec.heads, SEATS, layout.head_size)
        self._queries.bind_output(decoder, "queries", queries)
        log_probs, tokens = self._results_for(shape.candidates)
        log_probs.bind_output(decoder, "log_probs", (rows, shape.candidates))
        tokens.bind_output(decoder, "best_tokens", (rows, shape.candidates))

        attention = sessions.new_binding(sessions.attention_weights)
        self._bind_inputs(attention, seat_of_row=(rows,), source_last=(slots,))
        self._queries.bind_input(attention, "queries", queries)
        keys = self.source_cache.part(2 * layout.spec.aligning_layer, slots)
        self.source_cache.buffer.bind_input(attention, "keys", *keys)
        self._attention.bind_output(attention, "attention", (rows, layout.source_length))

        captured = bool(self._fixed_sizes) and shape.candidates <= _FIXED_CANDIDATES
        return _BoundStep(
            decoder, replay_options(next(_graph_ids) if captured else None), attention
        )

    def _bind_inputs(self, binding: Binding, **shapes: tuple[int, ...]) -> None:
        for name, shape in shapes.items():
            offset = _STEP_INPUTS.index(name) * self._inputs.shape[1]
            self._device_inputs.bind_input(binding, name, shape, offset)


def _fixed_sizes(capacity: Capacity) -> list[int]:
    """Slot counts that double, so that at most half of a step is padding."""
    return [*(2**power for power in range((capacity.slots - 1).bit_length())), capacity.slots]
