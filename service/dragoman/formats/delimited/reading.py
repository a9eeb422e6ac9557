"""Reads CSV and TSV. A table's headings tell whether it has a column for each language."""

from dragoman.formats.delimited.cells import Table
from dragoman.formats.delimited.language_columns import Columns, LanguageTable
from dragoman.formats.delimited.text_cells import TextTable
from dragoman.formats.document import Document
from dragoman.formats.reading_budget import reading_budget
from dragoman.formats.source_file import SourceFile


def read_csv(file: SourceFile) -> Document:
    return _read(file, ",;\t|")


def read_tsv(file: SourceFile) -> Document:
    return _read(file, "\t")


def _read(file: SourceFile, separators: str) -> Document:
    table = Table(file, separators)
    if not (columns := Columns.find(table, file)):
        return TextTable(table, with_ids=file.with_figures)
    with reading_budget(None):  # the user's own file, and perhaps longer than its source
        earlier = Table(file.previous, separators) if file.previous else None
    return LanguageTable(file, columns, earlier if earlier and earlier.lines else None)
