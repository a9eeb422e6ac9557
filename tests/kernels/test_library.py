import numpy as np
import pytest

from dragoman.engine.machine import hardware
from dragoman.engine.onnx.forced_decoding import forced_log_probs
from dragoman.engine.settings import EngineSettings
from dragoman.graph.layout import Layout
from dragoman.kernels import library
from tests.support.bundles import tiny_bundle
from tests.support.decoding import decode, first_handle, random_sentences, start_engine
from tests.support.reference import ReferenceModel

pytestmark = pytest.mark.skipif(not hardware.suits_kernels(), reason="needs x86-64 Linux and AVX2")


def used_kernels(bundle, **settings):
    with start_engine(bundle, **settings) as engine:
        assert decode(first_handle(engine, bundle), random_sentences(1))[0]
        return engine.info.kernels


def test_an_installation_has_the_kernels_and_uses_them_in_int8_unless_told_not_to(tmp_path):
    bundle = tiny_bundle(tmp_path / "tiny")
    assert used_kernels(bundle)
    assert not used_kernels(bundle, kernels=False)
    assert not used_kernels(bundle, precision="float32")


def test_a_width_that_does_not_fill_the_vectors_gets_standard_operators(tmp_path):
    assert not used_kernels(tiny_bundle(tmp_path / "tiny", d_ff=37))


@pytest.mark.parametrize("name", ["missing.so", "empty.so"])
def test_without_the_library_the_same_bundle_still_translates(tmp_path, monkeypatch, caplog, name):
    (tmp_path / "empty.so").touch()
    bundle = tiny_bundle(tmp_path / "tiny")
    assert used_kernels(bundle)
    monkeypatch.setattr(library, "library_path", lambda: tmp_path / name)
    monkeypatch.setattr(hardware, "runs_kernels", hardware.runs_kernels.__wrapped__)
    assert not used_kernels(bundle)
    assert "kernels do not load" in caplog.text


@pytest.mark.parametrize("compiler", ["false", "no-such-compiler"])
def test_a_compiler_that_does_not_work_counts_as_none(monkeypatch, compiler):
    monkeypatch.setenv("CC", compiler)
    assert library.system_compiler() is None


def test_the_mix_of_operators_that_a_vnni_cpu_gets_agrees_with_numpy(tmp_path, monkeypatch):
    monkeypatch.setattr(Layout, "compiled_products", False)
    bundle, (source, target) = tiny_bundle(tmp_path / "tiny"), random_sentences(2)
    found = forced_log_probs(bundle, source, target, EngineSettings(precision="int8"))
    expected = ReferenceModel(bundle).log_probs(source, target)
    assert np.abs(found - expected)[:, 1:].mean() < 0.06  # column 0 is the padding token
