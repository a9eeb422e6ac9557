"""The back end for graphs with the compiled kernels, on a CPU. A step is one run of one graph."""

import time
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from dragoman.engine.backend import Candidates, Capacity, Copies, Indices, StepInput
from dragoman.engine.jobs import Source
from dragoman.engine.onnx.decoder_cache import DecoderCache, spread
from dragoman.engine.onnx.runtime import Binding, Buffer, Session, input_names
from dragoman.engine.onnx.sentence_shortlists import SentenceShortlists
from dragoman.engine.onnx.sessions import Sessions
from dragoman.graph.layout import SEATS

_MOST_BINDINGS = 256  # shapes are many, and quick to bind again


class CompiledBackend:
    def __init__(self, sessions: Callable[[], Sessions], capacity: Capacity) -> None:
        """Allocate the buffers. `sessions` is asked before each run, to make use of idle cores."""
        self.encoder_seconds = 0.0
        self._sessions = sessions
        self._capacity = capacity
        self._layout = layout = sessions().layout
        self.target_cache = DecoderCache("cpu", layout.target_cache, capacity.rows)
        self.source_cache = DecoderCache("cpu", layout.source_cache, capacity.slots)
        self.states = Buffer("cpu", (capacity.rows, layout.spec.d_model), np.float32)
        table = sessions().lexical_shortlist
        self._shortlists = (
            None if table is None else SentenceShortlists(table, layout, capacity.slots)
        )

        # A slot's keys and values stay in the entry where they were written, wherever it moves.
        self._entry_of_slot = np.arange(capacity.slots, dtype=np.int32)
        self._source_last = np.zeros(capacity.slots, np.int32)  # by entry
        self._tokens, self._positions, self._entry_of_row = np.zeros((3, capacity.rows), np.int32)
        self._row_numbers = np.arange(capacity.rows, dtype=np.int32)
        self._results: dict[int, tuple[Buffer, Buffer]] = {}
        self._bound: dict[tuple[Sessions, int, int], tuple[Binding, Candidates]] = {}
        self._most_steps = np.zeros(1, np.int32)
        self._bound_loops: dict[tuple[Sessions, int], Binding] = {}

    def admit(self, sources: Sequence[Source], first_slot: int) -> None:
        started, sessions = time.monotonic(), self._sessions()
        lengths = np.array([len(source.tokens) for source in sources])
        entries = self._entry_of_slot[first_slot : first_slot + len(sources)].astype(np.intp)
        source_of_token, positions = spread(lengths)
        memory = sessions.encode(sources)
        self.source_cache.write(sessions.cache_write, memory, entries[source_of_token], positions)
        self._source_last[entries] = lengths - 1
        if self._shortlists is not None:
            self._shortlists.fill(entries, sources)
        self.encoder_seconds = time.monotonic() - started

    def step(self, step: StepInput) -> Candidates:
        sessions, rows = self._sessions(), len(step.tokens)
        self._tokens[:rows] = step.tokens
        self._positions[:rows] = step.positions
        self._entry_of_row[:rows] = self._entry_of_slot.take(step.seats // SEATS)
        if step.most_steps > 1 and sessions.greedy_loop:
            return self._loop(sessions, sessions.greedy_loop, rows, step.most_steps)
        key = (sessions, rows, step.candidates)
        binding, candidates = self._bound.get(key) or self._bind(*key)
        sessions.decoder.run_with_iobinding(binding)
        return candidates

    def copy_rows(self, copies: Copies) -> None:
        if len(copies.sources):
            self.target_cache.copy_on_host(copies)

    def move_slots(self, sources: Indices, targets: Indices) -> None:
        entries = self._entry_of_slot
        entries[targets], entries[sources] = entries[sources], entries[targets]

    def _loop(self, sessions: Sessions, session: Session, rows: int, most_steps: int) -> Candidates:
        if (binding := self._bound_loops.get((sessions, rows))) is None:
            binding = self._bind_inputs(sessions, session, rows, most_steps=self._most_steps)
            self._bound_loops[sessions, rows] = binding
        self._most_steps[0] = most_steps
        binding.bind_output("log_probs")  # anew each time, since their size changes
        binding.bind_output("best_tokens")
        session.run_with_iobinding(binding)
        log_probs, tokens = binding.copy_outputs_to_cpu()  # [steps, rows, candidates]
        earlier = Candidates(log_probs[:-1, :, 0].T, tokens[:-1, :, 0].T)
        return Candidates(log_probs[-1], tokens[-1], earlier)

    def _bind_inputs(
        self, sessions: Sessions, session: Session, rows: int, **own: NDArray[np.generic]
    ) -> Binding:
        binding = sessions.new_binding(session)
        inputs: dict[str, NDArray[np.generic]] = {
            "tokens": self._tokens[:rows],
            "positions": self._positions[:rows],
            "row_numbers": self._row_numbers[:rows],
            "entry_of_row": self._entry_of_row[:rows],
            "source_last": self._source_last,
            **(self._shortlists.inputs if self._shortlists else {}),
            **own,
        }
        for name in input_names(session) & inputs.keys():
            binding.bind_cpu_input(name, inputs[name])  # which shares the array's memory
        is_step = session is sessions.decoder
        self.target_cache.bind(binding, "target", rows, as_output=is_step)
        self.source_cache.bind(binding, "source", self._capacity.slots, as_output=is_step)
        return binding

    def _bind(self, sessions: Sessions, rows: int, wanted: int) -> tuple[Binding, Candidates]:
        """A binding for steps of this shape, and views of where it leaves their results."""
        count = min(wanted, self._layout.spec.target_vocabulary_size)
        counts = np.array([count], np.int64)
        binding = self._bind_inputs(sessions, sessions.decoder, rows, count=counts)
        self.states.bind_output(binding, "states", (rows, self._layout.spec.d_model))

        if count not in self._results:
            shape = (self._capacity.rows, count)
            self._results[count] = Buffer("cpu", shape, np.float32), Buffer("cpu", shape, np.int64)
        log_probs, tokens = self._results[count]
        log_probs.bind_output(binding, "log_probs", (rows, count))
        tokens.bind_output(binding, "best_tokens", (rows, count))

        if len(self._bound) >= _MOST_BINDINGS:
            self._bound.clear()
        bound = binding, Candidates(log_probs.read()[:rows], tokens.read()[:rows])
        self._bound[sessions, rows, wanted] = bound
        return bound
