"""Puts a new bundle in place without destroying the one that was there."""

import logging
import os
from pathlib import Path

from dragoman.common.atomic import replace_folder
from dragoman.common.copies import copy_names
from dragoman.models import store
from dragoman.models.bundle import MANIFEST_FILE

logger = logging.getLogger(__name__)

_REPLACED = ".replaced"  # in the store, which would serve a bundle that was not hidden


def put_in_place(new: Path, path: Path) -> None:
    """Renames a bundle to `path`. Another model there is kept as `NAME.orig`."""
    folder = path.parent.resolve()
    is_derived = folder == store.conversions_folder().resolve()
    if is_derived or not path.is_dir() or not _would_lose(path, new):
        replace_folder(new, path)
        return
    is_stored = folder in (store.store_folder().resolve(), store.own_folder().resolve())
    aside = path.parent / _REPLACED if is_stored else path.parent
    aside.mkdir(exist_ok=True)
    kept = path.rename(next(n for n in copy_names(aside / path.name) if not os.path.lexists(n)))
    try:
        new.rename(path)
    except BaseException:
        kept.rename(path)
        raise
    logger.warning("%s was replaced; the old bundle is now %s", path, kept)


def _would_lose(old: Path, new: Path) -> bool:
    """Whether `old` is another model, or has files of the user's. A manifest has all checksums."""
    names = {each.name for each in old.iterdir()} - {"onnx", store.FALLBACK_MARK}
    if MANIFEST_FILE not in names or not all((new / name).exists() for name in names):
        return bool(names)
    return (old / MANIFEST_FILE).read_bytes() != (new / MANIFEST_FILE).read_bytes()
