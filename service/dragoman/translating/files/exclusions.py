"""Leaves messages and cells as the source has them, by patterns of keys and columns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import dropwhile, groupby

from dragoman.errors import InputError
from dragoman.formats.delimited.cells import TITLE_ROWS
from dragoman.formats.document import Document, Row, Unit
from dragoman.text.core.content import text_of


@dataclass(frozen=True)
class Exclusions:
    keys: Sequence[str] = ()
    columns: Sequence[str] = ()  # by heading or by letter, perhaps after "Sheet!"; "!" negates

    def units_of(self, document: Document) -> set[Unit]:
        """A workbook stores a text once, so one that is left out is so in every cell."""
        texts = set(self._texts(document.rows())) if self.columns else set()
        return {
            unit
            for unit in document.units
            if key_matches(unit.key, self.keys) or (texts and {_words(unit), unit.place} & texts)
        }

    def _texts(self, rows: Sequence[Row]) -> Iterator[str]:
        """Name each cell that is left out, below its heading: by its text, or by its place."""
        wanted = [each[1:] for each in self.columns if each.startswith("!")]
        unwanted = [each for each in self.columns if not each.startswith("!")]
        is_out: dict[tuple[str, str], bool] = {}
        for row in _from_the_headings(rows):
            for column, text in row.texts.items():
                if (row.sheet, column) not in is_out:
                    is_out[row.sheet, column] = _is_named(row.sheet, column, text, unwanted) or (
                        bool(wanted) and not _is_named(row.sheet, column, text, wanted)
                    )
                    if wanted and not row.sheet:
                        yield f"cell {column}{row.number}"  # a program may look for the heading
                elif is_out[row.sheet, column]:
                    yield "".join(text.split()) if row.sheet else f"cell {column}{row.number}"
        if wanted and is_out and all(is_out.values()):
            raise InputError(f"no column has the heading or letter {' or '.join(wanted)}")


def _is_named(sheet: str, column: str, heading: str, patterns: Sequence[str]) -> bool:
    names = (at + name for at in ("", f"{sheet}!") for name in (column, heading.strip()))
    return any(_matches(name, patterns) for name in names)


def _from_the_headings(rows: Sequence[Row]) -> Iterator[Row]:
    """Each sheet's rows without the titles above its first row that is more than half full."""
    for _, group in groupby(rows, lambda row: row.sheet):
        sheet = list(group)
        widest = max(len(row.texts) for row in sheet[:TITLE_ROWS])
        yield from dropwhile(lambda row: 2 * len(row.texts) <= widest, sheet)  # noqa: B023


def key_matches(key: str | None, patterns: Sequence[str]) -> bool:
    """Android's and XLIFF's keys also match without the kind or the file that begins them."""
    return key is not None and any(_matches(n, patterns) for n in (key, key.rpartition("/")[2]))


def _matches(name: str, patterns: Sequence[str]) -> bool:
    return any(name == pattern or fnmatchcase(name, pattern) for pattern in patterns)


def _words(unit: Unit) -> str:
    return "".join(text_of(unit.content).split())
