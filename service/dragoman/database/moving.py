"""Moves the database out of the cache folder, where release 2 kept it."""

import filecmp
import logging
import os
import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import BinaryIO

from dragoman.common.atomic import flush
from dragoman.database.key_marks import KeyMarks
from dragoman.database.sqlite import creation_lock, remove_log

logger = logging.getLogger(__name__)


def move_database(former: Path, path: Path, marks: KeyMarks) -> Path:
    """Gives the file to use: `path`, unless the database cannot leave `former` yet."""
    if not _is_left_behind(former, path):
        return path
    try:
        with creation_lock(path):
            if _is_left_behind(former, path):  # unless another process was quicker
                _mark_keys(former, marks)
                _move(former, path)
    except (OSError, sqlite3.Error) as error:
        is_open = getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY
        reason = "another process has it open; stop them all, and start again" if is_open else error
        logger.warning("cannot move the database %s to %s: %s", former, path, reason)
    return path if path.exists() else former


def _is_left_behind(former: Path, path: Path) -> bool:
    return former.exists() and former.resolve() != path.resolve()


def _mark_keys(former: Path, marks: KeyMarks) -> None:
    with closing(sqlite3.connect(former)) as connection, suppress(sqlite3.OperationalError):
        marks.record(connection.execute("SELECT max(created) FROM keys").fetchone()[0] or 0)


def _move(former: Path, path: Path) -> None:
    """A kill leaves the old file whole, and perhaps an equal copy, which the next call keeps."""
    if former.is_symlink() and not path.exists():
        path.symlink_to(former.resolve())  # the user has chosen a place for it
        return
    # Closing any handle on a file gives up the process's locks on it, so this one closes last.
    with former.open("rb") as content, closing(sqlite3.connect(former, timeout=0)) as connection:
        # Leaving the write-ahead log merges it into the file, and fails if another has it open.
        connection.executescript("PRAGMA journal_mode = DELETE; BEGIN EXCLUSIVE")
        if not path.exists():
            _copy(former, content, path)
        elif not filecmp.cmp(former, path, shallow=False):
            raise FileExistsError("both exist, and only the second is used; remove one of them")
        _leave_link(former, path)
    logger.info("moved the database from %s to %s", former, path)


def _copy(former: Path, content: BinaryIO, path: Path) -> None:
    partial = path.with_name(f".{path.name}.moving")
    try:
        with partial.open("wb") as copy:
            shutil.copymode(former, partial)
            shutil.copyfileobj(content, copy)
        flush(partial)
        remove_log(path)
        partial.rename(path)
    finally:
        partial.unlink(missing_ok=True)
    _flush_folder(path.parent)


def _flush_folder(folder: Path) -> None:
    """Writes a new name through to the disk, or a power cut could leave neither file."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _leave_link(former: Path, path: Path) -> None:
    """An older Dragoman that found no file here would serve without keys."""
    link = former.with_name(f".{former.name}.link")
    link.unlink(missing_ok=True)
    link.symlink_to(path)
    link.replace(former)
