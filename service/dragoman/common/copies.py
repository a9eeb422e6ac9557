"""Replaces a user's file without losing it: what was there stays as `NAME.orig`."""

import filecmp
import logging
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import BinaryIO

from dragoman.common.atomic import atomic_stream, flush

logger = logging.getLogger(__name__)


@dataclass
class Replacement:
    stream: BinaryIO  # for the new content
    copy: Path | None = None  # of the old file, once that has been replaced


@contextmanager
def replacing(path: Path, is_merged: Callable[[], bool] = bool) -> Iterator[Replacement]:
    """Like `atomic_stream`, but keeps a copy of an old file that would change, and says so.

    `is_merged` is asked at the end whether the new content holds all of the old.
    """
    with atomic_stream(path) as stream:
        yield (replacement := Replacement(stream))
        stream.flush()
        has_content = path.is_file() and path.stat().st_size
        if has_content and not _are_equal(path, Path(stream.name)) and not is_merged():
            replacement.copy = keep_a_copy(path)
    if replacement.copy:
        logger.warning("%s was replaced; the old file is now %s", path, replacement.copy)


def keep_a_copy(path: Path) -> Path:
    """Copies a file to the first name that is free, unless an earlier copy is the same."""
    names = copy_names(path)
    while True:
        try:
            (copy := next(names)).touch(0o600, exist_ok=False)
            break
        except FileExistsError:
            if copy.is_file() and not copy.samefile(path) and _are_equal(path, copy):
                return copy
    try:
        shutil.copyfile(path, copy)
        flush(copy)
        shutil.copystat(path, copy)
    except BaseException:
        copy.unlink()
        raise
    return copy


def copy_names(path: Path) -> Iterator[Path]:
    return (path.with_name(f"{path.name}.orig{number or ''}") for number in count())


def is_a_copy(path: Path) -> bool:
    return path.suffix.rstrip("0123456789") == ".orig"


def _are_equal(first: Path, second: Path) -> bool:
    filecmp.clear_cache()  # which goes by times, and so misses quick changes
    return filecmp.cmp(first, second, shallow=False)
