"""A model's graphs, loaded once and shared by all workers: a run releases the GIL."""

import copy
import threading
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, chain
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from dragoman.engine.jobs import Source
from dragoman.engine.onnx.decoder_cache import spread
from dragoman.engine.onnx.runtime import (
    Binding,
    Session,
    SessionSettings,
    input_names,
    map_weights,
    open_session,
    to_device,
)
from dragoman.graph.layout import GREEDY_LOOP, LEXICAL_SHORTLIST, Layout


class Sessions:
    def __init__(self, folder: Path, layout: Layout, settings: SessionSettings) -> None:
        """Open the graphs in `folder`, which may be replaced or deleted once they are loaded."""
        self.layout = layout
        self.device = settings.device
        self._folder = folder
        self._settings = replace(settings, kernels=layout.kernels)
        self._alignment: Session = None
        self._alignment_lock = threading.Lock()
        self._alignment_graph = (folder / "alignment.onnx").read_bytes()
        self._alignment_weights = map_weights(folder / "alignment.data")

        tables = {path.stem: np.load(path, mmap_mode="r") for path in folder.glob("*.npy")}
        shortlist = tables.pop(LEXICAL_SHORTLIST, None)
        self.lexical_shortlist = None if shortlist is None else np.asarray(shortlist)
        self._tables = {name: to_device(table, self.device) for name, table in tables.items()}
        self._tables_of: dict[Session, set[str]] = {}
        # The compiled products read weights as they lie in the file. The standard ones repack them.
        mapped = ("encoder", "decoder") if layout.kernels else ()
        self._weights = {graph: map_weights(folder / f"{graph}.data") for graph in mapped}
        self._weights[GREEDY_LOOP] = self._weights.get("decoder", {})
        self.cache_write = self._open("cache_write", threads=1, capture=False)
        self.cache_copy = {
            side: self._open(f"{side}_cache_copy", threads=1, capture=False)
            for side in ([] if layout.kernels else layout.caches)
        }
        self._open_model(settings.threads)

    @property
    def has_shortlist(self) -> bool:
        return "shortlist" in self.output.get_modelmeta().custom_metadata_map

    def on_threads(self, threads: int) -> Self:
        """The same graphs, opened again to run on more threads: a session's number is fixed.

        Without the compiled kernels, that costs a second copy of the layers.
        """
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

    def encode(self, sources: Sequence[Source]) -> Any:
        """The sources' keys and values, token after token, left on the device."""
        return self.run_encoder(self.encoder_inputs(sources))

    def encoder_inputs(self, sources: Sequence[Source]) -> dict[str, Any]:
        """The host's part of `encode`, for which a GPU need not wait."""
        lengths = np.array([len(source.tokens) for source in sources])
        tokens = chain.from_iterable(source.tokens for source in sources)
        packing = packing_inputs(lengths, kernels=self.layout.kernels)
        return packing | {"tokens": np.fromiter(tokens, np.int32)}

    def run_encoder(self, inputs: dict[str, Any]) -> Any:
        return self._run(self.encoder, inputs, "memory")

    def align(self, source: Source, target: Sequence[int]) -> NDArray[np.float32]:
        """[target, source]: the cross-attention with which each target token is predicted."""
        with self._alignment_lock:  # loaded on first use: plain text never needs it
            if self._alignment is None:
                self._alignment = open_session(
                    self._alignment_graph,
                    replace(self._settings, capture=False),
                    self._alignment_weights,
                )
        inputs = {
            "tokens": [self.layout.spec.start_id, *target[:-1]],
            "positions": np.arange(len(target)),
        }
        attention = self._run(self._alignment, inputs, "attention", self.encode([source]))
        return np.array(attention.numpy(), np.float32)

    def _open_model(self, threads: int) -> None:
        self.encoder = self._open("encoder", threads=threads, capture=False)
        self.decoder = self._open("decoder", threads=threads)
        self.output = self.decoder if self.layout.kernels else self._open("output", threads=threads)
        has_loop = (self._folder / f"{GREEDY_LOOP}.onnx").exists()
        self.greedy_loop = self._open(GREEDY_LOOP, threads=threads) if has_loop else None

    def _open(self, graph: str, **changes: Any) -> Session:
        settings = replace(self._settings, **changes)
        return open_session(self._folder / f"{graph}.onnx", settings, self._weights.get(graph))

    def _run(
        self, session: Session, integers: dict[str, Any], output: str, memory: Any = None
    ) -> Any:
        binding = self.new_binding(session)
        arrays = {name: np.asarray(values, np.int32) for name, values in integers.items()}
        for name, array in arrays.items():
            binding.bind_cpu_input(name, array)
        if memory is not None:
            binding.bind_ortvalue_input("memory", memory)
        binding.bind_output(output, self.device)
        session.run_with_iobinding(binding)
        return binding.get_outputs()[0]


def packing_inputs(lengths: NDArray[np.intp], *, kernels: bool) -> dict[str, Any]:
    """What an encoder must be told of sentences whose tokens lie end to end."""
    sentence_of_token, positions = spread(lengths)
    if kernels:
        return {"positions": positions, "starts": [0, *accumulate(lengths.tolist())]}
    columns = np.arange(lengths.max())
    token_of_cell = np.zeros((len(lengths), len(columns)), np.int32)
    token_of_cell[sentence_of_token, positions] = np.arange(len(positions))
    return {
        "positions": positions,
        "token_of_cell": token_of_cell,
        "cell_of_token": sentence_of_token * len(columns) + positions,
        "lengths": lengths,
        "columns": columns,
    }
