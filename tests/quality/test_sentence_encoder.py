import shutil

import numpy as np
import pytest
import torch
import transformers

from dragoman.engine.machine import hardware
from dragoman.pulling import hub
from dragoman.translating.quality import encoder_files
from dragoman.translating.quality.sentence_encoder import SentenceEncoder
from tests.support.bundles import ENGLISH

TEXTS = [*ENGLISH[:5], "€ is unknown"]


@pytest.fixture(scope="module")
def folder(checkpoint, tmp_path_factory):
    folder = tmp_path_factory.mktemp("encoder") / "converted"
    encoder_files.convert(checkpoint, folder, layers=3)
    return folder


@pytest.mark.parametrize(
    ("precision", "kernels", "tolerance"),
    [("float32", False, 0.04), ("int8", True, 0.15), ("int8", False, 0.15)],
)
def test_the_states_agree_with_transformers(
    checkpoint, folder, monkeypatch, precision, kernels, tolerance
):
    """Even in float32 the token vectors are stored in int8."""
    if not kernels:
        monkeypatch.setattr(hardware, "kernel_set", lambda: None)
    model = transformers.BertModel.from_pretrained(checkpoint).eval()
    for encoded in SentenceEncoder(folder, threads=1, precision=precision).encode(TEXTS):
        tokens = [0, *(piece + 1 if piece else 3 for piece in encoded.pieces), 2]
        with torch.no_grad():
            expected = model(torch.tensor([tokens]), output_hidden_states=True).hidden_states[3]
        np.testing.assert_allclose(encoded.states, expected[0, 1:-1], atol=tolerance)


def test_a_sentences_states_do_not_depend_on_its_batch(folder):
    encoder = SentenceEncoder(folder, threads=1)
    for text, together in zip(TEXTS * 9, encoder.encode(TEXTS * 9), strict=True):
        np.testing.assert_array_equal(together.states, encoder.encode([text])[0].states)


def test_a_text_longer_than_the_table_of_positions_is_encoded_whole(folder):
    long, empty = SentenceEncoder(folder, threads=1).encode([" ".join(ENGLISH * 9), ""])
    assert len(long.states) == len(long.pieces) > 512
    assert len(empty.states) == 0


def test_it_is_pulled_once_and_again_if_damaged(checkpoint, store, monkeypatch):
    pulls = []

    def download(model, names, into):
        pulls.append(model.name)
        for name in names:
            shutil.copy(checkpoint / name, into)

    monkeypatch.setattr(hub, "download_files", download)
    folder = encoder_files.obtain_encoder(2)
    assert encoder_files.obtain_encoder(2) == folder
    assert pulls == [encoder_files.ENCODER]

    whole = (folder / encoder_files.VECTORS).read_bytes()
    (folder / encoder_files.VECTORS).write_bytes(whole[:-9] + bytes(9))
    assert (encoder_files.obtain_encoder(2) / encoder_files.VECTORS).read_bytes() == whole
    assert [each for each in store.iterdir() if each.is_dir()] == [folder]
