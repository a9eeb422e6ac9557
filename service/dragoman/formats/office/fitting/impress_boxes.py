"""Fits the text of Impress's frames by its "shrink on overflow", and that of shapes by size."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from dragoman.formats.archives.editor import Editor
from dragoman.formats.archives.xml_parts import Element, attribute, name_of, text_within
from dragoman.formats.office.fitting.impress_styles import (
    DRAW,
    STYLE,
    Properties,
    Styles,
    points,
    setting,
)
from dragoman.formats.office.fitting.measuring import (
    Cell,
    Size,
    TableRow,
    measure,
    measure_table,
)
from dragoman.formats.office.fitting.room import (
    MOST_NEIGHBOURS,
    Box,
    Measure,
    Rectangle,
    Shrunk,
    fit,
    warn_of_shrinking,
)

_SHARES = {"center": 0.5, "middle": 0.5, "right": 1.0, "bottom": 1.0}
_SHRINKING = {
    f"{DRAW}auto-grow-height": "false",
    f"{DRAW}fit-to-size": "false",
    f"{STYLE}shrink-to-fit": "true",
}
_SIZES = (
    "{urn:oasis:names:tc:opendocument:xmlns:xsl-fo-compatible:1.0}font-size",
    f"{STYLE}font-size-asian",
    f"{STYLE}font-size-complex",
)
_ROUND = re.compile("ellipse|circle")
_TEXT_AREA_OF_AN_ELLIPSE = 0.71


@contextmanager
def fitting(editor: Editor, page: Element, place: str, styles: Styles) -> Iterator[None]:
    """Fit a page's boxes, once the block has translated their text."""
    if not editor.is_writing:
        yield
        return
    shapes = list(_shapes(page))
    sources = [(shape, text_within(shape), _measure_of(shape, styles)) for shape in shapes]
    yield
    frames = {shape: _frame(shape) for shape in shapes}
    for shape, text, source in sources:
        if text_within(shape) == text or not (box := _box(shape, styles)):
            continue
        others = []
        if not attribute(shape, "transform") and len(shapes) <= MOST_NEIGHBOURS:
            others = [styles.page(page), *(f for each, f in frames.items() if each is not shape)]
        result = fit(box, source, _measure_of(shape, styles), others, tightens=False)
        if not isinstance(result, Shrunk):
            continue  # Impress grows a box as it opens the file
        warn_of_shrinking(editor, box, result, place)
        # Impress works out the scale, but only in a frame of text.
        is_text = shape.find("{*}text-box") is not None and _wraps(shape, styles.of_shape(shape))
        if not (is_text and result.suits_autofit):
            for element, size in styles.sizes(shape):
                smaller = f"{max(int(size * result.scale * 2) / 2, 1)}pt"
                styles.change(element, "text-properties", dict.fromkeys(_SIZES, smaller))
        elif not box.shrinks:
            styles.change(shape, "graphic-properties", _SHRINKING)


def _shapes(parent: Element) -> Iterator[Element]:
    for child in parent:
        if name_of(child) in ("g", "a"):
            yield from _shapes(child)
        elif attribute(child, "width") and attribute(child, "placeholder") != "true":
            yield child


def _frame(shape: Element) -> Rectangle:
    return Rectangle(*(points(attribute(shape, name)) for name in ("x", "y", "width", "height")))


def _wraps(shape: Element, settings: Sequence[Properties]) -> bool:
    if name_of(shape) == "frame":
        return setting(settings, "auto-grow-width") != "true"
    return name_of(shape) == "custom-shape" and setting(settings, "wrap-option") == "wrap"


def _box(shape: Element, styles: Styles) -> Box | None:
    frame, settings = _frame(shape), styles.of_shape(shape)
    if frame.width <= 0:
        return None
    if shape.find("{*}table") is not None:
        return Box(frame, Size(frame.width, frame.height), grows=True)
    kind = "".join(
        [name_of(shape), *(attribute(e, "type") for e in shape.iterfind("{*}enhanced-geometry"))]
    )
    area = _TEXT_AREA_OF_AN_ELLIPSE if _ROUND.search(kind) else 1
    across, down = _padding(settings)
    is_text = name_of(shape) == "frame"
    shrinks = setting(settings, "shrink-to-fit") == "true"
    grows = setting(settings, "auto-grow-height") or str(is_text).lower()
    alignments = (setting(settings, f"textarea-{way}-align") for way in ("horizontal", "vertical"))
    leftwards, upwards = (_SHARES.get(each, 0) for each in alignments)
    inner = Size(max(frame.width * area - across, 1), frame.height * area - down)
    leftwards = leftwards if is_text else _SHARES["center"]
    return Box(frame, inner, grows == "true" and not shrinks, shrinks, (leftwards, upwards))


def _padding(settings: Sequence[Properties]) -> tuple[float, float]:
    left, right, top, bottom = (
        points(setting(settings, f"padding-{side}") or setting(settings, "padding"))
        for side in ("left", "right", "top", "bottom")
    )
    return left + right, top + bottom


def _measure_of(shape: Element, styles: Styles) -> Measure:
    if (table := shape.find("{*}table")) is not None:
        return _measure_of_table(table, styles)
    box, settings = _box(shape, styles), styles.of_shape(shape)
    width = box.inner.width if box and _wraps(shape, settings) else math.inf
    return partial(measure, styles.paragraphs(shape), width)


def _measure_of_table(table: Element, styles: Styles) -> Measure:
    widths = [
        points(setting(styles.of_shape(column), "column-width"))
        for column in table.iter("{*}table-column")
    ]
    rows: list[TableRow] = []
    for row in table.iter("{*}table-row"):
        rows.append((points(setting(styles.of_shape(row), "row-height")), cells := []))
        for column, cell in enumerate(row):
            spanned = attribute(cell, "number-columns-spanned")
            width = sum(widths[column : column + (int(spanned[:4]) if spanned.isdecimal() else 1)])
            across, down = _padding(styles.of_shape(cell))
            text = styles.paragraphs(cell)
            if len(rows) == 1 and attribute(table, "use-first-row-styles") == "true":
                text = [each.in_bold() for each in text]
            cells.append(Cell(text, width - across if width else math.inf, down))
    return partial(measure_table, rows)
