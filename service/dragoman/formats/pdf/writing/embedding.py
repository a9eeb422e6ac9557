"""Embeds the glyphs that were used of a face, with the text that each stands for."""

import hashlib
import re
import struct
from string import ascii_uppercase

import uharfbuzz as hb
from pypdf.generic import TextStringObject

from dragoman.formats.pdf.setting.font_files import open_face
from dragoman.formats.pdf.setting.typefaces import Face
from dragoman.formats.pdf.writing.output import Output, new_stream

_LAYOUT_TABLES = (b"GSUB", b"GPOS", b"GDEF", b"BASE", b"JSTF", b"MATH", b"STAT", b"vhea", b"vmtx")
_SYMBOLIC, _ITALIC = 4, 64
_ENTRIES_PER_BLOCK = 100  # as many as a CMap may have
_CMAP = """/CIDInit /ProcSet findresource begin 12 dict begin begincmap
/CIDSystemInfo << /Registry (Adobe) /Ordering (UCS) /Supplement 0 >> def
/CMapName /Adobe-Identity-UCS def /CMapType 2 def
1 begincodespacerange
<0000> <FFFF>
endcodespacerange
{}endcmap CMapName currentdict /CMap defineresource pop end end
"""


_Point = tuple[float, float]


class _Pen:
    """Takes a glyph's outline from HarfBuzz, which calls it by fontTools' names."""

    def __init__(self) -> None:
        self.operators: list[str] = []
        self._at = (0.0, 0.0)

    def moveTo(self, point: _Point) -> None:  # noqa: N802
        self._add("m", point)

    def lineTo(self, point: _Point) -> None:  # noqa: N802
        self._add("l", point)

    def curveTo(self, *points: _Point) -> None:  # noqa: N802
        self._add("c", *points)

    def qCurveTo(self, control: _Point, end: _Point) -> None:  # noqa: N802
        cubic = [((x + 2 * control[0]) / 3, (y + 2 * control[1]) / 3) for x, y in (self._at, end)]
        self._add("c", *cubic, end)

    def closePath(self) -> None:  # noqa: N802
        self.operators.append("h")

    def _add(self, operator: str, *points: _Point) -> None:
        self.operators += [*(f"{x:.0f} {y:.0f}" for x, y in points), operator]
        self._at = points[-1]


class EmbeddedFont:
    """Glyphs keep their numbers, so that pages can be written before the subset is known."""

    def __init__(self, face: Face, output: Output) -> None:
        self.reference = output.reserve()
        self._face = face
        self._font = face.font
        self._output = output
        self._is_truetype = "glyf" in self._font.face.table_tags
        self.blank: int = self._font.get_nominal_glyph(ord(" ")) or 0
        self._outlines: dict[int, str] = {}
        self._codes: dict[tuple[int, str], int] = {}
        self._uses: dict[int, tuple[int, str, int]] = {}  # each code's glyph, text and width

    def use(self, glyph: int, text: str, advances: bool) -> tuple[int, int, bool]:
        """The glyph's code, its width in thousandths of an em, and whether the code spells `text`.

        In TrueType a glyph gets a code for each text that it stands for. In CFF it has only one.
        """
        code = self._codes.get((glyph, text))
        if code is None:
            code = self._codes[glyph, text] = len(self._codes) + 1 if self._is_truetype else glyph
            width = round(1000 * self._font.get_glyph_h_advance(glyph) / self._font.face.upem)
            self._uses.setdefault(code, (glyph, text, width * advances))
        _, spelt, width = self._uses[code]
        return code, width, spelt == text

    def outline(self, glyph: int, size: float) -> str:
        """The operators of a glyph's path."""
        if glyph not in self._outlines:
            self._font.draw_glyph_with_pen(glyph, pen := _Pen())
            self._outlines[glyph] = " ".join(pen.operators)
        unit = size / self._font.face.upem
        return f"{unit:f} 0 0 {unit:f} 0 0 cm {self._outlines[glyph]}"

    def write(self) -> None:
        add, uses = self._output.add, sorted(self._uses.items())
        program, name = self._subset(), self._name()
        system = {"/Registry": TextStringObject("Adobe"), "/Ordering": TextStringObject("Identity")}
        descriptor = self._descriptor(name)
        glyphs: dict[str, object] = {
            "/Type": "/Font",
            "/Subtype": "/CIDFontType2" if self._is_truetype else "/CIDFontType0",
            "/BaseFont": name,
            "/CIDSystemInfo": {**system, "/Supplement": 0},
            "/W": [each for code, (_, _, width) in uses for each in (code, [width])],
        }
        if self._is_truetype:
            numbers = b"\0\0" + b"".join(glyph.to_bytes(2) for _, (glyph, _, _) in uses)
            glyphs["/CIDToGIDMap"] = add(new_stream(numbers))
            descriptor["/FontFile2"] = add(new_stream(program, {"/Length1": len(program)}))
        else:
            outlines = hb.Face(program).reference_table("CFF ").data
            descriptor["/FontFile3"] = add(new_stream(outlines, {"/Subtype": "/CIDFontType0C"}))
        rows = [f"<{code:04X}> <{text.encode('utf-16-be').hex()}>\n" for code, (_, text, _) in uses]
        blocks = (
            rows[at : at + _ENTRIES_PER_BLOCK] for at in range(0, len(rows), _ENTRIES_PER_BLOCK)
        )
        cmap = _CMAP.format(
            "".join(f"{len(b)} beginbfchar\n{''.join(b)}endbfchar\n" for b in blocks)
        )
        font = {
            "/Type": "/Font",
            "/Subtype": "/Type0",
            "/BaseFont": name,
            "/Encoding": "/Identity-H",
            "/DescendantFonts": [add({**glyphs, "/FontDescriptor": add(descriptor)})],
            "/ToUnicode": add(new_stream(cmap.encode())),
        }
        self._output.put(self.reference, font)

    def _subset(self) -> bytes:
        face = open_face(self._face.file.path, self._face.file.index)
        plan = hb.SubsetInput()
        plan.glyph_set.update({glyph for glyph, _, _ in self._uses.values()})
        plan.drop_table_tag_set.update({int.from_bytes(tag) for tag in _LAYOUT_TABLES})
        flags = hb.SubsetFlags
        plan.flags = flags.RETAIN_GIDS | flags.NO_LAYOUT_CLOSURE | flags.NO_HINTING
        plan.flags |= flags.CFF_IDENTITY_CHARSET | flags.DOWNGRADE_CFF2 | flags.DESUBROUTINIZE
        if face.has_var_data:
            plan.pin_all_axes_to_default(face)
            plan.pin_axis_location(face, "wght", self._face.weight)
            plan.pin_axis_location(face, "wdth", self._face.width)
        return bytes(hb.subset(face, plan).blob.data)

    def _name(self) -> str:
        """Six letters that tell this subset from others, and the face's own name."""
        face, names = self._font.face, hb.OTNameIdPredefined
        name = face.get_name(names.POSTSCRIPT_NAME) or self._face.file.family
        if face.has_var_data:
            style = "Bold" * (self._face.weight > 550) + "Italic" * self._face.file.is_italic
            name = f"{name.partition('-')[0]}-{style or 'Regular'}"
        digest = hashlib.sha256(repr((name, self._face.width, self._uses)).encode()).digest()
        tag = "".join(ascii_uppercase[byte % 26] for byte in digest[:6])
        return f"/{tag}+{re.sub('[^A-Za-z0-9-]', '', name)}"

    def _descriptor(self, name: str) -> dict[str, object]:
        font, is_italic = self._font, self._face.file.is_italic
        unit = 1000 / font.face.upem
        bounds = struct.unpack_from(">4h", font.face.reference_table("head").data, 36)
        capitals = font.get_metric_position_with_fallback(hb.OTMetricsTag.CAP_HEIGHT)
        return {
            "/Type": "/FontDescriptor",
            "/FontName": name,
            "/Flags": _SYMBOLIC | _ITALIC * is_italic,
            "/FontBBox": [round(each * unit) for each in bounds],
            "/FontWeight": int(round(self._face.weight, -2)),
            "/ItalicAngle": -12 * is_italic,
            # A font's own figures include line spacing, so that selections would overlap.
            "/Ascent": 780,
            "/Descent": -220,
            "/CapHeight": round(capitals * unit),
            "/StemV": round(self._face.weight / 5),
        }
