"""The files that commands read and write, where `-` stands for a standard stream."""

import os
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import BinaryIO, cast

from dragoman.cli.console import warn
from dragoman.common.copies import replacing
from dragoman.common.encodings import EncodingError, decode
from dragoman.common.files import open_binary, split_lines
from dragoman.errors import InputError

STREAM = Path("-")

_MOST_IN_MEMORY = 2**24  # bytes of a stream; more goes to a temporary file


def input_name(path: Path) -> str:
    return "the input" if path == STREAM else str(path)


def read_input(path: Path, encoding: str | None, *, legacy: str | None = None) -> str:
    """The text of a file or of standard input, with a warning if its encoding is a guess."""
    with open_input(path) as stream, advising_on_encodings():
        decoded = decode(stream.read(), encoding, input_name(path), legacy=legacy)
    if decoded.warning:
        warn(f"{decoded.warning}; if that is wrong, use --encoding")
    return decoded.text


def read_parallel(first: Path, second: Path, encoding: str | None) -> tuple[list[str], list[str]]:
    """Read the lines of two files, which must have equally many."""
    left, right = (split_lines(read_input(path, encoding)) for path in (first, second))
    if len(left) != len(right):
        raise InputError(f"{first} has {len(left)} lines, but {second} has {len(right)}")
    return left, right


@contextmanager
def advising_on_encodings() -> Iterator[None]:
    try:
        yield
    except EncodingError as error:
        raise InputError(f"{error}, or name its encoding with --encoding") from None


@contextmanager
def open_input(path: Path) -> Iterator[BinaryIO]:
    """Yields a stream that can seek, even if the input is a pipe."""
    if path != STREAM and not _is_special(path):
        with open_binary(path) as stream:
            yield stream
        return
    with _spool() as copy:
        with nullcontext(sys.stdin.buffer) if path == STREAM else open_binary(path) as pipe:
            shutil.copyfileobj(pipe, copy)
        copy.seek(0)
        yield copy


def check_writable(path: Path) -> None:
    """Refuses an output that cannot be written, before any work is done."""
    if path == STREAM or _is_special(path):
        return
    folder = path.resolve().parent
    if path.is_dir():
        raise InputError(f"cannot write {path}: it is a folder")
    if not folder.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {path.parent}")
    if not os.access(folder, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
        raise InputError(f"cannot write {path}: permission denied")


def write_output(path: Path, text: str) -> None:
    with open_output(path) as stream:
        stream.write(text.encode())  # as bytes, so that neither locale nor system changes anything


@contextmanager
def open_output(path: Path, is_merged: Callable[[], bool] = bool) -> Iterator[BinaryIO]:
    """Yields a stream that can seek. Nothing reaches `path` unless the block ends well.

    A file that would change is kept as a copy, unless it `is_merged`.
    """
    if path != STREAM and not _is_special(path):
        with replacing(path, is_merged) as new:
            yield new.stream
        return
    with _spool() as content:
        yield content
        content.seek(max(content.seek(0, os.SEEK_END) - 1, 0))
        if path == STREAM and sys.stdout.isatty() and content.read(1) != b"\n":
            content.write(b"\n")  # or the prompt would be left in the middle of a line
        content.seek(0)
        with nullcontext(sys.stdout.buffer) if path == STREAM else path.open("wb") as pipe:
            shutil.copyfileobj(content, pipe)
            pipe.flush()


def _spool() -> BinaryIO:
    return cast(BinaryIO, SpooledTemporaryFile(_MOST_IN_MEMORY))


def _is_special(path: Path) -> bool:
    """Whether it is a pipe or a device, which must be written to and never renamed over."""
    return path.is_fifo() or path.is_char_device()
