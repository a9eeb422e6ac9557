"""Reads Marian's binary files, gzipped or not: a model's tensors, and a lexical shortlist."""

import gzip
import math
import struct
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dragoman.errors import ModelError

LARGEST_FILE = 2**30  # once unpacked. Mozilla's largest model has 60 MB.

_VERSION = 1
_FLOAT32, _BYTES, _INTGEMM8 = 0x0404, 0x0101, 0x4101
_SHORTLIST_MAGIC = 0xF11A48D5013417F5


@dataclass(frozen=True)
class Item:
    """A tensor in the order in which it is stored, with the shape that the file states."""

    values: NDArray[Any]
    step: float | None = None  # what 1 stands for, if the values are int8


@dataclass(frozen=True)
class LexicalShortlist:
    """Source token `s` allows `targets[offsets[s] : offsets[s + 1]]`."""

    offsets: NDArray[np.int64]
    targets: NDArray[np.uint32]


def read_unpacked(path: Path) -> bytes:
    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
            content = bytearray()
            while len(content) <= LARGEST_FILE and (chunk := file.read(2**20)):
                content += chunk
    except EOFError:
        raise ModelError(f"{path.name} is cut short") from None
    except (gzip.BadGzipFile, zlib.error):
        raise ModelError(f"{path.name} is damaged: it cannot be unpacked") from None
    except OSError as error:
        raise ModelError(f"cannot read {path.name}: {error.strerror}") from None
    if len(content) > LARGEST_FILE:
        raise ModelError(f"{path.name} is larger than {LARGEST_FILE // 2**20} MB")
    return bytes(content)


def read_items(path: Path) -> dict[str, Item]:
    """Read a model's tensors, without the activations' multipliers: we scale each row anew."""
    reader = _Reader(path)
    version, count = reader.array("<u8", 2).tolist()
    if version != _VERSION:
        raise ModelError(f"{path.name} is not a model in Marian's binary format")
    headers = reader.array("<u8", 4 * count).reshape(count, 4).tolist()
    names = [bytes(reader.take(header[0]))[:-1].decode(errors="replace") for header in headers]
    shapes = [reader.array("<u4", header[2]).tolist() for header in headers]
    reader.take(int(reader.array("<u8", 1)[0]))  # padding

    items = {}
    for name, shape, (_, kind, _, length) in zip(names, shapes, headers, strict=True):
        data = reader.take(length)
        if name.endswith("_QuantMultA"):
            continue
        try:
            items[name] = _item(data, kind, shape)
        except (ValueError, OverflowError, struct.error) as error:
            raise ModelError(f"{path.name} cannot be read at {name!r}: {error}") from None
    return items


def read_lexical_shortlist(path: Path) -> LexicalShortlist:
    reader = _Reader(path)
    magic, _, _, _, offset_count, target_count = reader.array("<u8", 6).tolist()
    if magic != _SHORTLIST_MAGIC:
        raise ModelError(f"{path.name} is not a shortlist in Marian's binary format")
    offsets = reader.array("<i8", offset_count)
    targets = reader.array("<u4", target_count)
    if offsets[:1].tolist() != [0] or offsets[-1] != target_count or (np.diff(offsets) < 0).any():
        raise ModelError(f"{path.name} is damaged: its offsets are out of order")
    return LexicalShortlist(offsets, targets)


def _item(data: memoryview, kind: int, shape: list[int]) -> Item:
    if kind not in (_FLOAT32, _BYTES, _INTGEMM8):
        raise ValueError(f"its type {kind:#x} is neither float32 nor intgemm8")
    size = math.prod(shape)
    values = np.frombuffer(data, "<f4" if kind == _FLOAT32 else "i1", size).reshape(shape)
    if kind != _INTGEMM8:
        return Item(values)
    (multiplier,) = struct.unpack_from("<f", data, size)
    if not 0 < multiplier < math.inf:
        raise ValueError(f"its multiplier is {multiplier}")
    return Item(values, 1 / multiplier)


class _Reader:
    def __init__(self, path: Path) -> None:
        self._name = path.name
        self._rest = memoryview(read_unpacked(path))

    def take(self, length: int) -> memoryview:
        if length > len(self._rest):
            raise ModelError(f"{self._name} is cut short")
        taken, self._rest = self._rest[:length], self._rest[length:]
        return taken

    def array(self, dtype: str, count: int) -> NDArray[Any]:
        return np.frombuffer(self.take(count * np.dtype(dtype).itemsize), dtype)
