"""A grid of labelled heat maps, as SVG. Any browser shows it, so no plotting library is needed."""

from collections.abc import Sequence
from dataclasses import dataclass
from xml.etree.ElementTree import Element, SubElement, tostring

_CELL = 16
_CHARACTER = 7  # the width of one in a label
_TITLE = 28
_GAP = 24
_INK = "#0b4f8a"
_FAINTEST = 0.004  # lighter cells look white, and only swell the file


@dataclass(frozen=True)
class HeatMap:
    title: str
    rows: Sequence[str]
    columns: Sequence[str]
    values: Sequence[Sequence[float]]  # [rows][columns], from 0 to 1

    @property
    def origin(self) -> tuple[int, int]:
        """Where the cells start, after the title and the labels."""
        return _label_room(self.rows), _TITLE + _label_room(self.columns)

    @property
    def size(self) -> tuple[int, int]:
        left, top = self.origin
        width = max(left + _CELL * len(self.columns), _CHARACTER * len(self.title))
        return width + _GAP, top + _CELL * len(self.rows) + _GAP


def draw(grid: Sequence[Sequence[HeatMap]]) -> bytes:
    picture = Element("svg", xmlns="http://www.w3.org/2000/svg", style="font: 11px monospace")
    _add(picture, "rect", width="100%", height="100%", fill="white")
    width, top = 0, _GAP
    for row in grid:
        left = _GAP
        for heat_map in row:
            _draw_map(_add(picture, "g", transform=f"translate({left} {top})"), heat_map)
            left += heat_map.size[0]
        width = max(width, left)
        top += max(heat_map.size[1] for heat_map in row)
    picture.attrib |= {"width": str(width), "height": str(top), "viewBox": f"0 0 {width} {top}"}
    content: bytes = tostring(picture, encoding="utf-8", xml_declaration=True)
    return content


def _draw_map(panel: Element, heat_map: HeatMap) -> None:
    _add(panel, "text", heat_map.title, y=12, font_weight="bold")
    left, top = heat_map.origin
    cells = _add(panel, "g", transform=f"translate({left} {top})")
    for index, label in enumerate(heat_map.rows):
        _add(cells, "text", label, x=-4, y=index * _CELL + 12, text_anchor="end")
    for index, label in enumerate(heat_map.columns):
        _add(cells, "text", label, transform=f"translate({index * _CELL + 12} -4) rotate(-90)")
    for row, values in enumerate(heat_map.values):
        for column, value in enumerate(values):
            if value >= _FAINTEST:
                box = {"x": column * _CELL, "y": row * _CELL, "width": _CELL, "height": _CELL}
                cell = _add(cells, "rect", None, **box, fill=_INK, opacity=f"{value:.3f}")
                _add(
                    cell, "title", f"{heat_map.rows[row]} → {heat_map.columns[column]}: {value:.3f}"
                )
    width, height = _CELL * len(heat_map.columns), _CELL * len(heat_map.rows)
    _add(cells, "rect", width=width, height=height, fill="none", stroke="#999")


def _add(parent: Element, tag: str, text: str | None = None, **attributes: object) -> Element:
    named = {name.replace("_", "-"): str(value) for name, value in attributes.items()}
    element = SubElement(parent, tag, named)
    if text is not None:  # XML has no way to write most control characters
        element.text = "".join(each if each.isprintable() else "\ufffd" for each in text)
    return element


def _label_room(labels: Sequence[str]) -> int:
    return _CHARACTER * max(map(len, labels)) + 8
