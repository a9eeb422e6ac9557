"""A bundle: the folder in which a model is stored."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

from dragoman.model.manifest import Direction, Manifest, VocabularyFiles
from dragoman.model.spec import ModelSpec
from dragoman.model.vocabulary import Vocabulary
from dragoman.model.weights import Weights, check_weights

MANIFEST_FILE = "manifest.json"
WEIGHTS_FILE = "weights.safetensors"


@dataclass(frozen=True, eq=False)
class Bundle:
    path: Path
    manifest: Manifest

    @property
    def name(self) -> str:
        return self.manifest.name

    @property
    def spec(self) -> ModelSpec:
        return self.manifest.spec

    @cached_property
    def source_vocabulary(self) -> Vocabulary:
        return self._read_vocabulary(self.manifest.source_vocabulary)

    @cached_property
    def target_vocabulary(self) -> Vocabulary:
        if self.manifest.target_vocabulary == self.manifest.source_vocabulary:
            return self.source_vocabulary
        return self._read_vocabulary(self.manifest.target_vocabulary)

    def prefix_ids(self, direction: Direction) -> tuple[int, ...]:
        return tuple(self.source_vocabulary.ids[piece] for piece in direction.prefix)

    def read_weights(self) -> Weights:
        """Large and not cached: serving reads the graphs, and needs these only to build them."""
        return load_file(self.path / WEIGHTS_FILE)

    def _read_vocabulary(self, files: VocabularyFiles) -> Vocabulary:
        ids = json.loads((self.path / files.ids).read_bytes()) if files.ids else None
        return Vocabulary((self.path / files.sentencepiece).read_bytes(), ids)


def open_bundle(path: Path) -> Bundle:
    return Bundle(path, Manifest.model_validate_json((path / MANIFEST_FILE).read_bytes()))


def write_bundle(
    path: Path, manifest: Manifest, weights: Weights, tokenizer_files: Mapping[str, bytes]
) -> Bundle:
    check_weights(manifest.spec, {name: tensor.shape for name, tensor in weights.items()})
    path.mkdir(parents=True)
    tensors = {name: np.ascontiguousarray(tensor, np.float32) for name, tensor in weights.items()}
    save_file(tensors, path / WEIGHTS_FILE)
    for name, content in tokenizer_files.items():
        (path / name).write_bytes(content)
    checksums = {name: _sha256(path / name) for name in (WEIGHTS_FILE, *tokenizer_files)}
    manifest = manifest.model_copy(update={"checksums": checksums})
    (path / MANIFEST_FILE).write_text(manifest.model_dump_json(indent=2), encoding="utf-8")
    return Bundle(path, manifest)


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
