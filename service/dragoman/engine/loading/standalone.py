"""A search on the CPU without scheduler or workers, for the engine's own experiments on a model."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from dragoman.engine.backend import Capacity, InspectableBackend
from dragoman.engine.graph.layout import Layout
from dragoman.engine.machine import hardware
from dragoman.engine.native.backend import NativeBackend
from dragoman.engine.native.bindings import open_library
from dragoman.engine.native.model import NativeModel
from dragoman.engine.native.runner import Runner
from dragoman.engine.search.beam_search import BeamSearch
from dragoman.engine.search.row_placement import Placement


@contextmanager
def standalone_search(
    folder: Path, layout: Layout, rows: int, threads: int = 1
) -> Iterator[tuple[BeamSearch, InspectableBackend]]:
    capacity = Capacity(rows, rows, layout.source_length)
    backend: InspectableBackend
    with ExitStack() as stack:
        if layout.kernels:
            runner = stack.enter_context(start_runner(threads))
            model = NativeModel(runner.library, folder, layout)
            backend = NativeBackend(runner, model, capacity, is_alone=lambda: True)
        else:
            from dragoman.engine.onnx.onnx_backend import OnnxBackend
            from dragoman.engine.onnx.runtime import SessionSettings
            from dragoman.engine.onnx.sessions import Sessions

            sessions = Sessions(folder, layout, SessionSettings(threads=threads, short_lived=True))
            backend = OnnxBackend(lambda: sessions, capacity)
        placement = Placement(rows, layout.target_length, layout.spec.start_id)
        yield BeamSearch(backend, placement, layout.spec.end_id), backend


def start_runner(threads: int) -> Runner:
    """Start a native runner with the best kernels for this CPU, which must have some."""
    instruction_set = hardware.kernel_set()
    assert instruction_set
    return Runner(open_library(instruction_set), threads)
