"""Joins the parts of a paragraph that runs on into the next column or page."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from dragoman.formats.pdf.layout import prose
from dragoman.formats.pdf.layout.hyphens import join_lines
from dragoman.formats.pdf.limits import take_steps
from dragoman.formats.pdf.paragraph import Align, Frame, Paragraph

_CAPTION = re.compile(r"[^\W\d_]+\.? ?[\dIVX]+(\.\d+)? ?[.:–—]")  # "Table 2:", in any language
_ABBREVIATION = re.compile(r"\b\w{1,3}\.$")
_MOST_SKIPPED = 300  # cells, notes and captions between a paragraph's two parts
_MOST_FRAMES = 12  # of a paragraph; fitting takes time with their square
_NARROWEST_COLUMN = 9.0  # ems
_LONGEST_WORD = 7.0
_DISPLAY_GAP = 2.2  # between a displayed formula and the text that it belongs to


def join_continued(parts: Sequence[Paragraph]) -> list[Paragraph]:
    running = _running_text([part for part in parts if not part.stays])
    body = [part for part in parts if part not in running]
    owners: dict[Paragraph, Paragraph] = {}  # of the parts that were joined to an earlier one
    for index, part in enumerate(body):
        if not part.stays and _is_cut_off(part.frames[-1]):
            rest = _continuation(part, body[index + 1 : index + _MOST_SKIPPED])
            if rest and rest not in owners and len(owners.get(part, part).frames) < _MOST_FRAMES:
                owner = owners[rest] = owners.get(part, part)
                join_lines(owner.pieces, rest.pieces)
                owner.frames += rest.frames
                owner.rare_glyphs |= rest.rare_glyphs
    return [part for part in parts if not part.stays and part not in owners]


def _running_text(parts: Sequence[Paragraph]) -> set[Paragraph]:
    """Headers and footers: short text that recurs at one height, but for its numbers."""
    keys = {
        part: (re.sub(r"\d+", "", part.text), round(frame.baseline))
        for part in parts
        if len((frame := part.frames[0]).lines) == 1 and not prose.ends_a_sentence(part.text)
    }
    pages = Counter(key for key, _ in {(key, part.frames[0].page) for part, key in keys.items()})
    return {part for part, key in keys.items() if pages[key] > 1}


def _is_cut_off(frame: Frame) -> bool:
    """Whether its last line is as full as a wrapped one."""
    last, em = frame.lines[-1], frame.size
    if frame.align is Align.CENTRE or frame.leader or last.width < _NARROWEST_COLUMN * em:
        return False
    slack = last.left - frame.left if frame.is_right_to_left else frame.right - last.right
    return slack < _LONGEST_WORD * em


def _continuation(paragraph: Paragraph, following: Iterable[Paragraph]) -> Paragraph | None:
    """The next text of its kind, if that begins as the rest of a sentence would."""
    frame, text = paragraph.frames[-1], paragraph.text
    is_finished = prose.ends_a_sentence(text)
    likeliest: Paragraph | None = None  # it begins with a capital, as a caption might too
    for other, is_past_a_heading in _of_its_kind(paragraph, following):
        start = other.frames[0]
        if not _is_in_a_later_column(frame, start):
            break
        if frame.block is not None and start.block == frame.block:
            return other
        if start.marker or start.indent > 0.5 * start.size:
            break
        is_as_wide = abs(start.room.width - frame.room.width) < 0.25 * frame.room.width
        if prose.begins_small(other.text) and (is_as_wide or len(start.lines) == 1):
            return other if not is_finished or _ABBREVIATION.search(text[-5:]) else None
        is_prose = len(frame.lines) > 1 or frame.room.width > 15 * frame.size
        is_ruled_out = (
            is_finished or is_past_a_heading or frame.is_walled or frame.block is not None
        )
        if likeliest or is_ruled_out or not (is_as_wide and is_prose):
            break
        likeliest = other
    return likeliest


def _of_its_kind(
    paragraph: Paragraph, following: Iterable[Paragraph]
) -> Iterator[tuple[Paragraph, bool]]:
    """Skips notes, captions, cells and headings, and says whether a heading has gone by.

    It ends at a formula or listing that adjoins either part, since no text may move across that.
    """
    frame, font = paragraph.frames[-1], paragraph.style.font
    is_past_a_heading = False
    previous = paragraph
    for other in following:
        take_steps(5)
        start, text = other.frames[0], other.text
        if start.page > frame.page + 1 or (other.stays and _adjoins(frame, start)):
            return
        is_after_a_display = previous.stays and _adjoins(previous.frames[0], start)
        if (previous := other).stays:
            continue
        is_alike = (
            abs(start.size - frame.size) < 0.03 * frame.size
            and (start.angle, start.is_walled) == (frame.angle, frame.is_walled)
            and any(piece.style.font == font for piece in other.pieces)
            and not _CAPTION.match(text)
        )
        is_label = len(start.lines) == 1 and not prose.ends_a_sentence(text)
        is_a_last_line = prose.begins_small(text) and not start.is_anchored
        if (is_alike and (is_a_last_line or not is_label)) or (
            frame.block is not None and start.block == frame.block
        ):
            if is_after_a_display:
                return
            yield other, is_past_a_heading
        elif start.size > 0.97 * frame.size and not start.is_anchored:
            is_larger = start.size > 1.03 * frame.size
            is_past_a_heading |= is_larger or other.style.font.is_bold > font.is_bold


def _adjoins(upper: Frame, lower: Frame) -> bool:
    reach = upper.room.grown(0, _DISPLAY_GAP * max(upper.size, lower.size))
    is_above = upper.page == lower.page and upper.box.top > lower.box.top
    return is_above and reach.touches(lower.room)


def _is_in_a_later_column(frame: Frame, start: Frame) -> bool:
    if start.page != frame.page:
        return True
    before, after = (start, frame) if frame.is_right_to_left else (frame, start)
    # The cells of a table's row begin level, and its rows are drawn from the top down.
    is_in_a_row = abs(start.box.top - frame.box.top) < 2 * frame.size and len(frame.lines) < 5
    # But a cell's last line is never stretched.
    is_in_a_row &= not (
        frame.align is Align.JUSTIFY and frame.lines[-1].width > 0.99 * frame.box.width
    )
    is_drawn_later = start.glyphs[0] > frame.glyphs[0] or len(frame.lines) > 3
    is_beside = before.box.right < after.box.left
    return is_beside and is_drawn_later and not (is_in_a_row or frame.is_walled)
