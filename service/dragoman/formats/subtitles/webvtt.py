"""WebVTT subtitles, including the automatic captions in which each word has a timestamp."""

import html
import re
from collections.abc import Iterator

from dragoman.errors import InputError
from dragoman.formats.document import Document
from dragoman.formats.markup.language_marks import LanguageMarks
from dragoman.formats.source_file import SourceFile
from dragoman.formats.subtitles.cue_tags import Tag
from dragoman.formats.subtitles.cue_units import CueDocument, CueText
from dragoman.text.core.content import Role

_LINE_END = r"(?>\r\n?|\n)"
_TIME = r"(?:\d{1,9}:)?\d\d?:\d\d[.,]\d{1,3}"
# A cue's text runs to an empty line or to the next timing. A line of spaces is not empty.
_CUE = re.compile(
    rf"""(?<![^\r\n])[ \t]*+(?P<start>{_TIME})[ \t]*+-->[ \t]*+(?P<end>{_TIME})[^\r\n]*+
    (?P<text>(?:{_LINE_END}(?![^\r\n]*?-->)[^\r\n]++)*+)""",
    re.VERBOSE,
)
# Where a blank line was saved with a space in it, what follows is the next cue's name or a note.
_STRAY_BLOCK = re.compile(
    rf"(?<=\S)[ \t]*+{_LINE_END}[ \t]++{_LINE_END}(?:NOTE\b.*|[\w-]*\d[\w-]*\Z)", re.DOTALL
)
_WORDS = re.compile(r"\S(?:.*\S)?", re.DOTALL)
_WORDS_OF_A_LINE = re.compile(r"\S(?:[^\r\n]*\S)?")
_TIMESTAMP = re.compile(rf"<{_TIME}>")
_TAG = re.compile(r"(<rt\b[^<>]*+>[^<>]*+(?:</rt>)?|</?\w[^<>\r\n]*+>)")
_TAG_NAME = re.compile(r"<(/?)(\w+)")
_LANGUAGE_SPAN = re.compile(r"<lang[\w.-]*+\s(?P<tag>[\w-]++)>(?:[^<]++|<(?!/?lang))*+(?:</lang>)?")
_VOICE = re.compile(r"<v(?:\.[^\s>]*)?\s([^<>]*)>")
_ESCAPED = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def read_webvtt(file: SourceFile) -> Document:
    text = file.text()
    if not re.match(r"\s*WEBVTT(?!\S)", text):
        raise InputError("line 1: a WebVTT file begins with WEBVTT")
    marks = LanguageMarks((file.source, file.target), file.kept_languages)
    return CueDocument(text, list(_cues(text, marks)), lambda words: words.translate(_ESCAPED))


def _cues(text: str, marks: LanguageMarks) -> Iterator[CueText]:
    # Rolling captions repeat each line in the next cue, where it must read the same.
    is_rolling = bool(re.search(rf"<{_TIME}><c>", text))
    voice, shown_until = None, 0.0
    for cue in _CUE.finditer(text):
        seconds = _seconds(cue["start"]), _seconds(cue["end"])
        start, end = cue.span("text")
        if stray := _STRAY_BLOCK.search(text, start, end):
            end = stray.start()
        by_line = is_rolling or bool(_TIMESTAMP.search(text, start, end))
        for words in (_WORDS_OF_A_LINE if by_line else _WORDS).finditer(text, start, end):
            voices = _VOICE.findall(words[0]) or [voice]
            starts_anew = by_line or voices[0] != voice or seconds[0] < shown_until - 0.5
            is_timed = bool(_TIMESTAMP.search(words[0]))
            pieces = list(_with_foreign_words(words[0], marks))
            yield CueText(*words.span(), seconds, pieces, starts_anew, is_timed)
            voice, shown_until = voices[-1], seconds[1]


def _with_foreign_words(words: str, marks: LanguageMarks) -> Iterator[str | Tag]:
    position = 0
    for span in _LANGUAGE_SPAN.finditer(words):
        if marks.foreign(span["tag"]):
            yield from _pieces(words[position : span.start()])
            yield Tag(span[0], role=Role.OBJECT)
            position = span.end()
    yield from _pieces(words[position:])


def _pieces(words: str) -> Iterator[str | Tag]:
    for index, piece in enumerate(_TAG.split(words)):
        if index % 2 == 0:
            yield from [html.unescape(piece)] if piece else ()
        elif name := _TAG_NAME.match(piece):
            if name[2] == "rt":  # a reading, which belongs to the word before it
                yield Tag(piece, role=Role.AFTER)
            else:
                yield Tag(piece, closes=name[2]) if name[1] else Tag(piece, opens=name[2])


def _seconds(time: str) -> float:
    parts = time.replace(",", ".").split(":")
    return float(sum(float(part) * 60**power for power, part in enumerate(reversed(parts))))
