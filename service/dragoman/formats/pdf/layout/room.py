"""Gives each frame its share of the free space to its sides. No two shares overlap."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from statistics import median_high

from dragoman.formats.pdf.geometry import Box, BoxIndex
from dragoman.formats.pdf.layout.alignment import alignment
from dragoman.formats.pdf.paragraph import Align, Frame

# Distances are in ems.
_PADDING = 0.35  # inside a cell
_GAP = 0.75  # to other text, or to a picture
_RAGGED = 5.0  # by which a paragraph's longest line may fall short of its column's edge
_NEAR = 7.0  # within which a paragraph above or below tells the column of a single line
_BESIDE = 3.0  # within which a small thing belongs to the text


class Fixed(Enum):
    """What stays where it is."""

    TEXT = auto()
    RULE = auto()
    SHAPE = auto()  # or a picture, or a form's field


Thing = Frame | Fixed


@dataclass
class _Side:
    """The nearest thing to one side of a frame."""

    gap: float
    thing: Thing | None = None  # None for the page's edge

    def offer(self, gap: float, thing: Thing) -> None:
        # A cell's neighbour may be shaded right up to the rule between them.
        if gap < self.gap + (thing is Fixed.RULE) - (
            self.thing is Fixed.RULE and thing is Fixed.SHAPE
        ):
            self.gap, self.thing = max(min(gap, self.gap), 0.0), thing


def share_width(frames: Sequence[Frame], things: BoxIndex[Thing], page: Box, margins: Box) -> None:
    prose = [frame.box for frame in frames if frame.lines[2:] and frame.box.width > 12 * frame.size]
    sides = {frame: _look_around(frame, things, page, prose) for frame in frames}
    pitches = {
        round(f.size): f.pitch for f in sorted(frames, key=lambda f: len(f.lines)) if f.lines[1:]
    }
    columns = {frame: _column(frame, things, page) for frame in frames}
    for frame, (left, right) in sides.items():
        outer = frame.outer
        frame.is_walled = left.thing is right.thing is Fixed.RULE and (
            left.gap + outer.width + right.gap < 0.95 * page.width
        )
        walls = outer._replace(left=outer.left - left.gap, right=outer.right + right.gap)
        if len(frame.lines) == 1 and not frame.is_walled:
            frame.pitch = pitches.get(round(frame.size), frame.pitch)
        column = [[box for box, _ in half] for half in columns[frame]]
        frame.align = alignment(frame, column, walls if frame.is_walled else None, margins)
    for frame, (left, right) in sides.items():
        edges = _column_edges(frame, columns[frame], _within_rules(frame, things, margins))
        _widen(frame, left, right, edges)
        if len(frame.lines) == 1 and not (frame.is_walled or frame.marker):
            # A label that lines up with nothing belongs to a figure.
            others = [margins, *(box for half in columns[frame] for box, _ in half[:3])]
            own = frame.box
            gaps = (min(abs(b.left - own.left), abs(b.right - own.right)) for b in others)
            frame.can_mirror &= min(gaps) < 2 * frame.size


def _look_around(
    frame: Frame, things: BoxIndex[Thing], page: Box, prose: Sequence[Box]
) -> tuple[_Side, _Side]:
    outer, em = frame.outer, frame.size
    body = outer.grown(-0.3 * min(em, outer.width), -0.2 * em)
    left, right = _Side(outer.left - page.left), _Side(page.right - outer.right)
    cutouts = []
    for box, thing in things.touching(body._replace(left=page.left, right=page.right)):
        if thing is frame:
            continue
        if box.right <= body.left or box.left >= body.right:
            is_left = box.right <= body.left
            gap = outer.left - box.right if is_left else box.left - outer.right
            (left if is_left else right).offer(gap, thing)
            is_attached = thing is Fixed.SHAPE and gap < _BESIDE * em and box.height < 4 * em
            frame.can_mirror &= not (is_attached and is_left != frame.is_right_to_left)
            is_in_a_row = _is_in_its_row(frame, box, thing, prose)
            frame.is_anchored |= is_attached or is_in_a_row
            frame.is_cell |= is_in_a_row and len(frame.lines) < 3
        elif not any(box.touches(line.grown(-0.3 * em, -0.2 * em)) for line in frame.lines):
            cutouts.append(box)
        elif thing is Fixed.SHAPE and box.left <= body.left and box.right >= body.right:
            left.offer(outer.left - box.left, Fixed.RULE)  # a background
            right.offer(box.right - outer.right, Fixed.RULE)
        else:
            frame.is_anchored = True
            frame.is_beneath |= isinstance(thing, Frame) and frame.size > 2 * thing.size
    frame.cutouts = [box for box in cutouts if box.height > 0.3 * em] if frame.lines[1:] else []
    frame.is_anchored |= bool(frame.leader or frame.cutouts)
    frame.can_mirror &= not frame.leader
    return left, right


def _is_in_its_row(frame: Frame, box: Box, thing: Thing, prose: Sequence[Box]) -> bool:
    """Whether text beside a frame begins level with it, and not in another column of the page."""
    if thing is not Fixed.TEXT and not isinstance(thing, Frame):
        return False
    if abs(box.top - frame.box.top) > 0.4 * frame.size:
        return False
    if isinstance(thing, Frame) and thing.marker and frame.marker:
        return False  # two lists side by side
    first, second = sorted((box, frame.box))
    gap = (first.right - frame.size, second.left + frame.size)
    ends = [each.right for each in prose if gap[0] < each.right < gap[1]]
    return not (ends and any(min(ends) < each.left < gap[1] for each in prose))


def _column(frame: Frame, things: BoxIndex[Thing], page: Box) -> list[list[tuple[Box, Thing]]]:
    """The text above the frame and that below it, each from the nearest on."""
    box = frame.box
    strip = things.touching(box._replace(bottom=page.bottom, top=page.top))
    texts: list[tuple[Box, Thing]] = [
        (thing.box if isinstance(thing, Frame) else other, thing)
        for other, thing in strip
        if thing is not frame and (thing is Fixed.TEXT or isinstance(thing, Frame))
    ]
    above = sorted((each for each in texts if each[0].top > box.top), key=lambda e: e[0].bottom)
    below = sorted((each for each in texts if each[0].top < box.top), key=lambda e: -e[0].top)
    return [above[:30], below[:30]]


def _within_rules(frame: Frame, things: BoxIndex[Thing], margins: Box) -> Box:
    """The margins, or the ends of the rules above and below, as in a table without sides."""
    box = frame.box
    near = things.touching(box.grown(0, 2.5 * frame.size))
    rules = [
        b
        for b, thing in near
        if thing is Fixed.RULE and b.left < box.centre < b.right and b.width > box.width
    ]
    is_between = any(b.top > box.top for b in rules) and any(b.top < box.top for b in rules)
    return margins.clipped(Box.around(rules)) if is_between else margins


def _column_edges(
    frame: Frame, column: Sequence[Sequence[tuple[Box, Thing]]], margins: Box
) -> tuple[float, float]:
    """Those of the running text around the frame, or else the page's margins."""
    own, em = frame.box, frame.size
    indent = em * (1 if frame.align is Align.CENTRE else _RAGGED)
    wrapped = [
        [
            box
            for box, other in half
            if isinstance(other, Frame) and other.lines[1:] and not other.is_walled
            if box.width > 12 * other.size
            and box.left - indent < own.left
            and own.right < box.right + em
        ]
        for half in column
    ]
    if frame.align is Align.JUSTIFY:
        return own.left, own.right
    if len(frame.lines) > 1:
        reach = own.grown(_RAGGED * em, 0)
        alike = [box for half in wrapped for box in half if box.right < reach.right]
        near_margins = [
            own._replace(left=x, right=x) for x in margins[::2] if reach.left < x < reach.right
        ]
        is_narrow = frame.is_walled or own.width < 12 * em
        edges = reach if is_narrow else Box.around([own, *(alike or near_margins)])
        return max(edges.left, margins.left), min(edges.right, margins.right)
    nearest = [half[0] for half in wrapped if half and own.grown(0, _NEAR * em).touches(half[0])]
    if frame.is_walled or not nearest:
        return margins.left, margins.right
    next_to = min(nearest, key=lambda box: max(box.bottom - own.top, own.bottom - box.top))
    alike = [box for half in wrapped for box in half if box.width < next_to.width + _RAGGED * em]
    edges = Box.around(box for box in alike if abs(box.centre - next_to.centre) < _RAGGED * em)
    return max(edges.left, margins.left), min(edges.right, margins.right)


def _widen(frame: Frame, left: _Side, right: _Side, edges: tuple[float, float]) -> None:
    box, em = frame.box, frame.size
    padding = min(max(min(left.gap, right.gap), 0.1 * em), _PADDING * em)

    def free(side: _Side, to_edge: float, towards_us: Align) -> float:
        space = side.gap - (padding if side.thing is Fixed.RULE else _GAP * em)
        if side.thing is Fixed.SHAPE:
            space = side.gap - min(_GAP, 0.3 * len(frame.lines)) * em
        if isinstance(side.thing, Frame) and side.thing.align in (towards_us, Align.CENTRE):
            space /= 2
        if isinstance(side.thing, Frame) and side.thing.lines[2:] and frame.lines[2:]:
            space = min(space, side.gap / 3)  # a gutter
        return max(min(space, to_edge), 0.0)

    to_left = free(left, box.left - edges[0], Align.LEFT)
    to_right = free(right, edges[1] - box.right, Align.RIGHT)
    if frame.align is Align.CENTRE:
        to_left = to_right = min(to_left, to_right)
    elif frame.align is Align.RIGHT:
        to_right = 0.0
    else:
        to_left = 0.0
    frame.left, frame.right = box.left - to_left, box.right + to_right
    if frame.align is Align.JUSTIFY and frame.lines[3:] and not frame.cutouts:
        frame.right = median_high(line.right for line in frame.lines[:-1])  # one may jut out
    if frame.leader:
        frame.right = max(frame.leader[-1].right - em, box.right)
    if frame.lines[1:] and frame.align is not Align.CENTRE and not frame.cutouts:
        first, second = frame.lines[:2]
        if frame.is_right_to_left and frame.align is not Align.LEFT:
            frame.indent = second.right - first.right
        elif frame.align is not Align.RIGHT:
            frame.indent = first.left - second.left
