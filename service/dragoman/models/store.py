"""The store: a user's bundles, one in each subfolder.

Downloads lie in the cache folder, and the user's own models in the data folder.
"""

import logging
import os
import re
import time
from pathlib import Path

from dragoman.common.folders import cache_folder, data_folder, user_cache
from dragoman.errors import InputError, ModelError
from dragoman.models.bundle import MANIFEST_FILE, Bundle, is_bundle, read_manifest
from dragoman.models.manifest import Manifest
from dragoman.models.moving import move_own_bundles

logger = logging.getLogger(__name__)

# "mine", "firefox:en-de" or "owner/model@revision". A leading dot marks the store's work folders.
_NAME = re.compile(r"(firefox:)?\w[\w.+-]*(/\w[\w.+-]*)?(@\w[\w./+-]*)?")
FALLBACK_MARK = ".fallback"  # an empty file in a bundle's folder
_RESCAN_SECONDS = 2.0
_LONGEST_NAME = 200


def store_folder() -> Path:
    """Where downloads are kept."""
    return cache_folder()


def own_folder() -> Path:
    """Where the models are kept that the user has trained or converted."""
    move_own_bundles(store_folder(), data_folder())
    return data_folder()


def conversions_folder() -> Path:
    """Where Hugging Face folders are kept as bundles: in the store, unless that is read-only."""
    store = store_folder()
    read_only = store.exists() and not os.access(store, os.W_OK)
    return (user_cache() if read_only else store) / ".converted"


def is_model_name(name: str) -> bool:
    return len(name) <= _LONGEST_NAME and _NAME.fullmatch(name) is not None


def stored_path(name: str) -> Path:
    """Where the model of this name is kept or, if it is not there, would be downloaded to."""
    own = own_path(name)
    return own if is_bundle(own) else store_folder() / own.name


def own_path(name: str) -> Path:
    """Where a model of the user's own is kept, whether or not it is there."""
    if not is_model_name(name):
        raise InputError(f"{name!r} cannot name a model: use letters, digits, '.', '_' and '-'")
    return own_folder() / re.sub("[/:]", "--", name)


def bundle_destination(name_or_folder: str) -> Path:
    """Choose where to write a bundle: in the store for a bare word that is no path here."""
    path = Path(name_or_folder).expanduser()
    if path.name != name_or_folder or path.exists():
        return path
    return own_path(name_or_folder)


def stored_folders() -> list[Path]:
    """List the bundles' folders by name. A user's own model hides a download of the same name."""
    found: dict[str, Path] = {}
    for parent in dict.fromkeys([own_folder(), store_folder()]):
        try:
            for path in parent.glob("[!.]*/"):
                if os.access(path, os.X_OK) and is_bundle(path):
                    found.setdefault(path.name, path)
        except OSError as error:
            raise ModelError(f"cannot read the store {parent}: {error.strerror}") from None
    return [found[name] for name in sorted(found)]


def stored_manifests() -> dict[Path, Manifest]:
    """Read every stored manifest. One that cannot be read is logged and left out."""
    bundles = filter(None, map(_unopened, stored_folders()))
    return {bundle.path: bundle.manifest for bundle in bundles}


def find_stored(name: str) -> Path | None:
    """Find a stored bundle by its folder's name or by the name in its manifest."""
    if is_model_name(name) and is_bundle(stored_path(name)):
        return stored_path(name)
    for path, manifest in stored_manifests().items():
        # The origin of a pulled model is "owner/model@commit", so it answers to that pin as well.
        if name == manifest.name or ("@" in name and name == manifest.origin):
            return path
    return None


def mark_as_fallback(bundle: Path) -> None:
    """Record that nobody asked for this model: it was pulled because a better one could not be."""
    (bundle / FALLBACK_MARK).touch()


def unmark_as_fallback(bundle: Path) -> None:
    if is_marked_as_fallback(bundle):
        (bundle / FALLBACK_MARK).unlink()


def is_marked_as_fallback(bundle: Path) -> bool:
    return (bundle / FALLBACK_MARK).exists()


class StoreWatcher:
    """Follows the store's bundles. One stays the same object until its manifest changes.

    Only manifests are read: `open_bundle` checks the other files, when a model is loaded.
    """

    def __init__(self) -> None:
        self._folders = {own_folder(), store_folder()}
        self._found: dict[tuple[Path, int | None], Bundle | None] = {}
        self._scanned_at = -float("inf")
        self._modified: list[int | None] = []

    @property
    def bundles(self) -> list[Bundle]:
        return [bundle for bundle in self._found.values() if bundle]

    def refresh(self, *, at_once: bool = False) -> bool:
        """Look again, and say whether anything has changed. Cheap enough for every request."""
        # A pull renames a folder into place, which shows here. A slow copy shows at a later scan.
        modified, now = list(map(_modified_at, self._folders)), time.monotonic()
        if not at_once and modified == self._modified and now - self._scanned_at < _RESCAN_SECONDS:
            return False
        self._modified, self._scanned_at = modified, now
        before = self._found
        keys = [(path, _modified_at(path / MANIFEST_FILE)) for path in stored_folders()]
        self._found = {key: before[key] if key in before else _unopened(key[0]) for key in keys}
        return before.keys() != self._found.keys()


def _modified_at(path: Path) -> int | None:
    try:
        return path.stat().st_mtime_ns
    except OSError:
        return None


def _unopened(path: Path) -> Bundle | None:
    try:
        return Bundle(path, read_manifest(path))
    except ModelError as error:
        logger.warning("%s", error)
        return None
