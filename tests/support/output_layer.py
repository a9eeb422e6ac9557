"""Runs the output layer by itself, on the native runner or in ONNX Runtime."""

import ctypes

import numpy as np

from dragoman.engine.graph.layers import Layers
from dragoman.engine.graph.output import add_output
from dragoman.engine.graph.saving import save_graph
from dragoman.engine.graph.writer import GraphWriter
from dragoman.engine.loading.standalone import start_runner
from dragoman.engine.native.bindings import Tensor, check
from dragoman.engine.native.program import Program, tensor_of
from dragoman.engine.onnx.runtime import SessionSettings, open_session

RESULTS = ("log_probs", "best_tokens")


def five_best(folder, layout, weights, states, shortlist=None, balance=None):
    """Return each state's best log-probabilities and tokens."""
    graph = GraphWriter("output")
    given = graph.input("states", np.float32, ["rows", layout.spec.d_model])
    add_output(Layers(graph, layout, weights), given, shortlist, balance)
    save_graph(graph, folder)
    if not layout.kernels:
        session = open_session(folder / "output.onnx", SessionSettings())
        return session.run(None, graph.tables | {"states": states, "count": np.array([5])})
    feeds = {"states": states, "count": np.int32([5])}
    with start_runner(1) as runner:
        program = Program(runner.library, folder / "output.json", graph.tables, [*feeds], RESULTS)
        tensors = ctypes.byref((Tensor * 2)(*map(tensor_of, feeds.values())))
        check(runner.library.run_graph(runner.address, True, program.address, tensors))
        log_probs, tokens = (program.result(name, len(states), 5) for name in RESULTS)
    return log_probs, tokens.view(np.int32)
