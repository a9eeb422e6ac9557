import subprocess
import sys
from pathlib import Path

import pytest
import torch

from dragoman import Translator
from dragoman_training.loss import Objective
from tests.support.bundles import tiny_spec
from tests.support.training import (
    TRAINABLE,
    ToyTask,
    dragoman,
    newest,
    ragged_batch,
    random_model,
    saved_steps,
)

pytestmark = [
    pytest.mark.gpu,
    pytest.mark.skipif(not torch.cuda.is_available(), reason="PyTorch sees no CUDA device"),
]


def loss_and_gradient(name: str, device: str, *, bfloat16: bool, compiled: bool):
    model = random_model(tiny_spec(**TRAINABLE[name])).to(device).train()
    if compiled:
        torch.compiler.reset()  # past its limit of variants, it would quietly stop compiling
        for layer in (*model.encoder.layers, *model.decoder.layers):
            layer.compile(dynamic=True, fullgraph=True)
    with torch.autocast(device, torch.bfloat16, enabled=bfloat16):
        loss = Objective(model, 0.1)(ragged_batch(torch.device(device))).smoothed
    gradients = torch.autograd.grad(loss, list(model.parameters()))
    return loss.item(), torch.cat([each.flatten() for each in gradients]).cpu()


@pytest.mark.parametrize("name", TRAINABLE)
@pytest.mark.parametrize(("bfloat16", "compiled"), [(False, False), (True, False), (True, True)])
def test_the_gpu_agrees_with_the_cpu(name: str, bfloat16: bool, compiled: bool) -> None:
    expected_loss, expected = loss_and_gradient(name, "cpu", bfloat16=False, compiled=False)
    loss, gradient = loss_and_gradient(name, "cuda", bfloat16=bfloat16, compiled=compiled)

    assert loss == pytest.approx(expected_loss, rel=0.02 if bfloat16 else 1e-4)
    assert (gradient - expected).norm() < (0.2 if bfloat16 else 1e-3) * expected.norm()


def test_the_toy_task_is_learned_compiled_in_bfloat16(toy: ToyTask, tmp_path: Path, capsys) -> None:
    torch.compiler.reset()
    settings = {"precision": "bfloat16", "compile": True, "bleu_sentences": 30, "dropout": 0.02}
    assert dragoman(*toy.command(tmp_path / "run", "--max-steps", 1000, **settings)) == 0
    assert "on 1 x cuda in bfloat16" in capsys.readouterr().err
    assert dragoman("export", tmp_path / "run", tmp_path / "bundle") == 0
    with Translator(tmp_path / "bundle") as translator:
        result = translator.translate("two nine one", source="en", target="de")
    assert result.text == "eins neun zwei"


def test_a_run_moves_from_the_gpu_to_the_cpu(toy: ToyTask, tmp_path: Path, monkeypatch) -> None:
    assert dragoman(*toy.command(tmp_path, "--max-steps", 2, compile=False)) == 0
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert dragoman(*toy.command(tmp_path, "--max-steps", 4, compile=False)) == 0
    assert saved_steps(tmp_path) == [2, 4]


@pytest.mark.skipif(torch.cuda.device_count() < 2, reason="needs two GPUs")
def test_two_gpus_equal_one(toy: ToyTask, tmp_path: Path) -> None:
    settings = {"max_steps": 8, "adam_epsilon": 1e-3, "precision": "float32", "compile": False}
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    torchrun += ["--master-addr=127.0.0.1", "-m", "dragoman"]
    subprocess.run([*torchrun, *toy.command(tmp_path / "two", **settings)], check=True, timeout=300)
    assert dragoman(*toy.command(tmp_path / "one", **settings)) == 0
    two, one = (newest(tmp_path / name).weights() for name in ("two", "one"))
    torch.testing.assert_close(two, one, atol=1e-4, rtol=1e-3)
