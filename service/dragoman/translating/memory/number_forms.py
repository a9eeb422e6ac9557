"""Whether, and in what spelling, another number can stand in an approved translation."""

import re
from functools import lru_cache

from babel import Locale, UnknownLocaleError
from babel.numbers import get_decimal_symbol, get_group_symbol

from dragoman.common.languages import standard_tag
from dragoman.translating.memory.entries import Entry

_LONGEST_COUNT = 18  # digits


def agrees_alike(entry: Entry, old: str, new: str) -> bool:
    """False where the words around the new number may need another form, in the target alone.

    English says "files" after 2 and after 5, and Russian has two forms for them.
    """
    source, target = _locale(entry.source_language), _locale(entry.target_language)
    if not (old.isdigit() and new.isdigit() and source and target):
        return True
    counts = [int(number[-_LONGEST_COUNT:]) for number in (old, new)]
    source_forms, target_forms = (
        {each.plural_form(n) for n in counts} for each in (source, target)
    )
    return len(target_forms) <= len(source_forms)


def respell(entry: Entry, old: str, old_in_target: str, new: str) -> str:
    """Gives the new number the target language's separators, unless the translator kept them."""
    source, target = _locale(entry.source_language), _locale(entry.target_language)
    if not (source and target) or (old == old_in_target and not old.isdigit()):
        return new
    decimal, group = get_decimal_symbol(source), get_group_symbol(source)
    shape = rf"(?:\d{{1,3}}(?:{re.escape(group)}\d{{3}})+|\d+)(?:{re.escape(decimal)}\d+)?"
    if not re.fullmatch(shape, new):
        return new  # a version or a date
    symbols = {decimal: get_decimal_symbol(target), group: get_group_symbol(target)}
    return "".join(symbols.get(character, character) for character in new)


@lru_cache(maxsize=256)
def _locale(code: str) -> Locale | None:
    try:
        return Locale.parse(standard_tag(code), sep="-")
    except (UnknownLocaleError, ValueError):
        return None
