"""Runs a BERT on the CPU, for the quality score."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray

from dragoman.engine.machine import hardware
from dragoman.engine.onnx.runtime import SessionSettings, open_session
from dragoman.engine.onnx.sessions import packing_inputs
from dragoman.graph.bert import build_bert
from dragoman.graph.layout import LANES, Layout, Precision
from dragoman.model.spec import ModelSpec
from dragoman.model.weights import Weights

Floats = NDArray[np.float32]


class BertSession:
    """Its graph is quick to build, so it is built at each start and never stored."""

    def __init__(
        self, spec: ModelSpec, weights: Weights, *, threads: int, precision: Precision
    ) -> None:
        layout = _layout(spec, precision)
        self._kernels = layout.kernels
        graph = build_bert(layout, weights)
        with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            graph.save(Path(folder))
            settings = SessionSettings(threads=threads, kernels=layout.kernels)
            self._session = open_session(Path(folder, f"{graph.name}.onnx"), settings)

    def run(self, vectors: Floats, lengths: NDArray[np.intp]) -> Floats:
        """From the token vectors of sentences that lie end to end, to their states."""
        packing = packing_inputs(lengths, kernels=self._kernels)
        inputs = {name: np.asarray(values, np.int32) for name, values in packing.items()}
        states: Floats = self._session.run(None, inputs | {"vectors": vectors})[0]
        return states


def _layout(spec: ModelSpec, precision: Precision) -> Layout:
    layout = Layout(
        spec=spec, precision=precision, source_length=spec.learned_positions, target_length=0
    )
    if precision != "int8":
        return layout
    kernel_set = hardware.kernel_set() if spec.d_model % LANES == spec.d_ff % LANES == 0 else None
    saturating = kernel_set == "avx2" or hardware.int8_saturates()
    return replace(layout, saturating=saturating, kernels=kernel_set is not None)
