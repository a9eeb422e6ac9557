"""Inches, and numbers that stand without words. `correct_forms` sees to those in a sentence."""

import re
from functools import cache

from dragoman.text.core.marked import Kind, Sample, Span
from dragoman.text.core.requests import Model
from dragoman.text.languages import cldr, english
from dragoman.text.languages.amounts import any_of
from dragoman.text.languages.notation import localise, value_of

_INCH = "length-inch"
_SIZE = r"[0-9]{1,3}+(?:[.,][0-9]{1,9}+){0,2}+"


def look(language: str) -> str:
    """Match "1,500" and "12.75", but not "3.2" or "4.10.", which may number a section."""
    return r"""(?<![\w.,:/#])(?![1-9][0-9]?\.1?[0-9](?![0-9]|(?:\ ?[-–]\ ?[0-9.]{1,9})?\ ?%))
        [0-9]{1,15}+(?:[.,][0-9]{1,9}+){1,6}+(?![\w:/.])"""


def write(found: re.Match[str], model: Model) -> Span:
    written = localise(found[0], model.source.language, model.target.language)
    return Span(*found.span(), Kind.FIGURE, replacement=written)


def inches_look(language: str) -> str:
    """Match "1.9 in" and "8.5 x 11 in" where no preposition can stand."""
    if language != "en":
        return ""
    return rf"""(?=[0-9])(?<![\w.,/])(?P<sides>(?:{_SIZE}\ ?[x×]\ ?){{0,2}})(?P<number>{_SIZE})
        \ ?in\b(?:\.(?=\ [a-z(]|,)|{english.AFTER_A_UNIT})"""


def write_inches(found: re.Match[str], model: Model) -> Span | None:
    target, value = model.target.language, value_of(found["number"], "en")
    if value is None or not (name := cldr.name_of_unit(_INCH, value, target)):
        return None
    sizes = re.sub(
        _SIZE, lambda size: localise(size[0], "en", target), found["sides"] + found["number"]
    )
    sample = Sample("{} inches", _trace(target))
    return Span(*found.span(), Kind.FIGURE, replacement=f"{sizes} {name}", sample=sample)


@cache
def _trace(language: str) -> re.Pattern[str]:
    names = any_of(name for name, units in cldr.unit_names(language).items() if _INCH in units)
    return re.compile(rf"(?<![\d.,])(?P<count>\d++)[ -]?(?i:{names}|inches)[a-zà-ɏͰ-ԯ]{{0,3}}+")
