"""Reading text as people save it, and writing files and folders whole or not at all."""

import os
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from io import TextIOWrapper
from pathlib import Path
from typing import BinaryIO, TextIO

from dragoman.errors import InputError

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_WESTERN = "cp1252"
# As in browsers, ASCII and Latin-1 mean Windows-1252. Unicode is known without a declaration.
_IDLE_DECLARATIONS = ("ascii", "iso8859_1", "utf")
_SHORTEST_SAMPLE = 8  # bytes; the library recognises no UTF-16 in less
_LEAST_CONFIDENCE = 0.8  # what it gives UTF-16 with zero bytes; below that are mere statistics

# A browser looks for the declaration in the first 1,024 bytes.
_DECLARATION_REACH = 1024
_DECLARATION = re.compile(
    r"""(?:<\?xml\s[^<>]*?encoding|<meta\s[^<>]*?charset)\s*=\s*["']?([\w.:-]+)""", re.IGNORECASE
)


class EncodingError(InputError):
    """Bytes are not text in the encoding that was named or found."""


@dataclass(frozen=True)
class Decoded:
    text: str  # without its byte-order mark, and with its line ends as they are
    encoding: str
    warning: str | None = None  # set if the encoding is a guess


def read_text(source: Path | bytes, encoding: str | None = None) -> str:
    """The text of a file, or of bytes that were read from one."""
    if isinstance(source, Path):
        return decode(read_bytes(source), encoding, str(source)).text
    return decode(source, encoding, "the input").text


def decode(data: bytes, encoding: str | None, name: str, *, legacy: str | None = None) -> Decoded:
    """Turns the bytes of the file called `name` into text.

    Without an `encoding`, bytes that are not Unicode are read as `legacy`, by default the charset
    that they declare as HTML or XML, or else Windows-1252.
    """
    with _explaining_failures(name, encoding or legacy):
        found, is_guess = (encoding, False) if encoding else _recognise(data, name, legacy)
        text = data.decode(found)
    if "\0" in text:
        raise EncodingError(
            f"{name} holds NUL characters, so it is not plain text; save it as UTF-8"
        )
    warning = f"{name} is not UTF-8, and was read as {found}" if is_guess else None
    return Decoded(text.removeprefix("\ufeff"), found, warning)


@contextmanager
def decode_stream(stream: BinaryIO, name: str, *, legacy: str | None = None) -> Iterator[TextIO]:
    """Like `decode`, for a file too large to hold. Its line ends all become line feeds."""
    with _explaining_failures(name, legacy):
        encoding, _ = _recognise(stream, name, legacy)
    stream.seek(0)
    text = TextIOWrapper(stream, encoding)
    try:
        yield text
    finally:
        if not text.closed:
            text.detach()  # or it would close the caller's stream


@contextmanager
def _explaining_failures(name: str, encoding: str | None) -> Iterator[None]:
    try:
        yield
    except LookupError:
        raise EncodingError(
            f"{encoding!r} is not a known text encoding; save {name} as UTF-8"
        ) from None
    except UnicodeError:
        raise EncodingError(f"{name} cannot be read as {encoding}; save it as UTF-8") from None


def _recognise(content: bytes | BinaryIO, name: str, legacy: str | None) -> tuple[str, bool]:
    """The encoding, and whether neither the bytes nor the caller vouch for it.

    The library tries a mark, UTF-16, UTF-8 and the hint, in that order. Detectors that rank
    encodings by their statistics misread short files: "café", "5 €", "BMW".
    """
    import bytesense

    if isinstance(content, bytes):
        head = content if len(content) >= _SHORTEST_SAMPLE else (content or b" ") * _SHORTEST_SAMPLE
        detect = partial(bytesense.from_bytes, head)
    else:
        content.seek(0)
        head = content.read(_DECLARATION_REACH)
        content.seek(0)
        detect = partial(bytesense.from_fp, content)
    declared = bytesense.hint_from_content(head) or ""
    stated = legacy or ("" if declared.startswith(_IDLE_DECLARATIONS) else declared)
    found = detect(
        cp_isolation=[*_UNICODE, stated or _WESTERN],
        encoding_hint=stated or _WESTERN,
        min_confidence=_LEAST_CONFIDENCE,
    )
    if not found.encoding:
        raise EncodingError(f"{name} cannot be read as text; save it as UTF-8")
    encoding = found.encoding.replace("_", "-")
    return encoding, not (stated or found.bom_detected or encoding == "utf-8")


def declare_utf8(markup: str) -> str:
    """Changes the charset that HTML or XML declares to UTF-8, in which all output is written."""
    declared = _DECLARATION.search(markup, endpos=_DECLARATION_REACH)
    if not declared or declared[1].lower() in ("utf-8", "utf8"):
        return markup
    return f"{markup[: declared.start(1)]}utf-8{markup[declared.end(1) :]}"


def split_lines(text: str) -> list[str]:
    """Splits at line feeds alone, unlike `str.splitlines`, so that parallel files stay aligned."""
    end = "\n" if "\n" in text else "\r"  # old Mac programs write carriage returns only
    lines = text.removesuffix(end).split(end) if text else []
    return [line.removesuffix("\r") for line in lines]


def open_binary(path: Path) -> BinaryIO:
    try:
        return path.open("rb")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def read_bytes(path: Path) -> bytes:
    with open_binary(path) as stream:
        return stream.read()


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
