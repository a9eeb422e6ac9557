"""The plural categories of a language, and a number that stands for each, from CLDR."""

from functools import cache

from babel import Locale, UnknownLocaleError
from babel.numbers import format_decimal

from dragoman.common.languages import standard_tag

CATEGORIES = ("zero", "one", "two", "few", "many", "other")
# In order of preference. A model copies 27, but may spell 3 out. No rule tells 105 from 205.
WHOLE_NUMBERS = (1, *range(27, 40), *range(2, 27), *range(40, 200), 0)
_FRACTION = 2.5
_MILLION = 1_000_000


def plural_categories(language: str) -> tuple[str, ...]:
    """List the categories in CLDR's order, ending with `other`; none for an unknown language."""
    locale = cldr_locale(language)
    tags = {*locale.plural_form.tags, "other"} if locale else set()
    return tuple(category for category in CATEGORIES if category in tags)


def plural_category(language: str, number: float) -> str:
    locale = cldr_locale(language)
    return locale.plural_form(number) if locale else "other"


@cache
def whole_numbers(language: str, category: str) -> tuple[int, ...]:
    """The category's numbers below 200, with the best to show to a model first."""
    numbers = [n for n in WHOLE_NUMBERS if plural_category(language, n) == category]
    if category == "other":  # which holds 1 too, in a language without plurals
        numbers.sort(key=lambda number: number == 1)
    return tuple(numbers)


def sample_number(language: str, category: str) -> str:
    """A number of this category, as the language writes it: `1`, `27`, or `2,5` for fractions."""
    if numbers := whole_numbers(language, category):
        return str(numbers[0])
    if plural_category(language, _FRACTION) == category:
        return format_decimal(_FRACTION, locale=cldr_locale(language))
    return str(_MILLION)


@cache
def cldr_locale(language: str) -> Locale | None:
    try:
        return Locale.parse(standard_tag(language).partition("-")[0])
    except (UnknownLocaleError, ValueError):
        return None
