"""How much of a PDF is read before it is refused."""

from dragoman.errors import InputError

MOST_PAGES = 2_000
MOST_OBJECTS = 500_000
MOST_BYTES = 200 * 2**20  # of drawing operators, with each form as often as it is drawn
MOST_PAGE_BYTES = 16 * 2**20
MOST_TOKENS = 20_000_000  # operators and operands, each of which takes a few microseconds
MOST_PAGE_TOKENS = 2_000_000
MOST_PAGE_GLYPHS = 100_000
MOST_PAGE_SHAPES = 200_000
MOST_PAGE_LINES = 10_000  # where each cell of a table is one
MOST_NESTED_FORMS = 32
FORM_BYTES = 256  # what drawing a form costs at least
TOKENS = "operators and operands"


def check(count: float, limit: int, what: str, page: int | None = None) -> None:
    if count > limit:
        subject = "it" if page is None else f"page {page}"
        raise InputError(f"{subject} is over the limit of {limit:,} {what}")
