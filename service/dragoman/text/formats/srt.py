"""Reads SubRip subtitles. A cue's number and timing are a line break within the running text."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from dragoman.errors import InputError
from dragoman.text.core.document import Document
from dragoman.text.core.passages import Break, Mark, Markup, Passage, Role
from dragoman.text.formats.tree import markup
from dragoman.text.options import TextOptions

_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]++")
_TIME = r"(\d{1,3}):(\d\d?):(\d\d?)(?:[,.:]\d{1,3})?"
_TIMING = re.compile(rf"[ \t\ufeff]*+{_TIME}[ \t]*+-{{1,2}}>[ \t]*+{_TIME}")
_TAG = re.compile(r"(</?[A-Za-z][^<>\r\n]*+>|\{\\[^{}\r\n]*+\})")
_TAG_NAME = re.compile(r"</?(\w*)")
_ELLIPSES = ("...", "…")
_LONGEST_PAUSE = 4  # seconds; after a longer one, a new sentence begins


@dataclass
class _Cue:
    header: str  # everything since the previous cue's text
    start: int  # seconds
    end: int
    lines: list[str] = field(default_factory=list)


def read_srt(text: str, options: TextOptions) -> Document:
    nodes: list[str | Mark] = []
    previous = None
    for cue in _read_cues(text):
        body = "".join(cue.lines)
        runs_on = (
            previous is not None
            and cue.start - previous.start >= 0
            and (cue.start - previous.end <= _LONGEST_PAUSE)
        )
        header = cue.header
        if runs_on:
            header, body = _take_ellipses(nodes, header, body)
        nodes.append(markup(Role.SPACE, header, Break.LOOSE if runs_on and body else Break.HARD))
        nodes += _read_text(body, options.max_depth)
        previous = cue if body else None
    passage = Passage(nodes, [Markup(text)], line_end=Break.LOOSE)
    return Document([passage], [passage])


def _read_cues(text: str) -> list[_Cue]:
    """Cuts a file into cues. As players do, it accepts missing numbers and blank lines."""
    lines = _LINE.findall(text)
    timings = [_TIMING.match(line) for line in lines]
    if text.strip() and not any(timings):
        raise InputError("this is not SRT: no line is a timing like 00:00:01,000 --> 00:00:02,500")
    cues: list[_Cue] = []
    header: list[str] = []
    times = (0, 0)
    for line, timing, next_timing in zip(lines, timings, [*timings[1:], None], strict=False):
        if timing:
            times = _seconds(timing.groups()[:3]), _seconds(timing.groups()[3:])
        if timing or line.isspace() or (next_timing and line.strip().isdigit()):
            header.append(line)
            continue
        if header or not cues:
            cues.append(_Cue("".join(header), *times))
            header = []
        cues[-1].lines.append(line)
    cues.append(_Cue("".join(header), *times))
    for cue, following in pairwise(cues):
        words = cue.lines[-1].rstrip()
        following.header = cue.lines[-1][len(words) :] + following.header
        cue.lines[-1] = words
    return cues


def _seconds(parts: Sequence[str]) -> int:
    hours, minutes, seconds = map(int, parts)
    return 3600 * hours + 60 * minutes + seconds


def _take_ellipses(nodes: list[str | Mark], header: str, body: str) -> tuple[str, str]:
    """Moves dots that only say "continued in the next cue" into the header, as markup."""
    last = nodes[-1]
    if not isinstance(last, str) or not last.endswith(_ELLIPSES):
        return header, body
    before, after = last.rstrip(".…"), body.lstrip(".…")
    if not before.strip() or not after.lstrip()[:1].islower():
        return header, body
    nodes[-1] = before
    return last[len(before) :] + header + body[: len(body) - len(after)], after


def _read_text(body: str, max_depth: int) -> Iterator[str | Mark]:
    """Reads a cue's text. Tags around whole lines stay there, and others follow their words."""
    pieces = _TAG.split(body)  # text, tag, text, ...
    roles = dict.fromkeys(range(1, len(pieces), 2), Role.AFTER)
    starts_line = _at_line_edge(pieces)
    ends_line = _at_line_edge([piece[::-1] for piece in reversed(pieces)])[::-1]
    opened: list[tuple[str, int]] = []
    for index in roles:
        tag = pieces[index]
        name = match[1].lower() if (match := _TAG_NAME.match(tag)) else ""
        if starts_line[index] or ends_line[index]:
            roles[index] = Role.SPACE
        if tag.startswith("</") and opened and opened[-1][0] == name:
            start = opened.pop()[1]
            if not (starts_line[start] and ends_line[index]):
                roles[start], roles[index] = Role.OPEN, Role.CLOSE
        elif name and not tag.startswith("</"):
            opened.append((name, index))
            if len(opened) > max_depth:
                raise InputError(f"the markup is nested more than {max_depth} deep")
    for index, piece in enumerate(pieces):
        if piece:
            yield markup(roles[index], piece) if index % 2 else piece


def _at_line_edge(pieces: Sequence[str]) -> list[bool]:
    """For each piece, whether only tags lie between the start of its line and itself."""
    result = []
    at_edge = True
    for index, piece in enumerate(pieces):
        result.append(at_edge)
        if index % 2 == 0 and (text := piece.rstrip(" \t")):
            at_edge = text[-1] in "\r\n"
    return result
