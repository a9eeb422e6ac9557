"""Sets apart what is drawn with a line but is not its text: bullets, numbers, dots, underlines."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import regex

from dragoman.formats.pdf.content.page import Drawing, Glyph, Paint
from dragoman.formats.pdf.geometry import Box, BoxIndex
from dragoman.formats.pdf.layout.line import SAME_BASELINE, Line
from dragoman.formats.pdf.layout.prose import ends_a_sentence
from dragoman.formats.pdf.limits import take_steps
from dragoman.formats.pdf.paragraph import Decoration
from dragoman.formats.pdf.setting.bidi import is_right_to_left

_BULLET = regex.compile(r"[•◦▪▫■□●○‣⁃∙·\p{So}\p{InGeometricShapes}\p{InDingbats}\ufffd]")
_DASH = re.compile(r"[-–—*∗o§>+]")
_NUMBER = re.compile(
    r"[(\[.]?(\d{1,3}(\.\d{1,3}){0,5}|[A-Z](\.\d+)+|[a-zA-Z]|[ivxIVX]{1,5})[.)\]]?"
)
_ORDINAL = re.compile(r"\d{1,2}[.)] ")
_LEADER = regex.compile(r"(?r)[.·…․]{4,}")
_PAGE_NUMBER = re.compile(r"[\divxlc]{0,6}", re.IGNORECASE)
_FARTHEST_MARKER = 3.6  # ems before its text


def set_apart(lines: Sequence[Line], drawings: BoxIndex[Drawing]) -> list[Line]:
    """Moves markers and leaders out of the lines' glyphs. A page number becomes its own line."""
    result: list[Line] = []
    # Where the lines that begin with "1." or "2)" have that end.
    numbered = Counter(
        round(each.words[0][-1].right) for each in lines if _ORDINAL.match(each.text)
    )
    for index, line in enumerate(lines):
        starts_its_row = index < 2 or not _share_a_baseline(lines[index - 2], line)
        if result and _is_marker_of(result[-1], line, drawings, starts_its_row):
            marker = result.pop()
            line.marker, line.doubles = marker.glyphs, line.doubles + marker.doubles
        is_continued = bool(result) and _continues(result[-1], line)
        parts = _split_leader(line, result[-1] if result else None)
        if line in parts and not (line.marker or is_continued):
            is_listed = _ORDINAL.match(line.text) and numbered[round(line.words[0][-1].right)] > 1
            _split_marker(line, bool(is_listed or line.leader))
        result += parts
    for line in result:
        if line.has_letters:
            _find_shapes(line, drawings)
    return result


def _share_a_baseline(one: Line, other: Line) -> bool:
    return abs(one.y - other.y) < 2 * SAME_BASELINE * other.size


def _continues(upper: Line, line: Line) -> bool:
    """Whether a justified sentence runs on into the line, so that a number there is no marker."""
    em = line.size
    is_flush = max(abs(upper.left - line.left), abs(upper.right - line.right)) < 0.05 * em
    is_next = 0 < upper.y - line.y < 1.7 * em and not upper.leader
    is_numbered = line.text[:1].isdigit() and not _LEADER.search(line.text.replace(" ", ""))
    return is_flush and is_next and is_numbered and not ends_a_sentence(upper.text)


def _is_marker_of(marker: Line, line: Line, drawings: BoxIndex[Drawing], is_first: bool) -> bool:
    between = Box(min(marker.right, line.right), line.y, max(marker.left, line.left), line.y)
    if marker.marker or not _share_a_baseline(marker, line) or not line.has_letters:
        return False
    if (marker.left > line.left) != is_right_to_left(line.text):
        return False
    if not 0 < between.width < _FARTHEST_MARKER * line.size:
        return False
    if any(box.width < between.width for box, _ in drawings.touching(between)):
        return False
    text = marker.text
    is_number = _NUMBER.fullmatch(text) and not text.isalpha() and is_first
    return bool(_BULLET.fullmatch(text) or _DASH.fullmatch(text) or is_number)


def _split_marker(line: Line, is_listed: bool) -> None:
    is_reversed = is_right_to_left(line.text)
    words = line.words[:: -1 if is_reversed else 1]
    first = words[0]
    if not is_reversed and _is_raised(first[0], line):  # a footnote's number
        first = first[: next((i for i, g in enumerate(first) if not _is_raised(g, line)), None)]
    elif (
        not is_reversed and _BULLET.fullmatch(first[0].text) and first[0].run.font.traits.is_symbol
    ):
        first = first[:1]
    elif len(words) == 1 or not _is_marker(first, words, line, is_listed):
        return
    rest = line.glyphs[: -len(first)] if is_reversed else line.glyphs[len(first) :]
    if any(glyph.text.isalpha() for glyph in rest):
        line.marker, line.glyphs = first, rest
        rest[0].follows_space = False
        line.measure()


def _is_raised(glyph: Glyph, line: Line) -> bool:
    return glyph.y > line.y + 0.15 * line.size and glyph.run.size < 0.9 * line.size


def _is_marker(first: list[Glyph], words: list[list[Glyph]], line: Line, is_listed: bool) -> bool:
    text = "".join(glyph.text for glyph in first)
    if _BULLET.fullmatch(text):
        return text not in "©®°"
    gaps = [max(b[0].left - a[-1].right, a[0].left - b[-1].right) for a, b in pairwise(words)]
    usual = min(gaps[1:], default=0.3 * line.size)
    is_set_off = is_listed or gaps[0] > max(0.42 * line.size, 1.3 * usual)
    return is_set_off and bool(
        _DASH.fullmatch(text) or (_NUMBER.fullmatch(text) and not text.isalpha())
    )


def _split_leader(line: Line, previous: Line | None) -> list[Line]:
    spelt = "".join(glyph.text[:1] or " " for glyph in line.glyphs)
    dots = _LEADER.search(spelt)
    if not dots or not _PAGE_NUMBER.fullmatch(spelt[dots.end() :]):
        return [line]
    before, leader, after = (line.glyphs[a:b] for a, b in pairwise([0, *dots.span(), None]))
    page_number = [Line(after)] if after else []
    if before and leader[-1].right - leader[0].left > 2 * line.size:
        line.glyphs, line.leader = before, leader
        line.measure()
        return [line, *page_number]
    if not before and previous and _share_a_baseline(previous, line) and previous.right < line.left:
        previous.leader += leader
        return page_number
    return [line]


def _find_shapes(line: Line, drawings: BoxIndex[Drawing]) -> None:
    em = line.size
    for box, drawing in drawings.touching(line.box.grown(2.5 * em, 0.35 * em)):
        bottom, top = (box.bottom - line.y) / em, (box.top - line.y) / em
        is_icon = min(box.width, box.height) > 0.15 * em and max(box.width, box.height) < 2 * em
        line.begins_an_item |= is_icon and box.right < line.left and bottom < 0.3 < top
        if not drawing.path or not drawing.paint:
            continue
        if box.right < line.left and -0.2 < bottom < top < 0.8:
            is_round = 0.15 * em < box.width < 0.62 * em and 0.7 < box.width / box.height < 1.4
            if is_round and not line.marker:
                line.bullet = drawing
            continue
        take_steps(len(line.glyphs) / 5)
        covered = [g for g in line.glyphs if box.left < (g.left + g.right) / 2 < box.right]
        if not covered and box.height < 0.1 * em and -0.2 < bottom < 0.05:
            _read_underscore(line, box, drawing)
        if not covered or box.left < line.left - 0.4 * em or box.right > line.right + 0.6 * em:
            continue
        is_thin = box.height < 0.15 * em
        in_formula = (g.run.font.traits.is_math or abs(g.y - line.y) > 0.15 * em for g in covered)
        if is_thin and bottom > 0 and (any if bottom > 0.5 else all)(in_formula):
            line.bars.append(drawing)
            continue
        overhangs = (covered[0].left - box.left) / em, (box.right - covered[-1].right) / em
        lowest = -0.6 if max(map(abs, overhangs)) < 0.03 else -0.33
        is_line = is_thin and lowest < bottom < 0.45 and not _runs_on(box, line, drawings)
        is_highlight = drawing.paint.stroke is None and -0.6 < bottom < 0 and 0.55 < top < 1.2
        if (is_line or is_highlight) and all(-0.1 < each < 0.45 for each in overhangs):
            paint = drawing.paint
            fill = Paint(paint.fill or paint.stroke, None, 0.0, paint.opacity, paint.layer)
            decoration = Decoration(round(bottom, 2), round(top, 2), fill)
            line.drawings.append(drawing)
            for glyph in covered:
                line.decorations[glyph] = (*line.decorations.get(glyph, ()), decoration)


def _read_underscore(line: Line, box: Box, drawing: Drawing) -> None:
    """TeX draws one as a rule."""
    for before, after in pairwise(line.glyphs):
        is_between = before.right <= box.centre <= after.left
        fills_the_gap = after.left - before.right < min(box.width + 0.2 * line.size, line.size)
        fonts = (before.run.font.traits, after.run.font.traits)
        if not (is_between and fills_the_gap) or any(font.is_math for font in fonts):
            continue
        after.follows_space = False
        if all(font.is_monospaced for font in fonts):
            line.bars.append(drawing)  # to move with the code
        else:
            after.text = "_" + after.text
            line.drawings.append(drawing)


def _runs_on(box: Box, line: Line, drawings: BoxIndex[Drawing]) -> bool:
    """Whether a thin shape is one dash of a rule, or one side of a frame."""
    level = Box(line.left, box.bottom, line.right, box.top).grown(line.size, 0)
    is_dash = box.width < 0.5 * line.size
    return any(
        (other.height < 0.15 * line.size and is_dash and other != box)
        or (other.width < 0.15 * line.size < other.height and other.touches(box))
        for other, _ in drawings.touching(level)
    )
