"""A checkpoint's tensors as float32 arrays, from one file or from shards."""

from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  (teaches numpy bfloat16, which safetensors then asks for by name)
import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file

from dragoman.errors import ModelError
from dragoman.models.importers.checkpoint import HuggingFaceCheckpoint
from dragoman.models.importers.torch_pickle import read_torch_file

Tensors = dict[str, NDArray[np.float32]]

# In order of preference. An index lists the shards of a large checkpoint.
WEIGHT_ENTRIES = (
    "model.safetensors",
    "model.safetensors.index.json",
    "pytorch_model.bin",
    "pytorch_model.bin.index.json",
)


def weight_files(checkpoint: HuggingFaceCheckpoint, entry: str) -> list[str]:
    if not entry.endswith(".index.json"):
        return [entry]
    shards = checkpoint.read_json(entry).get("weight_map")
    if not isinstance(shards, dict) or not all(map(_is_plain_name, shards.values())):
        raise ModelError(f"{entry} does not list files in its own folder")
    return sorted(set(shards.values()))


def read_tensors(checkpoint: HuggingFaceCheckpoint) -> Tensors:
    entry = next(filter(checkpoint.has, WEIGHT_ENTRIES), None)
    if entry is None:
        raise ModelError("it has neither model.safetensors nor pytorch_model.bin")
    tensors = {}
    for file in weight_files(checkpoint, entry):
        for name, tensor in _read_file(checkpoint.folder / file).items():
            tensors[name] = tensor.astype(np.float32, copy=False)
    return tensors


def take_tied(tensors: Tensors, *names: str) -> NDArray[np.float32] | None:
    """Remove a tensor that may be stored under any or all of several names, and return it."""
    copies = [tensors.pop(name) for name in names if name in tensors]
    return copies[0] if copies else None


def _is_plain_name(name: object) -> bool:
    return isinstance(name, str) and Path(name).name == name


def _read_file(path: Path) -> dict[str, NDArray[Any]]:
    try:
        return load_file(path) if path.suffix == ".safetensors" else read_torch_file(path)
    except (OSError, SafetensorError, ModelError) as error:
        raise ModelError(f"cannot read {path.name}: {error}") from None
