"""The self-check, with the CPU in the GPU's place, and faults put in on purpose."""

import pytest

from dragoman.engine import self_check
from dragoman.engine.loading.loaded_model import LoadedModel
from dragoman.engine.machine.planning import make_plan
from dragoman.engine.onnx.onnx_backend import OnnxBackend
from dragoman.engine.scheduling.pool import WorkerPool
from dragoman.engine.self_check import SelfCheck
from dragoman.engine.settings import EngineSettings
from dragoman.errors import DeviceError
from tests.support.bundles import tiny_bundle
from tests.support.reference import T5_STYLE


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    return tiny_bundle(
        tmp_path_factory.mktemp("check") / "tiny", **T5_STYLE | {"scale_output": False}
    )


def start(bundle, monkeypatch, broken_when=(), broken="admit", **settings):
    settings = EngineSettings(threads=1, **settings)
    plan = make_plan([bundle.manifest], settings, "cpu", "float16")
    healthy = getattr(OnnxBackend, broken)

    pool = WorkerPool(1)

    def add_model(capture):
        monkeypatch.setattr(
            OnnxBackend, broken, (lambda *_: None) if capture in broken_when else healthy
        )
        return pool.add(
            LoadedModel(bundle, plan.models[0], plan, None, capture=capture).new_replica
        )

    try:
        return SelfCheck(bundle, settings).load(pool, add_model)[1]
    finally:
        pool.stop()


def test_a_healthy_device_uses_cuda_graphs_unless_told_not_to(bundle, monkeypatch):
    assert start(bundle, monkeypatch)
    assert not start(bundle, monkeypatch, cuda_graphs=False)


def test_it_falls_back_to_the_plain_path_and_says_so(bundle, monkeypatch, caplog):
    assert not start(bundle, monkeypatch, broken_when=[True])
    assert "CUDA graphs are switched off" in caplog.text


@pytest.mark.parametrize("broken", ["admit", "copy_rows", "move_slots"])
def test_it_refuses_to_start_if_both_paths_disagree(bundle, monkeypatch, broken):
    with pytest.raises(DeviceError, match=r"self-check.*differently than on the CPU"):
        start(bundle, monkeypatch, broken_when=[True, False], broken=broken)


def test_a_fault_in_moving_sentences_would_reach_more_probes_than_may_stray(bundle, monkeypatch):
    moved = []

    def copy(backend, side, cache, copies, real=OnnxBackend._copy):
        if side == "source":
            moved.append(len(copies.sources))
        real(backend, side, cache, copies)

    monkeypatch.setattr(OnnxBackend, "_copy", copy)
    start(bundle, monkeypatch)
    assert max(moved) > self_check._STRAYS
