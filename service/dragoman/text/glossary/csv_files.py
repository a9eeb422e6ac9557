"""Reads glossaries from CSV and TSV files, as spreadsheets and other services save them."""

import csv
import io
import re
from collections.abc import Iterator

from dragoman.common.pairs import Pair
from dragoman.errors import InputError
from dragoman.text.glossary.columns import Row, terms_for
from dragoman.text.glossary.limits import check_entries

_DECLARED_DELIMITER = re.compile(r"\Asep=([,;|])(?=[\r\n])")  # a first line that Excel may write


def parse_glossary(
    text: str, format: str | None = None, pair: Pair | None = None, *, quoted: bool = True
) -> dict[str, str]:
    """Reads lines of a source term and a target term, or the columns that a header names.

    `format` is "tsv" or "csv". Without it, a file that holds a tab is TSV. Unless `quoted`, a
    TSV's quotes are part of its terms, as in DeepL's API. Terms of other languages than `pair`
    are left out.
    """
    text = text.removeprefix("\ufeff")
    if format not in (None, "tsv", "csv"):
        raise InputError("a glossary's format must be tsv or csv")
    if format == "tsv" or (format is None and "\t" in text):
        rows = _read_tsv(text) if quoted else list(_read_rows(text, "\t", quoted=False))
    elif declared := _DECLARED_DELIMITER.match(text):
        rows = list(_read_rows(text[declared.end() :], declared[1]))
    else:
        rows = _read_csv(text)
    entries: dict[str, str] = {}
    for line, cells in terms_for(rows, pair):
        if not _is_entry(cells):
            raise InputError(f"glossary line {line} needs a source term and a target term")
        if entries.setdefault(cells[0], cells[1]) != cells[1]:
            raise InputError(f"glossary line {line} gives a second translation for an earlier term")
    check_entries(entries)
    return entries


def _read_tsv(text: str) -> list[Row]:
    """Reads tab-separated cells. Quotes that do not enclose a cell belong to the term."""
    try:
        return list(_read_rows(text, "\t"))
    except InputError:
        return list(_read_rows(text, "\t", quoted=False))


def _read_csv(text: str) -> list[Row]:
    """Reads cells parted by commas or semicolons: whichever gives more lines two terms.

    Spreadsheets use semicolons where the comma is the decimal mark, and then quote no commas.
    """
    readings, errors = [], []
    for delimiter in sorted(",;", key=lambda delimiter: _first_use(delimiter, text)):
        try:
            readings.append(list(_read_rows(text, delimiter)))
        except InputError as error:
            errors.append(error)
    best = max(readings, key=_count_entries, default=[])
    if errors and not _count_entries(best):
        raise errors[0]
    return best


def _first_use(delimiter: str, text: str) -> int:
    """Where the character first stands with no space after it, as it would not in prose."""
    found = re.search(f"{delimiter}(?! )", text)
    return found.start() if found else len(text)


def _read_rows(text: str, delimiter: str, *, quoted: bool = True) -> Iterator[Row]:
    reader = csv.reader(
        io.StringIO(text, newline=""),
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield reader.line_num, cells
    except csv.Error as error:
        raise InputError(f"glossary line {reader.line_num} is malformed: {error}") from None


def _count_entries(rows: list[Row]) -> int:
    return sum(_is_entry(cells) for _, cells in rows)


def _is_entry(cells: list[str]) -> bool:
    return len(cells) >= 2 and all(cells[:2])
