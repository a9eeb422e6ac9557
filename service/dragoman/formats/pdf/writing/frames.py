"""Draws a frame's lines: aligned, in the order of their direction, with what belongs to them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from dragoman.formats.pdf.content.page import Paint
from dragoman.formats.pdf.geometry import Box
from dragoman.formats.pdf.paragraph import Align, Frame, Inset, Span, Stack
from dragoman.formats.pdf.setting.bidi import visual_order
from dragoman.formats.pdf.setting.line_filling import SetFrame, SetLine
from dragoman.formats.pdf.setting.shaping import Cluster, Fragment, Shaped, Shaper, Word
from dragoman.formats.pdf.setting.typefaces import Typeface
from dragoman.formats.pdf.writing.canvas import Canvas

_MOST_STRETCH = 1.6  # ems that a space may gain; a line that needs more stays ragged
_MOST_LETTER_SPACING = 0.15  # in a script without spaces
_LINK_BOTTOM, _LINK_TOP = -0.22, 0.82
_OPPOSITE = {Align.LEFT: Align.RIGHT, Align.RIGHT: Align.LEFT}

_Placed = tuple[float, float, Fragment]  # with its left and right edges


@dataclass
class FrameDrawer:
    canvas: Canvas
    shaper: Shaper
    stack: Stack
    frame: Frame
    filled: SetFrame
    baseline: float
    links: list[tuple[str, Box]] = field(default_factory=list)  # where each now lies on the page

    @property
    def is_mirrored(self) -> bool:
        """Whether it goes to the other side, as text in the other direction would have stood."""
        frame = self.frame
        if frame.is_right_to_left == self.shaper.typefaces.is_right_to_left:
            return False
        return frame.can_mirror and frame.align is not Align.CENTRE and not frame.cutouts

    @property
    def moves_marker(self) -> bool:
        return self.is_mirrored or abs(self.baseline - self.frame.baseline) > 0.05

    def draw(self, words: Sequence[Word]) -> None:
        lines = self.filled.lines
        if (marker := self.frame.marker) and (marker.glyphs or self.moves_marker):
            self._marker(marker)
        for index, line in enumerate(lines):
            y = self.baseline - index * self.filled.pitch
            is_last = line.words.stop == len(words)
            placed = self._place(words[line.words.start : line.words.stop], line, is_last)
            self._line(placed, y)
            if self.frame.leader and line is lines[-1]:
                self._leader(placed[-1][1], y)

    def _place(self, words: Sequence[Word], line: SetLine, is_last: bool) -> list[_Placed]:
        frame, scale = self.frame, self.filled.fit.scale
        left, right = self._mirror(line.left, line.right)
        slack = (
            right
            - left
            - scale
            * (
                sum(word.width for word in words)
                + sum(w.space.width for w in words[:-1] if w.space)
            )
        )
        spaces, joints = sum(bool(word.space) for word in words[:-1]), len(words) - 1
        is_unspaced = 3 * spaces < joints
        stretch = slack / max(joints if is_unspaced else spaces, 1)
        most = (_MOST_LETTER_SPACING if is_unspaced else _MOST_STRETCH) * frame.size * scale
        if frame.align is not Align.JUSTIFY or not joints or stretch > (0 if is_last else most):
            stretch = 0.0
        items: list[tuple[Fragment, float]] = []  # each with what is added to its width
        for word in words:
            items += [(fragment, 0.0) for fragment in word.fragments]
            if word is not words[-1] and word.space:
                items.append((word.space, stretch))
            elif word is not words[-1] and is_unspaced:
                items[-1] = (items[-1][0], stretch)
        x = left + (slack - sum(extra for _, extra in items)) * self._share_before()
        placed = []
        for index in visual_order([fragment.level for fragment, _ in items]):
            fragment, extra = items[index]
            placed.append((x, x := x + fragment.width * scale + extra, fragment))
        return placed

    def _share_before(self) -> float:
        """How much of a line's spare width lies to its left."""
        frame, is_reversed = self.frame, self.shaper.typefaces.is_right_to_left
        if frame.align is Align.CENTRE:
            return 0.5
        if frame.align is Align.JUSTIFY:
            return float(is_reversed)
        is_turned = frame.is_right_to_left != is_reversed and (self.is_mirrored or frame.cutouts)
        return float((_OPPOSITE[frame.align] if is_turned else frame.align) is Align.RIGHT)

    def _mirror(self, left: float, right: float) -> tuple[float, float]:
        if not self.is_mirrored:
            return left, right
        axis = 2 * self.stack.room.centre
        return axis - right, axis - left

    def _line(self, placed: Sequence[_Placed], y: float) -> None:
        scale = self.filled.fit.scale
        for (decorations, size), group in groupby(
            placed, lambda p: (p[2].style.decorations, p[2].style.size)
        ):
            run, em = list(group), size * scale
            for bottom, top, paint in decorations:
                self.canvas.rectangle(
                    Box(run[0][0], y + bottom * em, run[-1][1], y + top * em), paint
                )
        for look, group in groupby(placed, lambda each: _look(each[2])):
            if look:
                typeface, size, paint = look
                em = size * typeface.size * scale
                self.canvas.text(list(_clusters(list(group), em)), typeface, em, y, paint)
                continue
            for x, _, fragment in group:
                assert isinstance(fragment.content, Inset)
                self.canvas.inset(fragment.content, x, y, scale, self.frame.angle)
        for link, group in groupby(placed, lambda each: each[2].style.link):
            if link:
                run, em = list(group), self.frame.size * scale
                box = Box(run[0][0], y + _LINK_BOTTOM * em, run[-1][1], y + _LINK_TOP * em)
                self.links.append((link, box.upright(-self.frame.angle)))

    def _marker(self, marker: Inset) -> None:
        left, right = self._mirror(marker.left, marker.right)
        is_plain = all(glyph.y == marker.y for glyph in marker.glyphs) and marker.text.isascii()
        if self.is_mirrored and is_plain and marker.text[1:]:  # "1." reads ".1"
            (word,) = self.shaper.words([Span(marker.text.replace(" ", ""), marker.style)], {})
            self._line(
                self._place([word], SetLine(range(1), marker.left, marker.right), True),
                self.baseline,
            )
            return
        scale = self.filled.fit.scale if marker.glyphs else 1.0
        x = right - scale * (right - left) if self.shaper.typefaces.is_right_to_left else left
        self.canvas.inset(marker, x, self.baseline, scale, self.frame.angle)

    def _leader(self, end_of_text: float, y: float) -> None:
        first, *_, last = self.frame.leader
        step = max((last.left - first.left) / (len(self.frame.leader) - 1), 0.1 * self.frame.size)
        for count in reversed(
            range(int((last.left - end_of_text - 0.2 * self.frame.size) // step) + 1)
        ):
            self.canvas.glyphs([last], (1, 0, 0, 1, -count * step, y - last.y))


def _look(fragment: Fragment) -> tuple[Typeface, float, Paint] | None:
    if isinstance(fragment.content, Shaped):
        return fragment.content.typeface, fragment.style.size, fragment.style.paint
    return None


def _clusters(placed: Sequence[_Placed], em: float) -> Iterator[tuple[float, Cluster]]:
    for x, _, fragment in placed:
        assert isinstance(fragment.content, Shaped)
        for cluster in fragment.content.clusters:
            yield x, cluster
            x += em * sum(glyph.advance for glyph in cluster.glyphs)
