"""Finds one page's paragraphs and stacks, and says what on it cannot be read."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from dragoman.formats.pdf import limits
from dragoman.formats.pdf.content.page import Drawing, Glyph, Page
from dragoman.formats.pdf.content.source_fonts import UNMAPPED
from dragoman.formats.pdf.geometry import Box, BoxIndex
from dragoman.formats.pdf.layout import formulas
from dragoman.formats.pdf.layout.annotations import links_of, place_links, solid_annotations
from dragoman.formats.pdf.layout.blocks import find_blocks
from dragoman.formats.pdf.layout.line import Line
from dragoman.formats.pdf.layout.lines import find_lines
from dragoman.formats.pdf.layout.markers import set_apart
from dragoman.formats.pdf.layout.pieces import BlockReader
from dragoman.formats.pdf.layout.reading_order import in_reading_order
from dragoman.formats.pdf.layout.room import Fixed, Thing, share_width
from dragoman.formats.pdf.layout.stacks import find_stacks, in_its_own_box
from dragoman.formats.pdf.layout.visibility import is_scan, shown_drawings, shown_glyphs
from dragoman.formats.pdf.paragraph import Paragraph, Span, Stack

_MOST_UNMAPPED = 0.15  # of a block's glyphs; so few are symbols, and move with the text
_PAGE_NUMBER = re.compile(r"\W*([ivxl]+|[IVXL]+)\W*")
_WORD_OR_SIGN = re.compile(r"[^\W\d_]|=")
_LONGEST_LABEL = 12  # characters; what is longer and not translated is a formula or code
_WIDEST_MARGIN = 0.12  # of the page


@dataclass
class PageLayout:
    parts: list[Paragraph] = field(default_factory=list)
    stacks: list[Stack] = field(default_factory=list)
    is_scan: bool = False
    has_unmapped_text: bool = False


def lay_out(page: Page, source: Any, blocks: Mapping[int, int]) -> PageLayout:
    """`source` is the page's dictionary, and `blocks` is what its structure says."""
    shown = shown_glyphs(page)
    layout = PageLayout(is_scan=is_scan(page, shown))
    by_angle: defaultdict[float, list[Glyph]] = defaultdict(list)
    for glyph in shown:
        by_angle[glyph.run.angle].append(glyph)
    lines, drawings = {}, {}
    shapes = [*shown_drawings(page), *(Drawing(box, 0) for box in solid_annotations(source))]
    for angle, glyphs in by_angle.items():
        drawings[angle] = BoxIndex((each.box.upright(angle), each) for each in shapes)
        found = find_lines(glyphs, drawings[angle])
        limits.take_steps(len(shapes))
        lines[angle] = set_apart(found, drawings[angle])
    for angle in sorted(by_angle, key=lambda each: -len(by_angle[each])):
        turned = [
            line.box.upright(angle - other)
            for other in lines
            if other != angle and (other - angle) % 90 == 0  # not a watermark
            for line in lines[other]
        ]
        fixed: list[tuple[Box, Thing]] = [(box, Fixed.TEXT) for box in turned]
        _add_direction(layout, page, source, blocks, lines[angle], drawings[angle], fixed)
    return layout


def _add_direction(
    layout: PageLayout,
    page: Page,
    source: Any,
    tags: Mapping[int, int],
    lines: Sequence[Line],
    drawings: BoxIndex[Drawing],
    fixed: list[tuple[Box, Thing]],
) -> None:
    """Lays out the lines that run at one angle."""
    angle = lines[0].glyphs[0].run.angle
    paper = page.box.upright(angle)
    margins = _margins(lines, paper)
    blocks = find_blocks(lines, drawings, margins, tags)
    linked, pinned = place_links(links_of(source), blocks, angle)
    reader = BlockReader(page.number, linked, formulas.kept_fonts(lines))
    code = formulas.source_code(lines)
    placed: list[tuple[Box, Paragraph]] = []
    unmapped = list(map(_is_unmapped, blocks))
    layout.has_unmapped_text |= any(unmapped)
    read = [
        reader.read(block)
        if not is_unmapped and any(_WORD_OR_SIGN.search(line.text) for line in block)
        else None
        for block, is_unmapped in zip(blocks, unmapped, strict=True)
    ]
    displayed = formulas.displayed([each for each in read if each])
    for block, paragraph in zip(blocks, read, strict=True):
        if (
            paragraph
            and _has_words(paragraph)
            and paragraph not in displayed
            and not code.issuperset(block)
        ):
            frame = paragraph.frames[0]
            frame.is_anchored = not pinned.isdisjoint(block)
            frame.block = tags.get(frame.mcids[-1]) if frame.mcids else None
            placed.append((frame.box.grown(-min(frame.size, frame.box.width / 4), 0), paragraph))
            continue
        for line in block:
            glyphs = (*line.marker, *line.glyphs, *line.leader)
            fixed.append((Box.around(glyph.box for glyph in glyphs), Fixed.TEXT))
        if paragraph and len(paragraph.text) > _LONGEST_LABEL:
            frame = paragraph.frames[0]
            frame.left, frame.right = frame.box.left, frame.box.right
            placed.append((frame.box, Paragraph([], [frame], stays=True)))
    frames = [paragraph.frames[0] for _, paragraph in placed if not paragraph.stays]
    moving = {drawing for frame in frames for drawing in frame.drawings}
    staying = (each for each in drawings.touching(paper) if each[1] not in moving)
    fixed += [(box, Fixed.RULE if each.is_rule else Fixed.SHAPE) for box, each in staying]
    if angle % 90:
        layout.stacks += map(in_its_own_box, frames)
    else:
        share_width(frames, BoxIndex([*fixed, *((f.outer, f) for f in frames)]), paper, margins)
        layout.stacks += find_stacks(frames, fixed, margins)
    is_right_to_left = 2 * sum(frame.is_right_to_left for frame in frames) > len(frames)
    layout.parts += in_reading_order(placed, is_right_to_left)


def _margins(lines: Sequence[Line], paper: Box) -> Box:
    """The area for text: as far from the paper's edges as the text comes to the opposite ones."""
    text = Box.around(line.box for line in lines)
    left = min([text.left, *(line.marker[0].left for line in lines if line.marker)])
    across = min(left - paper.left, paper.right - text.right, _WIDEST_MARGIN * paper.width)
    down = min(text.bottom - paper.bottom, paper.top - text.top, _WIDEST_MARGIN * paper.height)
    return paper.grown(-across, -down)


def _is_unmapped(block: Sequence[Line]) -> bool:
    glyphs = [
        glyph
        for line in block
        for glyph in line.glyphs
        if not (glyph.run.font.traits.is_math or glyph.run.font.traits.is_symbol)
    ]
    return sum(glyph.text == UNMAPPED for glyph in glyphs) > max(_MOST_UNMAPPED * len(glyphs), 2)


def _has_words(paragraph: Paragraph) -> bool:
    words = " ".join(piece.text for piece in paragraph.pieces if isinstance(piece, Span))
    letters = sum(map(str.isalpha, words))
    return letters > words.isascii() and not _PAGE_NUMBER.fullmatch(words)
