"""A bundle: the folder in which a model is stored."""

import hashlib
import json
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load_file, save, save_file

from dragoman.common.atomic import atomic_folder
from dragoman.errors import ModelError
from dragoman.models.manifest import (
    FORMAT_VERSION,
    Direction,
    Manifest,
    VocabularyFiles,
    parse_manifest,
)
from dragoman.models.spec import ModelSpec
from dragoman.models.vocabulary import Vocabulary
from dragoman.models.weights import Weights, as_floats, check_weights

MANIFEST_FILE = "manifest.json"
WEIGHTS_FILE = "weights.safetensors"
SHORTLIST_FILE = "shortlist.safetensors"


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
        ids = []
        for piece in direction.prefix:
            if (index := self.source_vocabulary.id_of(piece)) is None:
                raise _damaged(self.path, f"its vocabulary lacks the prefix {piece!r}")
            ids.append(index)
        return tuple(ids)

    def read_weights(self) -> Weights:
        """The weights as float32."""
        return as_floats(self.read_stored_weights())

    def read_stored_weights(self) -> Weights:
        """Verify and read the weights. They are not kept: serving needs only the graphs."""
        _verify_checksum(self, WEIGHTS_FILE)
        return load_file(self.path / WEIGHTS_FILE)

    def read_shortlist(self) -> NDArray[np.uint16]:
        """[source vocabulary, width]: the target tokens that each source token allows."""
        _verify_checksum(self, SHORTLIST_FILE)
        return load_file(self.path / SHORTLIST_FILE)["targets"]

    def verify_weights(self) -> None:
        _verify_checksum(self, WEIGHTS_FILE)
        if self.manifest.lexical_shortlist:
            _verify_checksum(self, SHORTLIST_FILE)

    def _read_vocabulary(self, files: VocabularyFiles) -> Vocabulary:
        ids = json.loads((self.path / files.ids).read_bytes()) if files.ids else None
        return Vocabulary((self.path / files.sentencepiece).read_bytes(), ids)


def is_bundle(path: Path) -> bool:
    """Whether a folder is meant to be a bundle. It may still be a damaged one."""
    return (path / MANIFEST_FILE).is_file() or (path / WEIGHTS_FILE).is_file()


def read_manifest(path: Path) -> Manifest:
    if not is_bundle(path):
        raise ModelError(f"{path} is not a bundle: it has no {MANIFEST_FILE}")
    try:
        return parse_manifest((path / MANIFEST_FILE).read_bytes())
    except OSError as error:
        raise _unreadable(path, MANIFEST_FILE, error) from None
    except ModelError as error:
        raise ModelError(f"cannot open the bundle {path}: {error}") from None


def open_bundle(path: Path) -> Bundle:
    """Open a bundle, with the quick checks. The weights are hashed only when they are read."""
    bundle = Bundle(path, read_manifest(path))
    for name in bundle.manifest.tokenizer_files:
        _verify_checksum(bundle, name)
    _verify_weights_header(bundle)
    return bundle


def write_bundle(
    path: Path,
    manifest: Manifest,
    weights: Weights,
    tokenizer_files: Mapping[str, bytes],
    shortlist: NDArray[np.uint16] | None = None,
) -> Bundle:
    """Write a bundle whole or not at all. It may replace another bundle, but nothing else."""
    check_weights(manifest.spec, {name: tensor.shape for name, tensor in weights.items()})
    if missing := manifest.tokenizer_files - tokenizer_files.keys():
        raise ModelError(f"the manifest names files that are missing: {', '.join(sorted(missing))}")
    try:
        check_replaceable(path)
        with atomic_folder(path) as folder:
            files = dict(tokenizer_files)
            if shortlist is not None:
                files[SHORTLIST_FILE] = save({"targets": shortlist})
            manifest = _write_files(folder, manifest, weights, files)
    except (OSError, SafetensorError) as error:
        raise ModelError(f"cannot write the bundle {path}: {error}") from None
    return Bundle(path, manifest)


def check_replaceable(path: Path) -> None:
    if not path.exists():
        return
    # Other tools write a manifest.json too, and what is replaced is deleted.
    ours = (path / MANIFEST_FILE).is_file() and (path / WEIGHTS_FILE).is_file()
    if not ours and (path.is_file() or any(path.iterdir())):
        raise ModelError(f"{path} exists and is not a bundle; choose another destination")


def _write_files(
    folder: Path, manifest: Manifest, weights: Weights, files: Mapping[str, bytes]
) -> Manifest:
    tensors = {
        name: np.ascontiguousarray(tensor, np.int8 if tensor.dtype == np.int8 else np.float32)
        for name, tensor in weights.items()
    }
    save_file(tensors, folder / WEIGHTS_FILE)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    written = {
        "format_version": FORMAT_VERSION,
        "int8_weights": any(tensor.dtype == np.int8 for tensor in tensors.values()),
        "lexical_shortlist": SHORTLIST_FILE in files,
        "checksums": {name: _sha256(folder / name) for name in (WEIGHTS_FILE, *files)},
    }
    manifest = manifest.model_copy(update=written)
    (folder / MANIFEST_FILE).write_text(manifest.model_dump_json(indent=2), encoding="utf-8")
    # safetensors makes its file private, and a server often runs as another user.
    shutil.copymode(folder / MANIFEST_FILE, folder / WEIGHTS_FILE)
    return manifest


def _verify_checksum(bundle: Bundle, name: str) -> None:
    try:
        found = _sha256(bundle.path / name)
    except OSError as error:
        raise _unreadable(bundle.path, name, error) from None
    if found != bundle.manifest.checksums.get(name):
        raise _damaged(bundle.path, f"{name} does not match its checksum")


def _verify_weights_header(bundle: Bundle) -> None:
    """Check the tensors' shapes and the file's size, which catches a copy cut short."""
    path = bundle.path / WEIGHTS_FILE
    try:
        path.open("rb").close()  # safetensors would report any failure here as a missing file
        with safe_open(path, framework="numpy") as file:
            names = file.keys()
            shapes = {name: tuple(file.get_slice(name).get_shape()) for name in names}
        check_weights(bundle.spec, shapes)
    except OSError as error:
        raise _unreadable(bundle.path, WEIGHTS_FILE, error) from None
    except SafetensorError:
        raise _damaged(bundle.path, f"{WEIGHTS_FILE} is cut short or corrupt") from None
    except ModelError as error:
        raise _damaged(bundle.path, str(error)) from None


def _unreadable(path: Path, name: str, error: OSError) -> ModelError:
    if isinstance(error, FileNotFoundError):
        return _damaged(path, f"{name} is missing")
    return ModelError(f"cannot read {path / name}: {error.strerror or error}")


def _damaged(path: Path, fault: str) -> ModelError:
    return ModelError(f"the bundle {path} is damaged: {fault}; pull or export it again")


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
