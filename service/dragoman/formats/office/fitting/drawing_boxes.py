"""Fits the text of PowerPoint's shapes, tables and diagrams, by its autofit where it has one."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from lxml import etree

from dragoman.formats.archives.editor import Editor
from dragoman.formats.archives.xml_parts import Element, name_of, namespace_of, text_within
from dragoman.formats.office.fitting.drawing_text import (
    EMU_IN_A_POINT,
    RUNS,
    WHOLE,
    Template,
    children,
    is_title,
    number,
    paragraph_settings,
    placeholder,
    setting,
)
from dragoman.formats.office.fitting.measuring import Cell, Size, TableRow, measure, measure_table
from dragoman.formats.office.fitting.room import (
    MOST_NEIGHBOURS,
    Box,
    Measure,
    Rectangle,
    Shrunk,
    fit,
    warn_of_shrinking,
)

_AUTOFITS = ("noAutofit", "normAutofit", "spAutoFit")
_SHARES = {"ctr": 0.5, "r": 1.0, "b": 1.0}  # of growth that goes left or up, by alignment
_INSETS = ("lIns", "rIns"), ("tIns", "bIns")
_MARGINS = ("marL", "marR"), ("marT", "marB")
_USUAL_INSETS = 91440, 45720
# The shares of their frames that shapes give to text, if far from all.
_TEXT_AREAS = {
    "ellipse": 0.71,
    "flowChartConnector": 0.71,
    "diamond": 0.5,
    "flowChartDecision": 0.5,
}


@contextmanager
def fitting(
    editor: Editor, root: Element, place: str, template: Callable[[], Template] = Template
) -> Iterator[None]:
    """Fit the boxes beneath `root`, once the block has translated their text."""
    if not editor.is_writing:
        yield
        return
    slide = _Slide(editor, root, place, template())
    shapes = [
        *root.iter("{*}sp"),
        *(e for e in root.iter("{*}graphicFrame") if _table(e) is not None),
    ]
    sources = [(shape, text_within(shape), slide.measure_of(shape)) for shape in shapes]
    yield
    for shape, text, source in sources:
        if text_within(shape) != text:
            slide.fit(shape, source)


class _Slide:
    def __init__(self, editor: Editor, root: Element, place: str, template: Template) -> None:
        self._editor, self._place, self._template = editor, place, template
        shapes = (each for each in root.iterfind("{*}cSld/{*}spTree/*") if _is_shown(each))
        self._frames = {shape: frame for shape in shapes if (frame := self._frame(shape))}
        size = children([] if template.presentation is None else [template.presentation], "sldSz")
        self._page = Rectangle(0, 0, *_points(size, "cx", "cy"))

    def measure_of(self, shape: Element) -> Measure:
        if (table := _table(shape)) is not None:
            return self._measure_of_table(table)
        box, paragraphs = self._box(shape), self._template.paragraphs(shape)
        wraps = setting(self._body(shape), "wrap") != "none"
        return partial(measure, paragraphs, box.inner.width if box and wraps else math.inf)

    def fit(self, shape: Element, source: Measure) -> None:
        if not (box := self._box(shape)):
            return
        body = self._body(shape)
        # Neither tables nor diagrams have autofit.
        has_autofit = bool(body) and setting(body, "wrap") != "none" and self._page.width > 0
        is_placed = shape in self._frames and not number(self._transform(shape), "rot")
        others = []
        if is_placed and len(self._frames) <= MOST_NEIGHBOURS:
            others = [self._page, *(f for each, f in self._frames.items() if each is not shape)]
        tightens = has_autofit and not is_title(shape)
        result = fit(box, source, self.measure_of(shape), others, tightens=tightens)
        if isinstance(result, Rectangle):
            self._frames[shape] = result
            _resize(shape, result)
        elif result:
            warn_of_shrinking(self._editor, box, result, self._place)
            if has_autofit and result.suits_autofit:
                _set_autofit(shape, result)
            else:
                self._scale_runs(shape, result.scale / box.scale)

    def _body(self, shape: Element) -> list[Element]:
        return children(children(self._template.lineage(shape), "txBody"), "bodyPr")

    def _transform(self, shape: Element) -> list[Element]:
        lineage = self._template.lineage(shape)
        holders = [*children(lineage, "spPr"), *children(lineage, "grpSpPr"), shape]
        return [*children([shape], "txXfrm"), *children(holders, "xfrm")][:1]

    def _frame(self, shape: Element) -> Rectangle | None:
        transform = self._transform(shape)
        width, height = _points(children(transform, "ext"), "cx", "cy")
        for group in shape.iterancestors("{*}grpSp"):  # which scales its shapes, but not their type
            own = self._transform(group)
            outer, inner = (_points(children(own, name), "cx", "cy") for name in ("ext", "chExt"))
            if all(inner):
                width, height = width * outer[0] / inner[0], height * outer[1] / inner[1]
        corner = _points(children(transform, "off"), "x", "y")
        return Rectangle(*corner, width, height) if width > 0 or height > 0 else None

    def _box(self, shape: Element) -> Box | None:
        if not (frame := self._frame(shape)):
            return None
        if _table(shape) is not None:
            return Box(frame, Size(frame.width, frame.height), grows=True)
        body = self._body(shape)
        outline = setting(children(children([shape], "spPr"), "prstGeom"), "prst")
        area = 1 if children([shape], "txXfrm") else _TEXT_AREAS.get(outline, 1)
        across, down = _insets(body, _INSETS)
        width, height = frame.width * area - across, frame.height * area - down
        is_level = setting(body, "vert", "horz") == "horz"
        width, height = (width, height) if is_level else (height, width)
        columns = max(number(body, "numCol"), 1)
        width = (width - (columns - 1) * number(body, "spcCol") / EMU_IN_A_POINT) / columns
        autofit = [child for each in body for child in each if name_of(child) in _AUTOFITS][:1]
        styles = self._template.list_styles(self._template.lineage(shape))
        first = [
            e for p in shape.findall("{*}txBody/{*}p")[:1] for e in paragraph_settings(p, styles)
        ]
        return Box(
            frame,
            Size(max(width, 1), height * columns),
            grows=is_level and [name_of(each) for each in autofit] == ["spAutoFit"],
            shrinks=[name_of(each) for each in autofit] == ["normAutofit"],
            anchor=(
                _SHARES.get(setting(first, "algn"), 0),
                _SHARES.get(setting(body, "anchor"), 0),
            ),
            scale=max(number(autofit, "fontScale", WHOLE) / WHOLE, 0.01),
            tightening=number(autofit, "lnSpcReduction") / WHOLE,
        )

    def _measure_of_table(self, table: Element) -> Measure:
        widths = [number([e], "w") / EMU_IN_A_POINT for e in table.iterfind("{*}tblGrid/*")]
        rows: list[TableRow] = []
        for row in table.iterfind("{*}tr"):
            cells = []
            for column, cell in enumerate(row.iterfind("{*}tc")):
                across, down = _insets(children([cell], "tcPr"), _MARGINS)
                width = sum(widths[column : column + int(number([cell], "gridSpan", 1))]) - across
                spanned = max(number([cell], "rowSpan"), 1)
                text = self._template.paragraphs(cell)
                if not rows and setting(children([table], "tblPr"), "firstRow") in ("1", "true"):
                    text = [each.in_bold() for each in text]  # as in nearly all styles of tables
                cells.append(Cell(text, width, down, spanned))
            rows.append((number([row], "h") / EMU_IN_A_POINT, cells))
        return partial(measure_table, rows)

    def _scale_runs(self, shape: Element, scale: float) -> None:
        for holder in [*shape.iter("{*}tc")] or [shape]:
            elements, read = holder.findall("{*}txBody/{*}p"), self._template.paragraphs(holder)
            for element, paragraph in zip(elements, read, strict=True):
                runs = (each for each in element if name_of(each) in RUNS)
                for run, known in zip(runs, paragraph.runs, strict=False):
                    if (properties := run.find("{*}rPr")) is None:
                        run.insert(0, properties := run.makeelement(f"{namespace_of(run)}rPr"))
                    properties.set("sz", str(max(int(known.size * scale * 2) * 50, 100)))


def _is_shown(shape: Element) -> bool:
    is_prompt = name_of(shape) == "sp" and placeholder(shape) is not None
    return not is_prompt or bool(text_within(shape).strip())


def _table(shape: Element) -> Element | None:
    return shape.find("{*}graphic/{*}graphicData/{*}tbl")


def _points(elements: Sequence[Element], first: str, second: str) -> tuple[float, float]:
    return number(elements, first) / EMU_IN_A_POINT, number(elements, second) / EMU_IN_A_POINT


def _insets(elements: Sequence[Element], names: Sequence[Sequence[str]]) -> list[float]:
    """What they take of the width, and of the height."""
    return [
        sum(number(elements, name, usual) for name in pair) / EMU_IN_A_POINT
        for pair, usual in zip(names, _USUAL_INSETS, strict=True)
    ]


def _resize(shape: Element, frame: Rectangle) -> None:
    """A table and an inherited frame are left to PowerPoint."""
    left, top, width, height = (str(round(each * EMU_IN_A_POINT)) for each in frame)
    for corner in shape.iterfind("{*}spPr/{*}xfrm/{*}off"):
        corner.attrib.update({"x": left, "y": top})
    for extent in shape.iterfind("{*}spPr/{*}xfrm/{*}ext"):
        extent.attrib.update({"cx": width, "cy": height})


def _set_autofit(shape: Element, shrunk: Shrunk) -> None:
    for body in shape.iterfind("{*}txBody/{*}bodyPr"):
        body[:] = [each for each in body if name_of(each) not in _AUTOFITS]
        autofit = etree.Element(f"{namespace_of(body)}normAutofit")
        body.insert(len(body.findall("{*}prstTxWarp")), autofit)
        for name, value, usual in (
            ("fontScale", shrunk.scale, 1),
            ("lnSpcReduction", shrunk.tightening, 0),
        ):
            if value != usual:
                is_strict = "purl.oclc.org" in namespace_of(body)
                autofit.set(name, f"{value:.1%}" if is_strict else str(round(value * WHOLE)))
