"""The files that commands read and write, where `-` stands for a standard stream."""

import os
import sys
from pathlib import Path

from dragoman.cli.console import warn
from dragoman.common.files import atomic_file, decode, read_bytes
from dragoman.errors import InputError

STREAM = Path("-")


def read_input(path: Path, encoding: str | None, *, legacy: str | None = None) -> str:
    """The text of a file or of standard input, with a warning if its encoding is a guess."""
    name = "the input" if path == STREAM else str(path)
    data = sys.stdin.buffer.read() if path == STREAM else read_bytes(path)
    try:
        decoded = decode(data, encoding, name, legacy=legacy)
    except InputError as error:
        raise InputError(f"{error}, or name its encoding with --encoding") from None
    if decoded.warning:
        warn(f"{decoded.warning}; if that is wrong, use --encoding")
    return decoded.text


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
    content = text.encode()  # as bytes, so that neither the locale nor the system changes anything
    if path == STREAM:
        # On a terminal, don't leave the prompt in the middle of a line.
        ending = b"\n" if sys.stdout.isatty() and not text.endswith("\n") else b""
        sys.stdout.buffer.write(content + ending)
        sys.stdout.buffer.flush()
    elif _is_special(path):
        path.write_bytes(content)
    else:
        try:
            with atomic_file(path) as temporary:
                temporary.write_bytes(content)
        except OSError as error:
            raise InputError(f"cannot write {path}: {error.strerror}") from None


def _is_special(path: Path) -> bool:
    """Whether it is a pipe or a device, which must be written to and never renamed over."""
    return path.is_fifo() or path.is_char_device()
