"""Compares a translation's numbers with its source's."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import partial

from dragoman.text.core.words import split_words
from dragoman.text.languages import cldr, english
from dragoman.text.languages.amounts import Amount, read_amounts
from dragoman.text.languages.numerals import has_derived_ordinal, read_numerals
from dragoman.text.languages.rewordings import Rewordings

_DIGIT = re.compile(r"\d")
_ENGLISH_UNIT = re.compile(r"[ -](?:f(?:ee|oo)t|inch|mile|yard|pound|ounce|gallon|pint|acre)")
_ORDINAL_ENDING = re.compile(r"(?i:st|nd|rd|th)\b|\.?[ºª]")
_MINUS = re.compile("[-−–]")
_ABBREVIATED_SCALE = re.compile(r" ?[^\W\d]{1,3}\b")  # "5m" or "5 bn", which CLDR does not list
_STEM = 4  # letters of a scale word that its other cases share
_TELLING_DIGITS = 4  # so many stand within another number only if they were copied


@dataclass(slots=True)
class Changes:
    """The source's amounts that a translation does not give as it should."""

    values: list[Amount] = field(default_factory=list)  # lost, changed or repeated
    units: list[Amount] = field(default_factory=list)


def changed_amounts(
    source: str, output: str, source_language: str, target_language: str
) -> list[Amount]:
    """The source's amounts whose value or unit the output changes, or that it drops."""
    if not _DIGIT.search(source):
        return []
    changes = compare_amounts(source, output, source_language, target_language)
    return changes.values + changes.units


def compare_amounts(
    source: str, output: str, source_language: str, target_language: str
) -> Changes:
    """Look for each of the source's amounts in the output: in digits, reworded, or in words."""
    own, extra = read_amounts(source, source_language), read_amounts(output, target_language)
    changes, missing = Changes(), []
    for amount in own:
        equal = [other for other in extra if _have_equal_values(amount, other)]
        if not equal:
            missing.append(amount)
            continue
        twin = min(equal, key=partial(_differ_in_unit, amount)) if equal[1:] else equal[0]
        extra.remove(twin)
        lacks_scale = amount.scale_end and not _may_be_scaled(twin, amount, output, target_language)
        if lacks_scale or (amount.negative and not _MINUS.search(output)):
            changes.values.append(amount)
        elif twin.units and (
            _differ_in_unit(amount, twin) or _gains_currency(twin, own, source, output)
        ):
            changes.units.append(amount)
    if not missing and not extra:
        return changes
    rewordings = Rewordings(source, output, source_language, target_language)
    missing, extra = rewordings.unexplained(missing, extra), rewordings.unexplained(extra, missing)
    repeats = [other for other in extra if any(_repeats(other, amount) for amount in own)]
    if missing or repeats:
        spelt = read_numerals(source, source_language), read_numerals(output, target_language)
        changes.values += [
            amount
            for amount in _not_spelt(missing, spelt[1] - spelt[0], rewordings)
            if not _is_ordinal_in_a_word(amount, source, output, target_language)
        ]
        repeats = _not_spelt(repeats, spelt[0] - spelt[1], rewordings)
        changes.values += [a for a in own if any(_repeats(other, a) for other in repeats)]
    return changes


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


def _gains_currency(twin: Amount, own: Sequence[Amount], source: str, output: str) -> bool:
    """Whether a number has a sign that nothing in the source stands for: "$50" for "50 reais"."""
    sign = output[max(twin.start - 2, 0) : twin.start].strip()[-1:]
    unit = f"currency-{sign}"
    return unit in twin.units and sign not in source and not any(unit in a.units for a in own)


def _may_be_scaled(twin: Amount, amount: Amount, output: str, language: str) -> bool:
    """Whether the 5 that stands for "5 million" has a scale, if only in a form that CLDR lacks."""
    if twin.scaled or twin.value == amount.scaled or _ABBREVIATED_SCALE.match(output, twin.end):
        return True
    stems = [word[:_STEM] for word in cldr.scale_words(language)]
    return not stems or any(stem in output.lower() for stem in stems)


def _repeats(other: Amount, amount: Amount) -> bool:
    """Whether a number that is left over copies an amount. A 1 may stand for an article."""
    if other.value is None or amount.value is None or amount.value <= 1:
        return False
    digits, others = ("".join(map(str, _digits(each))) for each in (amount.value, other.value))
    return other.value == amount.value or (len(digits) >= _TELLING_DIGITS and digits in others)


def _not_spelt(
    amounts: Sequence[Amount], numerals: Counter[int], rewordings: Rewordings
) -> list[Amount]:
    """Leave out the amounts that are among the numerals. Each numeral stands for one."""
    left = []
    for amount in amounts:
        value = amount.scaled or amount.value
        forms = rewordings.forms(int(value)) if value is not None and value == int(value) else set()
        if spelt := [form for form in forms if numerals[form] > 0]:
            numerals[spelt[0]] -= 1
        else:
            left.append(amount)
    return left


def _is_ordinal_in_a_word(amount: Amount, source: str, output: str, language: str) -> bool:
    """Only an ordinal may come back so: "quartos" alone is no translation of "4 rooms"."""
    if amount.value is None or not _ORDINAL_ENDING.match(source, amount.end):
        return False
    return has_derived_ordinal(output, int(amount.value), language)


def _digits(value: Decimal) -> tuple[int, ...]:
    return value.normalize().as_tuple().digits
