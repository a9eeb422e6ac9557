"""A search without scheduler or workers, for the engine's own experiments on a model."""

from dragoman.engine.backend import Capacity
from dragoman.engine.onnx.compiled_backend import CompiledBackend
from dragoman.engine.onnx.onnx_backend import OnnxBackend
from dragoman.engine.onnx.sessions import Sessions
from dragoman.engine.search.beam_search import BeamSearch
from dragoman.engine.search.row_placement import Placement


def standalone_search(
    sessions: Sessions, rows: int
) -> tuple[BeamSearch, CompiledBackend | OnnxBackend]:
    layout = sessions.layout
    kind = CompiledBackend if layout.kernels else OnnxBackend
    backend = kind(lambda: sessions, Capacity(rows, rows, layout.source_length))
    placement = Placement(rows, layout.target_length, layout.spec.start_id)
    return BeamSearch(backend, placement, layout.spec.end_id), backend
