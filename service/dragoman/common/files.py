"""Reading text as people save it, and writing files and folders whole or not at all."""

import codecs
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dragoman.errors import InputError

# UTF-32 comes first, since its little-endian mark begins with that of UTF-16.
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


def read_text(source: Path | bytes, encoding: str | None = None) -> str:
    """The text without its byte-order mark, and with its line ends as they are."""
    name, data = (
        (str(source), read_bytes(source)) if isinstance(source, Path) else ("the input", source)
    )
    return decode(data, encoding or detect_encoding(data)[0], name)


def decode(data: bytes, encoding: str, name: str) -> str:
    try:
        text = data.decode(encoding)
    except LookupError:
        raise InputError(
            f"{encoding!r} is not a known text encoding; save {name} as UTF-8"
        ) from None
    except UnicodeError:
        raise InputError(f"{name} cannot be read as {encoding}; save it as UTF-8") from None
    if "\0" in text:
        raise InputError(f"{name} holds NUL characters, so it is not plain text; save it as UTF-8")
    return text.removeprefix("\ufeff")


def split_lines(text: str) -> list[str]:
    """Unlike `str.splitlines`, break at line feeds alone, so that parallel files stay aligned."""
    end = "\n" if "\n" in text else "\r"  # old Mac programs write carriage returns only
    lines = text.removesuffix(end).split(end) if text else []
    return [line.removesuffix("\r") for line in lines]


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def detect_encoding(data: bytes) -> tuple[str, bool]:
    """The encoding, and whether it is a guess: others may read the same bytes differently."""
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if data.startswith(mark):
            return encoding, False
    # In UTF-16, every space, digit and Latin letter has a zero byte, always on the same side.
    even_zeros, odd_zeros = data[0::2].count(0), data[1::2].count(0)
    if abs(even_zeros - odd_zeros) > len(data) / 16:
        return ("utf-16-be" if even_zeros > odd_zeros else "utf-16-le"), True
    try:
        data.decode("utf-8")
    except UnicodeDecodeError:
        return "windows-1252", True
    return "utf-8", b"\0" in data


@contextmanager
def atomic_file(path: Path) -> Iterator[Path]:
    """Yield a temporary path to write, which replaces `path` if the block ends without an error."""
    path = path.resolve()  # write through a symbolic link, not over it
    temporary = _temporary_sibling(path)
    try:
        yield temporary
        _flush(temporary)
        if path.exists():
            shutil.copymode(path, temporary)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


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
                _flush(file)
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


def _flush(path: Path) -> None:
    """Without this, a power cut can keep the rename and lose the content."""
    with path.open("r+b") as file:
        os.fsync(file.fileno())
