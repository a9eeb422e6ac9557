"""Tells whether a frame's text is flush left, flush right, centred or justified."""

from collections import Counter
from collections.abc import Sequence

from dragoman.formats.pdf.geometry import Box
from dragoman.formats.pdf.paragraph import Align, Frame

_FLUSH = 0.12  # ems by which edges may differ
_CENTRED = 0.3  # more, since some programs centre a line with the space at its end
_EVEN, _STRETCHED = 0.004, 0.06  # ems by which the spaces of its lines differ


def alignment(
    frame: Frame, column: Sequence[Sequence[Box]], walls: Box | None, margins: Box
) -> Align:
    """`column` holds the text above and the text below, each from the nearest on."""
    start = Align.RIGHT if frame.is_right_to_left else Align.LEFT
    box, em = frame.box, frame.size
    possible = _shared_edges(frame.lines, em)
    if len(frame.lines) > 1:
        if _is_justified(frame, [other for half in column for other in half], start):
            return Align.JUSTIFY
        if Align.CENTRE not in possible:
            # Two long lines that end level are more likely an indented paragraph.
            is_sure = len(frame.lines) > 2 or box.width < 15 * em
            return possible.pop() if len(possible) == 1 and is_sure else start
        if len(possible) == 1:
            return Align.CENTRE
    if frame.marker or frame.leader:
        return start
    others = [other for half in column for other in half if abs(other.width - box.width) > em]
    flush = sum(start in _shared_edges([box, other], em / 2) for other in others)
    is_at_the_margin = start in _shared_edges([box, margins], em)
    text = Box.around([box, *others])  # a book's text lies to one side of the page
    axes = [
        margins.centre,
        *[text.centre] * (text.width > max(0.8 * margins.width, box.width + 4 * em)),
    ]
    is_on_the_axis = any(abs(box.centre - x) < _FLUSH * em for x in axes) and not is_at_the_margin
    adjacent = (other for other in others if other.touches(box.grown(0, 0.6 * em)))
    is_in_a_block = any(start in _shared_edges([box, other], em / 2) for other in adjacent)
    if is_on_the_axis and flush < 3 and not (walls or is_in_a_block):
        return Align.CENTRE
    if (flush > 1 or (flush and is_at_the_margin)) and start in possible and not walls:
        return start
    votes = Counter(
        align
        for half in column
        for other in half[:2]
        if abs(other.width - box.width) > 2 * _CENTRED * em
        for align in _shared_edges([box, other], em) & possible
    )
    if walls and abs(box.centre - walls.centre) < _FLUSH * em and votes[start] < 2:
        return Align.CENTRE
    if votes:
        return max(votes, key=lambda align: (votes[align], align is start, align.value))
    left, _, right, _ = walls or margins
    before, after = box.left - left, right - box.right
    if abs(before - after) < (1 if walls else 2) * em < before + after:
        return (
            Align.CENTRE
            if walls or box.width < 0.8 * margins.width or start not in possible
            else start
        )
    if min(before, after) < em < abs(before - after):
        return Align.LEFT if before < after else Align.RIGHT
    return start


def _is_justified(frame: Frame, column: Sequence[Box], start: Align) -> bool:
    """The first line may be indented, and the last is short."""
    lines, em = frame.lines, frame.size
    end = Align.LEFT if start is Align.RIGHT else Align.RIGHT
    if start not in _shared_edges(lines[1:], em):
        return False
    if {start, end} <= _shared_edges(lines, em / 2) and frame.box.width > 12 * em:
        return True
    if frame.stretch is not None and frame.stretch < _EVEN and len(lines) < 6:
        return False  # its lines end level by chance
    witnesses = lines[:-1]
    if len(lines) == 2:
        if (frame.stretch or 0.0) > _STRETCHED and end in _shared_edges([lines[0], frame.box], em):
            return True
        longer = (
            box
            for box in column
            if box.height > 2.8 * em and abs(box.width - frame.box.width) < 3 * em
        )
        witnesses = [
            lines[0],
            *[box for box in longer if end in _shared_edges([lines[0], box], em / 2)][:1],
        ]
    # Not the frame's own edge, since TeX lets a line jut out rather than stretch it too far.
    usual = sorted(witnesses, key=lambda line: line.right if end is Align.RIGHT else -line.left)[
        len(witnesses) // 2
    ]
    reach = [line for line in witnesses if end in _shared_edges([line, usual], em / 2)]
    return len(reach) > max(0.6 * len(witnesses), 1)


def _shared_edges(boxes: Sequence[Box], em: float) -> set[Align]:
    edges = {
        Align.LEFT: ([box.left for box in boxes], _FLUSH),
        Align.RIGHT: ([box.right for box in boxes], _FLUSH),
        Align.CENTRE: ([box.centre for box in boxes], _CENTRED),
    }
    return {align for align, (xs, most) in edges.items() if max(xs) - min(xs) < most * em}
