"""Compares a translation's numbers with its source's."""

import re
from collections.abc import Iterable, Sequence
from decimal import Decimal

from dragoman.text.core.words import split_words
from dragoman.text.languages import cldr, english
from dragoman.text.languages.amounts import Amount, read_amounts

_DIGIT = re.compile(r"\d")
_ENGLISH_UNIT = re.compile(r"[ -](?:f(?:ee|oo)t|inch|mile|yard|pound|ounce|gallon|pint|acre)")
_MINUS = re.compile("[-−–]")
_SPELT_OUT_DIGITS = 2  # a number with no more significant digits may be written as a word
_LAST_YEAR = 2100
_BUDDHIST_ERA = 543  # years before ours, as Thai counts them


def changed_amounts(
    source: str, output: str, source_language: str, target_language: str
) -> list[Amount]:
    """The source's amounts whose value or unit the output changes, or that it drops.

    A short number that is missing may have been spelt out. So it counts as changed only if the
    output has a number that the source lacks, which needs no list of any language's numerals.
    """
    if not _DIGIT.search(source):
        return []
    missing, extra, changed = [], read_amounts(output, target_language), []
    for amount in read_amounts(source, source_language):
        equal = [other for other in extra if _have_equal_values(amount, other)]
        if not equal:
            missing.append(amount)
            continue
        twin = next((other for other in equal if not _differ_in_unit(amount, other)), equal[0])
        extra.remove(twin)
        if _differ_in_unit(amount, twin) or (amount.negative and not _MINUS.search(output)):
            changed.append(amount)
    missing, extra = _without_rewordings(missing, extra), _without_rewordings(extra, missing)
    return changed + [amount for amount in missing if extra or _is_precise(amount)]


def swaps_unit(source: str, output: str, source_language: str, target_language: str) -> bool:
    """Whether a unit after a spelt-out English number has become another: "six feet", "Meter"."""
    if source_language == "en":
        text, other, language = source, output, target_language
    elif target_language == "en":
        text, other, language = output, source, source_language
    else:
        return False
    if not _ENGLISH_UNIT.search(text):
        return False
    counted = _units_among(english.words_after_numerals(text), "en")
    if not counted:
        return False
    own = _units_among(split_words(text.lower()), "en")
    others = _units_among(split_words(other.lower()), language)
    kinds = {_kind_of(unit) for unit in counted - others}
    return any(_kind_of(unit) in kinds for unit in others - own)


def _units_among(words: Iterable[str], language: str) -> set[str]:
    """Abbreviations are left out, since without a number before them most are other words."""
    names = cldr.unit_names(language)
    return {unit for word in words if len(word) > 2 for unit in names.get(word, ())}


def _kind_of(unit: str) -> str:
    return unit.partition("-")[0]


def _have_equal_values(one: Amount, other: Amount) -> bool:
    if one.value is None or other.value is None:
        return sorted(one.parts) == sorted(other.parts)
    if (one.scaled is None) == (other.scaled is None):
        return (one.scaled or one.value) == (other.scaled or other.value)
    scaled, plain = (one, other.value) if one.scaled else (other, one.value)
    # A small number may have a scale that CLDR does not list, as in "5m" or "5bn".
    may_be_scaled = plain < 1000 and _digits(plain) == _digits(scaled.scaled or plain)
    return plain in (scaled.scaled, scaled.value) or may_be_scaled


def _differ_in_unit(one: Amount, other: Amount) -> bool:
    kinds, other_kinds = (set(map(_kind_of, each.units)) for each in (one, other))
    return one.units.isdisjoint(other.units) and not kinds.isdisjoint(other_kinds)


def _without_rewordings(amounts: Sequence[Amount], others: Sequence[Amount]) -> list[Amount]:
    """Leaves out the times, dates and years that the other side gives in another form."""
    known = {number for other in others if not other.scaled for number in other.parts}
    reworded = {form for number in known for form in _forms(number)}

    def is_known(number: int) -> bool:
        return not number or number in reworded or not known.isdisjoint(_forms(number))

    return [a for a in amounts if a.scaled or not any(a.parts) or not all(map(is_known, a.parts))]


def _forms(number: int) -> set[int]:
    """A number, and what it may become: on the other clock, in another era, short, or a century."""
    if number <= 12:
        return {number, number + 12}
    hundreds, rest = divmod(number, 100)
    if number < _LAST_YEAR and not rest:
        return {number, number + _BUDDHIST_ERA, hundreds, hundreds + 1}
    return {number, number + _BUDDHIST_ERA, rest} if 1000 < number < _LAST_YEAR else {number}


def _digits(value: Decimal) -> tuple[int, ...]:
    return value.normalize().as_tuple().digits


def _is_precise(amount: Amount) -> bool:
    """Whether nobody would write the amount in words, as they may "twelve" or "the sixties"."""
    if amount.value is None:
        return True
    is_decade = 1000 < amount.value < _LAST_YEAR and not amount.value % 10
    return len(_digits(amount.value)) > _SPELT_OUT_DIGITS and not is_decade
