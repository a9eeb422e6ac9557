"""DrawingML, in which slides, shapes, charts and diagrams hold their text."""

from collections.abc import Callable, Iterable
from contextlib import nullcontext
from copy import deepcopy
from dataclasses import dataclass, field
from typing import TypeAlias

from lxml import etree

from dragoman.errors import InputError
from dragoman.formats.archives.editor import Editor
from dragoman.formats.archives.xml_parts import Element, name_of, namespace_of, text_within
from dragoman.formats.office.fitting.drawing_boxes import fitting
from dragoman.formats.office.formulas import follow_columns
from dragoman.formats.office.relationships import Relationship, related
from dragoman.formats.office.runs import (
    PLAIN,
    Item,
    Leaf,
    Style,
    StyledText,
    describe,
    translate_items,
)
from dragoman.text.core.content import Break, Role


@dataclass
class CellTexts:
    """What has become of a workbook's texts, which its charts must follow."""

    cells: dict[str, str | None] = field(default_factory=dict)  # None if it stays as it is
    columns: dict[str, str] = field(default_factory=dict)  # of tables, by their case-folded names


TranslateWorkbook: TypeAlias = Callable[[Editor, str], CellTexts]

_PARAGRAPHS = (
    "{http://schemas.openxmlformats.org/drawingml/2006/main}p",
    "{http://purl.oclc.org/ooxml/drawingml/main}p",
)
_UNSEEN = ("lang", "altLang", "dirty", "err", "noProof", "smtClean", "smtId", "tooltip")
_EMPHASES = ("b", "i", "u", "strike", "baseline")
_OFF = (None, "0", "false", "none", "noStrike")
_DESCRIPTIONS = {
    "docPr": ("title", "descr"),
    "cNvPr": ("title", "descr"),
    "hlinkClick": ("tooltip",),
    "shape": ("alt",),  # this and the next are VML, which older files and watermarks use
    "textpath": ("string",),
}
_DRAWINGS = {
    "drawing": "",
    "chartUserShapes": "",
    "diagramData": ", diagram",
    "diagramDrawing": ", diagram",
}
_CHARTS = ("chart", "chartEx")
_EMBEDDED = ("oleObject", "package", "aFChunk")


def translate_drawing(editor: Editor, root: Element, place: str) -> None:
    """Translates every paragraph and alt text beneath an element."""
    translate_alt_texts(editor, root, place)
    translate_paragraphs(editor, root, place)


def translate_alt_texts(editor: Editor, root: Element, place: str) -> None:
    for element in root.iter(*(f"{{*}}{name}" for name in _DESCRIPTIONS)):
        for name in _DESCRIPTIONS[name_of(element)]:
            editor.translate_attribute(element, name, f"{place}, alt text")


def translate_paragraphs(editor: Editor, root: Element, place: str) -> None:
    for paragraph in list(root.iter(*_PARAGRAPHS)):
        _translate_paragraph(editor, paragraph, place)


def translate_attachments(
    editor: Editor,
    relationships: Iterable[Relationship],
    place: str,
    cells: CellTexts | TranslateWorkbook,
) -> None:
    """Translates the charts, diagrams and drawings that a part refers to.

    In a workbook, charts show its `cells`. Elsewhere each chart brings a workbook of its own.
    """
    waiting = list(relationships)
    for each in waiting:
        if each.kind not in (*_DRAWINGS, *_CHARTS, *_EMBEDDED) or not editor.first_visit(each.part):
            continue
        if each.kind in _EMBEDDED:
            editor.warn(f"the embedded file {each.part.rpartition('/')[2]} is kept as it is", place)
            continue
        waiting += (own := related(editor, each.part))
        if each.kind in _CHARTS:
            chart = f"{place}, chart"
            shown = _translate_chart_data(editor, own, chart, cells) if callable(cells) else cells
            _translate_chart(editor, each.part, chart, shown)
        else:
            within, is_diagram = place + _DRAWINGS[each.kind], each.kind == "diagramDrawing"
            with (
                editor.edit(each.part) as root,
                fitting(editor, root, within) if is_diagram else nullcontext(),
            ):
                translate_drawing(editor, root, within)


def _translate_chart_data(
    editor: Editor, parts: Iterable[Relationship], place: str, translate: TranslateWorkbook
) -> CellTexts:
    """Without this, the chart would return to the source language when its data is edited."""
    for each in parts:
        is_workbook = each.kind == "package" and each.part.lower().endswith((".xlsx", ".xlsm"))
        if is_workbook and editor.first_visit(each.part):
            try:
                with editor.edit_embedded(each.part) as workbook:
                    return translate(workbook, f"{place}, ")
            except InputError as error:
                editor.warn(f"the chart's workbook is kept as it is: {error}", place)
    return CellTexts()


def _translate_chart(editor: Editor, part: str, place: str, shown: CellTexts) -> None:
    with editor.edit(part) as root:
        translate_drawing(editor, root, place)
        labels = ("strCache", "strLit", "multiLvlStrCache", "strDim", "dlblRangeCache")
        values = [
            value
            for cache in root.iter(*(f"{{*}}{name}" for name in labels))
            for value in cache.iter("{*}v", "{*}pt")
            if not len(value)
        ]
        values += [*root.iterfind(".//{*}tx/{*}v"), *root.iterfind(".//{*}txData/{*}v")]
        for value in [*values, *root.iterfind(".//{*}trendline/{*}name")]:
            if (text := value.text or "") not in shown.cells:
                editor.translate_element(value, place)
            elif translation := shown.cells[text]:
                value.text = translation
                editor.note_change()
        follow_columns(editor, root, shown.columns)


def _translate_paragraph(editor: Editor, paragraph: Element, place: str) -> None:
    children = [child for child in paragraph if name_of(child) not in ("pPr", "endParaRPr", "")]
    if not children:
        return
    items = translate_items(editor, [_read(child) for child in children], place)
    if items is None:
        return
    a = namespace_of(paragraph)
    for child in children:
        paragraph.remove(child)
    for item in items:
        if isinstance(item, Leaf):
            paragraph.append(item.element)
        else:
            for text in [item] if isinstance(item, StyledText) else item.items:
                assert isinstance(text, StyledText)
                run = etree.SubElement(paragraph, f"{a}r")
                run.extend(map(deepcopy, text.style.elements))
                if not text.is_foreign:
                    _set_language(editor, run[0] if len(run) else etree.SubElement(run, f"{a}rPr"))
                etree.SubElement(run, f"{a}t").text = text.text
    if (end := paragraph.find(f"{a}endParaRPr")) is not None:
        _set_language(editor, end)
        paragraph.append(end)
    if editor.turns_direction:
        _turn(paragraph, editor.language.is_right_to_left)


def _read(child: Element) -> Item:
    name = name_of(child)
    if name == "r":
        within = {name_of(each): each for each in child}
        text = within["t"].text if "t" in within else None
        return StyledText(text or "", _style(within.get("rPr")))
    if name == "br":
        return Leaf(child, Role.SPACE, Break.LINE)
    return Leaf(child, Role.OBJECT, label=text_within(child).strip())  # a field or an equation


def _style(properties: Element | None) -> Style:
    if properties is None:
        return PLAIN
    if not len(properties) and all(name in _UNSEEN for name in properties.attrib):
        return Style("", [properties], language=properties.get("lang", ""))
    is_marked = any(name_of(child) in ("hlinkClick", "highlight") for child in properties)
    return Style(
        describe([properties], _UNSEEN).removeprefix("rPr"),
        [properties],
        is_emphasis=is_marked or any(properties.get(name) not in _OFF for name in _EMPHASES),
        is_raised=properties.get("baseline", "0")[:1] not in "-0",
        language=properties.get("lang", ""),
    )


def _set_language(editor: Editor, properties: Element) -> None:
    properties.set("lang", editor.language.tag)
    properties.attrib.pop("err", "")  # the source's spelling mistake


def _turn(paragraph: Element, right_to_left: bool) -> None:
    if (properties := paragraph.find("{*}pPr")) is None:
        paragraph.insert(0, properties := paragraph.makeelement(f"{namespace_of(paragraph)}pPr"))
    properties.set("rtl", str(int(right_to_left)))
    if properties.get("algn") in ("l", "r"):
        properties.set("algn", "r" if properties.get("algn") == "l" else "l")
