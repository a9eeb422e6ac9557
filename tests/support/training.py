"""A toy task that a very small model learns in seconds: numbers into German, in reverse order."""

import random
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import torch

from dragoman.cli.main import run
from dragoman.models.spec import ModelSpec
from dragoman.models.weights import random_weights
from dragoman_training.checkpoints import Checkpoint, Checkpoints
from dragoman_training.model.pair_batch import PairBatch
from dragoman_training.model.transformer import Transformer
from tests.support.reference import ARCHITECTURES

CPU = torch.device("cpu")

NUMBERS = dict(
    zip(
        ("one", "two", "three", "four", "five", "seven", "eight", "nine"),
        ("eins", "zwei", "drei", "vier", "fünf", "sieben", "acht", "neun"),
        strict=True,
    )
)
TOY_SETTINGS = {
    "vocabulary_size": 400,
    "encoder_layers": 1,
    "decoder_layers": 1,
    "d_model": 32,
    "d_ff": 64,
    "heads": 4,
    "dropout": 0.0,
    "batch_tokens": 160,
    "warmup_steps": 20,
    "learning_rate": 0.01,
    "bleu_sentences": 0,
}

# The engine's test architectures, and the switches that only a recipe combines.
TRAINABLE = ARCHITECTURES | {
    "learned-positions": {"positions": "learned", "tied_output": False},
    "one-head": {"heads": 1, "d_k": 32, "d_v": 32, "encoder_layers": 1},
    "student": {"history": "ssru", "norm_place": "pre", "alignment_layer": 1},
}


def toy_pairs(count: int, seed: int) -> list[tuple[str, str]]:
    generator = random.Random(seed)
    sources = (generator.sample(list(NUMBERS), generator.randint(2, 5)) for _ in range(count))
    return [(" ".join(words), " ".join(NUMBERS[w] for w in reversed(words))) for words in sources]


def write_pairs(stem: Path, pairs: list[tuple[str, str]]) -> tuple[Path, Path]:
    paths = stem.with_suffix(".en"), stem.with_suffix(".de")
    for side, path in enumerate(paths):
        path.write_bytes("".join(pair[side] + "\n" for pair in pairs).encode())
    return paths


@dataclass(frozen=True)
class ToyTask:
    train: tuple[Path, Path]
    valid: tuple[Path, Path]

    @property
    def data_options(self) -> list[object]:
        return ["--from", "en", "--to", "de", "--train", *self.train, "--valid", *self.valid]

    def command(self, out: Path, *options: object, **settings: object) -> list[str]:
        """The arguments of `dragoman train`. Keywords are settings."""
        arguments = ["train", "tiny", *self.data_options, "--out", out, *options]
        return [*map(str, arguments), *set_options(**(TOY_SETTINGS | settings))]


def set_options(**settings: object) -> list[str]:
    return [part for name, value in settings.items() for part in ("--set", f"{name}={value}")]


def dragoman(*arguments: object) -> int:
    """Run a command in this process, and leave the process as it was for the other tests."""
    with patch("dragoman_training.processes.tune_process"):
        return run([str(argument) for argument in arguments])


def newest(run_path: Path) -> Checkpoint:
    return Checkpoints(run_path).newest_first()[0]


def saved_steps(run_path: Path) -> list[int]:
    return sorted(each.progress().step for each in Checkpoints(run_path).newest_first())


def random_model(spec: ModelSpec) -> Transformer:
    """Unlike a new model's, its biases and norms are random too, so that none can be ignored."""
    model = Transformer(spec)
    model.load_weights(random_weights(spec))
    return model.eval()


def random_sentences(*lengths: int, seed: int = 0) -> list[list[int]]:
    generator = random.Random(seed)
    return [[generator.randrange(4, 70) for _ in range(length)] for length in lengths]


def ragged_batch(device: torch.device = CPU) -> PairBatch:
    return PairBatch.of(random_sentences(5, 9, 1), random_sentences(7, 2, 4, seed=1), device)
