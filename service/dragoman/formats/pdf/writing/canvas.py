"""Spells text, insets and decorations as the operators of a content stream."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from dragoman.formats.pdf.content.page import Colour, Drawing, Glyph, Paint
from dragoman.formats.pdf.geometry import Box, Matrix, multiply, rotation
from dragoman.formats.pdf.objects import dictionary, entry
from dragoman.formats.pdf.paragraph import Inset
from dragoman.formats.pdf.setting.shaping import Cluster
from dragoman.formats.pdf.setting.typefaces import Face, Typeface
from dragoman.formats.pdf.writing.embedding import EmbeddedFont

_DEVICE_OPERATORS = {1: "g", 3: "rg", 4: "k"}
_NEAR = 0.08  # ems
_SLANT = 0.2
_EMBOLDENING = 0.03  # ems


def numbers(*values: float) -> str:
    return " ".join(f"{value:.4f}".rstrip("0").rstrip(".") for value in values)


class Canvas:
    """What is added to one page."""

    def __init__(self, resources: Any, font_of: Callable[[Face], EmbeddedFont]) -> None:
        self.added: dict[str, dict[str, Any]] = {}  # resources, by kind and name
        self._resources = resources
        self._font_of = font_of
        self._names: dict[tuple[str, object], str] = {}
        self.operators: list[str] = []

    def take(self, start: int = 0) -> str:
        """Hand over the operators from `start` on."""
        taken, self.operators[start:] = self.operators[start:], []
        return "\n".join(taken)

    @contextmanager
    def group(self, opening: str, closing: str) -> Iterator[None]:
        self.operators.append(opening)
        yield
        self.operators.append(closing)

    def text(
        self,
        clusters: Sequence[tuple[float, Cluster]],
        typeface: Typeface,
        size: float,
        y: float,
        paint: Paint,
    ) -> None:
        """Each cluster comes with its x."""
        if typeface.is_emboldened and not paint.stroke:
            paint = paint._replace(stroke=paint.fill, line_width=_EMBOLDENING * size)
        font, origin = self._font_of(typeface.face), clusters[0][0]
        name = self._name("/Font", font, font.reference)
        slant = _SLANT * typeface.is_slanted
        parts = [f"BT {name} {numbers(size)} Tf {numbers(1, 0, slant, 1, origin, y)} Tm ["]
        marks = []
        pen = 0.0  # in thousandths of an em
        for x, (text, glyphs) in clusters:
            shown = []
            # Any viewer reads a syllable whose letters are dealt out to its glyphs in order.
            for index, glyph in enumerate(glyphs):
                share = text[index : index + 1 if glyphs[index + 1 :] else None]
                if glyph.y or (not glyph.advance and (abs(glyph.x) > _NEAR or not share)):
                    # A mark far from the pen would read as another word or line, so it is drawn as
                    # a shape, and a blank holds its place in the text.
                    place = numbers(1, 0, slant, 1, x + size * glyph.x, y + size * glyph.y)
                    marks.append(f"q {place} cm {font.outline(glyph.number, size)} f Q")
                    shown += [(x, share, *font.use(font.blank, share, False))] if share else []
                else:
                    use = font.use(glyph.number, share, glyph.advance != 0)
                    shown.append((x + size * glyph.x, share, *use))
                x += size * glyph.advance
            is_spelt = not all(share and is_exact for _, share, _, _, is_exact in shown)
            if is_spelt:
                parts.append(f"]TJ /Span<</ActualText<FEFF{text.encode('utf-16-be').hex()}>>>BDC [")
            for at, _, code, width, _ in shown:
                shift = round(pen - 1000 * (at - origin) / size)
                parts.append(f"{shift or ''}<{code:04X}>")
                pen += width - shift
            parts += ["]TJ EMC ["] * is_spelt
        with self._painting(paint, is_text=True):
            spelt = "".join([*parts, "]TJ ET"]).replace("[]TJ ", "")
            self.operators += [spelt.replace("><", ""), *marks]

    def inset(self, inset: Inset, x: float, y: float, scale: float, angle: float) -> None:
        """Draws it again with its left edge at `x`, on the baseline `y`."""
        move = (scale, 0.0, 0.0, scale, x - scale * inset.left, y - scale * inset.y)
        self.glyphs(inset.glyphs, move)
        for drawing in inset.drawings:
            self._drawing(drawing, multiply(rotation(-angle), move))

    def glyphs(self, glyphs: Iterable[Glyph], move: Matrix) -> None:
        for glyph in glyphs:
            run = glyph.run
            name = self._name("/Font", run.font.resource, run.font.resource.value)
            a, b, c, d, x, y = multiply((*run.shape, glyph.left, glyph.y), move)
            size = abs(d) or 1.0
            place = numbers(a / size, b / size, c / size, d / size, x, y)
            with self._painting(run.paint, is_text=True):
                shown = f"{name} {numbers(size)} Tf {place} Tm <{glyph.code.hex()}>Tj"
                self.operators.append(f"BT {shown} ET")

    def rectangle(self, box: Box, paint: Paint) -> None:
        with self._painting(paint):
            self.operators.append(f"{numbers(box.left, box.bottom, box.width, box.height)} re f")

    def _drawing(self, drawing: Drawing, move: Matrix) -> None:
        if not (drawing.path and drawing.paint):
            return
        a, b, c, d, _, _ = own = drawing.path.matrix
        width = drawing.paint.line_width / (abs(a * d - b * c) ** 0.5 or 1.0)
        with self._painting(drawing.paint._replace(line_width=width)):
            self.operators.append(" ".join(f"{each:f}" for each in multiply(own, move)) + " cm")
            self.operators.append(drawing.path.data.decode("latin-1"))

    @contextmanager
    def _painting(self, paint: Paint, *, is_text: bool = False) -> Iterator[None]:
        opening = ["q"]
        if paint.layer:
            opening.append(f"/OC {self._name('/Properties', paint.layer, paint.layer.value)} BDC")
        if paint.opacity < 1:
            state = {"/ca": paint.opacity, "/CA": paint.opacity}
            opening.append(f"{self._name('/ExtGState', paint.opacity, state)} gs")
        if paint.fill:
            opening.append(self._colour(paint.fill, str.lower))
        if paint.stroke:
            opening.append(f"{self._colour(paint.stroke, str.upper)} {numbers(paint.line_width)} w")
            opening += [f"{2 if paint.fill else 1} Tr"] * is_text
        with self.group(" ".join(opening), "EMC Q" if paint.layer else "Q"):
            yield

    def _colour(self, colour: Colour, case: Callable[[str], str]) -> str:
        values = numbers(*colour.values)
        space = colour.space and self._name("/ColorSpace", colour.space, colour.space.value)
        if colour.pattern:
            pattern = self._name("/Pattern", colour.pattern, colour.pattern.value)
            return f"{space or '/Pattern'} {case('cs')} {values} {pattern} {case('scn')}"
        if space:
            return f"{space} {case('cs')}" + (f" {values} {case('scn')}" if values else "")
        operator = _DEVICE_OPERATORS.get(len(colour.values))
        return f"{values} {case(operator)}" if operator else ""

    def _name(self, kind: str, key: object, value: Any) -> str:
        if (kind, key) not in self._names:
            added = self.added.setdefault(kind, {})
            name = unused_name(dictionary(entry(self._resources, kind)), added)
            self._names[kind, key], added[name] = name, value
        return self._names[kind, key]


def unused_name(*taken: dict[str, Any]) -> str:
    number = len(taken[-1])
    while any(f"/Dr{number}" in each for each in taken):
        number += 1
    return f"/Dr{number}"
