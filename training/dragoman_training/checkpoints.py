"""Checkpoints: each a folder, written under a temporary name and then renamed.

    checkpoints/step-00001500/progress.json   the format's version, the step, the place in the data
                              weights.pt
                              optimiser.pt    twice the weights' size, so only the newest keep it

There is no random state to store: the order of the data and each step's dropout are functions
of the seed and the step.
"""

import json
import shutil
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from pydantic import BaseModel, ConfigDict
from torch import Tensor

from dragoman.common.atomic import atomic_folder
from dragoman_training.data.batching import Position
from dragoman_training.log import logger
from dragoman_training.run import TrainingError, check_version

FORMAT_VERSION = 1
_PROGRESS, _WEIGHTS, _OPTIMISER = "progress.json", "weights.pt", "optimiser.pt"
_RESUMABLE = 2  # one to spare, should the newest be damaged


class DamagedCheckpointError(TrainingError):
    """A checkpoint's files were lost or changed after it was written."""


class TrainingProgress(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    format_version: int = FORMAT_VERSION
    step: int = 0
    position: Position = Position()
    seconds: float = 0.0  # on the clock of --max-minutes


@dataclass(frozen=True)
class Checkpoint:
    path: Path

    def progress(self) -> TrainingProgress:
        try:
            fields = json.loads((self.path / _PROGRESS).read_bytes())
            check_version(self.path, fields["format_version"], FORMAT_VERSION)
            return TrainingProgress.model_validate(fields)
        except (OSError, ValueError, KeyError, TypeError):
            raise DamagedCheckpointError(f"{self.path / _PROGRESS} is missing or damaged") from None

    def weights(self) -> dict[str, Tensor]:
        self.progress()  # checks the version
        return self._load(_WEIGHTS)

    def optimiser(self) -> dict[str, Any]:
        return self._load(_OPTIMISER)

    def _load(self, name: str) -> dict[str, Any]:
        try:
            with zipfile.ZipFile(self.path / name) as archive:  # torch.load checks no checksums
                if archive.testzip():
                    raise zipfile.BadZipFile
            # With weights_only, a checkpoint from elsewhere cannot run code.
            state: dict[str, Any] = torch.load(self.path / name, "cpu", weights_only=True)
        except Exception:  # a damaged archive or pickle raises errors of many kinds
            raise DamagedCheckpointError(f"{self.path / name} is missing or damaged") from None
        return state


class Checkpoints:
    def __init__(self, run_path: Path) -> None:
        self.folder = run_path / "checkpoints"

    def newest_first(self) -> list[Checkpoint]:
        paths = self.folder.glob("step-" + "[0-9]" * 8)
        return [Checkpoint(path) for path in sorted(paths, reverse=True)]

    def readable(self, count: int) -> list[Checkpoint]:
        """The newest `count` checkpoints whose weights are whole, or as many as there are."""
        whole: list[Checkpoint] = []
        for checkpoint in self.newest_first():
            try:
                checkpoint.weights()
            except DamagedCheckpointError as error:
                logger.warning("%s, so that checkpoint is left out", error)
                continue
            whole.append(checkpoint)
            if len(whole) == count:
                break
        if not whole:
            raise TrainingError(f"every checkpoint in {self.folder} is damaged")
        return whole

    def restore(
        self, model: torch.nn.Module, optimiser: torch.optim.Optimizer
    ) -> TrainingProgress | None:
        """Load the newest checkpoint that is whole, if the run has any."""
        found = self.newest_first()
        for checkpoint in found[:_RESUMABLE]:
            try:
                weights, moments = checkpoint.weights(), checkpoint.optimiser()
            except DamagedCheckpointError as error:
                logger.warning("%s", error)
                continue
            model.load_state_dict(weights)
            # Only the moments: Adam's settings come from the recipe, which may have changed.
            optimiser.load_state_dict(optimiser.state_dict() | {"state": moments["state"]})
            return checkpoint.progress()
        if found:
            raise TrainingError(f"no checkpoint in {self.folder} is whole enough to resume from")
        return None

    def save(
        self, progress: TrainingProgress, model: torch.nn.Module, optimiser: torch.optim.Optimizer
    ) -> None:
        weights = model.state_dict()
        if not all(tensor.isfinite().all() for tensor in weights.values()):
            raise TrainingError(
                f"the weights are not finite at step {progress.step}, so they were not saved"
            )
        try:
            with atomic_folder(self.folder / f"step-{progress.step:08}") as folder:
                _save(weights, folder / _WEIGHTS)
                _save(optimiser.state_dict(), folder / _OPTIMISER)
                (folder / _PROGRESS).write_text(progress.model_dump_json(), encoding="utf-8")
        except (OSError, RuntimeError) as error:
            # torch reports a failed write as a RuntimeError, with the reason behind it.
            cause = error if isinstance(error, OSError) else error.__context__ or error
            raise TrainingError(
                f"cannot write a checkpoint in {self.folder}: {getattr(cause, 'strerror', cause)}; "
                "the earlier ones are intact, and the same command resumes"
            ) from None

    def prune(self, keep: int) -> None:
        """Delete old checkpoints. Call only once a new one is safe on the disk."""
        found = self.newest_first()
        for checkpoint in found[max(keep, _RESUMABLE) :]:
            # Renamed first, so that a kill can't leave half a checkpoint under a real name.
            checkpoint.path.rename(self.folder / f".{checkpoint.path.name}.partial")
        for checkpoint in found[_RESUMABLE:]:
            (checkpoint.path / _OPTIMISER).unlink(missing_ok=True)
        self.remove_debris()

    def remove_debris(self) -> None:
        """Delete what a killed process left half written."""
        for path in self.folder.glob(".*.partial"):
            shutil.rmtree(path, ignore_errors=True)

    def set_aside_after(self, step: int) -> None:
        """Keep damaged checkpoints, newer than the one resumed from, out of export's way."""
        for checkpoint in self.newest_first():
            if checkpoint.path.name > f"step-{step:08}":
                damaged = checkpoint.path.with_suffix(".damaged")
                shutil.rmtree(damaged, ignore_errors=True)
                checkpoint.path.rename(damaged)


def _save(state: dict[str, Any], path: Path) -> None:
    # Through a Python file, so that a full disk raises an OSError that says so.
    with path.open("wb") as file:
        torch.save(state, file)
