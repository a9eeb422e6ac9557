"""Gathers the frames that follow each other down a column, and finds the height they may take."""

from collections.abc import Sequence

from dragoman.formats.pdf.geometry import Box, BoxIndex
from dragoman.formats.pdf.layout.room import Fixed, Thing
from dragoman.formats.pdf.paragraph import Align, Frame, Stack

# Distances are in ems.
_FARTHEST = 2.6  # between the frames of a stack
_OVERLAP = 0.25  # by which boxes may overlap while their letters do not
_ACCENTS = 0.25  # what they take above a frame's box
_PADDING = 0.08


def find_stacks(
    frames: Sequence[Frame], fixed: Sequence[tuple[Box, Thing]], margins: Box
) -> list[Stack]:
    things = BoxIndex([*fixed, *((frame.room, frame) for frame in frames)])
    stacks: list[Stack] = []
    ending_in: dict[Thing, Stack] = {}
    for frame in sorted(frames, key=lambda each: -each.box.top):
        box = frame.room
        above = things.touching(box._replace(bottom=box.top, top=box.top + _FARTHEST * frame.size))
        candidates = (ending_in[thing] for _, thing in above if thing in ending_in)
        stack = next((each for each in candidates if _can_join(each, frame, things)), None)
        if stack:
            del ending_in[stack.frames[-1]]
            stack.frames.append(frame)
        else:
            stacks.append(stack := Stack([frame]))
        ending_in[frame] = stack
    rooms = BoxIndex[Thing]([*fixed, *((stack.room, stack.frames[0]) for stack in stacks)])
    for stack in stacks:
        _find_height(stack, rooms, margins)
    return stacks


def in_its_own_box(frame: Frame) -> Stack:
    """For slanting text: a watermark, or a chart's label. What is free around it is not known."""
    frame.left, frame.right, frame.align = frame.box.left, frame.box.right, Align.CENTRE
    frame.is_beneath = True
    room = frame.box.grown(0, _ACCENTS * frame.size)
    return Stack([frame], room.top, room.bottom, is_centred=True)


def _can_join(stack: Stack, frame: Frame, things: BoxIndex[Thing]) -> bool:
    """Whether the frame can move, and nothing else lies in the space that they would share."""
    last = stack.frames[-1]
    if frame.is_anchored or last.cutouts or last.box.bottom < frame.box.top - 0.5 * frame.size:
        return False
    shared = Box.around([stack.room, frame.room]).grown(-0.5, -_OVERLAP * frame.size)
    members = {*stack.frames, frame}
    return all(
        thing in members or (thing is Fixed.SHAPE and box.contains(shared))
        for box, thing in things.touching(shared)
    )


def _find_height(stack: Stack, things: BoxIndex[Thing], margins: Box) -> None:
    room, em = stack.room, stack.frames[-1].size
    body = room.grown(-min(0.3 * em, room.width / 4), -_OVERLAP * em)
    # The gap to the nearest thing above and below, and whether that is a wall.
    above, below = (float("inf"), False), (max(room.bottom - margins.bottom, 0.0) + em, False)
    for box, thing in things.touching(
        body._replace(bottom=margins.bottom - em, top=margins.top + em)
    ):
        if thing is stack.frames[0]:
            continue
        if box.bottom >= body.top:
            above = min(above, (box.bottom - room.top, thing is Fixed.RULE))
        elif box.top <= body.bottom:
            below = min(below, (room.bottom - box.top, thing is Fixed.RULE))
        elif box in stack.frames[0].cutouts:
            continue
        elif thing is Fixed.SHAPE and box.bottom <= body.bottom and box.top >= body.top:
            above = min(above, (box.top - room.top, True))  # a background
            below = min(below, (room.bottom - box.bottom, True))
    (up, is_wall_above), (down, is_wall_below) = above, below
    is_cell = is_wall_above and is_wall_below and up + down < 6 * em
    for frame in stack.frames:
        frame.is_cell |= frame.is_walled or (is_cell and len(stack.frames) < 3)
    stack.is_centred = is_cell and abs(up - down) < 0.4 * em
    rise = up - _PADDING * em if is_cell and len(stack.frames) < 5 else min(up / 2, _ACCENTS * em)
    kept = min(down / 3, 0.3 * em) if is_wall_above and is_wall_below else min(down / 2, em)
    stack.ceiling = room.top + max(rise, 0.0)
    stack.floor = room.bottom - max(down - kept, 0.0)
