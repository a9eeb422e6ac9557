"""Runs a given translation through the real graphs, to compare them with another implementation."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from dragoman.engine.backend import StepInput
from dragoman.engine.jobs import Source
from dragoman.engine.machine.planning import layout_for
from dragoman.engine.onnx.devices import choose_device
from dragoman.engine.onnx.graph_store import graph_folder
from dragoman.engine.onnx.runtime import SessionSettings
from dragoman.engine.onnx.sessions import Sessions
from dragoman.engine.onnx.standalone import standalone_search
from dragoman.engine.settings import EngineSettings
from dragoman.model.bundle import Bundle


def forced_log_probs(
    bundle: Bundle, source: Sequence[int], target: Sequence[int], settings: EngineSettings
) -> NDArray[np.float32]:
    """Log-probabilities, [len(target) + 1, vocabulary]. `source` has its prefix and end mark."""
    settings = replace(settings, device="cpu", shortlist=False)
    layout = layout_for(bundle.manifest, settings, choose_device(settings)[1])
    sessions = Sessions(graph_folder(bundle, layout), layout, SessionSettings(short_lived=True))
    _, backend = standalone_search(sessions, rows=1)
    backend.admit([Source(tuple(source))], first_slot=0)

    vocabulary_size = bundle.spec.target_vocabulary_size
    log_probs = np.empty((len(target) + 1, vocabulary_size), np.float32)
    for position, token in enumerate([bundle.spec.start_id, *target]):
        tokens, positions = np.array([[token], [position]], np.int32)
        ranked = backend.step(
            StepInput(tokens, positions, np.zeros(1, np.intp), 1, vocabulary_size)
        )
        log_probs[position, ranked.tokens[0]] = ranked.log_probs[0]
    return log_probs
