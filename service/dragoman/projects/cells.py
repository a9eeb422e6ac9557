"""Merges the numbers and formulas of a workbook, a row at a time."""

import re
from collections.abc import Sequence

from dragoman.formats.document import Row
from dragoman.projects.records import Fixture
from dragoman.translating.pairing.alignment import pair_equal
from dragoman.translating.pairing.sketch import digest

_COLUMN_NAME = re.compile(r"\[[^][]*\]")  # of a table; it is translated in formulas too


def row_fixtures(rows: Sequence[Row]) -> list[Fixture]:
    return [
        Fixture(digest(repr(row[2:]), 8), (_values(row), _shape(row)), _place(row)) for row in rows
    ]


class ChangedRows:
    """The rows in which a person has changed a value, and where the source has them now."""

    def __init__(
        self, recorded: Sequence[Fixture], source: Sequence[Row], output: Sequence[Row]
    ) -> None:
        by_place = {each.place: each for each in recorded}
        self._edited = [
            row
            for row in output
            if _values(row) != (by_place[_place(row)].lines[0] if _place(row) in by_place else "-")
        ]
        self._targets: dict[str, Row] = {}  # by the place that each had
        self.kept: list[Row] = []
        # If a person has sorted, added or deleted rows, a place no longer tells which row it is.
        shapes = {_place(row): _shape(row) for row in output}
        replaced = {e.lines[0] for row in self._edited if (e := by_place.get(_place(row)))} - {"-"}
        is_sorted = any(_values(row) in replaced for row in self._edited)
        if is_sorted or any(shapes.get(e.place, "-") != e.lines[1] for e in recorded):
            return
        now = row_fixtures(source)
        pairs = pair_equal([each.digest for each in recorded], [each.digest for each in now])
        self._targets = {recorded[i].place: source[j] for i, j in pairs.items()}
        has_shifted = len(pairs) < len(recorded) and len(source) != len(recorded)
        has_shifted |= any(place != _place(row) for place, row in self._targets.items())
        for row in self._edited:
            target = self._targets.get(_place(row))
            if target and not (has_shifted and _formulas(row) != _formulas(target)):
                self.kept.append(target._replace(values=row.values))

    def lost(self, written: Sequence[Row]) -> list[str]:
        """The places of the rows whose values a new version does not have."""
        values = {_place(row): _values(row) for row in written}
        return [
            f"row {_place(row)}"
            for row in self._edited
            if values.get(_place(self._targets.get(_place(row), row)), "-") != _values(row)
        ]


def _place(row: Row) -> str:
    return f"{row.sheet}!{row.number}"


def _values(row: Row) -> str:
    return digest(_COLUMN_NAME.sub("[]", repr(row.values)), 6) if row.values else "-"


def _shape(row: Row) -> str:
    return ",".join(row.texts) or "-"


def _formulas(row: Row) -> dict[str, str]:
    """They name cells by their places, and so hold only while no row moves."""
    return {column: value for column, value in row.values.items() if value.startswith("=")}
