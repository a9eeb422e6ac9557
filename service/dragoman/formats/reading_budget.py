"""Bounds the time and memory that reading one file can take.

A reader spends *elements* before it parses: for the bytes, and for each sign that can begin a line,
tag, value or sentence. Counting signs takes no memory, and far less time than parsing them.
An element stands for up to about 800 bytes of memory and 10 microseconds, as
`benchmarks.file_limits` shows.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import islice

from dragoman.errors import InputError

Signs = tuple[tuple[str, float], ...]  # patterns, each with the elements that a match costs

DEFAULT_MAX_CHARACTERS = 10_000_000
_CHARACTERS_IN_AN_ELEMENT = 16
_BYTES_IN_AN_ELEMENT = 128  # readers make a few copies of their text


@dataclass
class _Budget:
    limit: int
    spent: float = 0


_current: ContextVar[_Budget | None] = ContextVar("budget", default=None)


@contextmanager
def reading_budget(max_characters: int | None) -> Iterator[None]:
    """Refuses the file once the block has spent too much. None sets no limit.

    The budget grows with the limit on a file's characters, and is never below the default's.
    """
    elements = max(max_characters or 0, DEFAULT_MAX_CHARACTERS) // _CHARACTERS_IN_AN_ELEMENT
    token = _current.set(None if max_characters is None else _Budget(elements))
    try:
        yield
        spend()  # a reader may have caught the refusal, taking it for a damaged part
    finally:
        _current.reset(token)


def spend(elements: float = 0, size: float = 0) -> None:
    """Counts elements, and `size` bytes. Outside a `reading_budget` it does nothing."""
    if (budget := _current.get()) is None:
        return
    budget.spent += elements + size / _BYTES_IN_AN_ELEMENT
    if budget.spent > budget.limit:
        raise InputError(
            f"it is over the limit of {budget.limit:,} elements (lines, paragraphs, cells, tags "
            "and bytes); split it, or raise max-file-characters"
        )


def foresee(elements: float, size: float = 0) -> None:
    """Refuses the file now if it will be refused once it has spent so much more."""
    spend(elements, size)
    spend(-elements, -size)


def spend_on_signs(text: str, signs: Signs) -> None:
    import regex

    if (budget := _current.get()) is not None:
        for pattern, weight in signs:
            matches = islice(regex.finditer(pattern, text), int(budget.limit / weight) + 1)
            spend(weight * sum(1 for _ in matches))
