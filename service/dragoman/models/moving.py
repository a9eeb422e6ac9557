"""Moves the user's own bundles out of the cache folder, where earlier releases kept them."""

import logging
import re
import shutil
from functools import cache
from pathlib import Path

from dragoman.common.atomic import atomic_folder
from dragoman.errors import ModelError
from dragoman.models.bundle import read_manifest

logger = logging.getLogger(__name__)

_OWN_ORIGIN = re.compile(r"^folder |\brecipe ")  # converted from a folder, or trained


@cache
def move_own_bundles(downloads: Path, own: Path) -> None:
    """Move each, and leave a link for a server that has it loaded or a script that names it."""
    if downloads == own:
        return
    for path in downloads.glob("[!.]*/"):
        try:
            if not path.is_symlink() and _OWN_ORIGIN.search(read_manifest(path).origin):
                _move(path, own / path.name)
        except ModelError:
            continue
        except OSError as error:
            logger.warning("cannot move the model %s to %s: %s", path, own, error)


def _move(path: Path, destination: Path) -> None:
    if destination.exists():
        return
    with atomic_folder(destination) as copy:
        shutil.copytree(path, copy, dirs_exist_ok=True)
    moved = path.rename(path.with_name(f".{path.name}.moved"))
    path.symlink_to(destination.absolute(), target_is_directory=True)
    shutil.rmtree(moved, ignore_errors=True)
    logger.info("moved the model %s to %s", path, destination)
