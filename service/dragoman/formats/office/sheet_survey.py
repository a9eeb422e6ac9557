"""What must be known of all a workbook's sheets before any cell is translated."""

from dataclasses import dataclass, field

from dragoman.formats.archives.batches import edit_in_batches
from dragoman.formats.archives.editor import Editor, has_letters
from dragoman.formats.archives.xml_parts import Element, name_of, select
from dragoman.formats.office.formulas import FORMULA_TAGS, SpeltOutTexts
from dragoman.formats.office.relationships import Relationship, check_root, related, related_id
from dragoman.formats.reading_budget import spend

_PLACE_BYTES = 64
_ROWS_SHARE = 1 / 8  # of the cost of other XML, since rows are let go as they are read
ROWS = "sheetData"  # the element that holds them
PAGE_HEADERS = "x:headerFooter/*"
CELLS_WITH_OWN_TEXT = "x:row/x:c[@t='inlineStr' or @t='str']"
# The attributes that hold a message, each with the length that Excel allows it.
MESSAGES = {
    "dataValidation": {"promptTitle": 32, "prompt": 255, "errorTitle": 32, "error": 255},
    "hyperlink": {"tooltip": 255},
}


@dataclass
class Sheet:
    name: str
    part: str
    parts: list[Relationship]
    needs_editing: bool = False  # a sheet of numbers and shared strings is only copied


@dataclass
class WorkbookSurvey:
    prefix: str  # of every place, if the workbook is a chart's
    sheets: list[Sheet] = field(default_factory=list)
    places: dict[str, str] = field(default_factory=dict)  # the first cell of each shared string
    spelt_out: SpeltOutTexts = field(default_factory=SpeltOutTexts)
    computes_text: bool = False

    def place_of(self, sheet: Sheet, reference: str | None) -> str:
        place = f"cell {sheet.name}!{reference}" if reference else f"sheet {sheet.name}"
        return self.prefix + place


def survey_workbook(editor: Editor, main: str, prefix: str) -> WorkbookSurvey:
    survey = WorkbookSurvey(prefix)
    root = editor.parse(main)
    check_root(root, "workbook")
    parts = {each.id: each for each in related(editor, main)}
    for each in root.iterfind("{*}sheets/*"):
        if (found := parts.get(related_id(each))) and editor.first_visit(found.part):
            survey.sheets.append(
                Sheet(each.get("name", ""), found.part, related(editor, found.part))
            )
    for name in root.iter("{*}definedName"):
        survey.spelt_out.add_formula(name.text or "")
    for sheet in survey.sheets:
        _survey_sheet(editor, survey, sheet)
    # A pivot table drops a field whose column has another name when it is refreshed.
    for cache in {each.part for each in parts.values() if each.kind == "pivotCacheDefinition"}:
        for column in editor.parse(cache).iter("{*}cacheField"):
            survey.spelt_out.add(column.get("name", ""))
    return survey


def _survey_sheet(editor: Editor, survey: WorkbookSurvey, sheet: Sheet) -> None:
    with_words: list[str | None] = []

    def visit(parent: Element) -> None:
        for value in select(parent, "x:row/x:c[@t='s']/x:v"):
            if (index := (value.text or "").strip()) not in survey.places:
                survey.places[index] = survey.place_of(sheet, _reference(value))
                spend(size=_PLACE_BYTES + len(sheet.name))
        for formula in parent.iter(*FORMULA_TAGS):
            text = formula.text or ""
            is_list = name_of(formula) == "formula1"
            if '"' in text and survey.spelt_out.add_formula(text, is_list=is_list):
                with_words.append(_reference(formula))
            if "INDIRECT(" in text:  # which may take a sheet's name from a cell
                for each in survey.sheets:
                    survey.spelt_out.add(each.name)
            sheet.needs_editing |= "[" in text
        survey.computes_text |= bool(select(parent, "x:row/x:c[@t='str'][x:f]"))
        others = parent.iter("{*}filter", *(f"{{*}}{name}" for name in MESSAGES))
        sheet.needs_editing |= (
            bool(select(parent, CELLS_WITH_OWN_TEXT))
            or next(others, None) is not None
            or any(has_letters(each.text or "") for each in select(parent, PAGE_HEADERS))
        )

    editor.spend_on_xml(sheet.part, _ROWS_SHARE)
    edit_in_batches(editor, sheet.part, ROWS, visit, save=False)
    if with_words:
        message = f"text within formulas is kept as it is ({len(with_words):,} on this sheet)"
        editor.warn(message, survey.place_of(sheet, with_words[0]))


def _reference(element: Element) -> str | None:
    """The cell that a value or a formula belongs to."""
    parent = element.getparent()
    return None if parent is None else parent.get("r") or parent.get("sqref")
