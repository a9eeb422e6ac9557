"""A table whose cells of text are each replaced by their translation."""

import re
from collections.abc import Sequence
from functools import partial

from dragoman.formats.delimited.cells import (
    TITLE_ROWS,
    Line,
    Table,
    as_text,
    column_letters,
    value_of,
)
from dragoman.formats.document import Row
from dragoman.formats.reading_budget import spend
from dragoman.formats.text_document import TextDocument, TextUnit
from dragoman.text.core.content import Markup, Raw, spelling_of
from dragoman.text.results import TextWarning

_ELEMENTS_IN_A_CELL = 2
_VALUE = re.compile(
    r"\s*+(?:=.*|true|false|null|nan|-?inf|n/?a|#[a-z/0]++[!?]?|-?[\d.,]++e[-+]?\d++)\s*+",
    re.IGNORECASE | re.DOTALL,
)
_NAME = re.compile(r"[a-z_][\w.-]*+|[\w.-]*_[\w.-]*+|ID|SKU|URL", re.ASCII)
_IDS = re.compile(r"(?<![^\s_.-])(?:id|key|slug|handle|sku|code)\s*+\Z", re.IGNORECASE)  # a heading
_ID = re.compile(r"[a-z\d][\w.:/#-]*+|[A-Z\d_.-]++")
_HTML = re.compile(r"\s*+<(?:p|div|[uo]l|h\d|table)\b.*>\s*+", re.DOTALL)


class TextTable(TextDocument):
    def __init__(self, table: Table, *, with_ids: bool) -> None:
        """`with_ids` makes copied units of them: a translation has no signs to tell them by."""
        super().__init__()
        self._table = table
        places: list[str] = []
        between = [table.head]
        heading = _heading(table.lines)
        names = heading if heading and _has_names(heading) else None
        ids = {n for n, each in enumerate(heading.values() if heading else ()) if _IDS.search(each)}
        has_phrase_keys = _has_phrase_keys(table.lines)
        for number, line in enumerate(table.lines, 1):
            for column, cell in enumerate(line.cells):
                between.append(table.separator if column else "")
                text = value_of(cell)
                is_id = (line is not heading and column in ids and bool(_ID.fullmatch(text))) or (
                    has_phrase_keys and column != 1
                )
                if line is names or not _is_text(text) or (is_id and not with_ids):
                    between.append(cell)
                    continue
                spend(_ELEMENTS_IN_A_CELL)
                writer = partial(_write, table, cell)
                unit = TextUnit(
                    [text], syntax=syntax_of(text), original=[Markup(cell)], writer=writer
                )
                unit.is_copied = is_id
                self.parts += [Markup("".join(between)), unit]
                self.units.append(unit)
                places.append(f"cell {column_letters(column)}{number}")
                between = []
            between.append(line.end)
        self.parts.append(Markup("".join(between)))
        self.locate()
        for unit, place in zip(self.units, places, strict=True):
            unit.place, unit.lead, unit.gap = place, "", None

    def rows(self) -> list[Row]:
        return self._table.rows()


def syntax_of(text: str) -> str:
    """Shops export their products' descriptions as HTML."""
    return "html" if _HTML.fullmatch(text) else "text"


def _is_text(value: str) -> bool:
    """Not a number, a formula, or what programs write for a missing value."""
    return any(map(str.isalpha, value)) and not _VALUE.fullmatch(value)


def _heading(lines: Sequence[Line]) -> Line | None:
    """The first full row."""
    rows = [_filled(line) for line in lines[:TITLE_ROWS]]
    widest = max(map(len, rows), default=0)
    for line, texts in zip(lines, rows, strict=False):
        if len(texts) > max(1, widest / 2) and not texts[0].startswith("#"):
            return line
    return None


def _has_names(heading: Line) -> bool:
    """Whether headings are names that a program looks for, such as `sku,title`."""
    texts = _filled(heading)
    return 2 * len([*filter(_NAME.fullmatch, texts)]) > len(texts)


def _has_phrase_keys(lines: Sequence[Line]) -> bool:
    """Whether rows are `"Add to cart","Add to cart"`, as in Magento: a key, and then its text."""
    pairs = [(line.value(0), line.value(1)) for line in lines[:TITLE_ROWS] if _filled(line)]
    same = [key == text and _is_text(text) for key, text in pairs]
    return len(same) > 1 and same[0] and 2 * sum(same) > len(same)


def _filled(line: Line) -> list[str]:
    return [*filter(None, map(str.strip, line.values()))]


def _write(table: Table, cell: str, pieces: Sequence[str | Raw], _: list[TextWarning]) -> str:
    return table.spell(as_text(spelling_of(pieces), value_of(cell)), cell)
