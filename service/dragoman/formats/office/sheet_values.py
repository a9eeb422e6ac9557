"""The numbers and formulas of a workbook, which a project carries over from a reviewer's copy."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial

from dragoman.formats.archives.batches import edit_in_batches
from dragoman.formats.archives.editor import Editor
from dragoman.formats.archives.xml_parts import Element, namespace_of, select
from dragoman.formats.document import Row
from dragoman.formats.office.relationships import main_part, related
from dragoman.formats.office.sheet_survey import ROWS, survey_workbook

_BOOLEANS = ("FALSE", "TRUE")
_SHARED = "=…"  # a cell that takes its formula from another
_COLUMN = re.compile(r"[A-Z]*")


def read_rows(editor: Editor) -> list[Row]:
    main = main_part(editor, "workbook")
    strings = {
        str(index): _text(string)
        for part in {each.part for each in related(editor, main) if each.kind == "sharedStrings"}
        for index, string in enumerate(editor.parse(part).iterchildren("{*}si"))
    }
    rows: list[Row] = []

    def visit(sheet: str, parent: Element) -> None:
        for element in select(parent, "x:row"):
            texts, values = {}, {}
            for column, cell in _cells(element):
                if value := _value(cell):
                    values[column] = value
                elif cell.get("t") == "s":
                    texts[column] = strings.get(cell.findtext("{*}v", "").strip(), "")
                elif text := _text(cell) or cell.findtext("{*}v"):
                    texts[column] = text
            if texts or values:
                rows.append(Row(sheet, _number(element), texts, values))

    for sheet in survey_workbook(editor, main, "").sheets:
        edit_in_batches(editor, sheet.part, ROWS, partial(visit, sheet.name), save=False)
    return rows


def write_values(editor: Editor, parent: Element, rows: Mapping[int, Row]) -> None:
    """Change the values of a batch of rows, but for those that other parts of the file rely on."""
    for element in select(parent, "x:row"):
        if not (row := rows.get(_number(element))):
            continue
        x, cells = namespace_of(element), dict(_cells(element))
        for column in {*cells, *row.values}:
            cell, value = cells.get(column), row.values.get(column, "")
            if cell is None:
                cell = element.makeelement(f"{x}c", r=f"{column}{row.number}")
                element.insert(sum(_is_before(each, column) for each, _ in _cells(element)), cell)
                element.attrib.pop("spans", "")
            if value != _value(cell) and _may_become(cell, value):
                _set_value(cell, value, x)
                editor.note_change()


def _may_become(cell: Element, value: str) -> bool:
    """The calculation chain lists each formula's cell, and a shared formula serves other cells."""
    formula = cell.find("{*}f")
    is_free = formula is None or (value.startswith("=") and not formula.get("ref"))
    return is_free and value != _SHARED


def _set_value(cell: Element, value: str, x: str) -> None:
    del cell[:]
    cell.attrib.pop("t", "")
    if value in _BOOLEANS:
        cell.set("t", "b")
        value = str(_BOOLEANS.index(value))
    if value:
        cell.append(child := cell.makeelement(f"{x}f" if value.startswith("=") else f"{x}v"))
        child.text = value.removeprefix("=")


def _value(cell: Element) -> str:
    """Empty for text. Programs spell one number in many ways, so it is spelt anew."""
    if (formula := cell.find("{*}f")) is not None:
        return f"={formula.text}" if formula.text else _SHARED
    text = cell.findtext("{*}v", "")
    if cell.get("t") == "b":
        return _BOOLEANS[text == "1"]
    with suppress(ValueError):
        return f"{float(text):.15g}" if cell.get("t", "n") == "n" else ""
    return ""


def _cells(row: Element) -> Iterator[tuple[str, Element]]:
    for cell in row.iterchildren("{*}c"):
        yield _COLUMN.findall(cell.get("r", ""))[0], cell


def _is_before(column: str, other: str) -> bool:
    return (len(column), column) < (len(other), other)


def _number(row: Element) -> int:
    return int(number) if (number := row.get("r", "")).isdecimal() else 0


def _text(string: Element) -> str:
    return "".join(each.text or "" for each in string.iter("{*}t"))
