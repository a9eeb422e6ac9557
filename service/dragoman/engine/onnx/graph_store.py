"""Finds a bundle's ONNX graphs, or builds them. They are derived data: deleting them is safe."""

import ctypes
import gc
import hashlib
import logging
import os
import platform
import shutil
from dataclasses import replace
from functools import cache
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

import dragoman.graph
from dragoman.common.files import atomic_folder
from dragoman.engine.onnx.calibration import calibrate
from dragoman.errors import ModelError
from dragoman.graph.layout import Layout
from dragoman.model.bundle import Bundle

logger = logging.getLogger(__name__)


def graph_folder(bundle: Bundle, layout: Layout, *, rebuild: bool = False) -> Path:
    name = f"{layout.precision}-{_builder_digest()}-{_digest(repr((layout, bundle.manifest)))}"
    homes = [bundle.path / "onnx", user_cache_path("dragoman-graphs", appauthor=False)]
    for home in [] if rebuild else homes:
        if (home / name).is_dir():
            return home / name
    for home in homes:
        if _is_writable(home):
            try:
                return _build(home / name, bundle, layout, rebuild=rebuild)
            except OSError as error:
                raise ModelError(f"cannot write graphs to {home}: {error.strerror}") from None
    raise ModelError(f"cannot write the graphs of {bundle.name} to {homes[0]} or to {homes[1]}")


def _build(folder: Path, bundle: Bundle, layout: Layout, *, rebuild: bool) -> Path:
    with FileLock(folder.with_name(".lock")):
        if rebuild or not folder.is_dir():  # another process may have been quicker
            logger.info("building the %s graphs of %s", layout.precision, bundle.name)
            for unfinished in folder.parent.glob(".*.partial"):  # left by a killed process
                shutil.rmtree(unfinished, ignore_errors=True)
            with atomic_folder(folder) as work:
                _write(work, bundle, layout)
            _return_freed_memory()
    return folder


def _write(folder: Path, bundle: Bundle, layout: Layout) -> None:
    from dragoman.graph.build import write_graphs  # slow to import, and seldom needed

    plain = replace(layout, int8_cache=False, shortlist=False)
    write_graphs(folder, plain, bundle.read_weights())
    if layout != plain:  # the weights are read again, so as not to hold them beside the caches
        calibration = calibrate(bundle, folder, plain)
        write_graphs(folder, layout, bundle.read_weights(), calibration)


def _return_freed_memory() -> None:
    """Building takes several times the model's size, which glibc would keep while we serve."""
    gc.collect()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def _is_writable(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return False
    return os.access(folder, os.W_OK)


@cache
def _builder_digest() -> str:
    """Any change to the builder's code outdates the graphs, with no version to forget to raise."""
    files = sorted(Path(dragoman.graph.__file__).parent.glob("*.py"))
    return _digest("".join(file.read_text(encoding="utf-8") for file in files))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:10]
