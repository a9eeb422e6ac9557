"""OpenDocument spreadsheets: cells, notes, shapes and page headers. Formulas keep their results."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from dragoman.formats.archives.editor import ArchiveDocument, Editor, has_letters
from dragoman.formats.archives.xml_parts import Element, attribute, name_of
from dragoman.formats.delimited.cells import column_letters
from dragoman.formats.document import Document, Row
from dragoman.formats.office.formulas import SpeltOutTexts
from dragoman.formats.office.opendocument import (
    OFFICE,
    PARAGRAPHS,
    Part,
    cell_text,
    edit_content,
    edit_part,
    translate_charts,
)
from dragoman.formats.source_file import SourceFile

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_FORMULA = f"{_TABLE}formula"
_VALUES = (_FORMULA, *(f"{OFFICE}{kind}value" for kind in ("", "date-", "time-", "boolean-")))
# The attributes that hold a formula, and those that hold the text of a cell.
_FORMULAS = {
    "content-validation": "condition",
    "named-expression": "expression",
    "map": "condition",
    "condition": "value",
}
_CELL_TEXTS = {
    "data-pilot-field": "source-field-name",
    "filter-condition": "value",
    "filter-set-item": "value",
}


@dataclass(frozen=True)
class _Cell:
    element: Element
    sheet: str
    column: str
    row: int

    @property
    def place(self) -> str:
        return f"cell {self.sheet}!{self.column}{self.row}"

    @property
    def is_text(self) -> bool:
        return self.element.get(f"{OFFICE}value-type", "string") == "string"


def read_ods(file: SourceFile) -> Document:
    return _Spreadsheet(file, _translate_spreadsheet)


class _Spreadsheet(ArchiveDocument):
    def rows(self) -> list[Row]:
        rows: list[Row] = []
        ArchiveDocument(self._file, lambda editor: rows.extend(_read_rows(editor)))
        return rows


def _read_rows(editor: Editor) -> Iterator[Row]:
    with edit_content(editor, "spreadsheet") as (_, body):
        for (sheet, number), cells in groupby(_cells(body), lambda cell: (cell.sheet, cell.row)):
            texts, values = {}, {}
            for cell in cells:
                if value := next(filter(None, map(cell.element.get, _VALUES)), None):
                    values[cell.column] = value.removeprefix("of:")
                elif text := cell_text(cell.element):
                    texts[cell.column] = text
            yield Row(sheet, number, texts, values)


def _translate_spreadsheet(editor: Editor) -> None:
    editor.is_spreadsheet = True
    with edit_content(editor, "spreadsheet") as (part, body):
        kept = editor.once("spelt out", lambda: _survey(editor, part.root, body))
        _translate_cells(editor, part, body, kept)
        for sheet in body.iterfind(f"{_TABLE}table"):
            for shapes in sheet.iterfind(f"{_TABLE}shapes"):
                part.translate_all(shapes, f"sheet {attribute(sheet, 'name')}")
        for validations in body.iterfind(f"{_TABLE}content-validations"):
            for message in validations.iter(f"{_TABLE}help-message", f"{_TABLE}error-message"):
                editor.translate_attribute(message, f"{_TABLE}title", "validation message")
                part.translate_all(message, "validation message")
    if "styles.xml" in editor.archive:
        with edit_part(editor, "styles.xml") as part:
            for region in part.root.findall("{*}master-styles/*/*"):
                if attribute(region, "display") != "false":
                    part.translate_all(region, "header or footer")
    translate_charts(editor, kept)


def _survey(editor: Editor, root: Element, body: Element) -> SpeltOutTexts:
    """Find the texts that cells must keep, or a formula, a list or a filter would miss them."""
    texts = SpeltOutTexts()
    with_words: dict[str, list[_Cell]] = {}
    for cell in _cells(body):
        formula = cell.element.get(_FORMULA, "")
        if '"' in formula and texts.add_formula(formula):
            with_words.setdefault(cell.sheet, []).append(cell)
        if "INDIRECT(" in formula:  # which may take a sheet's name from a cell
            for sheet in body.iterfind(f"{_TABLE}table"):
                texts.add(attribute(sheet, "name"))
    for cells in with_words.values():
        message = f"text within formulas is kept as it is ({len(cells):,} on this sheet)"
        editor.warn(message, cells[0].place)
    for element in root.iter(*(f"{{*}}{name}" for name in _FORMULAS)):
        texts.add_formula(attribute(element, _FORMULAS[name_of(element)]))
    for element in body.iter(*(_TABLE + name for name in _CELL_TEXTS)):
        texts.add(attribute(element, _CELL_TEXTS[name_of(element)]))
    return texts


def _translate_cells(editor: Editor, part: Part, body: Element, kept: SpeltOutTexts) -> None:
    became: dict[str, str] = {}
    computed: list[Element] = []
    for cell in _cells(body):
        element, text = cell.element, cell_text(cell.element)
        for child in list(element.iterchildren("*")):
            if child.tag not in PARAGRAPHS:
                part.translate_all(
                    child, cell.place + ", comment" * (name_of(child) == "annotation")
                )
        if not cell.is_text:
            continue
        if _FORMULA in element.attrib:
            computed += [element] * (editor.is_writing and has_letters(text) and text not in kept)
        elif has_letters(text) and text in kept:
            if text not in became:
                message = "a formula, a list or a filter needs this text, so it is kept everywhere"
                editor.warn(message, cell.place)
            became[text] = text
        else:
            for paragraph in list(element.iterchildren(*PARAGRAPHS)):
                part.translate_paragraph(paragraph, cell.place)
            became[text] = cell_text(element)
    for element in computed:
        _set_result(element, became.get(cell_text(element)))


def _set_result(cell: Element, text: str | None) -> None:
    """Without a stored result, Calc computes a formula again as it opens the file."""
    cell[:] = [child for child in cell if child.tag not in PARAGRAPHS]
    if text is None:
        for name in [key for key in cell.attrib if str(key).endswith(("}value-type", "-value"))]:
            del cell.attrib[name]
    else:
        cell.set(f"{OFFICE}string-value", text)
        for line in text.split("\n"):
            cell.append(paragraph := cell.makeelement(PARAGRAPHS[0]))
            paragraph.text = line


def _cells(body: Element) -> Iterator[_Cell]:
    """Those that hold anything. One element may stand for many equal cells."""
    for sheet in body.iterfind(f"{_TABLE}table"):
        number, name = 1, attribute(sheet, "name")
        for row in list(sheet.iter(f"{_TABLE}table-row")):
            column = 0
            for element in row.iterchildren("*"):
                if len(element) or _FORMULA in element.attrib:
                    yield _Cell(element, name, column_letters(column), number)
                column += _repeats(element, "columns")
            number += _repeats(row, "rows")


def _repeats(element: Element, kind: str) -> int:
    count = element.get(f"{_TABLE}number-{kind}-repeated", "")
    return int(count[:9]) if count.isdecimal() else 1
