"""A mirror's vocabulary and shortlist have no hash, and are checked against the weights."""

import shutil
import struct

import numpy as np
import pytest
from sentencepiece import SentencePieceProcessor

from dragoman.engine.settings import EngineSettings
from dragoman.errors import ModelError
from dragoman.models.importers.firefox import import_firefox
from dragoman.models.importers.marian_binary import read_lexical_shortlist
from dragoman.models.store import stored_folders
from dragoman.pulling import obtain
from tests.support.firefox import real_firefox_folder, write_firefox_model


def file_of(pair, kind):
    return next(real_firefox_folder(pair).glob(f"{kind}.*"))


@pytest.mark.parametrize("pair", ["enpt", "pten"])
def test_a_real_model_is_accepted(pair, tmp_path):
    bundle = import_firefox(real_firefox_folder(pair), tmp_path / "bundle", name=pair)
    assert bundle.manifest.lexical_shortlist


@pytest.mark.parametrize(
    ("kinds", "fault"),
    [(["vocab"], "vocabulary"), (["lex"], "shortlist"), (["vocab", "lex"], "vocabulary")],
)
def test_another_models_file_is_refused(mirror, tmp_path, kinds, fault):
    (folder := tmp_path / "mixed").mkdir()
    for kind in ("model", "vocab", "lex"):
        shutil.copy(file_of("pten" if kind in kinds else "enpt", kind), folder)
    mirror.publish("en-pt", folder)
    with pytest.raises(ModelError, match=f"its {fault} belongs to another model"):
        obtain("firefox:en-pt", EngineSettings(device="cpu", threads=1))
    assert stored_folders() == []


def test_the_opposite_pairs_shortlist_is_refused_even_with_the_same_vocabulary(tmp_path):
    ours, theirs = (SentencePieceProcessor(str(file_of(p, "vocab"))) for p in ("enpt", "pten"))
    every = list(range(len(ours)))
    to_ours = np.array(ours.piece_to_id(theirs.id_to_piece(every)), "<u4")
    opposite = read_lexical_shortlist(file_of("pten", "lex"))
    rows = np.split(to_ours[opposite.targets], opposite.offsets[1:-1])
    rows = [rows[index] for index in theirs.piece_to_id(ours.id_to_piece(every))]
    offsets = np.cumsum([0, *map(len, rows)], dtype="<u8")
    head = struct.pack("<6Q", 0xF11A48D5013417F5, 0, 50, 50, len(offsets), offsets[-1])
    folder = shutil.copytree(real_firefox_folder(), tmp_path / "enpt")
    next(folder.glob("lex.*")).write_bytes(head + offsets.tobytes() + b"".join(rows))
    with pytest.raises(ModelError, match="its shortlist belongs to another model"):
        import_firefox(folder, tmp_path / "bundle", name="enpt")


def test_untrained_weights_fit_any_vocabulary(tmp_path):
    folder = write_firefox_model(tmp_path / "a", vocabulary=file_of("enpt", "vocab").read_bytes())
    assert import_firefox(folder, tmp_path / "bundle", name="a").manifest.lexical_shortlist
