"""Tells a gap between cells or columns from a space that justification has stretched."""

import re
from collections.abc import Sequence
from itertools import groupby, pairwise

from dragoman.formats.pdf.content.page import Drawing, Glyph
from dragoman.formats.pdf.geometry import Box, BoxIndex
from dragoman.formats.pdf.layout.line import SAME_BASELINE, Line

_AMOUNT = re.compile(r"[^\w.]{0,2}\d[\d.,]*\W?")
_WIDEST_SPACE = 4.0  # ems
_WIDEST_STRETCH = 8.0  # in a line of two long words


def cut_at_rules(line: Line, drawings: BoxIndex[Drawing]) -> list[Line]:
    core = line.core
    walls = [
        box.centre
        for box, _ in drawings.touching(core)
        if box.width < 0.3 * line.size and box.bottom <= core.bottom and box.top >= core.top
    ]
    cuts = [
        index
        for index, (before, after) in enumerate(pairwise(line.glyphs), 1)
        if (before.run.clip is not after.run.clip and _is_clipped_between(before, after))
        or (
            walls
            and after.left - before.right > 0.05 * line.size
            and any(before.right - 0.5 <= wall <= after.left + 0.5 for wall in walls)
        )
    ]
    return line.cut(cuts)


def _is_clipped_between(before: Glyph, after: Glyph) -> bool:
    """Whether a spreadsheet has cut off a cell's text where the next begins."""
    first, second = (each.run.clip.upright(each.run.angle) for each in (before, after))
    is_cut = before.left < first.right < after.right and after.serial > before.serial + 1
    return first != second and (is_cut or before.left < first.right <= second.left + 1)


def cut_at_gutters(lines: list[Line]) -> list[Line]:
    """Cuts a line at a narrower gap, where the rows above or below it have one too."""
    index = BoxIndex((line.core, line) for line in lines)
    result = []
    for line in lines:
        em, glyphs = line.size, line.glyphs
        gaps = {
            at: Box(glyphs[at - 1].right, line.y, glyph.left, line.y)
            for at, glyph in enumerate(glyphs)
            if glyph.follows_space
        }
        widths = [gap.width for gap in gaps.values()]
        least = max(0.45 * em, 1.5 * min(widths) if len(widths) > 3 else 0.0)
        cuts = [
            at
            for at, gap in gaps.items()
            if gap.width > least
            and (_is_gutter(gap, line, index) or _is_an_amount(glyphs[at : at + 20], line, index))
        ]
        result += line.cut(cuts)
    return result


def _is_an_amount(glyphs: Sequence[Glyph], line: Line, lines: BoxIndex[Line]) -> bool:
    """Whether the end of a line is a figure, flush right with others above or below it."""
    em, end = line.size, glyphs[-1].right
    if end < line.right or not _AMOUNT.fullmatch("".join(glyph.text for glyph in glyphs)):
        return False
    return any(
        abs(other.right - end) < 0.05 * em
        and abs(other.y - line.y) > 0.5 * em
        and not other.has_letters
        for _, other in lines.touching(Box(end, line.y, end, line.y).grown(em, 4 * em))
    )


def _is_gutter(gap: Box, line: Line, lines: BoxIndex[Line]) -> bool:
    em = line.size
    near = [other for _, other in lines.touching(gap.grown(2 * em, 4 * em)) if other is not line]
    for direction in (1, -1):
        rows = [other for other in near if direction * (other.y - line.y) > 0.5 * em]
        before = {round(other.y) for other in rows if other.right < gap.right}
        after = {round(other.y) for other in rows if other.left > gap.left}
        if len(before & after) > 1 and not any(
            o.left < gap.left and gap.right < o.right for o in rows
        ):
            return True
    return False


def join_stretched(lines: list[Line], drawings: BoxIndex[Drawing]) -> list[Line]:
    """Joins the parts of a line that justification or a quad has drawn far apart."""
    index = BoxIndex((line.core, line) for line in lines)
    ordered = sorted(lines, key=lambda line: line.glyphs[0].serial)
    rows = (list(row) for _, row in groupby(ordered, lambda line: round(line.y, 1)))
    justified = {part for row in rows if _is_justified(row, index, drawings) for part in row[1:]}
    result = ordered[:1]
    for before, after in pairwise(ordered):
        if after in justified or _is_a_space_between(before, after, index, drawings):
            after.glyphs[0].follows_space = True
            result[-1] = Line(
                result[-1].glyphs + after.glyphs, doubles=result[-1].doubles + after.doubles
            )
        else:
            result.append(after)
    return result


def _is_justified(row: list[Line], lines: BoxIndex[Line], drawings: BoxIndex[Drawing]) -> bool:
    """Whether all of a row's spaces are alike, and it is as wide as an unbroken line nearby."""
    if len(row) < 2:
        return False
    em, core = row[0].size, Box.around(line.core for line in row)
    words = [word for line in row for word in line.words]
    spaces = [following[0].left - word[-1].right for word, following in pairwise(words)]
    is_an_item = len(spaces) > 2 and not words[0][0].text.isalnum() and len(words[0]) == 1
    del spaces[:is_an_item]  # a bullet's space is not stretched
    if not 0.85 * max(spaces) < min(spaces) < _WIDEST_STRETCH * em:
        return False
    if any(box.width < 0.3 * em < box.height for box, _ in drawings.touching(core)):
        return False
    return any(
        abs(other.right - core.right) < 0.08 * em
        and abs(other.left - core.left) < (3 if len(spaces) > 1 else 0.08) * em
        and abs(other.size - em) < 0.03 * em
        for _, other in lines.touching(core.grown(0, 30 * em))
    )


def _is_a_space_between(
    before: Line, after: Line, lines: BoxIndex[Line], drawings: BoxIndex[Drawing]
) -> bool:
    em, gap = before.size, after.left - before.right
    is_in_line = abs(before.y - after.y) < SAME_BASELINE * em and abs(after.size - em) < 0.25 * em
    if not is_in_line or not 0 < gap < _WIDEST_SPACE * em:
        return False
    if not (before.has_letters or after.has_letters):
        return False
    hole = Box(before.right, before.y, after.left, before.y + 0.5 * em)
    if any(not box.contains(hole) for box, _ in drawings.touching(hole.grown(-0.1, -0.1))):
        return False
    near = [
        line
        for _, line in lines.touching(hole.grown(0.1 * em, 3 * em))
        if abs(line.y - before.y) > 0.5 * em and abs(line.size - em) < 0.25 * em
    ]
    if any(abs(line.left - after.left) < 0.03 * em for line in near):
        return False  # a column or a tab stop
    if _is_gutter(hole, before, lines) or _is_an_amount(after.glyphs, before, lines):
        return False
    is_crossed = any(line.left < hole.left and line.right > hole.right for line in near)
    spaces = [
        following[0].left - word[-1].right
        for line in (before, after)
        for word, following in pairwise(line.words)
    ]
    # TeX stretches the space after a sentence much faster than the others.
    is_after_a_sentence = before.glyphs[-1].text in ".?!:;," and len(spaces) > 1
    return is_crossed and (is_after_a_sentence or gap < max(1.3 * em, 2 * min(spaces, default=gap)))
