"""Reads SubRip subtitles into cues."""

import re
from collections.abc import Iterator, Sequence

from dragoman.common.pairs import Pair
from dragoman.common.turns import checkpoint
from dragoman.errors import InputError
from dragoman.formats.subtitles.cues import Cue, group_cues, join_cues
from dragoman.formats.text_document import TextDocument, TextUnit
from dragoman.text.core.content import Break, Mark, Markup, Role, markup
from dragoman.text.options import TextOptions

_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]++")
_TIME = r"(\d{1,3}):(\d\d?):(\d\d?)(?:[,.:]\d{1,3})?"
_TIMING = re.compile(rf"[ \t\ufeff]*+{_TIME}[ \t]*+-{{1,2}}>[ \t]*+{_TIME}")
_TAG = re.compile(r"(</?[A-Za-z][^<>\r\n]*+>|\{/?[bius]\}|\{(?:\\|[Yy]:)[^{}\r\n]*+\})")
_TAG_NAME = re.compile(r"[<{](?P<slash>/?)(?P<name>\w++)(?!:)")


def read_srt(text: str, options: TextOptions, languages: Pair) -> TextDocument:
    cues = [
        Cue(header, *times, [*_read_text(body, options.max_depth)])
        for header, times, body in _cut_into_cues(text)
    ]
    nodes = [node for group in group_cues(cues) for node in join_cues(group)]
    unit = TextUnit(nodes, original=[Markup(text)], line_end=Break.LOOSE)
    return TextDocument([unit], [unit])


def _cut_into_cues(text: str) -> Iterator[tuple[str, tuple[int, int], str]]:
    """Each cue's header, times and text. As players do, it accepts missing numbers and gaps."""
    lines = _LINE.findall(text)
    timings = [_TIMING.match(line) for line in lines]
    if text.strip() and not any(timings):
        raise InputError("this is not SRT: no line is a timing like 00:00:01,000 --> 00:00:02,500")
    header: list[str] = []
    body: list[str] = []
    times = (0, 0)
    for line, timing, next_timing in zip(lines, timings, [*timings[1:], None], strict=False):
        checkpoint()
        if not (timing or line.isspace() or (next_timing and line.strip().isdigit())):
            body.append(line)
            continue
        if body:
            words = "".join(body).rstrip()
            yield "".join(header), times, words
            header, body = ["".join(body)[len(words) :]], []
        if timing:
            times = _seconds(timing.groups()[:3]), _seconds(timing.groups()[3:])
        header.append(line)
    yield "".join(header), times, "".join(body)


def _seconds(parts: Sequence[str]) -> int:
    hours, minutes, seconds = map(int, parts)
    return 3600 * hours + 60 * minutes + seconds


def _read_text(body: str, max_depth: int) -> Iterator[str | Mark]:
    """Reads a cue's text. Tags around whole lines stay there, and others follow their words."""
    pieces = _TAG.split(body)  # text, tag, text, ...
    roles = dict.fromkeys(range(1, len(pieces), 2), Role.AFTER)
    starts_line = _at_line_edge(pieces)
    ends_line = _at_line_edge([piece[::-1] for piece in reversed(pieces)])[::-1]
    opened: list[tuple[str, int]] = []
    for index in roles:
        tag = pieces[index]
        match = _TAG_NAME.match(tag)
        name, closes = (match["name"].lower(), bool(match["slash"])) if match else ("", False)
        if starts_line[index] or ends_line[index]:
            roles[index] = Role.SPACE
        if closes and opened and opened[-1][0] == name:
            start = opened.pop()[1]
            if not (starts_line[start] and ends_line[index]):
                roles[start], roles[index] = Role.OPEN, Role.CLOSE
        elif name and not closes:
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
