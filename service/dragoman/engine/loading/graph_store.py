"""Finds a bundle's graphs, or builds them. They are derived data: deleting them is safe.

A set of graphs is a folder, named after all that shapes it: the code, the model and the layout.
"""

import errno
import hashlib
import logging
import os
import shutil
from dataclasses import replace
from functools import cache
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from dragoman.common.allocator import release_free_memory
from dragoman.common.atomic import atomic_folder
from dragoman.engine.graph.build import write_graphs
from dragoman.engine.graph.layout import COMMONEST_TOKENS, LEXICAL_SHORTLIST, Layout
from dragoman.engine.graph.lexical_shortlist import commonest_tokens
from dragoman.engine.graph.saving import save_table
from dragoman.engine.loading.calibration import calibrate
from dragoman.engine.loading.graph_record import is_intact, recorded_bundle, write_record
from dragoman.errors import ModelError
from dragoman.models.bundle import Bundle, read_manifest
from dragoman.models.manifest import Manifest

logger = logging.getLogger(__name__)

_PACKAGE = Path(__file__).parents[2]
# The code that writes the graphs, and the code that runs them for the calibration.
BUILDER_SOURCES = (
    "engine/graph/*.py",
    "engine/native/**/*.[ch]",
    "engine/native/*.py",
    "engine/onnx/*.py",
    "engine/loading/calibration.py",
    "engine/loading/graph_store.py",
    "engine/probes.py",
    "models/bundle.py",
    "models/positions.py",
    "models/spec.py",
    "models/vocabulary.py",
    "models/weights.py",
)


def graph_folder(bundle: Bundle, layout: Layout, *, rebuild: bool = False) -> Path:
    """The folder of a set whose files have just been checked, or written."""
    name = f"{_owner(bundle.manifest)}-{layout.precision}-{_digest(repr(layout).encode())}"
    homes = [bundle.path / "onnx", user_cache_path("dragoman-graphs", appauthor=False)]
    for home in [] if rebuild else homes:
        if is_intact(home / name):
            return home / name
    for home in homes:
        if _is_writable(home):
            try:
                return _build(home / name, bundle, layout, rebuild=rebuild)
            except OSError as error:
                cause = error.strerror or error
                raise ModelError(f"cannot write graphs to {home}: {cause}") from None
    raise ModelError(f"cannot write the graphs of {bundle.name} to {homes[0]} or to {homes[1]}")


def _build(folder: Path, bundle: Bundle, layout: Layout, *, rebuild: bool) -> Path:
    with FileLock(folder.with_name(".lock")):
        if not rebuild and is_intact(folder):  # another process was quicker
            return folder
        if folder.exists() and not rebuild:
            logger.warning("the graphs in %s are damaged, so they are built again", folder)
        logger.info("building the %s graphs of %s", layout.precision, bundle.name)
        for other in folder.parent.iterdir():
            if other.is_dir() and (other == folder or not _is_usable(other, bundle)):
                shutil.rmtree(other, ignore_errors=True)
        with atomic_folder(folder) as work:
            _write(work, bundle, layout)
            write_record(work, bundle.path)
        release_free_memory()
    return folder


def _is_usable(folder: Path, bundle: Bundle) -> bool:
    """Whether this code would open a set, for `bundle` or for another that shares the cache."""
    if folder.name.startswith(_owner(bundle.manifest)):
        return True
    try:
        other = recorded_bundle(folder)
        return other is not None and folder.name.startswith(_owner(read_manifest(other)))
    except (ModelError, OSError):
        return False


def _write(folder: Path, bundle: Bundle, layout: Layout) -> None:
    if layout.lexical_shortlist:
        allowed = bundle.read_shortlist()
        save_table(folder, LEXICAL_SHORTLIST, allowed)
        save_table(folder, COMMONEST_TOKENS, commonest_tokens(bundle, allowed))
    plain = replace(layout, int8_cache=False, shortlist=False)
    read = bundle.read_stored_weights if layout.precision == "int8" else bundle.read_weights
    write_graphs(folder, plain, read())
    if layout != plain:  # the weights are read again, so as not to hold them beside the caches
        calibration = calibrate(bundle, folder, plain)
        write_graphs(folder, layout, read(), calibration)


def _is_writable(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        if error.errno == errno.ENOSPC:
            raise ModelError(f"cannot write graphs to {folder}: {error.strerror}") from None
        return False
    return os.access(folder, os.W_OK)


def _owner(manifest: Manifest) -> str:
    """The start of a set's name: which code built it, from which model."""
    return f"{_builder_digest()}-{_digest(repr(manifest).encode())}"


@cache
def _builder_digest() -> str:
    """A digest of the builder's code, so that there is no version number to forget to raise."""
    files = sorted(file for pattern in BUILDER_SOURCES for file in _PACKAGE.glob(pattern))
    return _digest(b"".join(file.read_bytes() for file in files))


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:10]
