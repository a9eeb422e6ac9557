"""Excel: cells, tables, notes, page headers, drawings and charts. Formulas keep their results."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import partial

from lxml import etree

from dragoman.formats.archives.batches import edit_in_batches
from dragoman.formats.archives.editor import ArchiveDocument, Editor, has_letters
from dragoman.formats.archives.xml_parts import Element, name_of, namespace_of, select
from dragoman.formats.document import Document, Row
from dragoman.formats.office import cell_text
from dragoman.formats.office.drawings import CellTexts, translate_attachments
from dragoman.formats.office.formulas import FORMULA_TAGS, follow_columns
from dragoman.formats.office.relationships import main_part, related
from dragoman.formats.office.runs import PLAIN, StyledText, plain_text
from dragoman.formats.office.sheet_survey import (
    CELLS_WITH_OWN_TEXT,
    MESSAGES,
    PAGE_HEADERS,
    ROWS,
    Sheet,
    WorkbookSurvey,
    survey_workbook,
)
from dragoman.formats.office.sheet_values import read_rows, write_values
from dragoman.formats.source_file import SourceFile

_LONGEST_COLUMN_NAME = 255
_COMMENTS = ("comments", "threadedComment")
_BEFORE_CALCULATION = ("sheets", "functionGroups", "externalReferences", "definedNames")


def read_xlsx(file: SourceFile) -> Document:
    return _WorkbookDocument(file)


class _WorkbookDocument(ArchiveDocument):
    def __init__(self, file: SourceFile) -> None:
        self._changed: Sequence[Row] = ()
        super().__init__(file, lambda editor: translate_workbook(editor, changed=self._changed))

    def rows(self) -> list[Row]:
        rows: list[Row] = []
        ArchiveDocument(self._file, lambda editor: rows.extend(read_rows(editor)))
        return rows

    def change_values(self, rows: Sequence[Row]) -> None:
        self._changed = rows


def translate_workbook(editor: Editor, prefix: str = "", changed: Sequence[Row] = ()) -> CellTexts:
    """If the workbook is a chart's, `prefix` goes before every place."""
    editor.is_spreadsheet = True
    main = main_part(editor, "workbook")
    survey = editor.once("survey", lambda: survey_workbook(editor, main, prefix))
    return _Workbook(editor, survey, changed).translate(main)


class _Workbook:
    def __init__(self, editor: Editor, survey: WorkbookSurvey, changed: Sequence[Row]) -> None:
        self._changed: defaultdict[str, dict[int, Row]] = defaultdict(dict)  # by sheet and number
        for row in changed:
            self._changed[row.sheet][row.number] = row
        self._editor = editor
        self._survey = survey
        self._cells: dict[str, str | None] = {}
        self._headings: dict[str, str | None] = {}  # of tables, whose cells must say the same
        self._renamed: dict[str, str] = {}  # the same, as formulas match them

    def translate(self, main: str) -> CellTexts:
        editor, survey = self._editor, self._survey
        tables = {e.part: s for s in survey.sheets for e in s.parts if e.kind == "table"}
        self._name_columns(tables)
        for part in {e.part for e in related(editor, main) if e.kind == "sharedStrings"}:
            with editor.edit(part) as root:
                strings = {str(n): each for n, each in enumerate(root.iterchildren("{*}si"))}
                for index, place in survey.places.items():  # in the order of their cells
                    if index in strings:
                        self._translate_cell(strings.pop(index), place)
                for string in strings.values():
                    self._translate_cell(string, f"{survey.prefix}unused strings")
        for sheet in survey.sheets:
            if sheet.needs_editing or sheet.name in self._changed:
                edit_in_batches(editor, sheet.part, ROWS, partial(self._translate_sheet, sheet))
            self._translate_comments(sheet)
        texts = CellTexts(self._cells, self._renamed)
        for sheet in survey.sheets:
            translate_attachments(editor, sheet.parts, survey.place_of(sheet, None), texts)
        for part, sheet in tables.items():
            self._update_table(part, survey.place_of(sheet, None))
        with editor.edit(main) as root:
            self._update_references(root)
            if survey.computes_text or self._changed:
                self._ask_for_recalculation(root)
        return texts

    def _name_columns(self, tables: dict[str, Sheet]) -> None:
        """Excel calls a file damaged unless a table's columns differ, and match their headings."""
        editor, survey = self._editor, self._survey
        roots = {editor.parse(part): sheet for part, sheet in tables.items()}
        for root in roots:
            for formula in root.iter(*FORMULA_TAGS):
                survey.spelt_out.add_formula(formula.text or "")
            if root.get("tableType") == "queryTable":  # its names come from a database
                for name in _column_names(root):
                    survey.spelt_out.add(name)
        by_fold: dict[str, str | None] = {}
        for root, sheet in roots.items():
            place = survey.place_of(sheet, root.get("ref", "").partition(":")[0])
            for name in _column_names(root):
                if name.casefold() not in by_fold and not self._is_kept(name, place):
                    translation = editor.translate_string(name, place, _LONGEST_COLUMN_NAME)
                    by_fold[name.casefold()] = translation
                self._headings[name] = by_fold.get(name.casefold())
        for root, sheet in roots.items():
            names = _column_names(root)
            taken = Counter(
                each for n in names for each in {n.casefold(), (self._headings[n] or n).casefold()}
            )
            for name in names:
                if (new := self._headings[name]) and new != name and taken[new.casefold()] > 1:
                    by_fold[name.casefold()] = None
                    message = "a table's heading was kept, as another would have the same name"
                    editor.warn(message, survey.place_of(sheet, root.get("ref")))
        self._headings = {name: by_fold.get(name.casefold()) for name in self._headings}
        self._renamed = {name: new for name, new in by_fold.items() if new}
        self._cells |= self._headings

    def _is_kept(self, text: str, place: str) -> bool:
        if not has_letters(text) or text not in self._survey.spelt_out:
            return False
        if text not in self._cells:
            message = "a formula, a list or a pivot table needs this text, so it is kept everywhere"
            self._editor.warn(message, place)
        self._cells[text] = None
        return True

    def _translate_cell(self, string: Element, place: str) -> None:
        items = cell_text.read_string(string)
        text = plain_text(items)
        if heading := self._headings.get(text):
            cell_text.write_string(string, [StyledText(heading, PLAIN)])
            self._editor.note_change()
        elif text not in self._headings and not self._is_kept(text, place):
            self._cells[text] = cell_text.translate_string(self._editor, string, items, place)

    def _translate_sheet(self, sheet: Sheet, parent: Element) -> None:
        editor, x = self._editor, namespace_of(parent)
        for cell in select(parent, CELLS_WITH_OWN_TEXT):
            string, value = cell.find(f"{x}is"), cell.find(f"{x}v")
            if string is not None:
                self._translate_cell(string, self._survey.place_of(sheet, cell.get("r")))
            elif value is not None and value.text:
                if cell.find(f"{x}f") is None:
                    string = etree.Element("is")
                    etree.SubElement(string, "t").text = value.text
                    self._translate_cell(string, self._survey.place_of(sheet, cell.get("r")))
                if translation := self._cells.get(cell_text.unescape(value.text)):
                    value.text = cell_text.escape(translation)
                    editor.note_change()
        for header in select(parent, PAGE_HEADERS):
            place = f"{self._survey.place_of(sheet, None)}, header or footer"
            cell_text.translate_page_header(editor, header, place)
        for element in parent.iter(*(f"{{*}}{name}" for name in MESSAGES)):
            place = self._survey.place_of(sheet, element.get("sqref") or element.get("ref"))
            for name, longest in MESSAGES[name_of(element)].items():
                editor.translate_attribute(element, name, place, longest)
        self._update_references(parent)
        if sheet.name in self._changed:
            write_values(editor, parent, self._changed[sheet.name])

    def _translate_comments(self, sheet: Sheet) -> None:
        editor = self._editor
        for each in sheet.parts:
            if each.kind not in _COMMENTS or not editor.first_visit(each.part):
                continue
            with editor.edit(each.part) as root:
                for comment in root.iter("{*}comment", "{*}threadedComment"):
                    place = f"{self._survey.place_of(sheet, comment.get('ref'))}, comment"
                    if name_of(comment) == "threadedComment":
                        cell_text.translate_threaded_comment(editor, comment, place)
                    elif (text := comment.find("{*}text")) is not None:
                        cell_text.translate_string(editor, text, cell_text.read_string(text), place)

    def _update_table(self, part: str, place: str) -> None:
        with self._editor.edit(part) as root:
            for column in root.iter("{*}tableColumn"):
                for name in ("name", "totalsRowLabel"):
                    self._follow_cells(column, name)
            self._update_references(root)
            for description in root.iterfind("{*}extLst/*/{*}table"):
                for name in ("altText", "altTextSummary"):
                    self._editor.translate_attribute(description, name, f"{place}, alt text")

    def _update_references(self, parent: Element) -> None:
        """Formulas follow renamed columns, and filters follow the cells that they select."""
        follow_columns(self._editor, parent, self._renamed)
        for chosen in parent.iter("{*}filter"):
            self._follow_cells(chosen, "val")

    def _follow_cells(self, element: Element, name: str) -> None:
        if translation := self._cells.get(cell_text.unescape(element.get(name, ""))):
            element.set(name, cell_text.escape(translation).replace("\n", "_x000a_"))
            self._editor.note_change()

    def _ask_for_recalculation(self, root: Element) -> None:
        """The stored results of formulas that join texts are in the source language."""
        if (settings := root.find("{*}calcPr")) is None:
            settings = root.makeelement(f"{namespace_of(root)}calcPr")
            [each for each in root if name_of(each) in _BEFORE_CALCULATION][-1].addnext(settings)
        settings.set("fullCalcOnLoad", "1")
        self._editor.note_change()


def _column_names(table: Element) -> list[str]:
    return [cell_text.unescape(each.get("name", "")) for each in table.iter("{*}tableColumn")]
