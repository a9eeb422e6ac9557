"""Reads a block of lines as a paragraph: its text in styles, its insets, and its frame."""

from array import array
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from statistics import median

import regex

from dragoman.formats.pdf.content.page import Drawing, Glyph
from dragoman.formats.pdf.content.source_fonts import SourceFont
from dragoman.formats.pdf.geometry import Box
from dragoman.formats.pdf.layout import formulas
from dragoman.formats.pdf.layout.hyphens import join_lines, space_style
from dragoman.formats.pdf.layout.line import WIDE_GAP, Line
from dragoman.formats.pdf.paragraph import Frame, Inset, Kind, Link, Paragraph, Piece, Span, Style
from dragoman.formats.pdf.setting import bidi

_OTHER_SCRIPT = regex.compile(r"[^\p{Latin}\p{Common}\p{Inherited}]")
_USUAL_PITCH = 1.2  # ems
_LEAST_TRACKING, _MOST_TRACKING = 0.06, 0.5
_FIRST_RARE = "\u0250"  # the characters before it are in any font for Latin


class BlockReader:
    """Reads the blocks of one page."""

    def __init__(
        self, page: int, links: Mapping[Glyph, Link], kept_fonts: Collection[SourceFont]
    ) -> None:
        self._page = page
        self._links = links
        self._kept_fonts = kept_fonts
        self._styles: dict[tuple[object, ...], Style] = {}

    def read(self, lines: Sequence[Line]) -> Paragraph:
        is_reversed = bidi.is_right_to_left(" ".join(line.text for line in lines))
        pieces: list[Piece] = []
        for line in lines:
            join_lines(pieces, list(self._pieces(line, is_reversed, line is lines[0])))
        if len(lines) == 1 and _LEAST_TRACKING < (tracking := lines[0].tracking) < _MOST_TRACKING:
            pieces = [
                Span(each.text, replace(each.style, tracking=round(tracking, 2)))
                if isinstance(each, Span)
                else each
                for each in pieces
            ]
        rare = {g.text: g for line in lines for g in line.glyphs if g.text >= _FIRST_RARE}
        paragraph = Paragraph(pieces, [self._frame(lines, pieces, is_reversed)], rare)
        _unify_families(paragraph)
        return paragraph

    def _pieces(self, line: Line, is_reversed: bool, is_first: bool) -> Iterator[Piece]:
        items: list[Piece] = []  # a span for each glyph, from left to right
        previous: Glyph | None = None
        for kind, glyphs in formulas.stretches(line, self._kept_fonts):
            for glyph in glyphs[:1] if kind else glyphs:
                style = self._style(glyph, line)
                if (
                    previous
                    and isinstance(items[-1], Span)
                    and glyph.text.isalpha()
                    and not glyph.follows_space
                ):
                    # Within a word, another font or size only makes up for what the first lacks.
                    style = _continued(items[-1].style, style) if previous.text.isalpha() else style
                item = self._inset(kind, glyphs, line) if kind else Span(glyph.text, style)
                if previous and glyph.follows_space:
                    width = glyph.left - previous.right
                    is_wide = is_first and width > WIDE_GAP * line.size
                    is_wide = is_wide and (len(line.words) < 4 or width > 1.3 * line.space)
                    items.append(self._space(items, item, width, is_wide))
                items.append(item)
                previous = glyphs[-1] if kind else glyph
        if not line.text.isascii():
            texts = [item.text if isinstance(item, Span) else "\ufffc" for item in items]
            items = [items[index] for index in bidi.logical_order(texts, is_reversed)]
        for key, same in groupby(items, lambda item: isinstance(item, Span) and item.style):
            group = list(same)
            yield from [Span("".join(each.text for each in group), key)] if key else group

    def _space(self, before: list[Piece], after: Piece, width: float, is_wide: bool) -> Piece:
        style = space_style(before[-1], after)
        is_a_break = is_wide and before[-1].style != after.style
        if is_a_break and all(piece.style.is_emphasis for piece in before):
            return Inset(Kind.GAP, (), (), 0.0, width, 0.0, style)
        return Span(" ", style)

    def _style(self, glyph: Glyph, line: Line) -> Style:
        run, link = glyph.run, self._links.get(glyph)
        decorations = line.decorations.get(glyph, ())
        key = (id(run), link and link.key, decorations, line.size)
        if key not in self._styles:
            # Small capitals, indices and a fallback font's letters count as of the line's size.
            ratio = run.size / line.size
            is_own = not 0.88 < ratio < 1.12 and any(
                each.text.islower() and each.y == line.y and each.run.size == run.size
                for each in line.glyphs
            )
            size = run.size if is_own or ratio > 1.3 else line.size
            traits, paint = run.font.traits, run.paint
            if paint.fill and paint.fill == paint.stroke:  # how a font without a bold gets one
                traits, paint = (
                    replace(traits, is_bold=True),
                    paint._replace(stroke=None, line_width=0.0),
                )
            if run.shape[2] > 0.1 * run.size:
                traits = replace(traits, is_italic=True)
            style = Style(traits, round(size, 1), paint, link and link.key, decorations)
            self._styles[key] = self._styles.setdefault((style, id(paint.fill)), style)
        return self._styles[key]

    def _inset(self, kind: Kind, glyphs: list[Glyph], line: Line) -> Inset:
        left, right = min(g.left for g in glyphs), max(g.right for g in glyphs)
        angle = glyphs[0].run.angle
        bars = [bar for bar in line.bars if left < bar.box.upright(angle).centre < right]
        return Inset(kind, glyphs, bars, left, right, line.y, self._style(glyphs[0], line))

    def _frame(self, lines: Sequence[Line], pieces: Sequence[Piece], is_reversed: bool) -> Frame:
        first = lines[0]
        angle = first.glyphs[0].run.angle
        glyphs = [
            glyph
            for line in lines
            for part in (line.glyphs, line.marker, line.leader, line.doubles)
            for glyph in part
        ]
        marker = self._inset(Kind.FORMULA, first.marker, first) if first.marker else None
        if first.bullet:
            left, _, right, _ = first.bullet.box.upright(angle)
            style = self._style(first.glyphs[0], first)
            marker = Inset(Kind.FORMULA, (), [first.bullet], left, right, first.y, style)
        drawings: list[Drawing] = [each for line in lines for each in line.drawings]
        drawings += [each for p in (*pieces, marker) if isinstance(p, Inset) for each in p.drawings]
        pitches = [upper.y - lower.y for upper, lower in pairwise(lines)]
        links = {id(link): link for glyph in glyphs if (link := self._links.get(glyph))}
        spaces = [space for line in lines if (space := line.space)] if lines[1:] else []
        return Frame(
            page=self._page,
            angle=angle,
            box=Box.around(line.box for line in lines),
            baseline=first.y,
            pitch=median(pitches) if pitches else _USUAL_PITCH * first.size,
            size=first.size,
            lines=[line.box for line in lines],
            is_right_to_left=is_reversed,
            stretch=(max(spaces) - min(spaces)) / first.size if spaces[1:] else None,
            marker=marker,
            leader=lines[-1].leader,
            glyphs=array("I", sorted(glyph.serial for glyph in glyphs)),
            drawings=drawings,
            links=list(links.values()),
            mcids=list(dict.fromkeys(g.run.mcid for g in glyphs if g.run.mcid is not None)),
        )


def _unify_families(paragraph: Paragraph) -> None:
    """A font that only supplies another script's letters, or a few signs, is no change of style."""
    is_mixed = _OTHER_SCRIPT.search(paragraph.text) is not None
    usual = paragraph.style.font
    for index, piece in enumerate(paragraph.pieces):
        font = piece.style.font
        if (
            isinstance(piece, Span)
            and font.family != usual.family
            and (is_mixed or not any(map(str.isalpha, piece.text)))
        ):
            font = replace(usual, is_bold=font.is_bold, is_italic=font.is_italic)
            paragraph.pieces[index] = Span(piece.text, replace(piece.style, font=font))


def _continued(before: Style, style: Style) -> Style:
    if before is style:
        return style
    same_face = (before.font.is_bold, before.font.is_italic) == (
        style.font.is_bold,
        style.font.is_italic,
    )
    return replace(style, font=before.font, size=before.size) if same_face else style
