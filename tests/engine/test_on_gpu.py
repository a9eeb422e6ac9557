"""Needs an NVIDIA GPU, and no download. Run with `make test-gpu`.

With DRAGOMAN_TEST_DEVICE=cpu, the CPU runs the GPU's float16 graphs in its place.
"""

import os

import numpy as np
import pytest

from dragoman.engine.loading.devices import usable_gpu
from dragoman.engine.machine.cuda import free_memory
from dragoman.engine.machine.planning import MB
from dragoman.errors import DeviceError
from dragoman.models.manifest import SearchDefaults
from tests.support.bundles import END_ID, tiny_bundle
from tests.support.decoding import decode, first_handle, random_sentences, start_engine
from tests.support.reference import ARCHITECTURES, ReferenceModel

pytestmark = pytest.mark.gpu

BASE = {"encoder_layers": 6, "decoder_layers": 6, "d_k": 64, "d_v": 64}
BASE |= {"source_vocabulary_size": 37_000, "target_vocabulary_size": 37_000}
SIZES = {
    "base": BASE | {"d_model": 512, "d_ff": 2048, "heads": 8},
    "big": BASE | {"d_model": 1024, "d_ff": 4096, "heads": 16},
}
DEVICE = os.environ.get("DRAGOMAN_TEST_DEVICE", "cuda")
SHORT = SearchDefaults(extra_length=4)


@pytest.fixture(autouse=True)
def _needs_gpu():
    try:
        if DEVICE == "cuda":
            usable_gpu()
    except DeviceError as error:
        pytest.skip(str(error))


def start_on_gpu(bundle, cuda_graphs):
    """With a budget, since tests may run side by side."""
    settings = {"precision": "float16", "cuda_graphs": cuda_graphs, "memory_mb": 5000}
    engine = start_engine(bundle, device=DEVICE, **settings)
    assert (engine.info.device, engine.info.cuda_graphs) == (
        DEVICE,
        cuda_graphs and DEVICE == "cuda",
    )
    return engine


@pytest.mark.parametrize("cuda_graphs", [True, False])
@pytest.mark.parametrize("name", [*ARCHITECTURES, *SIZES])
def test_results_have_their_true_scores_at_every_batch_size(tmp_path, name, cuda_graphs):
    bundle = tiny_bundle(tmp_path / name, search=SHORT, **(ARCHITECTURES | SIZES)[name])
    reference, sentences = ReferenceModel(bundle), random_sentences(300)
    with start_on_gpu(bundle, cuda_graphs) as engine:
        handle = first_handle(engine, bundle)
        for count, beam_size in ((1, 4), (9, 1), (40, 8), (3, 21), (300, 4)):
            found = decode(handle, sentences[:count], beam_size=beam_size)
            for source, (best,) in list(zip(sentences, found, strict=False))[::37]:
                tokens = [*best.tokens, END_ID] if best.finished else best.tokens
                log_probs = reference.log_probs([*source, END_ID], tokens[:-1])
                total = log_probs[np.arange(len(tokens)), tokens].sum()
                assert best.score == pytest.approx(total / ((5 + len(tokens)) / 6) ** 0.6, abs=0.1)


@pytest.mark.parametrize("cuda_graphs", [True, False])
@pytest.mark.parametrize("name", ARCHITECTURES)
def test_results_agree_with_the_cpus_in_float32(tmp_path, record_property, name, cuda_graphs):
    bundle = tiny_bundle(tmp_path / name, search=SHORT, **ARCHITECTURES[name])
    sentences, results = random_sentences(50), []
    for engine in (start_on_gpu(bundle, cuda_graphs), start_engine(bundle, precision="float32")):
        with engine:
            handle = first_handle(engine, bundle)
            results.append([best for (best,) in decode(handle, sentences, attention=True)])
    same = [(a, b) for a, b in zip(*results, strict=True) if a.tokens == b.tokens]
    gaps = [abs(a.score - b.score) for a, b in same]
    alignment_gap = max((np.abs(a.attention - b.attention).max() for a, b in same), default=np.nan)
    # `make gpu-report` tabulates these.
    record_property("architecture", name)
    record_property("cuda_graphs", "yes" if cuda_graphs else "no")
    record_property("same", f"{len(gaps)} of {len(sentences)}")
    record_property("score_gap", f"{max(gaps, default=np.nan):.4f}")
    record_property("alignment_gap", f"{alignment_gap:.4f}")
    assert len(gaps) >= 35  # random weights have many near ties
    assert max(gaps) < 0.1 and alignment_gap < 0.02


@pytest.mark.skipif(DEVICE == "cpu", reason="reads the GPU's free memory")
def test_memory_stays_within_the_budget_under_load(tmp_path):
    bundle = tiny_bundle(tmp_path / "base", **SIZES["base"])
    before = free_memory()
    with start_engine(bundle, device="cuda", memory_mb=4000) as engine:
        decode(first_handle(engine, bundle), random_sentences(1000, longest=128))
        assert before - free_memory() < 4000 * MB
