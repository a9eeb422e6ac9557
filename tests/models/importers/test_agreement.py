"""In float32, an imported model computes what transformers computes."""

import numpy as np
import pytest
import torch
from transformers import T5ForConditionalGeneration

from dragoman.engine.engine import Engine
from dragoman.engine.loading.forced_decoding import forced_log_probs
from dragoman.engine.settings import EngineSettings
from dragoman.engine.tasks import SearchOptions
from dragoman.models.importers import import_checkpoint
from tests.support.checkpoints import marian_checkpoint, t5_checkpoint

FLOAT32 = EngineSettings(device="cpu", precision="float32", threads=1)
SENTENCES = (
    "The house is wonderful.",
    "Where is the nearest station, and when does the next train leave on Friday?",
)
CHECKPOINTS = {
    "marian": marian_checkpoint,
    "marian, two vocabularies": lambda folder: marian_checkpoint(
        folder, separate_vocabs=True, activation_function="relu"
    ),
    "marian, untied and with several targets": lambda folder: marian_checkpoint(
        folder,
        target_tokens=(">>fra<<", ">>spa<<"),
        tie_word_embeddings=False,
        activation_function="gelu",
        scale_embedding=False,
    ),
    "flan": lambda folder: t5_checkpoint(folder, flan=True),
}


@pytest.mark.parametrize("kind", CHECKPOINTS)
def test_random_weights(kind, tmp_path):
    reference = CHECKPOINTS[kind](tmp_path / "checkpoint")
    bundle = import_checkpoint(tmp_path / "checkpoint", tmp_path / "bundle", name="random")
    assert_agreement(bundle, reference)


def test_real_t5_small(t5_small):
    assert_agreement(t5_small, T5ForConditionalGeneration.from_pretrained(t5_small.name))


def assert_agreement(bundle, reference):
    direction = bundle.manifest.directions[0]
    sentences = [bundle.source_vocabulary.encode(text) for text in SENTENCES]
    with Engine([bundle], FLOAT32) as engine:
        results = engine.handle(bundle, direction).decode(sentences, SearchOptions(beam_size=1))
    outputs = [best for (best,) in results]
    for sentence, output in zip(sentences, outputs, strict=True):
        source = [*bundle.prefix_ids(direction), *sentence, reference.config.eos_token_id]
        expected = reference_log_probs(reference, source, output.tokens)
        # Greedy output is the same if transformers makes the same choice after every prefix of it.
        ending = [reference.config.eos_token_id] if output.finished else []
        chosen = [*output.tokens, *ending]
        assert len(chosen) > 3
        assert chosen == expected.argmax(axis=1)[: len(chosen)].tolist()

    found = forced_log_probs(bundle, source, output.tokens, FLOAT32)
    allowed = np.arange(found.shape[1]) != reference.config.pad_token_id
    np.testing.assert_allclose(found[:, allowed], expected[:, allowed], atol=1e-3)


@torch.no_grad()
def reference_log_probs(model, source, target):
    inputs = torch.tensor([[model.config.decoder_start_token_id, *target]])
    logits = model(input_ids=torch.tensor([source]), decoder_input_ids=inputs).logits[0]
    logits[:, model.config.pad_token_id] = -torch.inf
    return logits.log_softmax(dim=-1).numpy()
