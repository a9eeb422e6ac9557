"""Reads the numbers in a text with their scale words and units, however a language writes them."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from functools import cache

from dragoman.text.core.words import UNSPACED
from dragoman.text.languages import cldr

NUMBER = re.compile(
    r"\d(?<!\d\d)(?:\d{0,2}(?: \d{3}(?!\d))++(?:[.,]\d++)?|\d*+(?:[.,:'’٫٬，．]\d++)*+)"
)
_GROUPED = re.compile(r"(\d{1,3}(?:([.,'’ ٬，])(?:\d\d\2)*\d{3})(?:\2\d{3})*)(?:(?!\2)\D(\d+))?")
_RUN = re.compile(r"\d+")
_CURRENCY_BEFORE = re.compile(r"([$£€]) ?$")
_NEGATIVE = re.compile(r"(?<![^\s(])[-−]$")
_LONGEST_NUMBER = 30  # characters: more is an identifier, and slow to convert
_SHORTEST_INFLECTED = 5  # letters of a scale word: "milhas" is no form of "mil"


@dataclass(slots=True)
class Amount:
    start: int  # of the digits
    end: int
    value: Decimal | None  # None for a date or a version
    # Its runs of digits, since "9:30" may become "9 h 30". Empty if they only group thousands.
    parts: tuple[int, ...]
    negative: bool = False
    scaled: Decimal | None = None  # the value times the scale words after it, if it has any
    units: frozenset[str] = frozenset()  # what its unit or currency can mean
    scale_end: int = 0  # 0 if the scale word has an ending, and so may be "millionaires"
    unit_end: int = 0


def read_amounts(text: str, language: str) -> list[Amount]:
    amounts: list[Amount] = []
    scale = 1
    for number in NUMBER.finditer(text):
        start, end = number.span()
        amount = Amount(start, end, *_read(number[0]))
        last, room = amounts[-1] if amounts else None, scale
        scale, end = _read_scale(text, end, language)
        if scale > 1 and amount.value is not None:
            amount.scaled = amount.value * scale
        total = amount.scaled or amount.value
        if last and last.scaled and total and total < room and _continues(text, last, start):
            amount, last.scaled = amounts.pop(), last.scaled + total  # 1万5000
        else:
            before = text[max(start - 2, 0) : start]
            amount.negative = bool(_NEGATIVE.search(before))
            if sign := _CURRENCY_BEFORE.search(before):
                amount.units = frozenset({f"currency-{sign[1]}"})
        amount.unit_end = end
        amount.scale_end = _end_of_plain_scale(text, end, language) if amount.scaled else 0
        if not amount.units and (unit := _unit_pattern(language).match(text, end)):
            amount.units = cldr.unit_names(language).get(unit[1].lower(), frozenset())
            amount.unit_end = unit.end()
        amounts.append(amount)
    return amounts


def _end_of_plain_scale(text: str, end: int, language: str) -> int:
    """Where a scale word ends, less the sentence's stop. 0 unless CLDR has it in this form."""
    before = text[max(end - _LONGEST_NUMBER, 0) : end].removesuffix(".")
    word = re.split(r"[\d -]", before)[-1].lower()
    if word not in cldr.scale_words(language) and not UNSPACED.match(word):
        return 0
    is_abbreviation = len(word) < _SHORTEST_INFLECTED and end < len(text)
    return end - (text[end - 1] == "." and not is_abbreviation)


def _continues(text: str, last: Amount, start: int) -> bool:
    return text[last.unit_end : start] in ("", " ") and not last.units


def _read(number: str) -> tuple[Decimal | None, tuple[int, ...]]:
    if len(number) > _LONGEST_NUMBER:
        return None, ()
    if number.isdigit():
        return Decimal(number), (int(number),)
    runs = _RUN.findall(number)
    parts = tuple(map(int, runs))
    if parts[0] and (grouped := _GROUPED.fullmatch(number)):
        value = Decimal(f"{''.join(_RUN.findall(grouped[1]))}.{grouped[3] or 0}")
        return value, parts if " " in number else ()
    return Decimal(".".join(runs)) if len(runs) == 2 else None, parts


def _read_scale(text: str, position: int, language: str) -> tuple[int, int]:
    """The product of the rising scale words here ("mil millones", "千万"), and where they end."""
    scale = last = 1
    while found := _scale_pattern(language).match(text, position):
        word = found[1] or found[2]
        value = cldr.scale_words(language).get(word.lower()) or int(unicodedata.numeric(word[0], 0))
        if value <= last or value % 10:
            break
        scale, last, position = scale * value, value, found.end()
    return scale, position


@cache
def _scale_pattern(language: str) -> re.Pattern[str]:
    """A long scale word may take an ending. Unicode knows the values of Han numerals."""
    spaced = [word for word in cldr.scale_words(language) if not UNSPACED.match(word)]
    short = any_of(word for word in spaced if len(word) < _SHORTEST_INFLECTED)
    words = any_of(word for word in spaced if len(word) >= _SHORTEST_INFLECTED)
    words += rf"|(?:{short})(?![a-zà-ɏͰ-ԯ])"
    unspaced = any_of(word for word in cldr.scale_words(language) if UNSPACED.match(word))
    ending = r"[a-zà-ɏͰ-ԯ]*+"
    return re.compile(rf"[ -]?(?:({words}){ending}\.?|({unspaced}|[\u4e00-\u9fff]))", re.IGNORECASE)


@cache
def _unit_pattern(language: str) -> re.Pattern[str]:
    """A unit may follow a short linking word, as in "millions d'euros"."""
    names = any_of(cldr.unit_names(language))
    link = r"(?:(?<=[a-z] )[a-z]{1,2}[ '’])??"
    return re.compile(rf"[ -]?{link}({names})(?![/²³a-zà-ɏͰ-ԯ\u0590-\u06ff])", re.IGNORECASE)


def any_of(words: Iterable[str]) -> str:
    """A pattern for any of the words, which holds in verbose mode too."""
    return "|".join(map(re.escape, sorted(words, key=len, reverse=True))) or "(?!)"
