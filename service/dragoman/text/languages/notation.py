"""Writes numbers with the target language's separators: "1,500.25" is "1.500,25" in German."""

import re
from collections.abc import Iterator
from decimal import Decimal

from dragoman.text.core.rewriting import Edit
from dragoman.text.languages import cldr, english
from dragoman.text.languages.amounts import NUMBER, read_amounts

_SEPARATED_DIGITS = re.compile(r"[.,](?<=\d.)\d")
_PARTS = re.compile(
    r"""(?P<whole>[1-9][0-9]{0,2}(?P<group>[.,'’ ])(?:[0-9]{2,3}(?P=group))*[0-9]{3}|[0-9]+)
    (?:(?P<mark>[.,])(?P<fraction>[0-9]+))?""",
    re.VERBOSE,
)
_DOTTED = re.compile(r"\d+(?:\.\d+)+")
_NAME_BEFORE = re.compile(r"\w,? [A-Z][a-z]++ $|[A-Za-z]{3}/$")  # or a path: "abs/1706.03762"
_NAME_OR_SIGN_BEFORE = re.compile(r"(?:\b[A-Z]\w++\.?|[§º°#]) ?$")
_TITLE_AFTER = re.compile(r" [A-Z][a-z]")
_SHARE = re.compile(r" ?(?:%|per ?cent|points?\b)")
_NEAR = 40  # characters


def _read(number: str, language: str) -> tuple[str, str, bool] | None:
    """Split a number into its whole digits and its decimals, and say whether it is grouped.

    None if the language would not write it so. "1.234,5" is clear in any language.
    """
    group, decimal = cldr.separators(language)
    if not (parts := _PARTS.fullmatch(number)):
        return None
    used, mark = parts["group"], parts["mark"]
    if used == decimal and not mark and number.count(used) == 1:
        whole, _, fraction = number.partition(used)
        return whole, fraction, False
    if (mark and mark == used) or (mark and not used and mark != decimal):
        return None
    if used == " " and not group.isspace() and not mark:
        return None  # perhaps two numbers
    return parts["whole"].replace(used or " ", ""), parts["fraction"] or "", bool(used)


def value_of(number: str, language: str) -> Decimal | None:
    parts = _read(number, language)
    return Decimal(f"{parts[0]}.{parts[1] or 0}") if parts else None


def localise(number: str, source_language: str, target_language: str) -> str:
    """Write a number with the target language's separators, if it has the source language's."""
    if not (parts := _read(number, source_language)):
        return number
    whole, fraction, is_grouped = parts
    if is_grouped:
        whole = cldr.write_number(Decimal(whole), target_language)
    return whole + (fraction and cldr.separators(target_language)[1] + fraction)


def correct_forms(
    source: str, output: str, source_language: str, target_language: str
) -> Iterator[Edit]:
    """Give each quantity the target's form, and undo that for labels: "§ 1.100".

    A model copies some numbers and converts others, in more than one way.
    """
    if not _SEPARATED_DIGITS.search(source):
        return
    forms: dict[str, set[str]] = {}
    for number in NUMBER.finditer(source):
        if not number[0].isdigit() and (form := _form(number, source_language, target_language)):
            forms.setdefault(_outline(number[0]), set()).add(form)
    for found in NUMBER.finditer(output):
        correct = forms.get(_outline(found[0]), ())
        if len(correct) == 1 and found[0] not in correct:
            yield Edit(*found.span(), *correct)


def _outline(number: str) -> str:
    return re.sub(r"\D", " ", number)


def _form(number: re.Match[str], source_language: str, target_language: str) -> str | None:
    """What a number has to become. None if that is unsure, as for "802.11" and "15.00"."""
    text, (start, end) = number.string, number.span()
    if not (parts := _read(number[0], source_language)):
        return number[0] if source_language == "en" and _is_label(number) else None
    _, fraction, is_grouped = parts
    if source_language == "en":
        if _is_label(number):
            return number[0]
        is_sure = is_grouped or len(fraction) > 2 or _is_measure(number)
    else:
        is_named = _NAME_OR_SIGN_BEFORE.search(text, max(start - _NEAR, 0), start)  # "Lei 8.666"
        is_sure = "," in number[0] or number[0].count(".") > 1 or (is_grouped and not is_named)
    is_sure = is_sure and not text[end : end + 1].isalpha()
    return localise(number[0], source_language, target_language) if is_sure else None


def _is_label(number: re.Match[str]) -> bool:
    """Whether a dotted number in English names a section or a version, and is no quantity."""
    text, (start, end) = number.string, number.span()
    if not _DOTTED.fullmatch(number[0]):
        return False
    if english.follows_name_of_part(text, start):
        return True
    by_a_name = _NAME_BEFORE.search(text, max(start - _NEAR, 0), start)
    is_title = start == 0 and _TITLE_AFTER.match(text, end)
    return bool(by_a_name or is_title) and not _is_measure(number)


def _is_measure(number: re.Match[str]) -> bool:
    text, (start, end) = number.string, number.span()
    amount = read_amounts(text[start : end + _NEAR], "en")[0]
    return bool(amount.scaled or amount.units or _SHARE.match(text, end))
