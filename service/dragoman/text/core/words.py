"""What counts as a word, in scripts with and without spaces."""

import re
from functools import partial
from itertools import accumulate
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
_AT_UNITS = regex.compile(f"({UNIT.pattern})", regex.V1)
_BEYOND_LATIN = re.compile("[^\0-\x7fÀ-ÖØ-öø-ɏḀ-ỿ]")
# Where there are no accents of their own and no unspaced script, this is UNIT, and far faster.
_AT_LATIN_UNITS = re.compile(r"(\w+|\S)")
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


def units(text: str) -> list[Range]:
    """Words and single punctuation marks: the things that markup can be put around."""
    return read_units(text)[0]


def read_units(text: str, offset: int = 0) -> tuple[list[Range], list[str]]:
    """The units of a text that starts at `offset`: where each lies, and how it is spelt."""
    pattern = _AT_UNITS if _BEYOND_LATIN_AND_SIGNS.search(text) else _AT_LATIN_UNITS
    pieces = pattern.split(text)  # gaps and units by turns, with a gap at either end
    ends = list(accumulate(map(len, pieces), initial=offset))
    return list(map(_range, zip(ends[1::2], ends[2::2], strict=False))), pieces[1::2]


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
