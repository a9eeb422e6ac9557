"""Runs a BERT on the CPU, for the quality score."""

import ctypes
import weakref
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray

from dragoman.engine.graph.bert import build_bert
from dragoman.engine.graph.layout import Layout, Precision
from dragoman.engine.graph.projection import Floats
from dragoman.engine.graph.saving import save_graph
from dragoman.engine.loading.standalone import start_runner
from dragoman.engine.machine.planning import int8_arithmetic
from dragoman.engine.native.bindings import Tensor, check
from dragoman.engine.native.program import Program, tensor_of
from dragoman.models.spec import ModelSpec
from dragoman.models.weights import Weights

_Run = Callable[[Floats, Floats, NDArray[np.intp]], Floats]  # vectors, signals and lengths


class BertSession:
    """A loaded BERT. Its graph is quick to build, so it is built at each start and never stored."""

    def __init__(
        self, spec: ModelSpec, weights: Weights, *, threads: int, precision: Precision
    ) -> None:
        kernels, saturating = int8_arithmetic(spec, precision)
        layout = Layout(
            spec=spec,
            precision=precision,
            source_length=spec.learned_positions,
            target_length=0,
            saturating=saturating,
            kernels=kernels,
        )
        self._signals = weights["encoder.positions.weight"]
        with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            save_graph(build_bert(layout, weights), Path(folder))
            self._run = (_open_native if layout.kernels else _open_onnx)(Path(folder), threads)

    def run(self, vectors: Floats, lengths: NDArray[np.intp]) -> Floats:
        """Encode the token vectors of sentences that lie end to end."""
        signals = np.concatenate([self._signals[:length] for length in lengths], dtype=np.float32)
        return self._run(np.ascontiguousarray(vectors, np.float32), signals, lengths)


def _open_native(folder: Path, threads: int) -> _Run:
    runner = start_runner(threads)
    feeds = ("vectors", "signals", "starts")
    program = Program(runner.library, folder / "bert.json", {}, feeds, ["states"])

    def run(vectors: Floats, signals: Floats, lengths: NDArray[np.intp]) -> Floats:
        starts = np.cumsum([0, *lengths], dtype=np.int32)
        tensors = ctypes.byref((Tensor * len(feeds))(*map(tensor_of, (vectors, signals, starts))))
        check(runner.library.run_graph(runner.address, True, program.address, tensors))
        return program.result("states", *vectors.shape)

    weakref.finalize(run, runner.stop).atexit = False
    return run


def _open_onnx(folder: Path, threads: int) -> _Run:
    from dragoman.engine.onnx.runtime import SessionSettings, open_session
    from dragoman.engine.onnx.sessions import grid_inputs

    session = open_session(folder / "bert.onnx", SessionSettings(threads=threads))

    def run(vectors: Floats, signals: Floats, lengths: NDArray[np.intp]) -> Floats:
        inputs = {"vectors": vectors, "signals": signals, **grid_inputs(lengths)}
        states: Floats = session.run(None, inputs)[0]
        return states

    return run
