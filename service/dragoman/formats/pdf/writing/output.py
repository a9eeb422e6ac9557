"""Writes a PDF object by object, so that neither the source nor the result is held in memory.

Only what can be reached from the catalog is copied, so nothing that was replaced lives on.
"""

import re
import struct
import zlib
from collections.abc import Mapping
from functools import lru_cache
from io import BytesIO
from itertools import accumulate, chain
from typing import Any, BinaryIO

from pypdf import PdfReader
from pypdf.generic import (
    ArrayObject,
    DictionaryObject,
    FloatObject,
    IndirectObject,
    NameObject,
    NullObject,
    NumberObject,
    PdfObject,
    StreamObject,
)

from dragoman.common.turns import checkpoint
from dragoman.formats.pdf.objects import array, resolved

_OLDEST_VERSION = "%PDF-1.5"  # which has object streams
_IRREGULAR = re.compile(rb"[^\w.,+*-]")
_LENGTH = NameObject("/Length")
_OBJECTS_PER_STREAM = 200
_ROW = struct.Struct(">BIH")  # of the cross-reference stream: a kind, a place, and an index there


def to_pdf(value: Any) -> PdfObject:
    """A `str` is a name."""
    if isinstance(value, PdfObject):
        return value
    if isinstance(value, Mapping):
        return DictionaryObject({NameObject(key): to_pdf(each) for key, each in value.items()})
    if isinstance(value, list | tuple):
        return ArrayObject(map(to_pdf, value))
    if isinstance(value, str):
        return NameObject(value)
    if value is None:
        return NullObject()
    return NumberObject(value) if isinstance(value, int) else FloatObject(value)


def new_stream(data: bytes, entries: Mapping[str, Any] | None = None) -> StreamObject:
    stream = StreamObject()
    stream.set_data(zlib.compress(data))
    kept = {
        key: each for key, each in (entries or {}).items() if key not in ("/DecodeParms", "/DL")
    }
    stream.update({NameObject(key): to_pdf(each) for key, each in kept.items()})
    stream[NameObject("/Filter")] = NameObject("/FlateDecode")
    return stream


class Output:
    """Objects are numbered anew, as they are first referred to."""

    def __init__(self, reader: PdfReader, stream: BinaryIO) -> None:
        self._reader = reader
        self._stream = stream
        self._numbers: dict[tuple[int, int], int] = {}  # by the source's number and generation
        self._places: list[bytes | None] = [_ROW.pack(0, 0, 65535)]
        self._pack = self.reserve()
        self._packed: dict[int, bytes] = {}
        self._waiting: list[IndirectObject] = []
        header = reader.pdf_header if reader.pdf_header.startswith("%PDF-") else ""
        stream.write(max(header, _OLDEST_VERSION).encode() + b"\n%\xe2\xe3\xcf\xd3\n")

    def reserve(self) -> IndirectObject:
        self._places.append(None)
        return IndirectObject(len(self._places) - 1, 0, self)

    def add(self, value: Any) -> IndirectObject:
        self.put(reference := self.reserve(), value)
        return reference

    def put(self, reference: IndirectObject, value: Any) -> None:
        """Writes a reserved object, or one that takes the place of the source's."""
        number = self._number(reference)
        if self._places[number] is not None:
            return
        value = to_pdf(value)
        if isinstance(value, StreamObject):
            data = StreamObject.get_data(value)  # as it is stored, without decoding it
            entries = self._spelt(DictionaryObject({**value, _LENGTH: NumberObject(len(data))}))
            self._places[number] = _ROW.pack(1, self._stream.tell(), 0)
            self._stream.write(b"%d 0 obj\n%s\nstream\n" % (number, entries))
            self._stream.writelines([data, b"\nendstream\nendobj\n"])
            return
        self._places[number] = _ROW.pack(2, self._pack.idnum, len(self._packed))
        self._packed[number] = self._spelt(value) + b"\n"
        if len(self._packed) == _OBJECTS_PER_STREAM:
            self._flush()
            self._pack = self.reserve()

    def finish(self, catalog: IndirectObject) -> None:
        source = self._reader.trailer
        trailer: dict[str, Any] = {"/Type": "/XRef", "/W": [1, 4, 2], "/Root": catalog}
        if isinstance(info := source.get("/Info"), IndirectObject):
            trailer["/Info"] = info
        if names := [resolved(each) for each in array(source.get("/ID"))]:
            trailer["/ID"] = names
        self._spelt(to_pdf(trailer))  # which asks for what it refers to
        while self._waiting:
            checkpoint()
            if self._places[self._number(reference := self._waiting.pop())] is None:
                self.put(reference, reference.get_object())
        self._flush()
        own, start = self.reserve(), self._stream.tell()
        rows = b"".join(each or _ROW.pack(1, start, 0) for each in self._places)
        self.put(own, new_stream(rows, {**trailer, "/Size": len(self._places)}))
        self._stream.write(b"startxref\n%d\n%%%%EOF\n" % start)

    def _flush(self) -> None:
        """Writes the objects that wait to be compressed together."""
        packed, self._packed = self._packed or {self.reserve().idnum: b"null"}, {}
        for index, number in enumerate(packed):
            self._places[number] = _ROW.pack(2, self._pack.idnum, index)
        offsets = accumulate(map(len, packed.values()), initial=0)
        head = b"".join(b"%d %d " % pair for pair in zip(packed, offsets, strict=False))
        entries = {"/Type": "/ObjStm", "/N": len(packed), "/First": len(head)}
        self.put(self._pack, new_stream(head + b"".join(packed.values()), entries))

    def _number(self, reference: IndirectObject) -> int:
        if reference.pdf is not self._reader:
            return reference.idnum
        key = (reference.idnum, reference.generation)
        if key not in self._numbers:
            self._numbers[key] = self.reserve().idnum
            self._waiting.append(reference)
        return self._numbers[key]

    def _spelt(self, value: PdfObject) -> bytes:
        if type(value) is NameObject:
            return _spelt_name(value)
        if type(value) is NumberObject:
            return b"%d" % value
        if isinstance(value, IndirectObject):
            return b"%d 0 R" % self._number(value)
        if isinstance(value, ArrayObject):
            return b"[%s]" % b" ".join(map(self._spelt, value))
        if isinstance(value, DictionaryObject):
            return b"<<%s>>" % b" ".join(map(self._spelt, chain.from_iterable(value.items())))
        value.write_to_stream(spelt := BytesIO())
        return spelt.getvalue()


@lru_cache(1024)
def _spelt_name(name: str) -> bytes:
    letters = name[1:].encode(errors="surrogateescape")
    return b"/" + _IRREGULAR.sub(lambda found: b"#%02X" % ord(found[0]), letters)
