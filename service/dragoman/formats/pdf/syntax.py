"""Parses a PDF's objects as they are asked for, and keeps only the latest.

pypdf reads a byte at a time, parses a whole object stream for any one of its objects, and forgets
nothing. It is left the cross-reference tables, the filters, and whatever is not well formed.
"""

import os
import re
from array import array
from collections import OrderedDict
from functools import cache, lru_cache
from io import BytesIO
from typing import Any, BinaryIO

from pypdf import PdfReader
from pypdf.generic import (
    ArrayObject,
    DecodedStreamObject,
    DictionaryObject,
    EncodedStreamObject,
    IndirectObject,
    NameObject,
    PdfObject,
    StreamObject,
    read_object,
)

from dragoman.errors import InputError
from dragoman.formats.pdf import limits
from dragoman.formats.pdf.content.operators import read_name

_TOKEN = re.compile(
    rb"/[^\s\0()<>\[\]{}/%]*+|\d++\s++\d++\s++R|[^\s\0()<>\[\]{}/%]++|<<|>>"
    rb"|\((?:[^()\\]++|\\.)*+\)|<[\da-fA-F\s]*+>|[^\s\0]",
    re.DOTALL,
)
_VALUE = re.compile(
    rb"(?P<number>\d+)\s+(?P<generation>\d+)\s+R|[(<].+|[+-]?(\d+\.?\d*|\.\d+)|true|false|null",
    re.DOTALL,
)
_BRACKETS = frozenset((b"[", b"]", b"<<", b">>"))
_HEADER = re.compile(rb"\s*(\d+)\s+\d+\s+obj")
_END = re.compile(rb"endobj|stream\r?\n")
_IRREGULAR_STEPS = 200
_OBJECTS_KEPT = 4096
_SMALL_PICTURE = 256  # bytes; a dashed rule can be a thousand such


class _IrregularError(Exception):
    """An object is not plainly well formed."""


class Reader(PdfReader):
    """Its objects are not to be changed, nor told apart by their identity."""

    def __init__(self, stream: BinaryIO) -> None:
        self._size = stream.seek(0, os.SEEK_END)
        self._kept: OrderedDict[tuple[int, int], PdfObject | None] = OrderedDict()
        self._unpacked = cache(self._unpack)
        self._value = lru_cache(_OBJECTS_KEPT)(self._read_value)
        most = limits.MOST_OBJECTS
        super().__init__(
            stream, xref_stream_maximum_entries=most, xref_rebuild_maximum_entries=most
        )

    def _handle_encryption(self, password: str | bytes | None) -> None:
        raise InputError("it is an encrypted PDF; save a copy without a password or restrictions")

    def get_object(self, indirect_reference: int | IndirectObject) -> PdfObject | None:
        reference = indirect_reference
        if isinstance(reference, int):
            reference = IndirectObject(reference, 0, self)
        if (key := (reference.generation, reference.idnum)) in self._kept:
            self._kept.move_to_end(key)
            return self._kept[key]
        value: PdfObject | None
        try:
            value = self._read(*key)
        except (_IrregularError, LookupError):
            limits.take_steps(_IRREGULAR_STEPS)
            value = super().get_object(reference)
            self.resolved_objects.pop(key, None)
        if isinstance(value, DictionaryObject):
            value.indirect_reference = reference
        if not isinstance(value, StreamObject) or (
            value.get("/Subtype") == "/Image" and len(value._data) <= _SMALL_PICTURE
        ):
            self._kept[key] = value
        if len(self._kept) > _OBJECTS_KEPT:
            self._kept.popitem(last=False)
        return value

    def _read(self, generation: int, number: int) -> Any:
        if not generation and number in self.xref_objStm:
            holder, place = self.xref_objStm[number]
            data, index = self._unpacked(holder)
            if index[2 * place] != number:
                raise _IrregularError
            return self._parse(data[index[2 * place + 1] : index[2 * place + 3]])
        if self.xref_free_entry.get(generation, {}).get(number):
            raise _IrregularError
        self.stream.seek(start := self.xref[generation][number])
        data = self.stream.read(512)
        if not (header := _HEADER.match(data)) or int(header[1]) != number:
            raise _IrregularError
        while not (end := _END.search(data)):
            if not (more := self.stream.read(3 * len(data))):
                raise _IrregularError
            data += more
        spelt = data[header.end() : end.start()]
        if end[0] == b"endobj":
            return self._parse(spelt)
        return self._read_stream(self._parse(spelt), start + end.end())

    def _read_stream(self, entries: Any, start: int) -> StreamObject:
        length = entries.get("/Length") if isinstance(entries, dict) else None
        if isinstance(length, IndirectObject):
            length = self.get_object(length)
        if not isinstance(length, int) or not 0 <= length <= self._size:
            raise _IrregularError
        limits.take_steps(20 + length / 1000)
        self.stream.seek(start)
        stream = EncodedStreamObject() if "/Filter" in entries else DecodedStreamObject()
        stream.update(entries)
        stream._data = self.stream.read(length)
        if not self.stream.read(16).lstrip().startswith(b"endstream"):
            raise _IrregularError
        return stream

    def _unpack(self, number: int) -> "tuple[bytes, array[int]]":
        """Decode an object stream. Its index has each object's number and offset, then the end."""
        stream = None if number in self.xref_objStm else self.get_object(number)
        if not isinstance(stream, StreamObject) or not isinstance(stream["/First"], int):
            raise _IrregularError
        data, first = stream.get_data(), stream["/First"]
        limits.take_steps(len(data) / 10 + first / 2)  # which also bounds the memory that they take
        index = map(int, re.findall(rb"\d{1,15}", data[:first]))
        return data[first:], array("q", [*index, 0, len(data) - first])

    def _parse(self, spelt: bytes) -> Any:
        limits.take_steps(10 + len(spelt) / 4)
        if (digits := spelt.strip()).isdigit():  # a stream's length
            return self._value(digits)
        value_of = self._value
        items: list[Any] = []
        outer: list[list[Any]] = []
        for token in _TOKEN.findall(spelt):
            if token not in _BRACKETS:
                items.append(value_of(token))
            elif token in (b"[", b"<<"):
                outer.append(items)
                items = []
            elif token == b"]" and outer:
                outer[-1].append(ArrayObject(items))
                items = outer.pop()
            elif token == b">>" and outer and {*map(type, items[::2])} <= {NameObject}:
                outer[-1].append(DictionaryObject(zip(items[::2], items[1::2], strict=False)))
                items = outer.pop()
            else:
                raise _IrregularError
        if outer or len(items) != 1:
            raise _IrregularError
        return items[0]

    def _read_value(self, token: bytes) -> Any:
        if token.startswith(b"/"):
            return NameObject(read_name(token))
        if not (match := _VALUE.fullmatch(token)):
            raise _IrregularError
        if match["number"]:
            return IndirectObject(int(match["number"]), int(match["generation"]), self)
        return read_object(BytesIO(token + b" "), self)
