"""What counts as a word, in scripts with and without spaces."""

import re
import unicodedata
from typing import NamedTuple


class Range(NamedTuple):
    start: int
    end: int


# `\w` leaves out combining marks, which are half of every word in Hindi or in decomposed French.
_MARKS = "".join(
    chr(code) for code in range(0x300, 0x1E00) if unicodedata.category(chr(code))[0] == "M"
)
# Thai, Lao, Burmese, Khmer, kana and Han: each character has to stand for a word.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003ffff"

UNSPACED = re.compile(f"[{_UNSPACED}]")
LETTER = re.compile(r"[^\W\d_]")
WORD = re.compile(rf"(?:[^\W{_UNSPACED}]++|[{_MARKS}\u200c]++)++|[{_UNSPACED}]")
_UNIT = re.compile(rf"{WORD.pattern}|\S")

CLOSERS = "\"'”’“‘»«)]」』）"
_FULL_STOPS = tuple(".!?…。！？؟।")


def units(text: str, start: int = 0, end: int | None = None) -> list[Range]:
    """Words and single punctuation marks: the things that markup can be put around."""
    matches = _UNIT.finditer(text, start, len(text) if end is None else end)
    return [Range(*match.span()) for match in matches]


def joins_words(character: str) -> bool:
    """Whether a letter written next to this character would run into the same word."""
    return character.isalnum() and not UNSPACED.match(character)


def ends_sentence(text: str) -> bool:
    return text.rstrip(CLOSERS + " ").endswith(_FULL_STOPS)


def excerpt(text: str, limit: int = 60) -> str:
    """The start of a text, quoted for a warning."""
    return f'"{text}"' if len(text) <= limit else f'"{text[:limit]}..."'
