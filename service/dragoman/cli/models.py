"""`dragoman models`."""

import logging
from collections.abc import Sequence
from pathlib import Path

from dragoman.cli.tables import print_table
from dragoman.errors import ModelError

logger = logging.getLogger(__name__)

_HEADINGS = ("NAME", "PAIRS", "SIZE", "LICENCE", "FOLDER")
_PAIRS_SHOWN = 6


def models() -> None:
    """List the models in the store."""
    from dragoman.models.store import store_folder, stored_folders

    folders = stored_folders()
    if not folders:
        logger.info("the store %s is empty; try `dragoman pull en-de`", store_folder())
    if rows := [row for row in map(_describe, folders) if row]:
        print_table([_HEADINGS, *rows])


def _describe(path: Path) -> Sequence[str] | None:
    from dragoman.models.bundle import open_bundle

    try:
        manifest = open_bundle(path).manifest
    except ModelError as error:
        logger.warning("%s", error)
        return None
    pairs = sorted("-".join(pair) for pair in manifest.pairs)
    hidden = len(pairs) - _PAIRS_SHOWN
    shown = ",".join(pairs[:_PAIRS_SHOWN]) + (f" and {hidden} more" if hidden > 0 else "")
    size = sum(file.stat().st_size for file in path.rglob("*") if file.is_file())
    served = shown if manifest.task == "translation" else f"({manifest.task})"
    return manifest.name, served, f"{size / 1e6:,.0f} MB", manifest.licence or "unknown", str(path)
