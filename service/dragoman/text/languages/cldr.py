"""What CLDR says about a language's numbers, units and currencies. Each is loaded at first use."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from decimal import Decimal
from functools import cache
from typing import Literal

from babel import Locale, UnknownLocaleError, numbers, units

from dragoman.common.languages import standard_tag

# The units that a model may swap for one another, by CLDR's names.
_UNITS = {
    "length": "inch foot yard mile millimeter centimeter meter kilometer",
    "area": "square-foot square-mile acre square-meter square-kilometer hectare",
    "mass": "ounce pound gram kilogram",
    "volume": "gallon pint milliliter liter",
    "speed": "mile-per-hour kilometer-per-hour knot",
    "temperature": "fahrenheit celsius",
    "digital": "kilobyte megabyte gigabyte terabyte",
}
# A sign, and two currencies whose names share the everyday word for it.
_CURRENCIES = {"$": ("USD", "CAD"), "£": ("GBP", "EGP"), "€": ("EUR", "EUR")}
_COUNTS = (1, 2, 5, 11, 100, Decimal("1.5"))  # enough to reach each plural form of any language
_LENGTHS: tuple[Literal["long", "short"], ...] = ("long", "short")
_NUMBER_FIRST = re.compile(r"\d[\d.,٫]*\s?(\D+)")
_SHORTEST_ABBREVIATION = 3  # letters: "Mio" and "млн", but not "M"


@cache
def _locale(language: str) -> Locale:
    """CLDR's neutral root locale stands in for a language that it lacks."""
    try:
        return Locale.parse(standard_tag(language), sep="-")
    except (ValueError, UnknownLocaleError):
        return Locale("root")


@cache
def separators(language: str) -> tuple[str, str]:
    """What parts thousands, and what marks decimals."""
    locale = _locale(language)
    # Many fonts and encodings lack the narrow no-break space.
    group = numbers.get_group_symbol(locale).replace("\u202f", "\u00a0")
    return group, numbers.get_decimal_symbol(locale)


@cache
def scale_words(language: str) -> Mapping[str, int]:
    """Words such as "million", "万" and "लाख" in lower case, with their values."""
    words = {}
    for length, by_plural in _locale(language).compact_decimal_formats.items():
        for value, found in (item for forms in by_plural.values() for item in forms.items()):
            word = re.sub("[0'.]", "", found.pattern).strip().replace("\u00a0", " ").lower()
            if word and (length == "long" or len(word) >= _SHORTEST_ABBREVIATION):
                words[word] = int(value) // 10 ** max(found.pattern.count("0") - 1, 0)
    return words


@cache
def unit_names(language: str) -> Mapping[str, frozenset[str]]:
    """What may follow a number, in lower case, with the units that it can mean: "length-foot"."""
    meanings = defaultdict(set)
    for name, unit in (*_measures(_locale(language)), *_currencies(_locale(language))):
        meanings[" ".join(name.lower().split())].add(unit)
    return {name: frozenset(found) for name, found in meanings.items()}


def name_of_unit(unit: str, count: Decimal, language: str) -> str | None:
    """A unit's name as it follows this count. None if the language puts it elsewhere."""
    if unit.startswith("currency"):
        return None
    written = _NUMBER_FIRST.fullmatch(units.format_unit(count, unit, locale=_locale(language)))
    return written[1] if written else None


def _measures(locale: Locale) -> Iterator[tuple[str, str]]:
    for unit in (f"{kind}-{name}" for kind, names in _UNITS.items() for name in names.split()):
        for count, length in ((count, length) for count in _COUNTS for length in _LENGTHS):
            text = units.format_unit(count, unit, length, format="0.#", locale=locale)
            if written := _NUMBER_FIRST.fullmatch(text):
                yield written[1], unit


def _currencies(locale: Locale) -> Iterator[tuple[str, str]]:
    for sign, codes in _CURRENCIES.items():
        names = {sign, codes[0]}
        for count in _COUNTS:
            own, other = (numbers.get_currency_name(code, count, locale) for code in codes)
            names |= {own, *(set(re.split("[ -]", own)) & set(re.split("[ -]", other)))}
        yield from ((name, f"currency-{sign}") for name in names)
