import json
import os
import resource
import signal
import socket
import subprocess
import sys
import threading
from pathlib import Path

import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from dragoman_training.learner import Learner
from dragoman_training.processes import Hardware
from dragoman_training.run import exclusive
from tests.support.server import PATIENCE_SECONDS, wait_until
from tests.support.training import ToyTask, dragoman, newest, saved_steps


def assert_same_state(run: Path, other: Path, **tolerance: float) -> None:
    """Adam's moments too: its updates alone would hide a gradient of the wrong scale."""
    first, second = newest(run), newest(other)
    tolerance = tolerance or {"atol": 0, "rtol": 0}
    assert first.progress().position == second.progress().position
    torch.testing.assert_close(first.weights(), second.weights(), **tolerance)
    torch.testing.assert_close(first.optimiser()["state"], second.optimiser()["state"], **tolerance)


def contents(folder: Path) -> dict[Path, bytes]:
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def before_step(monkeypatch: pytest.MonkeyPatch, action) -> None:
    """Call `action(learner, number)` before each step."""
    step = Learner.step

    def interrupted(self, corpus, pairs, number, rate):
        action(self, number)
        return step(self, corpus, pairs, number, rate)

    monkeypatch.setattr(Learner, "step", interrupted)


@pytest.fixture
def started(toy: ToyTask, tmp_path: Path) -> Path:
    """A run with checkpoints at steps 2 and 4."""
    assert dragoman(*toy.command(tmp_path / "run", "--max-steps", 4, checkpoint_steps=2)) == 0
    return tmp_path / "run"


def test_a_killed_and_resumed_run_equals_an_unbroken_one(toy: ToyTask, tmp_path: Path, capsys):
    def command(name: str, steps: int) -> list[str]:
        settings = {"dropout": 0.2, "attention_dropout": 0.1, "schedule": "inverse_sqrt"}
        return toy.command(tmp_path / name, "--max-steps", steps, **settings, checkpoint_steps=7)

    with subprocess.Popen([sys.executable, "-m", "dragoman", *command("killed", 10**6)]) as process:
        try:
            checkpoints = tmp_path / "killed" / "checkpoints"
            wait_until(lambda: any(checkpoints.glob("step-*")) or process.poll())
        finally:
            process.kill()
    last_step = saved_steps(tmp_path / "killed")[-1] + 45

    assert dragoman(*command("killed", last_step)) == 0
    assert "Resuming at step" in capsys.readouterr().err
    assert dragoman(*command("unbroken", last_step)) == 0
    assert newest(tmp_path / "killed").progress().position.pool > 0  # it crossed an epoch's end
    assert_same_state(tmp_path / "killed", tmp_path / "unbroken")


# A large epsilon keeps Adam from magnifying rounding errors in gradients that should be zero.
COMPARABLE = {"adam_epsilon": 1e-3, "clip_norm": "none"}


def test_two_processes_equal_one(toy: ToyTask, tmp_path: Path) -> None:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    torchrun += ["--master-addr=127.0.0.1", f"--master-port={port}", "-m", "dragoman"]
    loopback = {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    arguments = toy.command(tmp_path / "two", "--max-steps", 8, **COMPARABLE, micro_batch_tokens=40)

    result = subprocess.run(
        [*torchrun, *arguments],
        env=os.environ | loopback,
        capture_output=True,
        text=True,
        timeout=2 * PATIENCE_SECONDS,
    )

    assert result.returncode == 0, result.stderr
    assert result.stderr.count("on 2 x cpu") == 1
    assert dragoman(*toy.command(tmp_path / "one", "--max-steps", 8, **COMPARABLE)) == 0
    assert_same_state(tmp_path / "two", tmp_path / "one", atol=1e-5, rtol=1e-3)


def test_many_small_passes_equal_one_large_one(toy: ToyTask, tmp_path: Path) -> None:
    for tokens in (20, 1000):
        settings = COMPARABLE | {"micro_batch_tokens": tokens}
        assert dragoman(*toy.command(tmp_path / str(tokens), "--max-steps", 4, **settings)) == 0
    assert_same_state(tmp_path / "20", tmp_path / "1000", atol=1e-5, rtol=1e-3)


def test_a_signal_saves_the_run_and_stops(toy: ToyTask, tmp_path: Path, monkeypatch, capsys):
    usual = signal.getsignal(signal.SIGINT)
    before_step(monkeypatch, lambda _, number: number == 3 and signal.raise_signal(signal.SIGINT))
    assert dragoman(*toy.command(tmp_path / "run")) == 1
    assert "stopped at step 3; the same command resumes" in capsys.readouterr().err
    assert saved_steps(tmp_path / "run") == [3]
    assert signal.getsignal(signal.SIGINT) is usual


def test_a_repeated_sigterm_does_not_cut_the_saving_short(toy: ToyTask, tmp_path, monkeypatch):
    def terminate_twice(*_: object) -> None:
        signal.raise_signal(signal.SIGTERM)
        signal.raise_signal(signal.SIGTERM)

    before_step(monkeypatch, terminate_twice)
    usual = signal.signal(signal.SIGTERM, lambda *_: pytest.fail("the process would have died"))
    try:
        assert dragoman(*toy.command(tmp_path)) == 1
    finally:
        signal.signal(signal.SIGTERM, usual)
    assert saved_steps(tmp_path) == [1]


def test_stopped_processes_wait_until_the_run_is_saved(toy: ToyTask, tmp_path, monkeypatch):
    saved_at_each_wait = []
    monkeypatch.setattr(
        Hardware, "wait_for_all", lambda _: saved_at_each_wait.append(saved_steps(tmp_path))
    )
    before_step(monkeypatch, lambda *_: signal.raise_signal(signal.SIGINT))
    assert dragoman(*toy.command(tmp_path)) == 1
    assert saved_at_each_wait[-1] == [1]


def test_a_deadline_leaves_a_checkpoint_and_can_be_repeated(toy: ToyTask, tmp_path: Path) -> None:
    for expected in ([1], [1, 2]):
        assert dragoman(*toy.command(tmp_path / "run", "--max-minutes", 1e-6)) == 0
        assert saved_steps(tmp_path / "run") == expected


def test_a_full_disk_leaves_the_checkpoints_whole(toy: ToyTask, started: Path, capsys) -> None:
    before, limits = contents(started / "checkpoints"), resource.getrlimit(resource.RLIMIT_FSIZE)
    # The system refuses to let a file grow beyond this: the weights fit, and Adam's moments don't.
    room = (newest(started).path / "weights.pt").stat().st_size * 3 // 2
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        assert dragoman(*toy.command(started, "--max-steps", 6)) == 1
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)

    assert "File too large; the earlier ones are intact" in capsys.readouterr().err
    assert contents(started / "checkpoints") == before
    assert dragoman(*toy.command(started, "--max-steps", 6)) == 0


def test_a_disk_that_fills_between_checkpoints_gets_one_line(toy, started, monkeypatch, capsys):
    tracebacks, limits = [], resource.getrlimit(resource.RLIMIT_FSIZE)
    monkeypatch.setattr(threading, "excepthook", tracebacks.append)
    # TensorBoard's file is then the first that cannot grow.
    before_step(monkeypatch, lambda *_: resource.setrlimit(resource.RLIMIT_FSIZE, (1, limits[1])))
    try:
        assert dragoman(*toy.command(started, "--max-steps", 50)) == 1
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)

    assert capsys.readouterr().err.endswith(f"cannot write the run {started}: File too large\n")
    assert tracebacks == []


def test_a_model_too_large_for_any_memory_gets_one_line(toy: ToyTask, tmp_path, capsys) -> None:
    assert dragoman(*toy.command(tmp_path, d_ff=10**16)) == 1
    assert "out of memory; choose a smaller model" in capsys.readouterr().err


@pytest.mark.parametrize("last_step", [5, 6, 50])
def test_divergence_leaves_the_checkpoints_whole(toy: ToyTask, started: Path, last_step, capsys):
    before = contents(started / "checkpoints")
    settings = {"learning_rate": 1e30, "checkpoint_steps": 2}
    assert dragoman(*toy.command(started, "--max-steps", last_step, **settings)) == 1
    assert "the loss is not finite" in capsys.readouterr().err
    assert contents(started / "checkpoints") == before


def test_one_bad_step_is_skipped(toy: ToyTask, tmp_path: Path, monkeypatch, capsys) -> None:
    def spoil(learner: Learner, number: int) -> None:
        learner.objective.smoothing = torch.nan if number == 2 else 0.1

    before_step(monkeypatch, spoil)
    assert dragoman(*toy.command(tmp_path / "run", "--max-steps", 3)) == 0
    assert "step 2 is skipped" in capsys.readouterr().err
    assert newest(tmp_path / "run").optimiser()["state"][0]["step"] == 2


@pytest.mark.parametrize("name", ["weights.pt", "optimiser.pt", "progress.json"])
def test_a_damaged_checkpoint_gives_way_to_the_one_before(toy: ToyTask, started, name, capsys):
    path = newest(started).path / name
    path.write_bytes(path.read_bytes()[:1000] + b"\xff")
    assert dragoman(*toy.command(started, "--max-steps", 3)) == 0
    assert "Resuming at step 2" in capsys.readouterr().err
    assert saved_steps(started) == [2, 3]


def test_encoded_data_that_is_cut_short_is_refused(toy: ToyTask, started: Path, capsys) -> None:
    os.truncate(started / "data" / "train" / "target.ids", 400)
    assert dragoman(*toy.command(started, "--max-steps", 6)) == 1
    assert "train is missing or damaged" in capsys.readouterr().err


def test_a_checkpoint_cannot_run_code(started: Path, tmp_path: Path, capsys) -> None:
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "sprung"),)

    torch.save({"source_embedding.weight": Trap()}, newest(started).path / "weights.pt")
    assert dragoman("export", started, tmp_path / "bundle") == 0  # from the checkpoint before
    assert "weights.pt is missing or damaged" in capsys.readouterr().err
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize("name", ["run.json", "checkpoints/step-00000004/progress.json"])
def test_a_newer_format_is_refused(toy: ToyTask, started: Path, name: str, capsys) -> None:
    path = started / name
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format_version": 2, "new": 1}))
    assert dragoman(*toy.command(started)) == 1
    assert "has format 2, and this Dragoman reads up to 1" in capsys.readouterr().err


def test_another_model_or_other_data_cannot_resume_a_run(toy: ToyTask, started: Path, capsys):
    before = contents(started)
    assert dragoman(*ToyTask(toy.valid, toy.valid).command(started, d_ff=8)) == 1
    assert "holds a run with d_ff=64, other data" in capsys.readouterr().err
    assert contents(started) == before


def test_a_folder_in_use_is_left_alone(toy: ToyTask, tmp_path: Path, capsys) -> None:
    with exclusive(tmp_path):
        assert dragoman(*toy.command(tmp_path)) == 1
    assert "another process is training" in capsys.readouterr().err
    (tmp_path / "thesis.txt").touch()
    assert dragoman(*toy.command(tmp_path)) == 1
    assert "not empty and is not a training run" in capsys.readouterr().err


def test_only_the_last_checkpoints_are_kept(toy: ToyTask, tmp_path: Path) -> None:
    assert dragoman(*toy.command(tmp_path, "--max-steps", 6, checkpoint_steps=1, average=3)) == 0
    assert saved_steps(tmp_path) == [4, 5, 6]
    assert len(list(tmp_path.glob("checkpoints/*/optimiser.pt"))) == 2
    assert dragoman(*toy.command(tmp_path, "--max-steps", 6)) == 0
    assert saved_steps(tmp_path) == [4, 5, 6]


def test_tensorboard_shows_the_run(toy_run: Path) -> None:
    board = EventAccumulator(str(toy_run / "tensorboard")).Reload()
    loss, bleu = board.Scalars("train/loss"), board.Scalars("valid/bleu")

    assert {"train/tokens_per_second", "valid/perplexity"} <= set(board.Tags()["scalars"])
    assert loss[-1].value < loss[0].value / 3
    assert [event.step for event in bleu] == [100, 200, 300, 400, 500]
    assert bleu[-1].value > 95
