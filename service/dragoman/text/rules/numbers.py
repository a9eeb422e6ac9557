"""Compares numbers by value, however a language groups, points or spells them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from functools import cache

from dragoman.text.core.rewriting import Edit

NUMBER = re.compile(r"(?:(?<![^\s(])[-−])?\d++(?:[.,:'’]\d++)*+")
# With its currency sign, for when a number has to be hidden from the model.
AMOUNT = re.compile(rf"[$€£¥]?{NUMBER.pattern}(?:%|st\b|nd\b|rd\b|th\b)?")

_SPACED_GROUP = re.compile(r"(?<=\d) (?=\d{3}(?!\d))")
_SPACED_POINT = re.compile(r"(?<=\d[.,:]) (?=\d)")
_GROUPED = re.compile(r"([1-9]\d{0,2}(?:([.,'’])\d{3})(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?")
_ENGLISH_STYLE = re.compile(r"[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?|\d+\.\d{3}")
_CLOCK = re.compile(r"\d ?[ap]\.?m\b|o['’]clock|\d ?(?:Uhr|h\b|heures)", re.IGNORECASE)
_DECADE = re.compile(r"(?<=\b(?:19|20))\d0(?='?s\b)")
_CURRENCIES = {
    "dollar": re.compile(r"\$|USD|(?i:dol+ar)"),
    "euro": re.compile(r"€|EUR|(?i:\beuros?\b)"),
    "pound": re.compile(r"£|GBP|(?i:pound|pfund|livre|lire\b)"),
}

# Good style spells small numbers out. In other languages that merely costs a second attempt.
_STEMS = {
    "de": "null ein|erst zwei|beide drei|dritt vier fünf sechs sieb acht neun zehn elf zwölf",
    "en": "zero one|first|an?\\b two|second three|third four five|fifth six seven eight nine|ninth "
    "ten eleven twelve|twelfth",
    "es": "cero un|primer dos|segund tres|tercer cuatro cinco seis siete ocho nueve diez once doce",
    "fr": "zéro un|premi deux|second trois quatr cinq six sept huit neu[fv] dix onz douz",
    "ro": "zero un|o\\b|prim do[iu] trei patru cinci [șş]ase [șş]apte opt nouă zece unspre do.spre",
}


def lost_numbers(source: str, output: str, target_language: str) -> list[str]:
    """The source's numbers that the output changes, drops or repeats."""
    if not NUMBER.search(source):
        return []
    readings = (output, _SPACED_GROUP.sub("", output), _SPACED_POINT.sub("", output))
    found = _values(readings[0]) | _values(readings[1]) | _values(readings[2])
    found += Counter(value[1:] for value in found.elements() if value[0] == "-")
    lost = min(
        (_values(source) - found, _values(_SPACED_GROUP.sub("", source)) - found),
        key=lambda missing: missing.total(),
    )
    wanted = _values(source)
    repeated = [value for value, count in wanted.items() if len(value) > 3 and found[value] > count]
    return repeated + [
        value for value in lost if not _is_reworded(value, source, output, found, target_language)
    ]


def changes_currency(source: str, output: str) -> bool:
    """Whether a currency of the source is missing from the output."""
    if not any(sign in source for sign in "$€£"):
        return False
    before, after = (
        {name for name, pattern in _CURRENCIES.items() if pattern.search(text)}
        for text in (source, output)
    )
    return bool(before - after)


@cache
def _separators(language: str) -> tuple[str, str]:
    """What parts thousands and what marks decimals, from CLDR, or else as in English."""
    from babel import localedata, numbers

    locale = language if localedata.exists(language) else "en"
    # Many fonts and encodings lack the narrow no-break space.
    group = numbers.get_group_symbol(locale).replace("\u202f", "\u00a0")
    return group, numbers.get_decimal_symbol(locale)


def localise(number: str, source_language: str, target_language: str) -> str:
    """Rewrites a number that would be misread if copied: "1,500" is one and a half in German."""
    if source_language != "en":
        return number
    group, decimal = _separators(target_language)
    table = str.maketrans({",": group, ".": decimal})
    return NUMBER.sub(
        lambda found: (
            found[0].translate(table)
            if _ENGLISH_STYLE.fullmatch(found[0].lstrip("-−"))
            else found[0]
        ),
        number,
    )


def localise_copies(
    source: str, output: str, source_language: str, target_language: str
) -> Iterator[Edit]:
    originals = NUMBER.findall(source)
    for found in NUMBER.finditer(output) if originals else ():
        if found[0] in originals:
            yield Edit(*found.span(), localise(found[0], source_language, target_language))


def _values(text: str) -> Counter[str]:
    return Counter(value for number in NUMBER.findall(text) for value in _read(number))


def _read(number: str) -> list[str]:
    """One spelling for each value. A date or a version counts as its parts."""
    sign = "-" if number[0] in "-−" else ""
    digits = "".join(str(unicodedata.decimal(character, character)) for character in number)
    digits = digits[len(sign) :]
    if grouped := _GROUPED.fullmatch(digits):
        parts = [re.sub(r"\D", "", grouped[1]), grouped[3] or ""]
    else:
        parts = re.split(r"\D", digits)
    if len(parts) > 2:
        return [part.lstrip("0") or "0" for part in parts]
    fraction = "".join(parts[1:]).rstrip("0")
    return [sign + (parts[0].lstrip("0") or "0") + (f".{fraction}" if fraction else "")]


def _is_reworded(value: str, source: str, output: str, found: Counter[str], language: str) -> bool:
    whole, point, fraction = value.partition(".")
    if not whole.isdigit() or len(whole) > 4:
        return False
    number = int(whole)
    if _CLOCK.search(source):
        hours = {str(hour) for hour in (number, number + 12, number - 12)}
        minutes = fraction.ljust(2, "0").lstrip("0")
        if any(hour + point + fraction in found for hour in hours):
            return True
        if minutes in found and not hours.isdisjoint(found):  # "9 h 30"
            return True
    if whole[2:] in _DECADE.findall(source) and whole[2:] in found:
        return True
    stems = _STEMS.get(language, "").split()
    spelt = not fraction and number < len(stems)
    return spelt and bool(re.search(rf"\b(?:{stems[number]})", output, re.IGNORECASE))
