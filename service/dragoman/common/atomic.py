"""Writes files and folders whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from dragoman.errors import InputError


@contextmanager
def atomic_file(path: Path) -> Iterator[Path]:
    """Yield a temporary path to write, which replaces `path` if the block ends without an error."""
    path = path.resolve()  # write through a symbolic link, not over it
    temporary = _temporary_sibling(path)
    try:
        yield temporary
        flush(temporary)
        if path.exists():
            shutil.copymode(path, temporary)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


@contextmanager
def atomic_stream(path: Path) -> Iterator[BinaryIO]:
    """Like `atomic_file`, with the temporary file open. A failure to write it names `path`."""
    try:
        with atomic_file(path) as temporary, temporary.open("w+b") as stream:
            yield stream
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """Yield an empty folder to fill, which replaces `path` if the block ends without an error."""
    path = path.resolve()
    temporary = _temporary_sibling(path)
    temporary.mkdir(parents=True)
    try:
        yield temporary
        for file in temporary.rglob("*"):
            if file.is_file():
                flush(file)
        replace_folder(temporary, path)
    finally:
        shutil.rmtree(temporary, ignore_errors=True)


def replace_folder(new: Path, path: Path) -> None:
    """Rename a folder over another. Readers find the old one, the new one or none, never a mix."""
    if not path.is_dir():
        new.rename(path)
        return
    old = path.rename(_temporary_sibling(path))
    try:
        new.rename(path)
    except BaseException:
        old.rename(path)
        raise
    shutil.rmtree(old, ignore_errors=True)


def _temporary_sibling(path: Path) -> Path:
    # Beside the destination, since a rename is atomic only within one file system. The functions
    # of `tempfile` would also make the result readable by its owner alone.
    return path.with_name(f".{path.name[:50]}.{secrets.token_hex(4)}.partial")


def flush(path: Path) -> None:
    """Writes a file through to the disk, or a power cut could keep its name and not its content."""
    with path.open("r+b") as file:
        os.fsync(file.fileno())
