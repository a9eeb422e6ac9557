"""The tags within a cue: which follow their words, which stay with a line, and in what order."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from dragoman.errors import InputError
from dragoman.text.core.content import Break, Content, Mark, Markup, Role, marks_of, markup, merged


@dataclass(frozen=True)
class Tag:
    raw: str
    opens: str | None = None  # the name of what it turns on
    closes: str | None = None  # "*" closes whatever is open
    role: Role | None = None  # if it does not depend on where the tag stands
    strength: Break = Break.SPACE

    @property
    def style(self) -> str:
        return self.opens or self.closes or ""


def with_roles(pieces: Sequence[str | Tag], max_depth: int | None = None) -> list[str | Mark]:
    """Turn a cue's tags into marks. A pair follows its words, unless it is around whole lines."""
    starts_line = list(_at_line_edge(pieces, -1))
    ends_line = list(_at_line_edge(pieces[::-1], 0))[::-1]
    roles: dict[int, Role] = {}
    opened: list[tuple[str, int]] = []
    for index, tag in enumerate(pieces):
        if isinstance(tag, str):
            continue
        at_edge = starts_line[index] or ends_line[index]
        roles[index] = tag.role or (Role.SPACE if at_edge else Role.BEFORE)
        if opened and tag.closes in (opened[-1][0], "*"):
            start = opened.pop()[1]
            if not (starts_line[start] and ends_line[index]):
                roles[start], roles[index] = Role.OPEN, Role.CLOSE
        elif tag.opens:
            opened.append((tag.opens, index))
            if max_depth and len(opened) > max_depth:
                raise InputError(f"the markup is nested more than {max_depth} deep")
    return [
        piece
        if isinstance(piece, str)
        else Mark(roles[index], (Markup(piece.raw),), piece.strength, style=piece.style)
        for index, piece in enumerate(pieces)
    ]


def _at_line_edge(pieces: Sequence[str | Tag], near_end: int) -> Iterator[bool]:
    """For each piece, whether only tags lie between it and the last line end that was passed."""
    at_edge = True
    for piece in pieces:
        yield at_edge
        if isinstance(piece, Tag):
            at_edge = (
                at_edge and piece.role not in (Role.ICON, Role.OBJECT)
            ) or piece.strength >= Break.WRAP
        elif text := piece.strip(" \t"):
            at_edge = text[near_end] in "\r\n"


def in_order(source: Content, translation: Content) -> Content:
    """Put unpaired tags back in order. Each holds until the next, and may not pass a line end."""
    waiting: deque[tuple[int, Mark]] = deque()  # each with the number of breaks before it
    breaks = 0
    for mark in marks_of(source):
        breaks += mark.role is Role.SPACE
        if mark.role is Role.BEFORE:
            waiting.append((breaks, mark))
    nodes: list[str | Mark] = []
    passed = places = 0  # the breaks so far, and the places of tags that are still to be filled
    for node in translation:
        role = node.role if isinstance(node, Mark) else None
        while role is Role.SPACE and waiting and waiting[0][0] <= passed:
            nodes.append(waiting.popleft()[1])
            places -= 1
        passed += role is Role.SPACE
        places += role is Role.BEFORE
        nodes += [] if role is Role.BEFORE else [node]
        while places > 0 and waiting and waiting[0][0] <= passed:
            nodes.append(waiting.popleft()[1])
            places -= 1
    return nodes + [mark for _, mark in waiting]


def spread(source: Sequence[str | Tag], translation: str) -> Content:
    """Put each tag as far into the translation as it was into the source."""
    words = "".join(piece for piece in source if isinstance(piece, str))
    spaces = [space.start() for space in re.finditer(" ", translation)]
    nodes: list[str | Mark] = []
    offset = position = 0
    for is_text, group in groupby(source, lambda piece: isinstance(piece, str)):
        run = list(group)
        if is_text:
            offset += sum(len(piece) for piece in run if isinstance(piece, str))
            continue
        at = round(offset * len(translation) / len(words))
        after_space, before_space = words[offset - 1 : offset] == " ", words[offset:][:1] == " "
        if spaces and 0 < offset < len(words) and (after_space or before_space):
            at = min(spaces, key=lambda space: abs(space - at)) + after_space
        at = max(at, position)
        tags = "".join(tag.raw for tag in run if isinstance(tag, Tag))
        nodes += [translation[position:at], markup(Role.AFTER, tags)]
        position = at
    return merged([*nodes, translation[position:]])
