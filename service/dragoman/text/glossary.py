"""Glossaries: reading them, and finding their terms in a sentence."""

import csv
import io
from collections.abc import Mapping

from dragoman.errors import InputError

MAX_ENTRIES = 100_000
MAX_TERM_CHARACTERS = 256


def parse_glossary(text: str, format: str | None = None) -> dict[str, str]:
    """Reads `source<TAB>target` or `source,target` lines. `format` is "tsv", "csv" or a guess.

    Further columns, such as DeepL's language codes, are ignored.
    """
    text = text.removeprefix("\ufeff")
    if format not in (None, "tsv", "csv"):
        raise InputError("a glossary's format must be tsv or csv")
    lines = io.StringIO(text, newline="")
    if format == "tsv" or (format is None and "\t" in text):
        rows = csv.reader(lines, delimiter="\t", quoting=csv.QUOTE_NONE)
    else:
        rows = csv.reader(lines, delimiter=_csv_delimiter(text), skipinitialspace=True, strict=True)
    entries: dict[str, str] = {}
    try:
        for row in rows:
            _add_entry(entries, [cell.strip() for cell in row], rows.line_num)
    except csv.Error as error:
        raise InputError(f"glossary line {rows.line_num} is malformed: {error}") from None
    check_glossary(entries)
    return entries


def _csv_delimiter(text: str) -> str:
    """Spreadsheets save "CSV" with semicolons where the comma is the decimal mark."""
    lines = [line for line in text.splitlines() if line.strip()]
    semicolons = all(";" in line for line in lines) and not all("," in line for line in lines)
    return ";" if semicolons else ","


def _add_entry(entries: dict[str, str], cells: list[str], line: int) -> None:
    if not any(cells):
        return
    if len(cells) < 2 or not cells[0] or not cells[1]:
        raise InputError(f"glossary line {line} needs a source term and a target term")
    if entries.setdefault(cells[0], cells[1]) != cells[1]:
        raise InputError(f"glossary line {line} gives a second translation for an earlier term")


def check_glossary(entries: object) -> None:
    if not isinstance(entries, Mapping):
        raise InputError("glossary must map source terms to target terms")
    if len(entries) > MAX_ENTRIES:
        raise InputError(f"glossary has {len(entries)} entries, and the limit is {MAX_ENTRIES}")
    for entry in entries.items():
        for term in entry:
            _check_term(term)


def _check_term(term: object) -> None:
    if not isinstance(term, str) or not term.strip():
        raise InputError("glossary terms must be strings that are not blank")
    if len(term) > MAX_TERM_CHARACTERS:
        raise InputError(f"a glossary term may have at most {MAX_TERM_CHARACTERS} characters")
    if term.splitlines() != [term]:
        raise InputError("a glossary term may not contain a line break")
    try:
        term.encode()
    except UnicodeEncodeError:
        raise InputError("a glossary term contains a lone surrogate, which is not text") from None
