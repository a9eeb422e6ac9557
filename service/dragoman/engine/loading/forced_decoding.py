"""Runs a given translation through the real graphs, to compare them with another implementation."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from dragoman.engine.backend import StepInput
from dragoman.engine.loading.devices import choose_device
from dragoman.engine.loading.graph_store import graph_folder
from dragoman.engine.loading.standalone import standalone_search
from dragoman.engine.machine.planning import layout_for
from dragoman.engine.settings import EngineSettings
from dragoman.engine.tasks import Source
from dragoman.models.bundle import Bundle


def forced_log_probs(
    bundle: Bundle, source: Sequence[int], target: Sequence[int], settings: EngineSettings
) -> NDArray[np.float32]:
    """Log-probabilities, [len(target) + 1, vocabulary]. `source` has its prefix and end mark."""
    settings = replace(settings, device="cpu", shortlist=False)
    layout = layout_for(bundle.manifest, settings, choose_device(settings)[1])
    size = bundle.spec.target_vocabulary_size
    log_probs = np.empty((len(target) + 1, size), np.float32)
    with standalone_search(graph_folder(bundle, layout), layout, rows=1) as (_, backend):
        backend.admit([Source(tuple(source))], first_slot=0)
        for position, token in enumerate([bundle.spec.start_id, *target]):
            tokens, positions = np.array([[token], [position]], np.int32)
            ranked = backend.step(StepInput(tokens, positions, np.zeros(1, np.intp), 1, size))
            log_probs[position, ranked.tokens[0]] = ranked.log_probs[0]
    return log_probs
