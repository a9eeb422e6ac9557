"""Reads SubRip subtitles into cues."""

import re
from collections.abc import Iterator, Sequence

from dragoman.common.pairs import Pair
from dragoman.common.turns import checkpoint
from dragoman.errors import InputError
from dragoman.formats.subtitles.cue_tags import Tag, with_roles
from dragoman.formats.subtitles.cues import Cue, group_cues, join_cues
from dragoman.formats.text_document import TextDocument, TextUnit
from dragoman.text.core.content import Break, Markup
from dragoman.text.options import TextOptions

_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]++")
_TIME = r"(\d{1,3}):(\d\d?):(\d\d?)(?:[,.:]\d{1,3})?"
_TIMING = re.compile(rf"[ \t\ufeff]*+{_TIME}[ \t]*+-{{1,2}}>[ \t]*+{_TIME}")
_TAG = re.compile(r"(</?[A-Za-z][^<>\r\n]*+>|\{/?[bius]\}|\{(?:\\|[Yy]:)[^{}\r\n]*+\})")
_TAG_NAME = re.compile(r"[<{](?P<slash>/?)(?P<name>\w++)(?!:)")


def read_srt(text: str, options: TextOptions, languages: Pair) -> TextDocument:
    cues = [
        Cue(header, *times, with_roles([*_pieces(body)], options.max_depth))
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


def _pieces(body: str) -> Iterator[str | Tag]:
    for index, piece in enumerate(_TAG.split(body)):
        if index % 2 == 0:
            yield from [piece] if piece else ()
        elif not (tag := _TAG_NAME.match(piece)):
            yield Tag(piece)
        else:
            name = tag["name"].lower()
            yield Tag(piece, closes=name) if tag["slash"] else Tag(piece, opens=name)
