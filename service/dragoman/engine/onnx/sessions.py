"""A model's graphs, loaded once and shared by all workers: a run releases the GIL."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from dragoman.engine.graph.layout import Layout
from dragoman.engine.onnx.decoder_cache import spread
from dragoman.engine.onnx.runtime import (
    Binding,
    Session,
    SessionSettings,
    input_names,
    open_session,
    to_device,
)
from dragoman.engine.tasks import Source

Integers = dict[str, NDArray[np.int32]]


class Sessions:
    def __init__(self, folder: Path, layout: Layout, settings: SessionSettings) -> None:
        self.layout = layout
        self.device = settings.device
        self._folder = folder
        self._settings = settings
        self._tables = {
            path.stem: to_device(np.load(path, mmap_mode="r"), self.device)
            for path in folder.glob("*.npy")
        }
        self._tables_of: dict[Session, set[str]] = {}
        small = {"threads": 1, "capture": False}
        self.cache_write = self._open("cache_write", **small)
        self.cache_copy = {
            side: self._open(f"{side}_cache_copy", **small) for side in layout.caches
        }
        self.attention_weights = self._open("attention_weights", **small)
        self._open_model(settings.threads)

    @property
    def has_shortlist(self) -> bool:
        return "shortlist" in self.decoder.get_modelmeta().custom_metadata_map

    def on_threads(self, threads: int) -> Self:
        """Open the layers again, to run on more threads: a session's number is fixed."""
        twin = copy.copy(self)
        twin._open_model(threads)
        return twin

    def new_binding(self, session: Session) -> Binding:
        """A binding in which the tables that the graph reads are bound already."""
        binding = session.io_binding()
        if session not in self._tables_of:
            self._tables_of[session] = input_names(session) & self._tables.keys()
        for name in self._tables_of[session]:
            binding.bind_ortvalue_input(name, self._tables[name])
        return binding

    def run_encoder(self, inputs: Integers) -> Any:
        """Return the sources' keys and values, token after token, left on the device."""
        binding = self.new_binding(self.encoder)
        for name, array in inputs.items():
            binding.bind_cpu_input(name, array)
        binding.bind_output("memory", self.device)
        self.encoder.run_with_iobinding(binding)
        return binding.get_outputs()[0]

    def _open_model(self, threads: int) -> None:
        self.encoder = self._open("encoder", threads=threads, capture=False)
        self.decoder = self._open("decoder", threads=threads)

    def _open(self, graph: str, **changes: Any) -> Session:
        return open_session(self._folder / f"{graph}.onnx", replace(self._settings, **changes))


def encoder_inputs(sources: Sequence[Source]) -> Integers:
    """Prepare the encoder's inputs on the host, for which a GPU need not wait."""
    lengths = np.array([len(source.tokens) for source in sources])
    tokens = np.fromiter(chain.from_iterable(source.tokens for source in sources), np.int32)
    positions = spread(lengths)[1].astype(np.int32)
    return grid_inputs(lengths) | {"tokens": tokens, "positions": positions}


def grid_inputs(lengths: NDArray[np.intp]) -> Integers:
    """Describe the padded grid on which attention sees sentences whose tokens lie end to end."""
    sentence_of_token, positions = spread(lengths)
    columns = np.arange(lengths.max())
    token_of_cell = np.zeros((len(lengths), len(columns)), np.int32)
    token_of_cell[sentence_of_token, positions] = np.arange(len(positions))
    inputs = {
        "token_of_cell": token_of_cell,
        "cell_of_token": sentence_of_token * len(columns) + positions,
        "lengths": lengths,
        "columns": columns,
    }
    return {name: array.astype(np.int32, copy=False) for name, array in inputs.items()}
