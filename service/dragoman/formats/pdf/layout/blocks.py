"""Gathers lines into blocks: each a paragraph, heading, item or cell, within one column.

A line runs on into the one below if it was wrapped, that is, if the next word had no room on it.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from dragoman.formats.pdf.content.page import Drawing
from dragoman.formats.pdf.geometry import Box, BoxIndex
from dragoman.formats.pdf.layout import prose
from dragoman.formats.pdf.layout.line import SAME_BASELINE, Line
from dragoman.formats.pdf.setting.bidi import is_right_to_left

# Distances are in ems.
_WIDEST_PITCH = 2.6  # double spacing
_WIDEST_USUAL_PITCH = 1.65
_INDENT = 0.6
_ALIGNED = 0.15
_UNSPACED_WORD = 4.0
_PROSE_WIDTH = 8.0
_PROSE_WORDS = 4  # on a line


@dataclass(frozen=True)
class _Row:
    """A line, with x growing in the direction in which it is read."""

    line: Line
    text: str
    start: float
    end: float
    first_word: float  # its width
    limits: tuple[float, float]  # of the free space around it
    is_beside_a_picture: bool
    rank: int  # in the order of drawing
    block: int | None
    is_in_a_row: bool  # of a table


def find_blocks(
    lines: Sequence[Line], drawings: BoxIndex[Drawing], margins: Box, blocks: Mapping[int, int]
) -> list[list[Line]]:
    """`blocks` holds the structure element of each marked-content identifier."""
    index = BoxIndex((line.core, line) for line in lines)
    ranks = {line: rank for rank, line in enumerate(lines)}
    found: list[list[Line]] = []
    for column in _columns(lines, index, drawings):
        if len(column) == 1:
            found.append(column)
            continue
        is_reversed = is_right_to_left(" ".join(line.text for line in column))
        rows = []
        for line in column:
            left, right, is_beside = _free_space(line, index, drawings, margins)
            text = line.text[::-1] if is_reversed else line.text
            share = len(next(iter(prose.words_of(text)), "")) / len(text.partition(" ")[0] or " ")
            word = line.words[-is_reversed]
            start, end = (-line.right, -line.left) if is_reversed else (line.left, line.right)
            limits = (-right, -left) if is_reversed else (left, right)
            block = blocks.get(mcid) if (mcid := line.glyphs[0].run.mcid) is not None else None
            width = share * (word[-1].right - word[0].left)
            width = max(width, _UNSPACED_WORD * line.size) if prose.hides_word_ends(text) else width
            place = (ranks[line], block, _is_in_a_row(lines, ranks[line]))
            rows.append(_Row(line, text, start, end, width, limits, is_beside, *place))
        first = 0
        for at in range(1, len(rows) + 1):
            if at == len(rows) or not _runs_on(rows, at, is_second=at - first == 1):
                found.append(column[first:at])
                first = at
    return found


def _is_in_a_row(lines: Sequence[Line], rank: int) -> bool:
    """Whether a short cell was drawn beside it, just before or after. A line's number is none."""
    line = lines[rank]
    return any(
        abs(other.y - line.y) < SAME_BASELINE * line.size
        and len(other.words) < _PROSE_WORDS
        and not other.text.isdigit()
        for other in (*lines[rank - 1 : rank], *lines[rank + 1 : rank + 2])
    )


def _columns(
    lines: Sequence[Line], index: BoxIndex[Line], drawings: BoxIndex[Drawing]
) -> Iterator[list[Line]]:
    """Lines of one size, each directly under the last."""
    below = {line: _neighbour(line, index, -1) for line in lines if line.has_letters}
    following = {
        line: lower
        for line, lower in below.items()
        if lower
        and any(map(str.isalnum, lower.text))
        and _neighbour(lower, index, 1) is line
        and not _is_ruled_off(line, lower, drawings)
    }
    followers = set(following.values())
    for line in lines:
        if line not in followers:
            column = [line]
            while column[-1] in following:
                column.append(following[column[-1]])
            yield column


def _neighbour(line: Line, index: BoxIndex[Line], direction: int) -> Line | None:
    em = line.size
    near, far = line.y + direction * 0.7 * em, line.y + direction * _WIDEST_PITCH * em
    area = Box(line.left, min(near, far), line.right, max(near, far))
    found = [each for _, each in index.touching(area) if (each.y - near) * direction >= 0]
    nearest = min((abs(each.y - line.y) for each in found), default=0.0)
    row = [each for each in found if abs(each.y - line.y) < nearest + 0.5 * em]
    alike = [each for each in row if abs(each.size - em) < 0.06 * em]
    if direction < 0 and len(alike) > 1 and len(prose.words_of(line.text)) > 2 * _PROSE_WORDS:
        # The rest of its sentence may share a line with a button or a caption.
        flush = (each for each in alike if abs(each.left - line.left) < _ALIGNED * em)
        alike = [each for each in flush if prose.begins_small(each.text)]
    return alike[0] if len(alike) == 1 else None


def _is_ruled_off(upper: Line, lower: Line, drawings: BoxIndex[Drawing]) -> bool:
    left, right = max(upper.left, lower.left), min(upper.right, lower.right)
    between = Box(left, lower.core.top, right, upper.y)
    own = {*upper.drawings, *upper.bars, *lower.drawings, *lower.bars}
    return any(
        drawing.is_rule and box.width > box.height and drawing not in own
        for box, drawing in drawings.touching(between)
    )


def _free_space(
    line: Line, lines: BoxIndex[Line], drawings: BoxIndex[Drawing], margins: Box
) -> tuple[float, float, bool]:
    """How far the line could have reached to each side, and whether a picture is beside it."""
    band = line.core._replace(left=margins.left, right=margins.right)
    left, right, is_beside = margins.left, margins.right, False
    own = {line, line.bullet, *line.drawings}
    for box, thing in (*lines.touching(band), *drawings.touching(band)):
        is_wall = isinstance(thing, Drawing) and (thing.is_rule or box.contains(line.core))
        padding = line.size * (0.5 if is_wall else 1.2)
        if thing in own:
            continue
        if box.contains(line.core):
            left, right = max(left, box.left + padding), min(right, box.right - padding)
        elif box.left >= line.right:
            right = min(right, box.left - padding)
        elif box.right <= line.left:
            left = max(left, box.right + padding)
            is_beside |= not is_wall and line.left - box.right < 3 * line.size < 1.5 * box.height
    return left, right, is_beside


def _runs_on(rows: Sequence[_Row], at: int, *, is_second: bool) -> bool:
    """Whether the row at `at` continues the one above it."""
    upper, lower = rows[at - 1], rows[at]
    if lower.line.marker or upper.line.leader:
        return False
    around = rows[max(at - 5, 0) : at + 4]
    is_full, is_forced = _fullness(upper, lower, around)
    share = (upper.end - upper.start) / max(*(row.end - row.start for row in around), 1.0)
    starts = sorted(r.start for r in around if abs(r.end - upper.end) < 0.08 * upper.line.size)
    is_justified = (
        len(starts) > 2
        and min(b - a for a, b in pairwise(starts)) < 0.08 * upper.line.size  # not flush right
        and upper.end - upper.start > _PROSE_WIDTH * upper.line.size
    )
    is_prose = is_justified or len(prose.words_of(upper.text)) >= _PROSE_WORDS
    is_drawn_next = lower.rank == upper.rank + 1  # unlike the cells of a table's column
    is_unfinished = not prose.ends_a_sentence(upper.text)
    is_caseless = prose.begins_caseless(lower.text) or prose.begins_caseless(upper.text[-1])
    reads_on = is_unfinished and (
        prose.begins_small(lower.text)
        or prose.ends_in_mid_phrase(upper.text)
        or (is_caseless and is_prose and is_drawn_next and (is_full or share > 0.85))
    )
    is_wrapped_prose = is_full and is_prose and reads_on
    # An icon, or a part of one, may also stand beside the middle of a paragraph.
    is_within = is_justified or (is_wrapped_prose and is_forced and upper.text[-1] not in ",;")
    if lower.line.begins_an_item and not is_within:
        return False
    if prose.is_labelled(upper.text) and prose.is_labelled(lower.text) and not is_justified:
        return False
    if _is_code(lower.line) != _is_code(upper.line) and not (is_justified or is_forced):
        return False
    if upper.block is not None and lower.block is not None:
        # Some programs tag each line as a paragraph.
        is_one = is_wrapped_prose and prose.begins_small(lower.text)
        return (is_full or reads_on) if upper.block == lower.block else is_one
    if not _is_evenly_spaced(rows, at, reads_on and is_prose) or _is_indented(
        rows, at, is_second, reads_on
    ):
        return False
    if upper.is_in_a_row and lower.is_in_a_row and not (is_drawn_next or is_justified):
        return False
    if _looks(upper.line).isdisjoint(_looks(lower.line)) and not is_wrapped_prose:
        return False
    if reads_on and (is_prose or is_drawn_next):
        return is_full or (is_prose and is_drawn_next and share > 0.65)
    # The longest of some separate lines looks full too, so look for signs of wrapping nearby.
    wrapped = sum(
        (prose.begins_small(second.text) or prose.begins_caseless(second.text))
        and not prose.ends_a_sentence(first.text)
        and _fullness(first, second, around)[0]
        for first, second in pairwise(around)
    )
    is_in_prose = is_prose and (
        wrapped > 1 or (is_drawn_next and (is_justified or (wrapped > 0 and is_unfinished)))
    )
    is_completed = is_prose and is_unfinished and prose.has_a_full_stop(lower.text)
    return is_full and (is_in_prose or (is_drawn_next and (is_forced or is_completed)))


def _fullness(upper: _Row, lower: _Row, around: Sequence[_Row]) -> tuple[bool, bool]:
    """Whether the next word had no room within the block's edges, and none in the free space."""
    em = upper.line.size
    needed = lower.first_word + 0.3 * em
    before = upper.start - max(upper.limits[0], lower.limits[0])
    after = min(upper.limits[1], lower.limits[1]) - upper.end
    to_start = min(before, upper.start - min(row.start for row in around))
    to_end = min(after, max(row.end for row in around) - upper.end)
    if abs(upper.start - lower.start) > _ALIGNED * em:
        if abs(upper.start + upper.end - lower.start - lower.end) < 2 * _ALIGNED * em:
            return to_start + to_end < needed, 2 * min(before, after) < needed
        if abs(upper.end - lower.end) < _ALIGNED * em and upper.start - lower.start > 0:
            return to_start < needed + 3 * em, min(before, after + 3 * em) < needed
    return to_end < needed, after < needed


def _is_evenly_spaced(rows: Sequence[_Row], at: int, reads_on: bool) -> bool:
    em, pitch = rows[at].line.size, rows[at - 1].line.y - rows[at].line.y
    pairs = (rows[start : start + 2] for start in (at - 2, at) if 0 <= start < len(rows) - 1)
    others = [upper.line.y - lower.line.y for upper, lower in pairs]
    if others and pitch > min(others) * (1.35 if reads_on else 1.12):
        return False
    return reads_on or pitch < _WIDEST_USUAL_PITCH * em or bool(others)


def _is_indented(rows: Sequence[_Row], at: int, is_second: bool, reads_on: bool) -> bool:
    """Whether the row at `at` begins elsewhere than a paragraph's further line would."""
    upper, lower = rows[at - 1], rows[at]
    em, shift = lower.line.size, lower.start - upper.start
    if upper.is_beside_a_picture != lower.is_beside_a_picture:
        return False
    if abs(shift) < _INDENT * em:  # a paragraph of one line is indented as the next one is
        following = rows[min(at + 1, len(rows) - 1)]
        is_outdented = _INDENT * em < lower.start - following.start < 4 * em
        is_new = is_second and prose.ends_a_sentence(upper.text)
        return is_new and is_outdented and not lower.is_beside_a_picture
    if abs(upper.start + upper.end - lower.start - lower.end) < 2 * _ALIGNED * em:
        return False
    if abs(upper.end - lower.end) < _ALIGNED * em and reads_on:
        return False
    if not is_second or abs(shift) > 8 * em:
        return True
    # A first line is indented or hangs, unless it is the end of a paragraph from another column.
    returns = at + 1 < len(rows) and abs(rows[at + 1].start - upper.start) < _ALIGNED * em
    return shift > 0 and returns and prose.ends_a_sentence(upper.text)


def _is_code(line: Line) -> bool:
    return all(glyph.run.font.traits.is_monospaced for glyph in line.glyphs)


def _looks(line: Line) -> set[tuple[object, ...]]:
    runs = {id(glyph.run): glyph.run for glyph in line.glyphs if glyph.text.isalnum()}.values()
    return {(run.font.traits.is_bold, run.font.traits.is_italic, run.paint.fill) for run in runs}
