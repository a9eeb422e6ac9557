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
FREE_STEPS = 15_000_000
MOST_STEPS = 100_000_000
_STEPS_EARNED_BY_A_GLYPH = 80  # prose takes about 30, and dense tables 50 to 100
_STEPS_BETWEEN_CHECKS = 1_000


def check(count: float, limit: int, what: str, page: int | None = None) -> None:
    if count > limit:
        subject = "it" if page is None else f"page {page}"
        raise InputError(f"{subject} is over the limit of {limit:,} {what}")


@dataclass(slots=True)
class _Work:
    allowed: float
    most: float
    steps: float = 0.0
    next_check: float = 0.0


_work: ContextVar[_Work | None] = ContextVar("steps", default=None)


@contextmanager
def counting_steps(max_characters: int | None) -> Iterator[None]:
    """Refuse the file once the block takes too many steps. The limit grows with the characters'."""
    share = float("inf") if max_characters is None else max_characters / DEFAULT_MAX_CHARACTERS
    token = _work.set(_Work(FREE_STEPS * max(share, 1), MOST_STEPS * max(share, 1)))
    try:
        yield
    finally:
        _work.reset(token)


def earn_steps(glyphs: int) -> None:
    if work := _work.get():
        work.allowed = min(work.allowed + _STEPS_EARNED_BY_A_GLYPH * glyphs, work.most)


def take_steps(steps: float) -> None:
    """Count steps, and let other work have its turn."""
    if (work := _work.get()) is None:
        return
    work.steps += steps
    if work.steps > work.next_check:
        work.next_check = work.steps + _STEPS_BETWEEN_CHECKS
        checkpoint()
        if work.steps > work.allowed:
            raise InputError(
                f"its drawings, fonts and layout are over the limit of {work.allowed:,.0f} steps;"
                " split it, or raise max-file-characters"
            )
