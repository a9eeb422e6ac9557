"""Checkpoints in Hugging Face's layout, turned into a spec and canonical weights."""

from collections.abc import Callable
from pathlib import Path

from pydantic import ValidationError

from dragoman.common.validation import describe_faults
from dragoman.errors import ModelError
from dragoman.models.bundle import Bundle, write_bundle
from dragoman.models.importers.checkpoint import CONFIG_FILE, HuggingFaceCheckpoint, ImportedModel
from dragoman.models.importers.marian import import_marian
from dragoman.models.importers.t5 import import_t5
from dragoman.models.manifest import Manifest
from dragoman.models.weights import check_finite

_IMPORTERS: dict[str, Callable[[HuggingFaceCheckpoint], ImportedModel]] = {
    "marian": import_marian,
    "t5": import_t5,
}


def check_model_type(folder: Path) -> str:
    """The checkpoint's family, if supported. This needs no weights, so a pull can stop early."""
    model_type = str(HuggingFaceCheckpoint(folder).config.get("model_type"))
    if model_type not in _IMPORTERS:
        supported = " and ".join(sorted(_IMPORTERS))
        raise ModelError(f"its model_type is {model_type!r}, and only {supported} are supported")
    return model_type


def import_checkpoint(folder: Path, destination: Path, *, name: str, origin: str = "") -> Bundle:
    checkpoint = HuggingFaceCheckpoint(folder, name)
    try:
        model = _IMPORTERS[check_model_type(folder)](checkpoint)
        check_finite(model.weights)
        manifest = Manifest(
            name=name,
            spec=model.spec,
            directions=model.directions,
            source_vocabulary=model.source_vocabulary,
            target_vocabulary=model.target_vocabulary,
            origin=origin,
            licence=checkpoint.licence,
        )
        files = {file: checkpoint.read_bytes(file) for file in manifest.tokenizer_files}
        return write_bundle(destination, manifest, model.weights, files)
    except ValidationError as error:
        faults = describe_faults(error)
        raise ModelError(f"cannot import {name}: {CONFIG_FILE} is not valid ({faults})") from None
    except ModelError as error:
        raise ModelError(f"cannot import {name}: {error}") from None
