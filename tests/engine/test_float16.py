"""The graphs, fixed shapes and buffers made for CUDA, run on the CPU provider."""

import shutil
from collections import defaultdict

import numpy as np
import onnx
import pytest

from dragoman.engine.backend import Capacity
from dragoman.engine.loading.graph_store import graph_folder
from dragoman.engine.machine.planning import layout_for
from dragoman.engine.onnx import runtime
from dragoman.engine.onnx.onnx_backend import OnnxBackend
from dragoman.engine.onnx.sessions import Sessions
from dragoman.engine.search.beam_search import BeamSearch
from dragoman.engine.search.row_placement import Placement
from dragoman.engine.settings import EngineSettings
from dragoman.engine.tasks import SearchOptions, Source, Task
from dragoman.models.manifest import SearchDefaults
from tests.support.bundles import tiny_bundle
from tests.support.decoding import (
    SENTENCES,
    best_of,
    decode,
    first_handle,
    random_sentences,
    start_engine,
)


def test_real_t5_translates_as_in_float32(t5_small):
    sentences = [t5_small.source_vocabulary.encode(text) for text in SENTENCES[1:5]]
    half, full = (best_of(t5_small, sentences, precision=name) for name in ("float16", "float32"))
    assert [result.tokens for result in half] == [result.tokens for result in full]
    assert [r.score for r in half] == pytest.approx([r.score for r in full], abs=0.02)


def record_peaks(path):
    """Make each float16 tensor's largest magnitude an output of the graph. Returns their names."""
    model = onnx.load(path, load_external_data=False)
    types = {value.name: value.type.tensor_type.elem_type for value in model.graph.input}
    types |= {tensor.name: tensor.data_type for tensor in model.graph.initializer}
    names = []
    for node in list(model.graph.node):
        # Each of our operators gives the type of its first input, but for casts and indices.
        kind = node.attribute[0].i if node.op_type == "Cast" else types[node.input[0]]
        types |= dict.fromkeys(node.output, kind)
        if kind == onnx.TensorProto.FLOAT16:
            name = node.output[0]
            model.graph.node.extend([
                onnx.helper.make_node("Cast", [name], [f"{name}.wide"], to=onnx.TensorProto.FLOAT),
                onnx.helper.make_node("Abs", [f"{name}.wide"], [f"{name}.size"]),
                onnx.helper.make_node("ReduceMax", [f"{name}.size"], [f"{name}.peak"], keepdims=0),
            ])  # fmt: skip
            model.graph.output.append(onnx.helper.make_empty_tensor_value_info(f"{name}.peak"))
            names.append(f"{name}.peak")
    onnx.save(model, path)
    return names


class PeakRecorder:
    def __init__(self, session, names):
        self.session, self.names, self.peaks = session, names, []

    def __getattr__(self, name):
        return getattr(self.session, name)

    def run_with_iobinding(self, binding, options=None):
        for name in self.names:
            binding.bind_output(name)
        self.session.run_with_iobinding(binding, options)
        self.peaks += [value.numpy().item() for value in binding.get_outputs()[-len(self.names) :]]


def test_no_float16_tensor_of_real_t5_comes_near_overflow(t5_small, tmp_path):
    """The CPU provider computes many float16 nodes in float32, which would hide one."""
    layout = layout_for(t5_small.manifest, EngineSettings(), "float16")
    folder = shutil.copytree(graph_folder(t5_small, layout), tmp_path / "graphs")
    names = {graph: record_peaks(folder / f"{graph}.onnx") for graph in ("encoder", "decoder")}
    sessions = Sessions(folder, layout, runtime.SessionSettings())
    for graph in names:
        setattr(sessions, graph, PeakRecorder(getattr(sessions, graph), names[graph]))

    rows = len(SENTENCES)
    backend = OnnxBackend(lambda: sessions, Capacity(rows, rows, layout.source_length))
    search = BeamSearch(backend, Placement(rows, 12, layout.spec.start_id), layout.spec.end_id)
    prefix = t5_small.prefix_ids(t5_small.manifest.directions[0])
    sources = [Source((*prefix, *t5_small.source_vocabulary.encode(text), 1)) for text in SENTENCES]
    search.add([Task(source, SearchOptions(beam_size=1), 12) for source in sources])
    while search.sentences:
        search.step()

    for graph in names:
        assert 1 < np.max(getattr(sessions, graph).peaks) < np.finfo(np.float16).max / 4


def test_shapes_and_addresses_never_change_within_a_captured_size(tmp_path, monkeypatch):
    bound, runs = defaultdict(dict), defaultdict(set)
    binding_type, session_type = runtime.ort.IOBinding, runtime.ort.InferenceSession

    def spy_on(method):
        real = getattr(binding_type, method)

        def bind(binding, name, *where):
            bound[binding][name] = where
            real(binding, name, *where)

        monkeypatch.setattr(binding_type, method, bind)

    def run(session, binding, options=None, real=session_type.run_with_iobinding):
        if options is not None:
            graph_id = options.get_run_config_entry("gpu_graph_id")
            runs[session, graph_id].add(tuple(sorted(bound[binding].items())))
        real(session, binding, options)

    spy_on("bind_input")
    spy_on("bind_output")
    monkeypatch.setattr(session_type, "run_with_iobinding", run)
    bundle = tiny_bundle(tmp_path / "tiny", search=SearchDefaults(extra_length=5))
    with start_engine(bundle, precision="float16") as engine:
        for beam_size in (4, 1, 8):
            decode(first_handle(engine, bundle), random_sentences(30), beam_size=beam_size)

    assert 3 <= len(runs) <= 8  # at 1 to 16 slots and 1 to 4 slots
    assert all(len(ways) == 1 for ways in runs.values())
    assert not {"-1", "0"} & {graph_id for _, graph_id in runs}
