from collections.abc import Iterator
from pathlib import Path

import pytest
import torch

from tests.support.training import ToyTask, dragoman, toy_pairs, write_pairs


@pytest.fixture(scope="session", autouse=True)
def _one_thread() -> Iterator[None]:
    """These models are too small to share between threads, and sums depend on how they do."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture(autouse=True)
def _on_the_cpu(request: pytest.FixtureRequest, monkeypatch: pytest.MonkeyPatch) -> None:
    """A GPU's sums are not repeatable, so only the tests marked for one may see it."""
    if not request.node.get_closest_marker("gpu"):
        monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
        monkeypatch.setenv("OMP_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def toy(tmp_path_factory: pytest.TempPathFactory) -> ToyTask:
    folder = tmp_path_factory.mktemp("toy")
    valid = toy_pairs(30, seed=2)
    train = [pair for pair in toy_pairs(1500, seed=1) if pair not in valid]
    return ToyTask(write_pairs(folder / "train", train), write_pairs(folder / "valid", valid))


@pytest.fixture(scope="session")
def toy_run(toy: ToyTask, tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A run that has learned the task. Tests only read it."""
    out = tmp_path_factory.mktemp("learned") / "run"
    settings = {"checkpoint_steps": 100, "bleu_sentences": 30, "precision": "float32"}
    assert dragoman(*toy.command(out, "--max-steps", 500, **settings, compile=False)) == 0
    return out


@pytest.fixture(scope="session")
def toy_bundle(toy_run: Path) -> Path:
    assert dragoman("export", toy_run, toy_run.parent / "numbers") == 0
    return toy_run.parent / "numbers"
