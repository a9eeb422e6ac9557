"""Reads values from a PDF's objects. One that is missing or of the wrong type reads as empty."""

from dataclasses import dataclass, field
from typing import Any

from pypdf import PdfReader
from pypdf.generic import DictionaryObject, IndirectObject, NullObject, StreamObject

from dragoman.formats.pdf.geometry import IDENTITY, Box, Matrix, to_matrix


@dataclass(frozen=True)
class Resource:
    """A font, colour space, pattern or layer, in a form that any page can refer to."""

    key: str
    value: Any = field(compare=False)

    @classmethod
    def of(cls, value: Any) -> "Resource":
        return cls(repr(value), value)


def resolved(value: Any) -> Any:
    value = value.get_object() if isinstance(value, IndirectObject) else value
    return None if isinstance(value, NullObject) else value


def entry(holder: Any, *keys: str) -> Any:
    """The value at a path of keys, or None."""
    for key in keys:
        holder = dictionary(holder).get(key)
    return resolved(holder)


def dictionary(value: Any) -> DictionaryObject:
    value = resolved(value)
    return value if isinstance(value, DictionaryObject) else DictionaryObject()


def array(value: Any) -> list[Any]:
    value = resolved(value)
    return value if isinstance(value, list) else []


def number(value: Any, default: float = 0.0) -> float:
    value = resolved(value)
    return float(value) if isinstance(value, int | float) else default


def matrix(value: Any) -> Matrix:
    numbers = [number(each) for each in array(value)]
    return to_matrix(numbers) if len(numbers) == len(IDENTITY) else IDENTITY


def rectangle(value: Any) -> Box | None:
    numbers = [number(each) for each in array(value)]
    return Box(*numbers).transformed(IDENTITY) if len(numbers) == len(Box._fields) else None


def stream_data(value: Any) -> bytes:
    """A stream's decoded bytes, of which no copy is kept."""
    stream = resolved(value)
    if not isinstance(stream, StreamObject):
        return b""
    forget(stream)
    return stream.get_data()


def forget(stream: StreamObject) -> None:
    """Drops a stream from the reader's cache, which would otherwise grow to the file's size."""
    reference = getattr(stream, "indirect_reference", None)
    if reference is not None and isinstance(reference.pdf, PdfReader):
        reference.pdf.resolved_objects.pop((reference.generation, reference.idnum), None)
