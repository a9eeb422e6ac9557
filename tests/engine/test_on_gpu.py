"""Needs an NVIDIA GPU, and no download. Run with `make test-gpu`."""

import numpy as np
import pytest

from dragoman.engine.machine.cuda import free_memory
from dragoman.engine.machine.planning import MB
from dragoman.engine.onnx.devices import usable_gpu
from dragoman.errors import DeviceError
from dragoman.model.manifest import SearchDefaults
from tests.support.bundles import END_ID, tiny_bundle
from tests.support.decoding import best_of, decode, first_handle, random_sentences, start_engine
from tests.support.reference import ARCHITECTURES, ReferenceModel

pytestmark = pytest.mark.gpu

BASE = {"encoder_layers": 6, "decoder_layers": 6, "d_k": 64, "d_v": 64}
BASE |= {"source_vocabulary_size": 37_000, "target_vocabulary_size": 37_000}
SIZES = {
    "base": BASE | {"d_model": 512, "d_ff": 2048, "heads": 8},
    "big": BASE | {"d_model": 1024, "d_ff": 4096, "heads": 16},
}
SHORT = SearchDefaults(extra_length=4)


@pytest.fixture(autouse=True)
def _needs_gpu():
    try:
        usable_gpu()
    except DeviceError as error:
        pytest.skip(str(error))


@pytest.mark.parametrize("cuda_graphs", [True, False])
@pytest.mark.parametrize("name", [*ARCHITECTURES, *SIZES])
def test_results_have_their_true_scores_at_every_batch_size(tmp_path, name, cuda_graphs):
    bundle = tiny_bundle(tmp_path / name, search=SHORT, **(ARCHITECTURES | SIZES)[name])
    reference, sentences = ReferenceModel(bundle), random_sentences(300)
    with start_engine(bundle, device="cuda", cuda_graphs=cuda_graphs) as engine:
        assert (engine.info.device, engine.info.cuda_graphs) == ("cuda", cuda_graphs)
        handle = first_handle(engine, bundle)
        for count, beam_size in ((1, 4), (9, 1), (40, 8), (3, 21), (300, 4)):
            found = decode(handle, sentences[:count], beam_size=beam_size)
            for source, (best,) in list(zip(sentences, found, strict=False))[::37]:
                tokens = [*best.tokens, END_ID] if best.finished else best.tokens
                log_probs = reference.log_probs([*source, END_ID], tokens[:-1])
                total = log_probs[np.arange(len(tokens)), tokens].sum()
                assert best.score == pytest.approx(total / ((5 + len(tokens)) / 6) ** 0.6, abs=0.1)


def test_translations_and_alignments_agree_with_the_cpus(tmp_path):
    bundle, sentences = tiny_bundle(tmp_path / "tiny", search=SHORT), random_sentences(50)
    expected = best_of(bundle, sentences, precision="float32")
    with (
        start_engine(bundle, device="cuda") as gpu,
        start_engine(bundle, precision="float32") as cpu,
    ):
        found = decode(first_handle(gpu, bundle), sentences)
        alignments = [
            first_handle(each, bundle).align(*sentences[:2]).result() for each in (gpu, cpu)
        ]
    assert sum(a.tokens == b[0].tokens for a, b in zip(expected, found, strict=True)) >= 40
    np.testing.assert_allclose(*alignments, atol=0.01)


def test_memory_stays_within_the_budget_under_load(tmp_path):
    bundle = tiny_bundle(tmp_path / "base", **SIZES["base"])
    before = free_memory()
    with start_engine(bundle, device="cuda", memory_mb=4000) as engine:
        decode(first_handle(engine, bundle), random_sentences(1000, longest=128))
        assert before - free_memory() < 4000 * MB
