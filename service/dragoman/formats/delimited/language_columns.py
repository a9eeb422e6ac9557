"""A table with a column for each language. The target's is added, and its empty cells filled."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import BinaryIO

from dragoman.errors import InputError
from dragoman.formats.catalogues.catalogue import ELEMENTS_IN_A_UNIT
from dragoman.formats.catalogues.language_labels import find_language, find_variety
from dragoman.formats.delimited.cells import TITLE_ROWS, Line, Table, as_text, column_letters
from dragoman.formats.delimited.headings import Heading, language_headings
from dragoman.formats.delimited.text_cells import syntax_of
from dragoman.formats.document import Document, Held, Row, Translations, Unit
from dragoman.formats.reading_budget import spend
from dragoman.formats.source_file import SourceFile
from dragoman.formats.splicing import spell

_MOST_COLUMNS = 1000  # whose headings are read
_CELLS_IN_AN_ELEMENT = 16  # with those that short rows gain
_ALSO_OTHER_THINGS = ("id", "no", "it", "hr", "km", "ml", "ms")  # `product_id` is not Indonesian
_ORIGINAL = ("source", "default", "original")


@dataclass
class Columns:
    """Where a table has the texts of the source and the target language."""

    table: Table
    header: int  # the index of the line
    pairs: list[tuple[Heading, int | None]]  # each source column, and its target's
    may_have_keys: bool  # in its first column, which is no language's

    @classmethod
    def find(cls, table: Table, file: SourceFile) -> "Columns | None":
        widest = max((len(line.cells) for line in table.lines[:TITLE_ROWS]), default=0)
        for index, line in enumerate(table.lines[:TITLE_ROWS]):
            values, rest = line.values(), table.lines[index + 1 :]
            headings = language_headings(values[:_MOST_COLUMNS])
            if pairs := list(_pairs(values, headings, file)):
                spend(len(rest) * max(len(e.cells) for e in table.lines) / _CELLS_IN_AN_ELEMENT)
                pairs = [
                    (source, target)
                    for source, target in pairs
                    if any(any(map(str.isalpha, each.value(source.column))) for each in rest)
                ]
            if pairs:
                others = (each for each in headings if each.code.lower() != "id")
                return cls(table, index, pairs, all(e.column for e in (*others, pairs[0][0])))
            if 2 * sum(map(bool, values)) > max(widest, 2):
                return None  # the first full row has the headings
        return None

    @property
    def headings(self) -> list[str]:
        return [each.strip() for each in self.table.lines[self.header].values()]

    def rows(self) -> Iterator[tuple[int, Line]]:
        lines = enumerate(self.table.lines[self.header + 1 :], self.header + 1)
        return ((index, line) for index, line in lines if any(map(str.strip, line.values())))

    def has_unique_keys(self) -> bool:
        keys = [line.value(0) for _, line in self.rows() if line.value(self.pairs[0][0].column)]
        return self.may_have_keys and all(keys) and len({*keys}) == len(keys)

    def named_rows(self, *, by_key: bool) -> dict[str, int]:
        """Rows by their keys, or else by their source text."""
        seen: Counter[str] = Counter()
        named = {}
        for index, line in self.rows():
            name = (
                line.value(0) if by_key else "|".join(line.value(s.column) for s, _ in self.pairs)
            )
            seen[name] += 1
            named[name if seen[name] == 1 else f"{name}#{seen[name]}"] = index
        return named

    def key_of(self, row: str, source: Heading) -> str:
        return f"{row}[{source.text}]" if any(source.group) else row


def _pairs(
    values: Sequence[str], headings: Sequence[Heading], file: SourceFile
) -> Iterator[tuple[Heading, int | None]]:
    for group in dict.fromkeys(heading.group for heading in headings):
        by_code = {each.code: each for each in reversed(headings) if each.group == group}
        target = by_code.get(find_variety(file.target_tag, by_code) or "")
        source = by_code.get(find_language(file.source, by_code) or "")
        if not source and not any(group):
            originals = (n for n, each in enumerate(values) if each.strip().lower() in _ORIGINAL)
            column = next(originals, None) if target else None
            source = (
                None if column is None else Heading(column, values[column].strip(), file.source)
            )
        is_doubtful = source and (source is target or source.code.lower() in _ALSO_OTHER_THINGS)
        if source and not (is_doubtful and len(by_code) == 1):
            yield source, target.column if target else None


class LanguageTable(Document):
    holds_all_languages = True

    def __init__(self, file: SourceFile, columns: Columns, earlier: Table | None) -> None:
        self._file, self._source = file, columns
        self._base = Columns.find(earlier, file) if earlier and not file.is_in_place else columns
        by_key = columns.has_unique_keys()
        if not self._base or (by_key and self._base.headings[0] != columns.headings[0]):
            name = file.previous.name if file.previous else ""
            raise InputError(f"its translation {name} lacks the columns of the source")
        self._rows = columns.named_rows(by_key=by_key)
        self._base_rows = self._base.named_rows(by_key=by_key) if earlier else self._rows
        self.held = dict(_held(self._base, self._base_rows)) if earlier else {}
        headings = language_headings(self._base.headings[:_MOST_COLUMNS]) if earlier else ()
        self.held_languages = [*dict.fromkeys(each.code for each in headings)]
        before, now = (
            dict(_sources(self._base, self._base_rows)),
            dict(_sources(columns, self._rows)),
        )
        self.former_sources = {k: [old] for k, old in before.items() if old != now.get(k, old)}
        self._cells: dict[Unit, tuple[str, Heading]] = {}
        for name, index in self._rows.items():
            line = columns.table.lines[index]
            for source, target in columns.pairs:
                text = line.value(source.column)
                is_open = target is None or file.is_in_place or not line.value(target).strip()
                if text.strip() and is_open:
                    key, place = columns.key_of(name, source), column_letters(source.column)
                    spend(ELEMENTS_IN_A_UNIT, size=len(key))
                    unit = Unit([text], f"cell {place}{index + 1}", key=key, syntax=syntax_of(text))
                    unit.previous = self.held[key].content if key in self.held else None
                    self._cells[unit] = name, source
        self.units, self.warnings = list(self._cells), []

    def rows(self) -> list[Row]:
        return self._source.table.rows()

    def write(self, translations: Translations, output: BinaryIO) -> None:
        assert self._base
        draft = _Draft(self._base, self._base_rows)
        if self._base is not self._source:
            draft.add_rows(self._source, self._rows)
        targets = {source.text: target for source, target in self._base.pairs}
        for unit, (name, source) in self._cells.items():
            if unit in translations:
                text, own = spell(unit.content), draft.column(source.text, source)
                if (column := targets.get(source.text)) is None:
                    column = draft.column(source.in_language(self._file.target_tag), source)
                draft.put(name, own, text, like=own)
                draft.put(name, column, as_text(spell(translations[unit]), text), like=own)
        output.write(draft.text().encode())


def _held(columns: Columns, rows: dict[str, int]) -> Iterator[tuple[str, Held]]:
    for name, index in rows.items():
        for source, target in columns.pairs:
            if target is not None and (text := columns.table.lines[index].value(target)).strip():
                yield columns.key_of(name, source), Held([text])


def _sources(columns: Columns, rows: dict[str, int]) -> Iterator[tuple[str, str]]:
    for name, index in rows.items():
        for source, _ in columns.pairs:
            if text := columns.table.lines[index].value(source.column).strip():
                yield columns.key_of(name, source), text


class _Draft:
    """A copy of a table, which gains rows and columns."""

    def __init__(self, columns: Columns, rows: dict[str, int]) -> None:
        self._table, self._header = columns.table, columns.header
        self._lines = [replace(line, cells=[*line.cells]) for line in self._table.lines]
        self._rows = {name: self._lines[index] for name, index in rows.items()}
        self._added: dict[int, list[Line]] = {}  # by the index of the line that they follow
        self._indices, self._headings = rows, columns.headings
        self._width = max(
            len(line.cells) for line in [self._lines[self._header], *self._rows.values()]
        )

    def column(self, heading: str, like: Heading | None = None) -> int:
        """The column with this heading. A new one goes behind all others."""
        if heading not in self._headings:
            self._headings += [""] * (self._width - len(self._headings)) + [heading]
            self._width += 1
            line = self._lines[self._header]
            self._set(line, self._width - 1, heading, like.column if like else 0)
        return self._headings.index(heading)

    def add_rows(self, source: Columns, rows: dict[str, int]) -> None:
        """Add the source's new rows, each behind the one that it follows, and fill empty cells."""
        headings = source.headings
        places = {
            n: self.column(each) if n else 0 for n, each in enumerate(headings) if each or not n
        }
        places[0] = self.column(headings[0]) if headings[0] else 0
        before = self._header
        for name, index in rows.items():
            before = self._indices.get(name, before)
            if name not in self._rows:
                self._rows[name] = Line([], self._table.newline)
                self._added.setdefault(before, []).append(self._rows[name])
            line = source.table.lines[index]
            for column, place in places.items():
                if line.value(column) and not self._rows[name].value(place):
                    self.put(name, place, line.value(column), like=place)

    def put(self, row: str, column: int, value: str, like: int) -> None:
        if self._rows[row].value(column) != value:
            self._set(self._rows[row], column, value, like)

    def text(self) -> str:
        if self._added or self._lines[self._header] != self._table.lines[self._header]:
            for line in self._rows.values():
                line.cells += [self._table.spell("", line.cells[-1])] * (
                    self._width - len(line.cells)
                )
        lines = [e for n, line in enumerate(self._lines) for e in (line, *self._added.get(n, ()))]
        ends = [
            *(line.end or self._table.newline for line in lines[:-1]),
            self._table.lines[-1].end,
        ]
        return self._table.join([Line(e.cells, end) for e, end in zip(lines, ends, strict=True)])

    def _set(self, line: Line, column: int, value: str, like: int) -> None:
        line.cells += [""] * (max(column, like) + 1 - len(line.cells))
        line.cells[column] = self._table.spell(value, line.cells[like])
