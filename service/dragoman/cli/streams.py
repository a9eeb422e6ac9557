"""The files that commands read and write, where `-` stands for a standard stream."""

import os
import re
import sys
from pathlib import Path

from dragoman.cli.console import warn
from dragoman.common.files import atomic_file, decode, detect_encoding, read_bytes
from dragoman.errors import InputError

STREAM = Path("-")

# A browser looks for the declaration in the first 1,024 bytes.
_DECLARATION_REACH = 1024
_DECLARATION = re.compile(
    r"""(?:<\?xml\s[^<>]*?encoding|<meta\s[^<>]*?charset)\s*=\s*["']?([\w.:-]+)""", re.IGNORECASE
)


def read_input(path: Path, encoding: str | None, *, prefer_unicode: bool = False) -> str:
    """With `prefer_unicode`, the encoding counts only if the file is not plainly Unicode."""
    name = "the input" if path == STREAM else str(path)
    data = sys.stdin.buffer.read() if path == STREAM else read_bytes(path)
    detected, guessed = detect_encoding(data)
    if prefer_unicode and not guessed:
        encoding = None
    try:
        text = decode(data, encoding or detected, name)
    except InputError as error:
        raise InputError(f"{error}, or name its encoding with --encoding") from None
    if guessed and not encoding:
        warn(f"{name} is not UTF-8, and was read as {detected}; if that is wrong, use --encoding")
    return text


def declare_utf8(markup: str) -> str:
    """Output is always UTF-8, so a page that declares another encoding would be shown garbled."""
    declared = _DECLARATION.search(markup, endpos=_DECLARATION_REACH)
    if not declared or declared[1].lower() in ("utf-8", "utf8"):
        return markup
    return f"{markup[: declared.start(1)]}utf-8{markup[declared.end(1) :]}"


def check_writable(path: Path) -> None:
    """Fail before the work, not after it."""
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
    """A pipe, or a device such as /dev/null, must be written to and never renamed over."""
    return path.is_fifo() or path.is_char_device()
