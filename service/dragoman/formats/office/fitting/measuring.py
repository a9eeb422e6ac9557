"""Estimates the room that a box's text takes, in points.

A slide's fonts are seldom installed on a server. So all text is measured in the Noto Sans that
Dragoman brings, scaled to its own font's width, and every machine gives the same result.
"""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from importlib.resources import files
from itertools import pairwise
from typing import Any, NamedTuple

# Against Noto Sans, on English, German and Portuguese prose, in fonts with the same metrics.
_WIDTHS = {
    "calibri|calibri light|carlito": 0.87,
    "arial|helvetica|liberation sans|albany": 0.94,
    "times new roman|times|liberation serif|thorndale": 0.85,
    "cambria|caladea": 0.88,
    "courier new|liberation mono": 1.25,
    "verdana|dejavu sans": 1.08,
}
_WIDTH_OF = {name: width for names, width in _WIDTHS.items() for name in names.split("|")}
_LINE_HEIGHT = 1.2  # times the size
_UNKNOWN_LETTER = 0.55  # of the size, in a script that Noto Sans lacks


class Run(NamedTuple):
    text: str  # "\n" is a line break
    size: float
    family: str = ""
    is_bold: bool = False


class Size(NamedTuple):
    width: float
    height: float


@dataclass(frozen=True)
class TextParagraph:
    runs: Sequence[Run]  # at least one, which may be empty
    indent: float = 0
    spacing: float = 1  # of its lines, as a multiple
    exact_spacing: float = 0  # or else in points
    around: float = 0  # the space before and after it

    def in_bold(self) -> "TextParagraph":
        return replace(self, runs=[run._replace(is_bold=True) for run in self.runs])


class Cell(NamedTuple):
    paragraphs: Sequence[TextParagraph]
    width: float
    padding: float  # above and below together
    rows: float = 1  # that it spans


TableRow = tuple[float, list[Cell]]  # with its least height


def measure_table(rows: Sequence[TableRow], scale: float, tightening: float) -> Size:
    """A row is as tall as its tallest cell needs."""

    def height(cell: Cell) -> float:
        text = measure(cell.paragraphs, cell.width, scale, tightening)
        return (text.height + cell.padding) / cell.rows

    return Size(0, sum(max([least, *map(height, cells)]) for least, cells in rows))


def measure(
    paragraphs: Sequence[TextParagraph], width: float, scale: float = 1, tightening: float = 0
) -> Size:
    """With type at `scale`, lines closer by `tightening`, and wrapped at `width`."""
    while paragraphs and not any(run.text.strip() for run in paragraphs[-1].runs):
        paragraphs = paragraphs[:-1]
    widest = height = 0.0
    for number, paragraph in enumerate(paragraphs):
        lines = _lines(paragraph.runs, max(width - paragraph.indent, 1) / scale)
        widest = max(widest, paragraph.indent + scale * max(line.width for line in lines))
        spacing = scale * _LINE_HEIGHT * max(paragraph.spacing - tightening, 0)
        height += sum(paragraph.exact_spacing or spacing * line.height for line in lines)
        height += paragraph.around * scale if number else 0
    return Size(widest, height)


def _lines(runs: Sequence[Run], width: float) -> list[Size]:
    """Each line's width, and the size of its largest type."""
    from dragoman.formats.pdf.setting.line_breaks import break_opportunities

    text = "".join(run.text for run in runs)
    sizes = [run.size for run in runs for _ in run.text]
    advances = [
        _advance(letter, run.is_bold) * run.size * (1 if _is_wide(letter) else family)
        for run in runs
        for family in [_WIDTH_OF.get(run.family.lower(), 1)]
        for letter in run.text
    ]
    forced = {offset + 1 for offset, letter in enumerate(text) if letter == "\n"}
    lines, filled = [Size(0, 0)], 0.0
    for start, end in pairwise(sorted({*break_opportunities(text), *forced})):
        visible = start + len(text[start:end].rstrip())
        word, size = sum(advances[start:visible]), max(sizes[start:end])
        if start in forced or (filled and filled + word > width):
            lines.append(Size(0, 0))
            filled = 0
        if word > width:  # it is cut wherever a line is full
            lines[-1:] = [Size(word, size * (word // width)), Size(0, 0)]
            word %= width
        lines[-1] = Size(filled + word, max(lines[-1].height, size))
        filled += word + sum(advances[visible:end])
    return lines if text else [Size(0, runs[0].size)]


@lru_cache(maxsize=2**14)
def _advance(letter: str, is_bold: bool) -> float:
    font = _font(is_bold)
    if _is_wide(letter) or letter == "\t":
        return 1
    if glyph := font.get_nominal_glyph(ord(letter)):
        return float(font.get_glyph_h_advance(glyph) / font.face.upem)
    return 0 if unicodedata.category(letter) in ("Mn", "Cc", "Cf") else _UNKNOWN_LETTER


def _is_wide(letter: str) -> bool:
    return unicodedata.east_asian_width(letter) in "WF"


@cache
def _font(is_bold: bool) -> Any:
    import uharfbuzz as hb

    path = files("fontpkg_noto_sans") / "files" / "NotoSans[wdth,wght].ttf"
    font = hb.Font(hb.Face(hb.Blob.from_file_path(str(path))))
    font.set_variations({"wght": 700 if is_bold else 400})
    return font
