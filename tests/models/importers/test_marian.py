import json
import shutil

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file
from transformers import MarianTokenizer

from dragoman.errors import ModelError
from dragoman.models.importers import import_checkpoint
from tests.support.checkpoints import edit_json, marian_checkpoint


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("marian")
    marian_checkpoint(folder)
    return folder


@pytest.fixture
def folder(original, tmp_path):
    return shutil.copytree(original, tmp_path / "checkpoint")


def imported(folder, name="model"):
    return import_checkpoint(folder, folder.with_name("bundle"), name=name)


def edit_tensors(folder, changes):
    tensors = load_file(folder / "model.safetensors") | changes
    kept = {name: tensor for name, tensor in tensors.items() if tensor is not None}
    save_file(kept, folder / "model.safetensors")


def directions(bundle):
    return {(each.source, each.target): each.prefix for each in bundle.manifest.directions}


@pytest.mark.filterwarnings("ignore:Recommended")
@pytest.mark.parametrize("separate", [False, True])
def test_tokenising_agrees_with_transformers(tmp_path, separate):
    folder = tmp_path / "checkpoint"
    marian_checkpoint(folder, separate_vocabs=separate)
    bundle, reference = imported(folder), MarianTokenizer.from_pretrained(folder)
    for text in ("The  house is wonderful.", "A Jäger – with 日本"):
        assert [*bundle.source_vocabulary.encode(text), 7] == reference(text).input_ids
    ids = reference(text_target="Zwölf Jäger laufen.").input_ids
    assert bundle.target_vocabulary.decode(ids[:-1]) == "Zwölf Jäger laufen."


def test_a_stray_head_and_stored_positions_are_ignored(folder, caplog):
    expected = imported(folder).read_weights()
    junk = np.ones_like(expected["source_embedding.weight"])
    edit_tensors(folder, {"lm_head.weight": junk, "model.encoder.embed_positions.weight": junk})
    bundle = imported(folder)
    assert bundle.spec.tied_output
    np.testing.assert_equal(bundle.read_weights(), expected)
    assert "ignoring lm_head" in caplog.text


def test_a_missing_output_bias_is_zero(folder):
    edit_tensors(folder, {"final_logits_bias": None})
    assert not imported(folder).read_weights()["output.bias"].any()


def test_every_missing_and_unexpected_tensor_is_reported_at_once(folder):
    gone = {f"model.decoder.layers.{layer}.fc1.bias": None for layer in (0, 2)}
    edit_tensors(folder, gone | {"model.encoder.layer_norm.weight": np.ones(32, np.float32)})
    report = r"missing: decoder.layers.0.*, decoder.layers.2.*unexpected: model.encoder.layer_norm"
    with pytest.raises(ModelError, match=report):
        imported(folder)


@pytest.mark.parametrize(
    ("damage", "complaint"),
    [
        (lambda f: edit_json(f / "config.json", model_type="bart"), "'bart'.*marian and t5"),
        (lambda f: edit_json(f / "config.json", d_model="wide"), "d_model"),
        (lambda f: edit_json(f / "config.json", activation_function="mish"), "'mish'"),
        (lambda f: edit_json(f / "config.json", eos_token_id=0), "</s>"),
        (lambda f: edit_json(f / "config.json", vocab_size=50), "ids outside"),
        (lambda f: edit_json(f / "config.json", decoder_ffn_dim=8), "differ"),
        (lambda f: (f / "config.json").write_text("{"), "config.json"),
        (lambda f: (f / "vocab.json").write_text("{}"), "vocab.json"),
        (lambda f: (f / "source.spm").write_text("version https://git-lfs"), "source.spm"),
        (lambda f: (f / "target.spm").write_bytes(b""), "target.spm"),
        (lambda f: (f / "model.safetensors").unlink(), "neither"),
        (lambda f: (f / "model.safetensors").write_bytes(b"short"), "model.safetensors"),
        (lambda f: (f / "tokenizer_config.json").unlink(), "source_lang"),
        (lambda f: edit_tensors(f, {"final_logits_bias": np.array([np.nan])}), "not finite"),
    ],
)
def test_a_broken_checkpoint_is_refused_in_one_line(folder, damage, complaint):
    damage(folder)
    with pytest.raises(ModelError, match=complaint) as caught:
        imported(folder)
    assert "\n" not in str(caught.value)
    assert not folder.with_name("bundle").exists()


def test_target_tokens_become_directions(tmp_path):
    tokens = {"fr": ">>fra<<", "pt-BR": ">>pt_BR<<", "zh-Hant": ">>cmn_Hant<<", "tl": ">>tgl<<"}
    folder = tmp_path / "checkpoint"
    marian_checkpoint(folder, languages=("eng", "mul"), target_tokens=list(tokens.values()))
    assert directions(imported(folder)) == {("en", code): (t,) for code, t in tokens.items()}


@pytest.mark.parametrize(
    ("side", "sources"),
    [
        ("zho", {"zh"}),
        ("cat+oci+spa", {"ca", "oc", "es"}),
        ("cat_oci_spa", {"ca", "oc", "es"}),
        ("fr_BE", {"fr-BE"}),
        ("gmq", {"gmq", "da", "no"}),
    ],
)
def test_sources_come_from_the_tokenizer_and_a_familys_from_the_card(folder, side, sources):
    edit_json(folder / "tokenizer_config.json", source_lang=side, target_lang="eng")
    card = "---\nlanguage:\n- da\n- no\n- en\nlicense: cc-by-4.0\n---\n# A model\n"
    (folder / "README.md").write_text(card)
    bundle = imported(folder)
    assert directions(bundle) == {(source, "en"): () for source in sources}
    assert bundle.manifest.licence == "cc-by-4.0"


def test_the_name_gives_the_languages_where_no_file_does(folder):
    (folder / "tokenizer_config.json").unlink()
    assert directions(imported(folder, "someone/opus-mt-tc-big-fr-en-tuned")) == {("fr", "en"): ()}


def test_romanian_is_not_written_with_the_token_for_moldavian(tmp_path):
    folder = tmp_path / "checkpoint"
    marian_checkpoint(folder, languages=("en", "ro"), target_tokens=[">>mol<<", ">>ron<<"])
    assert directions(imported(folder)) == {("en", "ro"): (">>ron<<",)}


def test_a_table_of_ids_for_another_tokenizer_is_refused(folder):
    ids = json.loads((folder / "vocab.json").read_text())
    renamed = {
        f"{piece}x" if len(piece) > 1 and piece[0] != "<" else piece: n for piece, n in ids.items()
    }
    (folder / "vocab.json").write_text(json.dumps(renamed))
    with pytest.raises(ModelError, match=r"vocab.json lacks \d+ of the \d+ pieces of source.spm"):
        imported(folder)


def test_a_tied_embedding_may_be_stored_as_the_head_alone(folder):
    expected = imported(folder).read_weights()
    head = expected["source_embedding.weight"]
    edit_tensors(folder, {"model.shared.weight": None, "lm_head.weight": head})
    np.testing.assert_equal(imported(folder).read_weights(), expected)
