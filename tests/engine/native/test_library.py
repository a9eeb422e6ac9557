import numpy as np
import pytest

from dragoman.engine.loading.forced_decoding import forced_log_probs
from dragoman.engine.machine import hardware
from dragoman.engine.native import library
from dragoman.engine.settings import EngineSettings
from dragoman.models.importers.firefox import import_firefox
from tests.support.bundles import tiny_bundle
from tests.support.decoding import decode, first_handle, random_sentences, start_engine
from tests.support.firefox import write_firefox_model
from tests.support.reference import ReferenceModel

pytestmark = pytest.mark.skipif(not hardware.instruction_sets(), reason="no kernels for this CPU")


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
    monkeypatch.setattr(library, "library_path", lambda _: tmp_path / name)
    monkeypatch.setattr(hardware, "kernel_set", hardware.kernel_set.__wrapped__)
    assert not used_kernels(bundle)
    assert "kernels do not load" in caplog.text


@pytest.mark.parametrize("compiler", ["false", "no-such-compiler"])
def test_a_compiler_that_does_not_work_counts_as_none(monkeypatch, compiler):
    monkeypatch.setenv("CC", compiler)
    assert library.system_compiler() is None


@pytest.mark.parametrize("chosen", hardware.instruction_sets())
def test_each_instruction_set_runs_a_whole_model_as_numpy_does(tmp_path, monkeypatch, chosen):
    monkeypatch.setattr(hardware, "kernel_set", lambda: chosen)
    bundle = import_firefox(write_firefox_model(tmp_path / "ende"), tmp_path / "bundle", name="fox")
    source, target = random_sentences(2)
    found = forced_log_probs(bundle, source, target, EngineSettings(precision="int8"))
    expected = ReferenceModel(bundle).log_probs(source, target)
    assert np.abs(found - expected)[:, 2:].mean() < 0.02  # column 1 is never generated


@pytest.mark.parametrize(
    ("machine", "flags", "expected"),
    [
        ("x86_64", "sse2 avx", []),
        ("x86_64", "avx2 fma f16c avx512f avx512bw avx512dq avx512vl", ["avx2"]),
        ("x86_64", "avx2 fma f16c avx_vnni", ["avx-vnni", "avx2"]),
        ("aarch64", "asimd", []),
        ("aarch64", "asimd asimddp", ["neon-dotprod"]),
    ],
)
def test_a_cpu_is_offered_only_what_it_has(monkeypatch, machine, flags, expected):
    monkeypatch.setattr(library.platform, "machine", lambda: machine)
    monkeypatch.setattr(hardware, "_cpu_info", lambda: {"flags": flags})
    assert hardware.instruction_sets() == expected
