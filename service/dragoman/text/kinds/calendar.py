"""Short names of weekdays and months, which a model takes for words: "Wed", "seg a sex"."""

import re
from functools import cache

from dragoman.text.core.marked import Kind, Span
from dragoman.text.core.requests import Model
from dragoman.text.languages import cldr
from dragoman.text.languages.amounts import any_of


def look(language: str) -> str:
    """Match one that stands alone with a capital, a range of two, or one within "25/jul"."""
    name = rf"(?i:{any_of(_places(language))})\b"
    return rf"""\A(?![a-zà-ÿ])(?P<alone>{name})(?=\.?\Z)
        | (?<![\w/-])(?P<first>{name})\.?(?P<link>\ ?[-–—/]\ ?|\ (?:[^\W\d]|to)\ )(?P<last>{name})
          (?:\.(?=.))?(?![/-]\w)
        | (?<![\w/-])(?P<day>[0-3]?[0-9][/-])(?P<month>{name})
          (?P<year>[/-][0-9]{{2,4}})?(?![\w/-])"""


def write(found: re.Match[str], model: Model) -> Span | None:
    own = [name for name in found.group("alone", "first", "last", "month") if name]
    if found["alone"] in cldr.month_names(model.source.language):  # "May" is no abbreviation
        return None
    places = [_places(model.source.language)[name.lower()] for name in own]
    kinds = {kind for kind, _ in places}
    if len(kinds) > 1 or not (names := cldr.short_calendar_names(model.target.language)):
        return None
    written = [_in_case_of(name, names[place]) for name, place in zip(own, places, strict=True)]
    link = found["link"] or ""
    joined = ("–" if any(map(str.isalpha, link)) else link).join(written)
    if found["day"] and (kinds != {"month"} or not joined.isalpha()):
        return None
    replacement = (found["day"] or "") + joined + (found["year"] or "")
    return Span(*found.span(), Kind.FIGURE, replacement=replacement)


@cache
def _places(language: str) -> dict[str, tuple[str, int]]:
    """Each name in small letters. Two letters are too few to tell it from a word or a code."""
    names = cldr.short_calendar_names(language).items()
    return {name.lower(): place for place, name in names if len(name) > 2 and name.isalpha()}


def _in_case_of(own: str, name: str) -> str:
    return name.upper() if own.isupper() else name.capitalize() if own.istitle() else name
