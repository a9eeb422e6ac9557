"""Reads a zip archive within limits, and copies it with some parts replaced.

Nothing is unpacked to a path, and parts are copied in chunks.
"""

import os
import posixpath
import struct
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import IO
from urllib.parse import unquote
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from dragoman.common.turns import checkpoint
from dragoman.errors import InputError
from dragoman.formats.source_file import FileLimits

_CHUNK_BYTES = 2**16
_ENCRYPTED = 0x1  # among an entry's flags
_END_RECORD_REACH = 2**16 + 128  # the records at an archive's end, and its longest comment
_DIRECTORY_BYTES_PER_PART = 512
_WORTH_DEFLATING = 0.95  # pictures shrink less, and deflating them would take most of the time
# What `zipfile` raises for damaged input.
_DAMAGE = (BadZipFile, zlib.error, struct.error, EOFError, ValueError, NotImplementedError, OSError)


class ZipArchive:
    """Parts are named without regard to letter case, as Office names them."""

    def __init__(self, stream: IO[bytes], limits: FileLimits) -> None:
        too_many = InputError(f"it is over the limit of {limits.parts:,} parts")
        with _refusing_damage("it is not a zip archive, or is cut short"):
            # `zipfile` would hold the whole directory in memory before it could be counted.
            if _directory_bytes(stream) > limits.parts * _DIRECTORY_BYTES_PER_PART:
                raise too_many
            self._zip = ZipFile(stream)
        entries = self._zip.infolist()
        if len(entries) > limits.parts:
            raise too_many
        # No part can exceed the size that it declares: `zipfile` stops reading there.
        self.unpacked_size = sum(entry.file_size for entry in entries)
        if self.unpacked_size > limits.unpacked_size:
            raise InputError(f"unpacked, it is over the limit of {limits.unpacked_size:,} bytes")
        self._entries: dict[str, ZipInfo] = {}
        for entry in entries:
            _check(entry)
            if self._entries.setdefault(part_key(entry.filename), entry) is not entry:
                raise InputError(f"it holds two parts named {entry.filename}")

    def __contains__(self, name: str) -> bool:
        return part_key(name) in self._entries

    @property
    def names(self) -> list[str]:
        return [entry.filename for entry in self._entries.values()]

    def size(self, name: str) -> int:
        return self._entry(name).file_size

    def checksum(self, name: str) -> int:
        return self._entry(name).CRC

    def chunks(self, name: str) -> Iterator[bytes]:
        entry = self._entry(name)
        with _refusing_damage(f"its part {name} is damaged"), self._zip.open(entry) as part:
            while chunk := part.read(_CHUNK_BYTES):
                checkpoint()
                yield chunk

    def resolve(self, referrer: str, address: str) -> str | None:
        """The part that an address within another part leads to, if the archive has it."""
        path = posixpath.join("/", posixpath.dirname(referrer), address.replace("\\", "/"))
        name = posixpath.normpath(path).lstrip("/")
        return next((each for each in (name, unquote(name)) if each in self), None)

    def copy(self, output: IO[bytes], replaced: Mapping[str, bytes]) -> None:
        """Writes every part in its order. `replaced` holds new contents, by `part_key`."""
        # OpenDocument and EPUB are recognised by a first part that is not compressed.
        entries = sorted(self._entries.items(), key=lambda item: item[0] != "mimetype")
        with ZipFile(output, "w") as copy:
            for key, entry in entries:
                written = ZipInfo(entry.filename, entry.date_time)
                written.external_attr = entry.external_attr
                written.create_system = entry.create_system
                written.file_size = len(replaced[key]) if key in replaced else entry.file_size
                shrinks = entry.compress_size < entry.file_size * _WORTH_DEFLATING
                deflate = key != "mimetype" and (shrinks or key in replaced)
                written.compress_type = ZIP_DEFLATED if deflate else ZIP_STORED
                with copy.open(written, "w") as part:
                    part.writelines([replaced[key]] if key in replaced else self.chunks(key))

    def _entry(self, name: str) -> ZipInfo:
        if name not in self:
            raise InputError(f"its part {name} is missing")
        return self._entries[part_key(name)]


def part_key(name: str) -> str:
    return name.replace("\\", "/").lower()


def _check(entry: ZipInfo) -> None:
    name = part_key(entry.filename)
    if entry.flag_bits & _ENCRYPTED:
        raise InputError("it is encrypted; save it without a password")
    if entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise InputError(f"its part {entry.filename} is compressed by a method that is not read")
    if name.startswith("/") or ".." in name.split("/") or name[1:3] == ":/":
        raise InputError(f"its part {entry.filename} is named as if outside the archive")


def _directory_bytes(stream: IO[bytes]) -> int:
    """The size of the archive's list of parts, as its end record or that of Zip64 gives it."""
    stream.seek(max(0, stream.seek(0, os.SEEK_END) - _END_RECORD_REACH))
    tail = stream.read()
    end = tail.rindex(b"PK\x05\x06")
    end_64 = end - 76  # its record of 56 bytes, then a locator of 20
    if end_64 >= 0 and tail.startswith(b"PK\x06\x06", end_64):
        return int.from_bytes(tail[end_64 + 40 : end_64 + 48], "little")
    return int.from_bytes(tail[end + 12 : end + 16], "little")


@contextmanager
def _refusing_damage(message: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except _DAMAGE:
        raise InputError(message) from None
