"""Puts a page's paragraphs in reading order, and joins those that run on into the next column."""

import re
from collections.abc import Callable, Sequence
from typing import TypeVar

from dragoman.formats.pdf.geometry import Box
from dragoman.formats.pdf.layout import prose
from dragoman.formats.pdf.layout.hyphens import join_lines
from dragoman.formats.pdf.paragraph import Align, Frame, Paragraph

T = TypeVar("T")
_Placed = tuple[Box, T]

_CAPTION = re.compile(r"[^\W\d_]+\.? ?[\dIVX]+(\.\d+)? ?[.:–—]")  # "Table 2:", in any language
_MOST_CUTS = 12  # within each other
_MOST_SKIPPED = 300  # cells, notes and captions between a paragraph's two parts
_NARROWEST_COLUMN = 9.0  # ems
_LONGEST_WORD = 7.0


def in_reading_order(
    placed: Sequence[_Placed[T]], is_right_to_left: bool, cuts: int = 0
) -> list[T]:
    """Cuts the page into bands, and neighbouring bands that share a gutter into columns."""
    if len(placed) < 2 or cuts == _MOST_CUTS:
        return [item for _, item in sorted(placed, key=lambda each: (-each[0].top, each[0].left))]
    parts = _columns(placed)[:: -1 if is_right_to_left else 1]
    if len(parts) == 1:
        parts = []
        for band in _split(placed, lambda box: (-box.top, -box.bottom)):
            if parts and len(_columns(parts[-1])) > 1 and len(_columns([*parts[-1], *band])) > 1:
                parts[-1] += band
            else:
                parts.append(band)
    cuts = cuts + 1 if len(parts) > 1 else _MOST_CUTS
    return [item for part in parts for item in in_reading_order(part, is_right_to_left, cuts)]


def _columns(placed: Sequence[_Placed[T]]) -> list[list[_Placed[T]]]:
    return _split(placed, lambda box: (box.left, box.right))


def _split(
    placed: Sequence[_Placed[T]], extent: Callable[[Box], tuple[float, float]]
) -> list[list[_Placed[T]]]:
    parts: list[list[_Placed[T]]] = []
    reached = -float("inf")
    for each in sorted(placed, key=lambda each: extent(each[0])):
        start, end = extent(each[0])
        if start > reached:
            parts.append([])
        parts[-1].append(each)
        reached = max(reached, end)
    return parts


def join_continued(parts: Sequence[Paragraph | None]) -> list[Paragraph]:
    """None stands for a displayed formula or a listing, which no text may be moved across."""
    paragraphs: list[Paragraph] = []
    joined: set[Paragraph] = set()
    owners: dict[Paragraph, Paragraph] = {}
    for index, part in enumerate(parts):
        if part is None:
            continue
        if part not in joined:
            paragraphs.append(part)
        if not _is_cut_off(part):
            continue
        rest = _continuation(part, parts[index + 1 : index + _MOST_SKIPPED])
        if rest and rest not in joined:
            owner = owners[rest] = owners.get(part, part)
            joined.add(rest)
            join_lines(owner.pieces, rest.pieces)
            owner.frames += rest.frames
            owner.rare_glyphs |= rest.rare_glyphs
    return paragraphs


def _is_cut_off(paragraph: Paragraph) -> bool:
    """Whether its last line is as full as a wrapped one."""
    frame = paragraph.frames[-1]
    last, em = frame.lines[-1], frame.size
    if frame.align is Align.CENTRE or frame.leader or last.width < _NARROWEST_COLUMN * em:
        return False
    slack = last.left - frame.left if frame.is_right_to_left else frame.right - last.right
    return slack < _LONGEST_WORD * em


def _continuation(paragraph: Paragraph, following: Sequence[Paragraph | None]) -> Paragraph | None:
    frame, style = paragraph.frames[-1], paragraph.style
    is_finished = prose.ends_a_sentence(paragraph.text)
    is_past_a_heading = False
    likeliest: Paragraph | None = None
    for other in following:
        if other is None or other.frames[0].page > frame.page + 1:
            break
        start, text = other.frames[0], other.text
        if frame.block is not None and start.block == frame.block:
            return other if _is_in_a_later_column(frame, start) else None
        if abs(start.size - frame.size) > 0.03 * frame.size or start.angle != frame.angle:
            is_past_a_heading |= start.size > frame.size and start.page == frame.page
            continue
        is_alike = any(piece.style.font.family == style.font.family for piece in other.pieces)
        if not is_alike or start.is_walled != frame.is_walled or _CAPTION.match(text):
            continue
        is_label = len(start.lines) == 1 and not prose.ends_a_sentence(text)  # a header, a cell
        if is_label and not (
            prose.begins_small(text) and start.box.left == start.left and not start.is_anchored
        ):
            is_past_a_heading |= other.style.font.is_bold and not style.font.is_bold
            continue
        if (
            not _is_in_a_later_column(frame, start)
            or start.marker
            or start.indent > 0.5 * start.size
        ):
            break
        is_as_wide = abs(start.room.width - frame.room.width) < 0.25 * frame.room.width
        if prose.begins_small(text) and (is_as_wide or len(start.lines) == 1):
            return other
        if likeliest or frame.block is not None or frame.is_walled:
            break
        if (
            is_as_wide
            and not (is_finished or is_past_a_heading)
            and (frame.lines[1:] or frame.room.width > 15 * frame.size)
        ):
            likeliest = other
        else:
            break
    return likeliest


def _is_in_a_later_column(frame: Frame, start: Frame) -> bool:
    if start.page != frame.page:
        return True
    is_beside = (
        start.box.right < frame.box.left
        if frame.is_right_to_left
        else start.box.left > frame.box.right
    )
    # The cells of a table's row begin level, and its rows are drawn from the top down.
    is_in_a_row = abs(start.box.top - frame.box.top) < 2 * frame.size and len(frame.lines) < 5
    is_drawn_later = start.glyphs[0] > frame.glyphs[0] or len(frame.lines) > 3
    return is_beside and is_drawn_later and not (is_in_a_row or frame.is_walled)
