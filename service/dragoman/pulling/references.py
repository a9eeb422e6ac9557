"""What a REF means: a bundle, a checkpoint's folder, a stored model, a Firefox model or a hub id.

The importers and the hub's client are slow to import, and a model in the store needs neither.
"""

import hashlib
import logging
import os
from pathlib import Path

from dragoman.engine.settings import EngineSettings
from dragoman.errors import ModelError
from dragoman.models import store
from dragoman.models.bundle import Bundle, is_bundle, open_bundle
from dragoman.pulling.firefox_download import pull_firefox, standard_name
from dragoman.pulling.firefox_registry import Registry
from dragoman.pulling.installing import install
from dragoman.pulling.published import FIREFOX_PREFIX

logger = logging.getLogger(__name__)

DEFAULT_SETTINGS = EngineSettings()
_FOLDER_ORIGIN = "folder "


def obtain(ref: str, settings: EngineSettings = DEFAULT_SETTINGS) -> Bundle:
    """Open a model, pulling it first if need be. One that is here causes no network call."""
    if folder := _model_folder(ref):
        if is_bundle(folder):
            return open_bundle(folder)
        # Converted out of sight, so that trying a folder doesn't change what the store serves.
        key = _digest(os.fsencode(folder.resolve()))
        return _import_folder(folder, store.conversions_folder() / key, settings)
    if stored := store.find_stored(_stored_name(ref)):
        return open_bundle(stored)
    return _download(ref, settings)


def pull(ref: str, settings: EngineSettings = DEFAULT_SETTINGS) -> Bundle:
    """Like `obtain`, but add a checkpoint's folder to the store, and replace a damaged model."""
    folder = _model_folder(ref)
    if folder and not is_bundle(folder):
        return _import_folder(folder, _place_in_store(folder), settings)
    if folder or not (_is_hub_id(ref) or ref.startswith(FIREFOX_PREFIX)):
        bundle = obtain(ref, settings)
        bundle.verify_weights()
        return bundle
    bundle = sound_copy(_stored_name(ref)) or _download(ref, settings)
    store.unmark_as_fallback(bundle.path)  # now that it has been asked for by name
    return bundle


def sound_copy(name: str) -> Bundle | None:
    """Open the stored model of this name, unless there is none or it is damaged."""
    if stored := store.find_stored(name):
        try:
            bundle = open_bundle(stored)
            bundle.verify_weights()
        except ModelError:
            logger.warning("the stored copy of %s cannot be opened, and will be replaced", name)
        else:
            return bundle
    return None


def holds_checkpoint(folder: Path) -> bool:
    return _is_hugging_face(folder) or any(folder.glob("model*.bin*"))


def _is_hugging_face(folder: Path) -> bool:
    return (folder / "config.json").is_file()


def _stored_name(ref: str) -> str:
    is_as_stored = not ref.startswith(FIREFOX_PREFIX) or store.find_stored(ref)
    return ref if is_as_stored else standard_name(ref)


def _download(ref: str, settings: EngineSettings) -> Bundle:
    if ref.startswith(FIREFOX_PREFIX):
        return pull_firefox(ref, Registry(), settings)
    return _pull_from_hub(ref, settings)


def _model_folder(ref: str) -> Path | None:
    folder = Path(os.path.expanduser(ref))  # noqa: PTH111  (pathlib's raises for an unknown user)
    try:
        holds_model = is_bundle(folder) or holds_checkpoint(folder)
    except OSError as error:
        raise ModelError(f"cannot read {ref}: {error.strerror}") from None
    return folder if ref and holds_model else None


def _is_hub_id(ref: str) -> bool:
    return store.is_model_name(ref) and "/" in ref.partition("@")[0]


def _pull_from_hub(ref: str, settings: EngineSettings) -> Bundle:
    if not _is_hub_id(ref) or Path(ref).exists():
        raise _unknown_model(ref)
    from dragoman.models.importers import import_checkpoint
    from dragoman.pulling import hub

    name, _, revision = ref.partition("@")
    model = hub.find_model(name, revision or None)
    origin = f"{name}@{model.commit}"

    def fetch(scratch: Path) -> None:
        logger.info("pulling %s into %s", ref, store.store_folder())
        hub.download(model, scratch)

    def convert(scratch: Path, destination: Path) -> Bundle:
        return import_checkpoint(scratch, destination, name=ref, origin=origin)

    return install(store.stored_path(ref), origin, convert, settings, fetch)


def _import_folder(folder: Path, path: Path, settings: EngineSettings) -> Bundle:
    name = folder.resolve().name
    # The stamp changes with the files, so that a checkpoint saved anew is converted anew.
    files = sorted((file.name, file.stat()) for file in folder.iterdir() if file.is_file())
    stamp = repr([(file, status.st_size, status.st_mtime_ns) for file, status in files])
    origin = f"{_FOLDER_ORIGIN}{name} ({_digest(stamp.encode())})"

    def convert(_scratch: Path, destination: Path) -> Bundle:
        from dragoman.models.importers import import_checkpoint
        from dragoman.models.importers.firefox import import_firefox

        logger.info("converting %s", folder)
        importer = import_checkpoint if _is_hugging_face(folder) else import_firefox
        return importer(folder, destination, name=name, origin=origin)

    return install(path, origin, convert, settings)


def _place_in_store(folder: Path) -> Path:
    path = store.own_path(folder.resolve().name)
    earlier = store.stored_manifests().get(path)
    if path.exists() and not (earlier and earlier.origin.startswith(_FOLDER_ORIGIN)):
        raise ModelError(f"{path} is in the way; remove it, or rename the folder {folder}")
    return path


def _unknown_model(ref: str) -> ModelError:
    if ref and Path(ref).exists():
        return ModelError(
            f"{ref} is not a model: expected a folder with a manifest, config.json or model.*.bin"
        )
    names = ", ".join(manifest.name for manifest in store.stored_manifests().values())
    return ModelError(
        f"unknown model {ref!r}: it is not a folder, a name such as firefox:en-de or owner/name, "
        f"or in the store, which holds {names or 'nothing'}"
    )


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
