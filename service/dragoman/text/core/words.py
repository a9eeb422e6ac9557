"""What counts as a word, in scripts with and without spaces."""

import re
from functools import partial
from operator import methodcaller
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

# Thai writes some vowels before their consonant, and some after it as letters of their own.
_CLUSTER = rf"\p{{Logical_Order_Exception}}?{_UNSPACED}[{_MARKS}ะาำະາຳ]*+"

UNSPACED = regex.compile(_UNSPACED, regex.V1)
LETTER = regex.compile(r"\p{L}")
# In a script without spaces, each character has to stand for a word.
WORD = regex.compile(rf"{_CLUSTER}|[[[\p{{L}}\p{{N}}_]{_MARKS}]--{_UNSPACED}]++", regex.V1)
UNIT = regex.compile(rf"{WORD.pattern}|\S", regex.V1)
_BEYOND_LATIN = re.compile("[^\0-\x7fÀ-ÖØ-öø-ɏḀ-ỿ]")
# Where there are no accents of their own and no unspaced script, this is UNIT, and far faster.
_LATIN_UNIT = re.compile(r"\w+|\S")
_BEYOND_LATIN_AND_SIGNS = re.compile("[^ -ɏḀ-ỿ‐-‧€\ufffc]")
_SIGNS_TO_SPACES = bytes(n if n > 127 or re.match(r"\w", chr(n)) else 32 for n in range(256))

LABEL_WORDS = (
    4  # a text of no more is a button or a heading, on which models fail in their own ways
)
SHORT_WORD = 3  # letters: most words this short are articles, pronouns or prepositions
CLOSERS = "\"'”’“‘»«)]」』）"
_STOP = regex.compile(r"[\p{Sentence_Terminal}…]")


# Without a call into Python for each word.
_range = partial(tuple.__new__, Range)
_span = methodcaller("span")


def units(text: str, start: int = 0, end: int | None = None) -> list[Range]:
    """Words and single punctuation marks: the things that markup can be put around."""
    pattern = UNIT if _BEYOND_LATIN_AND_SIGNS.search(text) else _LATIN_UNIT
    matches = pattern.finditer(text, start, len(text) if end is None else end)
    return list(map(_range, map(_span, matches)))


def split_words(text: str) -> list[str]:
    """The words of a text. Among Latin letters, splitting finds the same ones far faster."""
    if text.isascii() or not _BEYOND_LATIN.search(text):
        return text.encode().translate(_SIGNS_TO_SPACES).decode().split()
    return WORD.findall(text)


def joins_words(character: str) -> bool:
    """Whether a Latin letter written next to this character would run into the same word.

    Not in scripts without capitals, which write particles and articles onto a name: "X1은".
    """
    return character.isdigit() or character.islower() or character.isupper()


def begin_like(sentence: str, term: str) -> str:
    """A term for a translation's start: in small letters, it takes the sentence's capital."""
    return term.capitalize() if term.islower() and sentence[:1].isupper() else term


def ends_sentence(text: str) -> bool:
    return bool(_STOP.match(text.rstrip(CLOSERS + " ")[-1:]))


def excerpt(text: str, limit: int = 60) -> str:
    """The start of a text, quoted for a warning."""
    return f'"{text}"' if len(text) <= limit else f'"{text[:limit]}..."'
