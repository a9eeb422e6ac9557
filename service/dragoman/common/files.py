"""Reads files: whole, by lines, or for a checksum."""

import zlib
from pathlib import Path
from typing import BinaryIO

from dragoman.common.encodings import decode
from dragoman.errors import InputError


def read_text(path: Path, encoding: str | None = None) -> str:
    return decode(read_bytes(path), encoding, str(path)).text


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


def crc32_of(path: Path) -> int:
    """Checksum a file. CRC-32 catches accidents, and is quick enough to run at each start."""
    checksum = 0
    with path.open("rb", buffering=0) as file:
        while chunk := file.read(2**18):  # stays in the processor's cache
            checksum = zlib.crc32(chunk, checksum)
    return checksum
