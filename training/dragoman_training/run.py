"""A run: the folder that holds all of one training.

run.json             the recipe, the manifest of the bundle to come, and digests of the data
*.spm, *.json        the tokenizer
data/{train,valid}/  the encoded corpora
checkpoints/         see `checkpoints.py`
tensorboard/
init.safetensors     the weights that it started from, if export is to blend them in
pairs/               text that was read from memories, or held back
distillation/        a student's run has its teacher's work: see `distilling/folder.py`
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import BaseModel, ConfigDict, ValidationError

from dragoman.common.atomic import atomic_file
from dragoman.common.files import read_text
from dragoman.errors import DragomanError, InputError
from dragoman.models.bundle import Bundle
from dragoman.models.manifest import Manifest
from dragoman_training.data.corpus import Corpus
from dragoman_training.settings import Recipe

FORMAT_VERSION = 1  # of run.json, the recipe in it, and the layout of data/
RUN_FILE = "run.json"
LOCK_FILE = ".lock"
DISTILLATION_FOLDER = "distillation"
PAIRS_FOLDER = "pairs"
INIT_FILE = "init.safetensors"


class TrainingError(DragomanError):
    """Training or export cannot go on."""


class RunRecord(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    format_version: int = FORMAT_VERSION
    recipe_name: str
    recipe: Recipe
    manifest: Manifest
    init: str | None  # the name of the model that the run started from
    train_digest: str
    valid_digest: str


@dataclass(frozen=True)
class Run:
    path: Path
    record: RunRecord

    @property
    def recipe(self) -> Recipe:
        return self.record.recipe

    @cached_property
    def model(self) -> Bundle:
        """The spec and the vocabularies. It has no weights: those are in the checkpoints."""
        return Bundle(self.path, self.record.manifest)

    @cached_property
    def train(self) -> Corpus:
        return self._open_corpus("train")

    @cached_property
    def valid(self) -> Corpus:
        return self._open_corpus("valid")

    def save(self) -> None:
        with atomic_file(self.path / RUN_FILE) as temporary:
            temporary.write_text(self.record.model_dump_json(indent=2), encoding="utf-8")

    def _open_corpus(self, name: str) -> Corpus:
        folder = self.path / "data" / name
        try:
            return Corpus(folder)
        except (OSError, ValueError):
            raise TrainingError(f"the encoded data in {folder} is missing or damaged") from None


def open_run(path: Path) -> Run:
    file = path / RUN_FILE
    if not file.is_file():
        raise InputError(f"{path} is not a training run: it has no {RUN_FILE}")
    try:
        fields = json.loads(read_text(file))
        check_version(path, fields["format_version"], FORMAT_VERSION)
        return Run(path, RunRecord.model_validate(fields))
    except (json.JSONDecodeError, KeyError, TypeError, ValidationError):
        raise TrainingError(f"{file} is damaged") from None


def tokenizer_files(model: Bundle) -> dict[str, bytes]:
    return {name: (model.path / name).read_bytes() for name in model.manifest.tokenizer_files}


def check_version(path: Path, found: int, known: int) -> None:
    if found > known:
        raise TrainingError(
            f"{path} has format {found}, and this Dragoman reads up to {known}; upgrade it"
        )


@contextmanager
def exclusive(path: Path) -> Iterator[None]:
    """Keep a second trainer out of a run. The lock goes with its process, even one killed."""
    path.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path / LOCK_FILE)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise TrainingError(f"another process is training in {path}") from None
    try:
        yield
    finally:
        lock.release()
