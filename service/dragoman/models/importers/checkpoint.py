"""A Hugging Face folder as the importers see it, and what they make of it."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from dragoman.errors import ModelError
from dragoman.models.manifest import Direction, VocabularyFiles
from dragoman.models.spec import Activation, ModelSpec
from dragoman.models.vocabulary import Vocabulary
from dragoman.models.weights import Weights

CONFIG_FILE = "config.json"
CARD_FILE = "README.md"

_ACTIVATIONS: dict[str, Activation] = {
    "relu": "relu",
    "gelu": "gelu",
    "gelu_new": "gelu_tanh",
    "gelu_pytorch_tanh": "gelu_tanh",
    "silu": "swish",
    "swish": "swish",
}


@dataclass(frozen=True, kw_only=True)
class ImportedModel:
    spec: ModelSpec
    weights: Weights
    directions: tuple[Direction, ...]
    source_vocabulary: VocabularyFiles
    target_vocabulary: VocabularyFiles


@dataclass(frozen=True)
class HuggingFaceCheckpoint:
    folder: Path
    name: str = ""

    @cached_property
    def config(self) -> dict[str, Any]:
        return self.read_json(CONFIG_FILE)

    @cached_property
    def card(self) -> dict[str, Any]:
        """The YAML header of the model card. It is optional, so a broken one counts as none."""
        if not self.has(CARD_FILE):
            return {}
        text = self.read_bytes(CARD_FILE).decode("utf-8-sig", errors="replace").lstrip()
        header = text.removeprefix("---").partition("\n---")[0] if text.startswith("---") else ""
        try:
            # BaseLoader reads every value as a string. To the others, Norwegian ("no") is false.
            fields = yaml.load(header, Loader=yaml.BaseLoader)
        except yaml.YAMLError:
            return {}
        return fields if isinstance(fields, dict) else {}

    @property
    def licence(self) -> str | None:
        return ", ".join(self.card_list("license")) or None

    def card_list(self, key: str) -> list[str]:
        value = self.card.get(key, [])
        return [str(item) for item in (value if isinstance(value, list) else [value])]

    def has(self, name: str) -> bool:
        return (self.folder / name).is_file()

    def read_bytes(self, name: str) -> bytes:
        try:
            return (self.folder / name).read_bytes()
        except OSError as error:
            raise ModelError(f"cannot read {name}: {error.strerror}") from None

    def read_json(self, name: str, *, optional: bool = False) -> dict[str, Any]:
        if optional and not self.has(name):
            return {}
        try:
            fields = json.loads(self.read_bytes(name))
        except ValueError:
            fields = None
        if not isinstance(fields, dict):
            raise ModelError(f"{name} does not hold a JSON object")
        return fields

    def read_vocabulary(self, files: VocabularyFiles, rows: int) -> Vocabulary:
        """Read a tokenizer, and check that it suits an embedding of so many rows."""
        ids = self.read_json(files.ids) if files.ids else None
        try:
            vocabulary = Vocabulary(self.read_bytes(files.sentencepiece), ids)
        except (RuntimeError, OSError, ValueError):
            raise ModelError(f"{files.sentencepiece} is not a SentencePiece model") from None
        except (KeyError, TypeError):
            raise ModelError(f"{files.ids} is not a table of ids that includes <unk>") from None
        if not all(isinstance(index, int) and 0 <= index < rows for index in vocabulary.pieces):
            table = files.ids or files.sentencepiece
            raise ModelError(f"{table} has ids outside the model's {rows} embeddings")
        return vocabulary


def activation_named(name: str) -> Activation:
    if name not in _ACTIVATIONS:
        raise ModelError(f"the activation {name!r} is not supported")
    return _ACTIVATIONS[name]


def rename(tensors: Weights, modules: Mapping[str, str]) -> Weights:
    """Rename each tensor's module. Unknown ones keep their names, for the shape check to report."""
    renamed = {}
    for name, tensor in tensors.items():
        module, _, parameter = name.rpartition(".")
        renamed[f"{modules[module]}.{parameter}" if module in modules else name] = tensor
    return renamed
