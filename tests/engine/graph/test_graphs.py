"""The cached, fused, batched graphs against a plain NumPy model that has none of that."""

import numpy as np
import pytest

from dragoman.engine.loading.forced_decoding import forced_log_probs
from dragoman.engine.settings import EngineSettings
from dragoman.models.manifest import SearchDefaults
from tests.support.bundles import END_ID, tiny_bundle
from tests.support.decoding import decode, first_handle, random_sentences, start_engine
from tests.support.reference import ARCHITECTURES, ReferenceModel


@pytest.fixture(scope="module", params=ARCHITECTURES)
def bundle(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("graphs") / "bundle"
    return tiny_bundle(path, search=SearchDefaults(extra_length=6), **ARCHITECTURES[request.param])


@pytest.mark.parametrize(
    ("precision", "kernels", "mean_error"),
    [
        ("float32", False, 1e-5),
        ("float16", False, 3e-3),
        ("int8", False, 0.06),
        ("int8", True, 0.06),
    ],
)
def test_cached_decoding_equals_uncached(bundle, precision, kernels, mean_error):
    source, target = np.random.default_rng(1).integers(3, 160, (2, 40)).tolist()
    settings = EngineSettings(precision=precision, kernels=kernels)
    found = forced_log_probs(bundle, source, target, settings)
    expected = ReferenceModel(bundle).log_probs(source, target)
    errors = np.abs(found - expected)[:, 1:]  # column 0 is the padding token
    assert errors.mean() < mean_error and errors.max() < 25 * mean_error
    assert found[:, 0].max() < -1e20


@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 1e-4), ("float16", 0.02)])
def test_every_beam_of_a_mixed_batch_has_the_score_of_its_own_history(bundle, precision, tolerance):
    reference, sources = ReferenceModel(bundle), random_sentences(20)
    with start_engine(bundle, precision=precision) as engine:
        found = decode(first_handle(engine, bundle), sources, beam_size=6, hypotheses=6)
    for source, results in zip(sources, found, strict=True):
        for result in results[::5]:
            tokens = [*result.tokens, END_ID] if result.finished else result.tokens
            log_probs = reference.log_probs([*source, END_ID], tokens[:-1])
            total = log_probs[np.arange(len(tokens)), tokens].sum()
            assert result.score == pytest.approx(
                total / ((5 + len(tokens)) / 6) ** 0.6, abs=tolerance
            )


@pytest.mark.parametrize("beam_size", [1, 6])
@pytest.mark.parametrize(
    ("precision", "kernels", "tolerance"),
    [
        ("float32", False, 1e-5),
        ("float16", False, 1e-3),
        ("int8", False, 0.03),
        ("int8", True, 0.03),
    ],
)
def test_each_hypothesis_comes_with_the_cross_attention_of_its_own_steps(
    bundle, beam_size, precision, kernels, tolerance
):
    reference, sources = ReferenceModel(bundle), random_sentences(12, longest=12)
    layer = bundle.spec.alignment_layer or bundle.spec.decoder_layers - 2
    options = {"beam_size": beam_size, "hypotheses": beam_size, "attention": True}
    with start_engine(bundle, precision=precision, kernels=kernels) as engine:
        found = decode(first_handle(engine, bundle), sources, **options)
    errors = []
    for source, results in zip(sources, found, strict=True):
        for result in results[::5]:
            reference.log_probs([*source, END_ID], result.tokens[:-1])
            by_head = reference.attention[f"decoder.layers.{layer}.cross_attention"]
            expected = by_head.mean(axis=0)[:, :-1]
            expected /= expected.sum(axis=1, keepdims=True)
            errors.append(np.abs(result.attention - expected).sum(axis=1).mean() / 2)
    assert np.mean(errors) < 2 * tolerance  # the share of attention that went elsewhere
