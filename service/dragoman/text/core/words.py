"""What counts as a word, in scripts with and without spaces."""

from typing import NamedTuple

import regex


class Range(NamedTuple):
    start: int
    end: int

    def shifted(self, distance: int) -> "Range":
        return Range(self.start + distance, self.end + distance)


# Accents and vowel signs. What turns a character into an emoji is no part of a word.
_MARKS = r"[[\p{Mn}\p{Mc}\u200c]--\p{Variation_Selector}]"
# Han, kana, and the scripts that need a dictionary to break lines (Thai, Lao, Burmese, Khmer).
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Line_Break=CJ}\p{Line_Break=SA}]"

UNSPACED = regex.compile(_UNSPACED, regex.V1)
LETTER = regex.compile(r"\p{L}")
# In a script without spaces, each character has to stand for a word.
WORD = regex.compile(rf"[[[\p{{L}}\p{{N}}_]--{_UNSPACED}]{_MARKS}]++|{_UNSPACED}", regex.V1)
UNIT = regex.compile(rf"{WORD.pattern}|\S", regex.V1)

CLOSERS = "\"'”’“‘»«)]」』）"
_FULL_STOPS = tuple(".!?…。！？؟।")


def units(text: str, start: int = 0, end: int | None = None) -> list[Range]:
    """Words and single punctuation marks: the things that markup can be put around."""
    matches = UNIT.finditer(text, start, len(text) if end is None else end)
    return [Range(*match.span()) for match in matches]


def joins_words(character: str) -> bool:
    """Whether a letter written next to this character would run into the same word."""
    return character.isalnum() and not UNSPACED.match(character)


def ends_sentence(text: str) -> bool:
    return text.rstrip(CLOSERS + " ").endswith(_FULL_STOPS)


def excerpt(text: str, limit: int = 60) -> str:
    """The start of a text, quoted for a warning."""
    return f'"{text}"' if len(text) <= limit else f'"{text[:limit]}..."'
