"""What CLDR says about a language's numbers, units and currencies. Each is loaded at first use."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from decimal import Decimal
from functools import cache
from itertools import chain
from typing import Literal

from babel import Locale, UnknownLocaleError, numbers, units
from babel.core import get_global, parse_locale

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
_HOUR = 3600  # seconds
_MOST_DIGITS = 18
_LEAST_IN_WORDS = 10**6
_SHORTEST_ABBREVIATION = 3  # letters: "Mio" and "млн", but not "M"


@cache
def _locale(language: str) -> Locale:
    """CLDR's neutral root locale stands in for a language that it lacks."""
    try:
        return Locale.parse(standard_tag(language), sep="-")
    except (ValueError, UnknownLocaleError):
        return Locale("root")


@cache
def countries_and_languages(language: str) -> frozenset[str]:
    """Their names in a language, in small letters. Unlike most names, they are translated."""
    locale = _locale(language)
    return frozenset(map(str.lower, [*locale.territories.values(), *locale.languages.values()]))


@cache
def country_codes() -> frozenset[str]:
    """ISO's codes of three letters."""
    return frozenset(c for c in get_global("territory_aliases") if len(c) == 3 and c.isalpha())


@cache
def separators(language: str) -> tuple[str, str]:
    """What parts thousands, and what marks decimals."""
    locale = _locale(language)
    # Many fonts and encodings lack the narrow no-break space.
    group = numbers.get_group_symbol(locale).replace("\u202f", "\u00a0")
    return group, numbers.get_decimal_symbol(locale)


def write_number(value: Decimal, language: str, *, in_words: bool = False) -> str:
    """Write a number with all of its digits: "2.500.000", or `in_words` "2,5 Millionen"."""
    locale = _locale(language)
    if in_words and _has_scale_words(language):
        written = numbers.format_compact_decimal(
            value, format_type="long", locale=locale, fraction_digits=_MOST_DIGITS
        )
        return " ".join(written.replace("\u200f", "").split())
    written = numbers.format_decimal(value, locale=locale, decimal_quantization=False)
    return written.replace("\u202f", "\u00a0")


def write_amount(value: Decimal, language: str) -> str:
    """Write what had a scale word: "20k" is written out, and "2m" keeps a word."""
    return write_number(value, language, in_words=value >= _LEAST_IN_WORDS)


def _has_scale_words(language: str) -> bool:
    return str(_locale(language)) != "root"  # whose billion is "G"


@cache
def currency_codes() -> frozenset[str]:
    """The ISO codes of the currencies that are legal tender."""
    used = chain.from_iterable(get_global("territory_currencies").values())
    return frozenset(code for code, _, end, is_tender in used if is_tender and not end)


@cache
def local_signs(language: str) -> frozenset[str]:
    """The sign for the currency of the language's main country, if it is letters: "zł", "kr"."""
    locale = _locale(language)
    territory = parse_locale(get_global("likely_subtags").get(locale.language, "und"))[1]
    codes = numbers.get_territory_currencies(territory) if territory else ()
    signs = (numbers.get_currency_symbol(code, locale).rstrip(".") for code in codes)
    return frozenset(sign for sign in signs if sign.isalpha() and len(sign) > 1)


@cache
def currency_layout(language: str) -> tuple[bool, bool]:
    """Whether a currency comes before its number, and whether a space parts them."""
    pattern = _locale(language).currency_formats["standard"].pattern.partition(";")[0]
    return pattern.index("¤") < pattern.index("0"), "\u00a0" in pattern


@cache
def day_periods(language: str) -> Mapping[str, frozenset[int]]:
    """Words such as "in the afternoon" and "下午" in lower case, with the hours that they cover."""
    locale, hours = _locale(language), defaultdict[str, set[int]](set)
    for period, (rule, *_) in locale.day_period_rules.get(None, {}).items():
        first = rule.get("at", rule.get("from", 0)) // _HOUR
        length = (rule["before"] // _HOUR - first) % 24 if "before" in rule else 1
        for width in ("abbreviated", "wide"):
            name = locale.day_periods["format"][width].get(period, "")
            if period not in ("am", "pm") and name:
                hours[name.lower()] |= {(first + n) % 24 for n in range(length)}
    return {name: frozenset(covered) for name, covered in hours.items()}


@cache
def month_names(language: str) -> tuple[str, ...]:
    """The months from January on. Chinese, Japanese and Korean number them: "3月"."""
    months = _locale(language).months["format"]
    has_number = any(map(str.isdigit, months["abbreviated"][1]))
    return tuple(months["abbreviated" if has_number else "wide"][n] for n in range(1, 13))


@cache
def short_calendar_names(language: str) -> Mapping[tuple[str, int], str]:
    """The abbreviations of weekdays and months, without a stop: "Tue" for ("day", 1)."""
    locale = _locale(language)
    kinds = {"day": locale.days, "month": locale.months} if str(locale) != "root" else {}
    return {
        (kind, number): name.rstrip(".")
        for kind, names in kinds.items()
        for number, name in names["format"]["abbreviated"].items()
    }


@cache
def scale_words(language: str, shortest: int = _SHORTEST_ABBREVIATION) -> Mapping[str, int]:
    """Words such as "million", "万" and "लाख" in lower case, with their values."""
    words = {}
    for length, by_plural in _locale(language).compact_decimal_formats.items():
        for value, found in (item for forms in by_plural.values() for item in forms.items()):
            word = re.sub("[0'.]", "", found.pattern).strip().replace("\u00a0", " ").lower()
            word = word.strip("\u200f")  # a mark of direction
            if word and (length == "long" or len(word) >= shortest):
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
        code = unit.partition("-")[2]
        own, shared = _currency_names(_CURRENCIES.get(code, (code, code)), count, _locale(language))
        return " ".join(shared) or own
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
            own, shared = _currency_names(codes, count, locale)
            names |= {own, *shared}
        yield from ((name, f"currency-{sign}") for name in names)
    # "Australian dollars" are not those of a bare "$".
    english, counts = Locale("en").currencies, (1, 2, 5)
    for code in currency_codes() - {codes[0] for codes in _CURRENCIES.values()}:
        if english.get(code, "").endswith(("Dollar", "Pound")):
            for name in {numbers.get_currency_name(code, count, locale) for count in counts}:
                yield name, f"currency-{code}"


def _currency_names(
    codes: tuple[str, str], count: int | Decimal, locale: Locale
) -> tuple[str, list[str]]:
    """The first currency's name, and those of its words that the second has too."""
    own, other = (numbers.get_currency_name(code, count, locale) for code in codes)
    return own, [word for word in re.split("[ -]", own) if word in re.split("[ -]", other)]
