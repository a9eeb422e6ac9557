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
_HTML = re.compile(r"\s*+<(?:p|div|[uo]l|h\d|table)\b.*>\s*+", re.DOTALL)


class TextTable(TextDocument):
    def __init__(self, table: Table) -> None:
        super().__init__()
        self._table = table
        places: list[str] = []
        between = [table.head]
        names = _row_of_names(table.lines)
        for number, line in enumerate(table.lines, 1):
            for column, cell in enumerate(line.cells):
                between.append(table.separator if column else "")
                if line is names or not _is_text(text := value_of(cell)):
                    between.append(cell)
                    continue
                spend(_ELEMENTS_IN_A_CELL)
                writer = partial(_write, table, cell)
                unit = TextUnit(
                    [text], syntax=syntax_of(text), original=[Markup(cell)], writer=writer
                )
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


def _row_of_names(lines: Sequence[Line]) -> Line | None:
    """The headings, if they are names that a program looks for, such as `sku,title`."""
    rows = [[*filter(None, map(str.strip, line.values()))] for line in lines[:TITLE_ROWS]]
    widest = max(map(len, rows), default=0)
    for line, texts in zip(lines, rows, strict=False):
        if len(texts) > max(1, widest / 2) and not texts[0].startswith("#"):
            return line if 2 * len([*filter(_NAME.fullmatch, texts)]) > len(texts) else None
    return None


def _write(table: Table, cell: str, pieces: Sequence[str | Raw], _: list[TextWarning]) -> str:
    return table.spell(as_text(spelling_of(pieces), value_of(cell)), cell)
