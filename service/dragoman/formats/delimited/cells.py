"""Splits CSV and TSV into cells as they are spelt, which the `csv` module does not keep."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from dragoman.common.turns import checkpoint
from dragoman.errors import InputError
from dragoman.formats.document import Row
from dragoman.formats.source_file import SourceFile
from dragoman.formats.splicing import LINE_END

TITLE_ROWS = 20  # that may come before the headings
_BYTE_ORDER_MARK = "\ufeff"
_HINT = re.compile(r'"?sep=([^\w\r\n"])"?[,;\t]*+(?:\r\n?|\n)', re.IGNORECASE)  # Excel's
_IN_QUOTES = r'"(?:[^"]++|"")*+"'
_QUOTED = re.compile(rf"( *+)({_IN_QUOTES})( *+)")
_FORMULA = re.compile(r"\s*+([=+@-])")
_ROWS_JUDGED = 200
_MOST_COLUMNS = 100_000  # Excel and Calc have 16,384


@dataclass(slots=True)
class Line:
    """A row, with its cells as they are spelt."""

    cells: list[str]
    end: str

    def value(self, column: int) -> str:
        return value_of(self.cells[column]) if column < len(self.cells) else ""

    def values(self) -> list[str]:
        return [value_of(cell) for cell in self.cells]


class Table:
    def __init__(self, file: SourceFile, separators: str) -> None:
        """Of `separators`, the first is the format's own."""
        text = file.text()
        hint = _HINT.match(text)
        # Excel reads UTF-8 only after a byte-order mark, so its own files get one.
        self.head = ("" if file.is_plain_utf8(text) else _BYTE_ORDER_MARK) + (
            hint[0] if hint else ""
        )
        text = text[hint.end() :] if hint else text
        found = hint[1] if hint else _find_separator(text, separators)
        self.separator = found or separators[0]
        self.lines = list(_split(text, found))
        self.newline = match[0] if (match := LINE_END.search(text)) else "\n"

    def spell(self, value: str, like: str = "") -> str:
        """A cell, in quotes if it needs them, or if the cell that it is `like` has them."""
        before, _, after = quoted.groups() if (quoted := _QUOTED.fullmatch(like)) else ("", "", "")
        # Many TSV files quote nothing, and their readers would show the quotes.
        is_bare = '"' in like or (self.separator == "\t" and not value.lstrip().startswith('"'))
        needs_quotes = self.separator in value or LINE_END.search(value)
        if quoted or needs_quotes or ('"' in value and not is_bare):
            return before + '"' + value.replace('"', '""') + '"' + after
        return value

    def rows(self) -> list[Row]:
        texts = (enumerate(line.values()) for line in self.lines)
        return [
            Row("", number, {column_letters(n): text for n, text in cells if text}, {})
            for number, cells in enumerate(texts, 1)
        ]

    def join(self, lines: Sequence[Line]) -> str:
        return self.head + "".join(self.separator.join(line.cells) + line.end for line in lines)


def value_of(cell: str) -> str:
    quoted = _QUOTED.fullmatch(cell) if '"' in cell else None
    return quoted[2][1:-1].replace('""', '"') if quoted else cell


def as_text(translation: str, source: str) -> str:
    """Put an apostrophe before a new first sign by which a spreadsheet would see a formula."""
    sign, old = _FORMULA.match(translation), _FORMULA.match(source)
    return f"'{translation}" if sign and not (old and old[1] == sign[1]) else translation


def column_letters(index: int) -> str:
    """A spreadsheet's name for a column, counted from 0."""
    before, last = divmod(index, 26)
    return (column_letters(before - 1) if before else "") + chr(ord("A") + last)


def _find_separator(text: str, separators: str) -> str:
    """The one that gives the most rows the same number of cells; empty for a single column."""

    def score(separator: str) -> tuple[int, int]:
        lines = [e for e in islice(_split(text, separator), _ROWS_JUDGED) if e.cells != [""]]
        counts = Counter(len(line.cells) for line in lines if len(line.cells) > 1)
        is_likely = 2 * counts.total() >= len(lines) or (
            max(counts.values(), default=0) > 1
            and (all(len(line.cells) > 1 for line in lines[-counts.total() :]))
        )
        # Prose and decimal numbers hold commas, so a comma must do better than another sign.
        return (max(counts.values(), default=0) if is_likely else 0), separator in "\t;"

    best = max(separators, key=score)
    return best if score(best)[0] else ""


def _split(text: str, separator: str) -> Iterator[Line]:
    """A quote opens a cell only if another closes it, as in `"a, b"` but not `"Hi," he said`."""
    ends = re.escape(separator) + r"\r\n"
    pattern = re.compile(rf"( *+{_IN_QUOTES} *+(?![^{ends}])|[^{ends}]*+)(\r\n|[{ends}]|\Z)")
    cells: list[str] = []
    for cell in pattern.finditer(text):
        if cell[0] or cells:
            cells.append(cell[1])
            if len(cells) > _MOST_COLUMNS:
                raise InputError(f"a row is over the limit of {_MOST_COLUMNS:,} cells")
        if cells and not (separator and cell[2] == separator):
            checkpoint()
            yield Line(cells, cell[2])
            cells = []
