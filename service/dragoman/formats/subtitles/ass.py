"""Advanced SubStation Alpha subtitles (ASS), and the older SSA."""

import re
from collections.abc import Iterator

from dragoman.errors import InputError
from dragoman.formats.document import Document
from dragoman.formats.source_file import SourceFile
from dragoman.formats.splicing import Lines
from dragoman.formats.subtitles.cue_tags import Tag
from dragoman.formats.subtitles.cue_units import CueDocument, CueText
from dragoman.text.core.content import Break, Role

_LINE = re.compile(r"[^\r\n]++")
_SECTION = re.compile(r"\s*\[([\w+ ]+)\]\s*")
_EVENT = re.compile(r"\s*(Format|Dialogue)\s*:\s*", re.IGNORECASE)
_STANDARD_COLUMNS = "layer start end style name marginl marginr marginv effect text".split()  # noqa: SIM905
_TIME = re.compile(r"(\d{1,9}):(\d{1,2}):(\d{1,2}(?:\.\d{1,3})?)")
_BLOCK = r"\{[^{}]*+\}"
# A drawing runs from a block that sets `\p1` or more to one that sets `\p0`, or to the line's end.
_DRAWING = rf"(?=\{{[^{{}}]*?\\p[1-9])(?:(?!\{{[^{{}}]*?\\p0){_BLOCK}|[^{{]++)++(?:{_BLOCK})?"
_MARKUP = re.compile(rf"(?P<drawing>{_DRAWING})|(?P<block>{_BLOCK})|(?P<space>\\[Nnh])")
_KARAOKE = re.compile(r"\{[^{}]*?\\(?:[kK]|k[fo])\d")
_POSITIONED = re.compile(r"\{[^{}]*?\\(?:pos|move)\(")
_OVERRIDE = re.compile(r"\\(r|fn|[1-4]?[a-z]+)([^\\}]*)")
_STRENGTHS = {r"\N": Break.LOOSE, r"\n": Break.WRAP, r"\h": Break.SPACE}
_TOGGLES = ("b", "i", "u", "s")


def read_ass(file: SourceFile) -> Document:
    text = file.text()
    return CueDocument(text, list(_cues(text)), _escape)


def _escape(words: str) -> str:
    """The format has no escapes, and braces would hide the words between them."""
    return re.sub(r"(?<!\\)\{([^{}]*)\}", r"(\1)", words).replace("\n", r"\N")


def _cues(text: str) -> Iterator[CueText]:
    speaker, shown_until, was_sign = None, 0.0, False
    for fields, end in _dialogue(text):
        words = fields["text"]
        seconds = _seconds(fields.get("start", "")), _seconds(fields.get("end", ""))
        previous, speaker = speaker, [fields.get(each) for each in ("layer", "style", "name")]
        is_sign = bool(_POSITIONED.search(words))
        starts_anew = speaker != previous or is_sign or was_sign or seconds[0] < shown_until - 0.5
        is_timed = bool(_KARAOKE.search(words))
        yield CueText(end - len(words), end, seconds, list(_pieces(words)), starts_anew, is_timed)
        shown_until, was_sign = seconds[1], is_sign


def _dialogue(text: str) -> Iterator[tuple[dict[str, str], int]]:
    """The fields of each line of dialogue, and the offset at which it ends."""
    sections, columns = [], _STANDARD_COLUMNS
    for line in _LINE.finditer(text):
        if section := _SECTION.fullmatch(line[0]):
            sections.append(section[1].lower())
        elif sections[-1:] == ["events"] and (event := _EVENT.match(line[0])):
            rest = line[0][event.end() :]
            if event[1].lower() == "format":
                columns = [column.strip().lower() for column in rest.split(",")]
                continue
            values = rest.split(",", len(columns) - 1)
            if len(values) < len(columns) or columns[-1] != "text":
                place = Lines(text).place(line.start())
                raise InputError(f"{place}: expected {len(columns)} fields, with Text last")
            yield dict(zip(columns, values, strict=True)), line.end()
    if "events" not in sections:
        raise InputError("it is not ASS or SSA: it has no [Events] section")


def _pieces(words: str) -> Iterator[str | Tag]:
    position = 0
    for found in _MARKUP.finditer(words):
        if position < found.start():
            yield words[position : found.start()]
        position = found.end()
        if found["drawing"]:
            yield Tag(found[0], role=Role.ICON)
        elif found["space"]:
            yield Tag(found[0], role=Role.SPACE, strength=_STRENGTHS[found[0]])
        else:
            yield _block(found[0])
    if position < len(words):
        yield words[position:]


def _block(raw: str) -> Tag:
    """`{\\i0}`, `{\\c}` and `{\\r}` undo what an earlier block did to the style."""
    overrides = _OVERRIDE.findall(raw)
    if not overrides:  # a comment
        return Tag(raw)
    names = " ".join(sorted({name.removeprefix("1") for name, _ in overrides}))
    if overrides == [("r", "")]:
        return Tag(raw, closes="*")
    if all(not value or (name in _TOGGLES and value == "0") for name, value in overrides):
        return Tag(raw, closes=names)
    is_for_whole_line = any(name in ("an", "a", "pos", "move", "fad", "q") for name, _ in overrides)
    return Tag(raw) if is_for_whole_line else Tag(raw, opens=names)


def _seconds(time: str) -> float:
    found = _TIME.search(time)
    return 3600 * int(found[1]) + 60 * int(found[2]) + float(found[3]) if found else 0.0
