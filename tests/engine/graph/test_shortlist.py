import numpy as np
import pytest

from dragoman.engine.graph.layout import Layout
from dragoman.engine.graph.shortlist import fit_shortlist
from dragoman.engine.machine.hardware import instruction_sets
from tests.support.bundles import tiny_spec
from tests.support.output_layer import five_best

SIZE, WIDTH = 17_001, 64
GENERATOR = np.random.default_rng(0)
NOISE = GENERATOR.standard_normal((SIZE, WIDTH), dtype=np.float32)
STATES = GENERATOR.standard_normal((900, WIDTH), dtype=np.float32)
BIAS = 0.3 * GENERATOR.standard_normal(SIZE, dtype=np.float32)
STRUCTURED = NOISE / np.arange(1, WIDTH + 1, dtype=np.float32) ** 1.1
STRUCTURED *= 10 / np.linalg.norm(STRUCTURED, axis=1, keepdims=True)  # so that any token can win


@pytest.mark.parametrize("kernels", sorted({False, bool(instruction_sets())}))
def test_the_best_tokens_are_found_whether_common_or_rare(tmp_path, kernels):
    shortlist = fit_shortlist(STRUCTURED, BIAS, STATES[:800])
    sizes = {"source_vocabulary_size": SIZE, "target_vocabulary_size": SIZE, "d_model": WIDTH}
    spec = tiny_spec(output_bias=True, **sizes)
    layout = Layout(
        spec=spec,
        precision="int8",
        source_length=8,
        target_length=8,
        saturating=True,
        kernels=kernels,
    )
    weights = {"source_embedding.weight": STRUCTURED, "output.bias": BIAS}

    log_probs, tokens = five_best(tmp_path, layout, weights, STATES[800:], shortlist)

    logits = STATES[800:] @ STRUCTURED.T + BIAS
    best = logits.argmax(axis=1)
    assert 20 < np.isin(best, shortlist.rare).sum() < 90
    assert (tokens == best[:, None]).any(axis=1).mean() >= 0.98
    chosen = np.take_along_axis(logits, tokens, axis=1)
    assert np.abs(np.diff(log_probs) - np.diff(chosen)).mean() < 0.15  # 8-bit rounding


def test_a_projection_with_no_structure_gets_no_shortlist():
    assert fit_shortlist(NOISE, 0 * BIAS, STATES) is None
