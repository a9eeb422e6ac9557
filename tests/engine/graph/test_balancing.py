import numpy as np

from dragoman.engine.graph.balancing import fit_balance
from dragoman.engine.graph.layout import Layout
from dragoman.engine.machine.hardware import int8_saturates
from tests.support.bundles import VOCABULARY_SIZE, tiny_spec
from tests.support.output_layer import five_best
from tests.support.reference import log_softmax

WIDTH = 64
GENERATOR = np.random.default_rng(0)
WEIGHT = GENERATOR.standard_normal((VOCABULARY_SIZE, WIDTH), dtype=np.float32)
WEIGHT[:, 0] /= 100
STATES = GENERATOR.standard_normal((400, WIDTH), dtype=np.float32) / 4
STATES[:, 0] *= 100  # a channel that is large, one that is far from zero, and a dead one
STATES[:, 1] += 5
STATES[:, 2] = 0


def mean_error(folder, balance):
    spec, states = tiny_spec(d_model=WIDTH), STATES[300:]
    lengths = {"source_length": 8, "target_length": 8}
    layout = Layout(spec=spec, precision="int8", saturating=int8_saturates(), **lengths)
    weights = {"source_embedding.weight": WEIGHT}
    log_probs, tokens = five_best(folder, layout, weights, states, balance=balance)

    logits = states @ WEIGHT.T
    logits[:, spec.pad_id] = -np.inf
    return np.abs(log_probs - np.take_along_axis(log_softmax(logits), tokens, axis=1)).mean()


def test_a_few_large_channels_no_longer_drown_the_others(tmp_path):
    balanced = mean_error(tmp_path, fit_balance(STATES[:300], WEIGHT))
    assert balanced < 0.05 < mean_error(tmp_path, None) / 3
