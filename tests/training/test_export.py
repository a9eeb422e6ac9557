import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

from dragoman.errors import ModelError
from dragoman.models.bundle import open_bundle
from dragoman.models.importers import import_checkpoint
from dragoman_training import export
from dragoman_training.checkpoints import Checkpoints
from dragoman_training.model.transformer import Transformer
from dragoman_training.run import open_run
from dragoman_training.validation_scores import losses
from tests.support.bundles import ENGLISH, GERMAN, tiny_bundle
from tests.support.checkpoints import marian_checkpoint, t5_checkpoint
from tests.support.server import running_server
from tests.support.training import (
    TRAINABLE,
    ToyTask,
    dragoman,
    newest,
    random_sentences,
    set_options,
    write_pairs,
)

PAIRS = [tuple(random_sentences(11, 21))]


def test_a_toy_task_is_trained_exported_and_served(toy: ToyTask, toy_bundle: Path) -> None:
    sources, expected = (path.read_text("utf-8").splitlines() for path in toy.valid)
    assert any(toy_bundle.glob("onnx/*/*.onnx"))

    with running_server([open_bundle(toy_bundle)]) as server:
        reply = server.translate(sources).json()

    assert reply == {"translatedText": expected, "model": "numbers", "warnings": []}


@pytest.mark.parametrize("name", TRAINABLE)
def test_the_graphs_agree_with_pytorch(name: str, tmp_path: Path, monkeypatch) -> None:
    monkeypatch.setattr(export, "TOLERANCE", 1e-4)
    bundle = tiny_bundle(tmp_path / "bundle", **TRAINABLE[name])
    export.check_graphs(bundle, Transformer.from_bundle(bundle), PAIRS)


def test_the_check_notices_one_wrong_bias(tmp_path: Path) -> None:
    bundle = tiny_bundle(tmp_path / "bundle")
    model = Transformer.from_bundle(bundle)
    model.state_dict()["encoder.layers.0.feed_forward.expand.bias"].zero_()
    with pytest.raises(ModelError, match="differ from PyTorch"):
        export.check_graphs(bundle, model, PAIRS)


def test_a_failed_check_keeps_the_earlier_bundle(toy_run: Path, tmp_path: Path, monkeypatch):
    tiny_bundle(tmp_path / "served", name="earlier")
    monkeypatch.setattr(export, "TOLERANCE", -1)
    assert dragoman("export", toy_run, tmp_path / "served", "--average", 1) == 1
    assert open_bundle(tmp_path / "served").name == "earlier"
    assert list(tmp_path.iterdir()) == [tmp_path / "served"]


def test_average_takes_the_mean_of_the_last_checkpoints(toy_run: Path, store: Path, capsys):
    assert dragoman("export", toy_run, "mean", "--average", 3) == 0
    assert "Next: dragoman serve --model mean\n" in capsys.readouterr().err
    last = [checkpoint.weights() for checkpoint in Checkpoints(toy_run).newest_first()[:3]]
    for name, tensor in open_bundle(store / "mean").read_weights().items():
        np.testing.assert_allclose(tensor, np.mean([each[name] for each in last], 0), atol=1e-6)


def test_as_many_are_averaged_as_validate_best(toy_run: Path, tmp_path: Path) -> None:
    """Two checkpoints lie on either side of good weights, and an older one is far off."""
    good = newest(toy_run).weights()
    generator = torch.Generator().manual_seed(0)
    noise = {name: torch.randn(each.shape, generator=generator) for name, each in good.items()}
    progress = (newest(toy_run).path / "progress.json").read_bytes()
    for step, distance in enumerate([3, -0.2, 0.2]):
        folder = tmp_path / "checkpoints" / f"step-{step:08}"
        folder.mkdir(parents=True)
        (folder / "progress.json").write_bytes(progress)
        torch.save({n: good[n] + distance * noise[n] for n in good}, folder / "weights.pt")

    checkpoints = Checkpoints(tmp_path).newest_first()
    model, count = export.average_checkpoints(open_run(toy_run), checkpoints, None)

    assert count == 2
    torch.testing.assert_close(model.state_dict(), good)


@pytest.mark.parametrize("damage", ["cut short", "partly zeroed", "no progress"])
def test_export_falls_back_past_a_damaged_checkpoint(damage, toy_run, tmp_path: Path, capsys):
    run = shutil.copytree(toy_run, tmp_path / "run")
    damaged, whole = Checkpoints(run).newest_first()[:2]
    content = (damaged.path / "weights.pt").read_bytes()
    middle = len(content) // 2
    if damage == "no progress":
        (damaged.path / "progress.json").unlink()
    else:
        rest = b"" if damage == "cut short" else bytes(64) + content[middle + 64 :]
        (damaged.path / "weights.pt").write_bytes(content[:middle] + rest)

    assert dragoman("export", run, tmp_path / "bundle", "--average", 1) == 0

    assert damaged.path.name in capsys.readouterr().err
    bundle = open_bundle(tmp_path / "bundle")
    assert f"step {whole.progress().step}," in bundle.manifest.origin
    for name, tensor in bundle.read_weights().items():
        np.testing.assert_array_equal(tensor, whole.weights()[name])


def test_export_refuses_what_is_not_a_run_or_not_a_bundle(toy_run: Path, tmp_path: Path, capsys):
    assert dragoman("export", tmp_path, tmp_path / "bundle") == 1
    assert "not a training run" in capsys.readouterr().err
    assert dragoman("export", toy_run, toy_run) == 1
    assert "exists and is not a bundle" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("make", "options"),
    [(t5_checkpoint, {"flan": True}), (marian_checkpoint, {"separate_vocabs": True})],
)
def test_an_imported_model_is_fine_tuned_and_exported(make, options, tmp_path: Path, capsys):
    make(tmp_path / "checkpoint", **options)
    init = import_checkpoint(tmp_path / "checkpoint", tmp_path / "init", name="published")
    files = write_pairs(tmp_path / "text", [*zip(ENGLISH, GERMAN, strict=False), ("Hi.", "東京")])
    command = ["train", "fine-tune", "--init", init.path, *ToyTask(files, files).data_options]
    command += ["--out", tmp_path / "run", *set_options(bleu_sentences=2)]

    assert dragoman(*command, "--max-steps", 1, *set_options(learning_rate=1e-9)) == 0
    assert "1 for a target that the vocabulary cannot spell" in capsys.readouterr().err
    started_from = Transformer.from_bundle(init)
    torch.testing.assert_close(newest(tmp_path / "run").weights(), started_from.state_dict())

    assert (
        dragoman(*command, "--max-steps", 12, *set_options(learning_rate=0.01, bleu_sentences=0))
        == 0
    )
    assert dragoman("export", tmp_path / "run", tmp_path / "tuned") == 0

    run, tuned = open_run(tmp_path / "run"), open_bundle(tmp_path / "tuned")
    direction = init.manifest.directions[0]
    assert (tuned.spec, tuned.manifest.directions) == (init.spec, (direction,))
    prefix = init.prefix_ids(direction)
    assert tuple(run.train.source.sentences(np.arange(1))[0][: len(prefix)]) == prefix
    assert losses(Transformer.from_bundle(tuned), run)[0] < losses(started_from, run)[0] - 0.3


@pytest.mark.parametrize(("target", "token"), [("zh-TW", ">>cmn_Hant<<"), ("nb", ">>nob<<")])
def test_fine_tuning_keeps_the_token_that_names_the_target(target, token, tmp_path: Path, capsys):
    marian_checkpoint(tmp_path / "checkpoint", target_tokens=[">>nob<<", ">>cmn_Hant<<"])
    init = import_checkpoint(tmp_path / "checkpoint", tmp_path / "init", name="published")
    files = write_pairs(tmp_path / "text", [*zip(ENGLISH, GERMAN, strict=False)])
    command = ["train", "fine-tune", "--init", init.path, "--from", "en", "--to", target]
    command += ["--train", *files, "--valid", *files, "--out", tmp_path / "run"]

    for last_step in (1, 2):
        assert dragoman(*command, "--max-steps", last_step, *set_options(bleu_sentences=0)) == 0

    assert "new to it" not in capsys.readouterr().err
    (source,) = open_run(tmp_path / "run").train.source.sentences(np.arange(1))
    assert source[0] == init.source_vocabulary.ids[token]
