"""Downloading a checkpoint from the Hugging Face hub."""

import io
import logging
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path
from typing import Any

from huggingface_hub import HfApi, constants, hf_hub_download
from huggingface_hub.errors import HfHubHTTPError, OfflineModeIsEnabled, RevisionNotFoundError
from huggingface_hub.utils.tqdm import tqdm

from dragoman.errors import ModelError
from dragoman.models.importers import check_model_type
from dragoman.models.importers.checkpoint import CARD_FILE, CONFIG_FILE, HuggingFaceCheckpoint
from dragoman.models.importers.tensors import WEIGHT_ENTRIES, weight_files
from dragoman.pulling.refusal import HubRefusalError

# For a program that loaded the library before Dragoman could set the variable of this name.
constants.HF_HUB_DISABLE_TELEMETRY = True

logger = logging.getLogger(__name__)

_TIMEOUT_SECONDS = 10
_LOG_INTERVAL_SECONDS = 5.0
_SMALL_FILES = (
    CARD_FILE,
    "spiece.model",
    "source.spm",
    "target.spm",
    "vocab.json",
    "target_vocab.json",
    "tokenizer_config.json",
)
_REFUSALS = (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND)


@dataclass(frozen=True)
class HubModel:
    name: str  # the hub id
    commit: str  # every file comes from this one commit, even if the branch moves meanwhile
    files: Collection[str]


def find_model(name: str, revision: str | None) -> HubModel:
    with _explained_errors(name):
        info = HfApi().model_info(name, revision=revision, timeout=_TIMEOUT_SECONDS)
    files = {file.rfilename for file in info.siblings or ()}
    return HubModel(name, info.sha or revision or "main", files)


def download(model: HubModel, folder: Path) -> None:
    """Fetch what the importers read, and only one form of the weights.

    The files go straight into `folder`, so that no second copy stays in the hub's own cache.
    """
    entry = next((name for name in WEIGHT_ENTRIES if name in model.files), None)
    if entry is None or CONFIG_FILE not in model.files:
        raise ModelError(f"cannot pull {model.name}: it is not a transformers checkpoint")
    download_files(model, [CONFIG_FILE], folder)
    try:
        check_model_type(folder)
    except ModelError as error:
        raise ModelError(f"cannot import {model.name}: {error}") from None
    download_files(model, [*(name for name in _SMALL_FILES if name in model.files), entry], folder)
    shards = [name for name in weight_files(HuggingFaceCheckpoint(folder), entry) if name != entry]
    download_files(model, shards, folder)


def download_files(model: HubModel, names: list[str], folder: Path) -> None:
    progress = None if sys.stderr and sys.stderr.isatty() else _LoggedProgress
    for name in names:
        with _explained_errors(model.name):
            hf_hub_download(
                model.name, name, revision=model.commit, local_dir=folder, tqdm_class=progress
            )


class _LoggedProgress(tqdm):
    """Logs a download's progress, where there is no terminal to draw a bar on."""

    def __init__(self, *args: Any, **options: Any) -> None:
        options.update(delay=_LOG_INTERVAL_SECONDS, mininterval=_LOG_INTERVAL_SECONDS)
        options.update(disable=False, file=io.StringIO())
        super().__init__(*args, **options)  # type: ignore[no-untyped-call]

    def display(self, *_: object, **__: object) -> None:
        logger.info("%s: %.0f of %.0f MB", self.desc, self.n / 1e6, (self.total or 0) / 1e6)


@contextmanager
def _explained_errors(name: str) -> Iterator[None]:
    try:
        yield
    except RevisionNotFoundError:
        raise ModelError(f"cannot pull {name}: the hub has no such revision of it") from None
    except OfflineModeIsEnabled:
        raise ModelError(f"{name} is not in the store, and HF_HUB_OFFLINE is set") from None
    # The library passes on the errors of its HTTP client and of hf-xet.
    except Exception as error:
        raise _download_error(name, error) from error


def _download_error(name: str, error: Exception) -> ModelError:
    # A refused file is reported as "not found locally", with the hub's answer as the cause.
    cause = error if isinstance(error, HfHubHTTPError) else error.__cause__ or error
    if not isinstance(cause, HfHubHTTPError):
        reason = str(cause).partition("\n")[0] or type(cause).__name__
        return ModelError(f"cannot download {name} from the hub: {reason}")
    status = cause.response.status_code
    if status not in _REFUSALS:
        return ModelError(f"cannot pull {name}: the hub answered HTTP {status}; try again later")
    return HubRefusalError(name, status)
