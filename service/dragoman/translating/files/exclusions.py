"""Which messages and cells are left as the source has them, by patterns of keys and columns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from dragoman.formats.document import Document, Row, Unit
from dragoman.text.core.content import text_of


@dataclass(frozen=True)
class Exclusions:
    keys: Sequence[str] = ()
    columns: Sequence[str] = ()  # by heading or by letter, perhaps after "Sheet!"

    def units_of(self, document: Document) -> set[Unit]:
        """A workbook stores a text once, so one that is left out is so in every cell."""
        texts = set(self._texts(document.rows())) if self.columns else set()
        return {
            unit
            for unit in document.units
            if key_matches(unit.key, self.keys) or (texts and {_words(unit), unit.place} & texts)
        }

    def _texts(self, rows: Sequence[Row]) -> Iterator[str]:
        """Name each cell of the chosen columns, below the first: by its text, or by its place."""
        chosen: dict[tuple[str, str], bool] = {}
        for row in rows:
            for column, text in row.texts.items():
                if (row.sheet, column) not in chosen:
                    names = [f"{at}{n}" for at in ("", f"{row.sheet}!") for n in (column, text)]
                    chosen[row.sheet, column] = any(_matches(n, self.columns) for n in names)
                elif chosen[row.sheet, column]:
                    yield "".join(text.split()) if row.sheet else f"cell {column}{row.number}"


def key_matches(key: str | None, patterns: Sequence[str]) -> bool:
    """Android's and XLIFF's keys also match without the kind or the file that begins them."""
    return key is not None and any(_matches(n, patterns) for n in (key, key.rpartition("/")[2]))


def _matches(name: str, patterns: Sequence[str]) -> bool:
    return any(name == pattern or fnmatchcase(name, pattern) for pattern in patterns)


def _words(unit: Unit) -> str:
    return "".join(text_of(unit.content).split())
