"""Reads values from a PDF's objects. One that is missing or of the wrong type reads as empty."""

from dataclasses import dataclass, field
from typing import Any

from pypdf.generic import IndirectObject, NullObject, StreamObject

from dragoman.formats.pdf.geometry import IDENTITY, Box, Matrix, to_matrix
from dragoman.formats.pdf.limits import take_steps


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
        holder = (holder if isinstance(holder, dict) else dictionary(holder)).get(key)
    return resolved(holder)


def dictionary(value: Any) -> dict[Any, Any]:
    value = resolved(value)
    return value if isinstance(value, dict) else {}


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
    stream = resolved(value)
    data = stream.get_data() if isinstance(stream, StreamObject) else b""
    take_steps(len(data) / 100)
    return data
