"""How much of a PDF is read before it is refused.

A few kilobytes can draw without end, so reading counts its *steps*, of about a microsecond each, as
`benchmarks.pdf_limits` shows. Glyphs earn steps, so that a long book is not refused for its length.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from dragoman.common.turns import checkpoint
from dragoman.errors import InputError
from dragoman.formats.reading_budget import DEFAULT_MAX_CHARACTERS

MOST_PAGES = 2_000
MOST_OBJECTS = 500_000
MOST_BYTES = 200 * 2**20  # of the pages' drawing operators, unpacked
MOST_PAGE_BYTES = 16 * 2**20  # with each form as often as it is drawn
MOST_TOKENS = 20_000_000  # operators and operands
MOST_PAGE_GLYPHS = 100_000
MOST_PAGE_SHAPES = 200_000
MOST_NESTED_FORMS = 32
MOST_STEPS = 15_000_000
STEPS_EARNED_BY_A_GLYPH = 50
_STEPS_BETWEEN_CHECKS = 1_000


def check(count: float, limit: int, what: str, page: int | None = None) -> None:
    if count > limit:
        subject = "it" if page is None else f"page {page}"
        raise InputError(f"{subject} is over the limit of {limit:,} {what}")


@dataclass(slots=True)
class _Work:
    limit: float
    steps: float = 0.0
    unchecked: float = 0.0


_work: ContextVar[_Work | None] = ContextVar("steps", default=None)


@contextmanager
def counting_steps(max_characters: int | None) -> Iterator[None]:
    """Refuse the file once the block takes too many steps. The limit grows with the characters'."""
    share = float("inf") if max_characters is None else max_characters / DEFAULT_MAX_CHARACTERS
    token = _work.set(_Work(MOST_STEPS * max(share, 1)))
    try:
        yield
    finally:
        _work.reset(token)


def take_steps(steps: float) -> None:
    """Count steps, or earn them if negative, and let other work have its turn."""
    if (work := _work.get()) is None:
        return
    work.unchecked += steps
    if abs(work.unchecked) > _STEPS_BETWEEN_CHECKS:
        work.steps, work.unchecked = work.steps + work.unchecked, 0.0
        checkpoint()
        if work.steps > work.limit:
            raise InputError(
                f"its drawings, fonts and layout are over the limit of {work.limit:,.0f} steps;"
                " split it, or raise max-file-characters"
            )
