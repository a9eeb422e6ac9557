"""A model's graphs, loaded once and shared by all workers: a run releases the GIL."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dragoman.engine.cache import spread
from dragoman.engine.jobs import Source
from dragoman.engine.runtime import Session, SessionSettings, open_session
from dragoman.graph.layout import Layout


class Sessions:
    def __init__(self, folder: Path, layout: Layout, settings: SessionSettings) -> None:
        self.layout = layout
        self.device = settings.device
        self._folder = folder
        self._uncaptured = replace(settings, capture=False)
        self._alignment: Session = None
        self._alignment_lock = threading.Lock()

        self.decoder = open_session(folder / "decoder.onnx", settings)
        self.output = open_session(folder / "output.onnx", settings)
        self.encoder = open_session(folder / "encoder.onnx", self._uncaptured)
        one_thread = replace(self._uncaptured, threads=1)
        self.cache_write = open_session(folder / "cache_write.onnx", one_thread)
        self.cache_copy = open_session(folder / "cache_copy.onnx", one_thread)

    def encode(self, sources: Sequence[Source]) -> Any:
        """The sources' keys and values, token after token, left on the device."""
        lengths = np.array([len(source.tokens) for source in sources])
        sentence_of_token, positions = spread(lengths)
        columns = np.arange(lengths.max())
        cell_of_token = sentence_of_token * len(columns) + positions
        token_of_cell = np.zeros((len(sources), len(columns)))
        token_of_cell[sentence_of_token, positions] = np.arange(len(positions))
        inputs = {
            "tokens": list(chain.from_iterable(source.tokens for source in sources)),
            "positions": positions,
            "token_of_cell": token_of_cell,
            "cell_of_token": cell_of_token,
            "lengths": lengths,
            "columns": columns,
        }
        return self._run(self.encoder, inputs, "memory")

    def align(self, source: Source, target: Sequence[int]) -> NDArray[np.float32]:
        """[target, source]: the cross-attention with which each target token is predicted."""
        with self._alignment_lock:  # loaded on first use: plain text never needs it
            if self._alignment is None:
                self._alignment = open_session(self._folder / "alignment.onnx", self._uncaptured)
        inputs = {
            "tokens": [self.layout.spec.start_id, *target[:-1]],
            "positions": np.arange(len(target)),
        }
        attention = self._run(self._alignment, inputs, "attention", self.encode([source]))
        return np.array(attention.numpy(), np.float32)

    def _run(
        self, session: Session, integers: dict[str, Any], output: str, memory: Any = None
    ) -> Any:
        binding = session.io_binding()
        arrays = {name: np.asarray(values, np.int32) for name, values in integers.items()}
        for name, array in arrays.items():
            binding.bind_cpu_input(name, array)
        if memory is not None:
            binding.bind_ortvalue_input("memory", memory)
        binding.bind_output(output, self.device)
        session.run_with_iobinding(binding)
        return binding.get_outputs()[0]
