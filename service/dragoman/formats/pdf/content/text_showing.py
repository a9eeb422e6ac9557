"""The operators that position and show text, which give a page its glyphs."""

import math
from typing import Any

from dragoman.formats.pdf import limits
from dragoman.formats.pdf.content.graphics import State
from dragoman.formats.pdf.content.page import Glyph, MarkedContent, Page, Run, Show
from dragoman.formats.pdf.geometry import IDENTITY, Matrix, multiply, rotation, to_matrix
from dragoman.formats.pdf.objects import Resource

SHOWING = frozenset((b"Tj", b"TJ", b"'", b'"'))
POSITIONING = frozenset((b"BT", b"Td", b"TD", b"Tm", b"T*"))
PARAMETERS = {b"Tc": "character_spacing", b"Tw": "word_spacing", b"TL": "leading", b"Ts": "rise"}
_FILL, _STROKE, _BOTH, _INVISIBLE = range(4)  # later modes also clip, so their text is a drawing
_STEPS_IN_A_SHOW, _STEPS_IN_A_GLYPH = 20, 10
_SMALLEST_SIZE = 0.5  # points
_LONGEST_CLUSTER = 8  # glyphs for which an `ActualText` is their spelling, and no description


class Pen:
    def __init__(self, page: Page) -> None:
        self.serial = 0  # of the next glyph
        self._page = page
        self._line = self._matrix = IDENTITY
        self._follows_space = False
        self._runs: dict[object, Run] = {}

    def move(self, operator: bytes, operands: list[Any], state: State) -> None:
        if operator in (b"BT", b"Tm"):
            self._line = IDENTITY if operator == b"BT" else to_matrix(operands)
        else:
            x, y = (0.0, -state.leading) if operator == b"T*" else map(float, operands)
            state.leading = -y if operator == b"TD" else state.leading
            self._line = multiply((1, 0, 0, 1, x, y), self._line)
        self._matrix = self._line

    def show(
        self,
        operation: tuple[bytes, list[Any], int, int],
        state: State,
        mcid: int | None,
        layer: Resource | None,
        is_hidden: bool,
    ) -> Show | None:
        operator, operands, start, end = operation
        prelude = ""
        if operator == b'"':
            state.word_spacing, state.character_spacing = map(float, operands[:2])
            prelude = f"{state.word_spacing:f} Tw {state.character_spacing:f} Tc "
        if operator in (b"'", b'"'):
            self.move(b"T*", [], state)
            prelude += "T* "
        font, size, first = state.font, state.size, self.serial
        if not font or not size:
            return None
        given = operands[-1] if operator == b"TJ" else operands[-1:]
        elements = [each for each in given if isinstance(each, bytes | float)]
        scaling = (size * state.stretch, 0.0, 0.0, size, 0.0, state.rise)
        on_page = multiply(scaling, multiply(self._matrix, state.matrix))
        angle = round(math.degrees(math.atan2(on_page[1], on_page[0]))) % 360
        a, b, c, d, x, y = multiply(on_page, rotation(-angle)) if angle else on_page
        height = (abs(d) if font.is_type3 else d) * font.em  # negative in a mirror image
        paint = state.paint(state.mode != _STROKE, state.mode in (_STROKE, _BOTH), layer)
        run = Run(font, height, angle, (a, b, c, d), paint, mcid, state.clip)
        # Equal runs are shared, since insets keep theirs. Equal colours may be spelt differently.
        run = self._runs.setdefault((run, id(paint.fill), id(paint.stroke)), run)
        is_invisible = state.mode == _INVISIBLE or not paint.opacity
        is_text = state.mode < _INVISIBLE and height > _SMALLEST_SIZE and not font.is_vertical
        spacing = (state.character_spacing / size, state.word_spacing / size)
        is_read = is_text and not (is_hidden or is_invisible)
        advance = self._place(elements, run, spacing, (x, y), on_page, state if is_read else None)
        self._page.invisible_glyphs += (self.serial - first) * is_invisible
        self._page.vertical_glyphs += (self.serial - first) * (
            font.is_vertical and not is_invisible
        )
        limits.take_steps(_STEPS_IN_A_SHOW + _STEPS_IN_A_GLYPH * (self.serial - first))
        step = (0.0, -advance * size) if font.is_vertical else (advance * scaling[0], 0.0)
        self._matrix = multiply((1, 0, 0, 1, *step), self._matrix)
        return Show(start, end, prelude, elements, range(first, self.serial), font, *spacing)

    def spell(self, sequence: MarkedContent) -> None:
        """Gives the glyphs of a ligature or a syllable the text that the file states for them."""
        if sequence.actual_text is None or self.serial - sequence.first > _LONGEST_CLUSTER:
            return
        latest = self._page.glyphs[-_LONGEST_CLUSTER:]
        cluster = [glyph for glyph in latest if glyph.serial >= sequence.first]
        if not cluster:
            return
        widest = max(cluster, key=lambda glyph: glyph.right - glyph.left)
        left = min(glyph.left for glyph in cluster if glyph.right > glyph.left or glyph is widest)
        right, y = max(glyph.right for glyph in cluster), widest.y
        for glyph in cluster:
            glyph.text = ""
        cluster[0].text = sequence.actual_text.strip()
        cluster[0].left, cluster[0].right, cluster[0].y = left, right, y

    def _place(
        self,
        elements: list[bytes | float],
        run: Run,
        spacing: tuple[float, float],
        origin: tuple[float, float],
        on_page: Matrix,
        state: State | None,
    ) -> float:
        """Adds the glyphs that lie within the state's clip, and returns their advance in ems."""
        (x, y), (scale, slope, _, _), advance = origin, run.shape, 0.0
        a, b, c, d, e, f = on_page
        e, f = e + 0.3 * c * run.font.em, f + 0.3 * d * run.font.em  # the middle of a small letter
        left, bottom, right, top = state.clip if state else (0, 0, -1, -1)
        for element in elements:
            if not isinstance(element, bytes):
                advance -= element / 1000
                continue
            count = self.serial + len(element) // 2
            limits.check(count, limits.MOST_PAGE_GLYPHS, "glyphs", self._page.number)
            for code, text, width in run.font.decode(element):
                middle = advance + width / 2
                if text.isspace():
                    self._follows_space = True
                elif left <= e + a * middle <= right and bottom <= f + b * middle <= top:
                    start, baseline = x + advance * scale, y + advance * slope
                    glyph = Glyph(
                        text, code, start, start + width * scale, baseline, run, self.serial
                    )
                    glyph.follows_space, self._follows_space = self._follows_space, False
                    self._page.glyphs.append(glyph)
                advance += width + spacing[0] + (spacing[1] if code == b" " else 0.0)
                self.serial += 1
        return advance
