"""A PO file's header: its language, its charset and its rule for plural forms."""

import gettext
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from dragoman.common.languages import ENGLISH, normalise_code
from dragoman.common.plurals import WHOLE_NUMBERS, cldr_locale, plural_categories, whole_numbers

_PLURAL_FORMS = re.compile(r"\s*nplurals\s*=\s*(\d{1,2})\s*;\s*plural\s*=\s*([^;]+);?\s*")
_USUAL = {"n==1 ? 0 : 1": "n != 1", "n>=0 && n<=1 ? 0 : 1": "n > 1"}  # as other tools write them
_RELATION = re.compile(r"(\w)(?: mod (\d+))? (not )?(?:in|within) (\S+)")


@dataclass(frozen=True)
class PluralForms:
    header: str  # "nplurals=2; plural=(n != 1);"
    numbers: Sequence[Sequence[int]]  # for each form, the counts below 200 that take it


def header_value(header: str, name: str) -> str:
    found = _line(name).search(header)
    return found[1].strip() if found else ""


def header_language(header: str) -> str:
    """Empty if it is not stated. A variant, as in `sr@latin`, is dropped."""
    code = header_value(header, "Language").partition("@")[0]
    return normalise_code(code) if re.fullmatch(r"[a-z]{2,3}([_-]\w+)*", code) else ""


def plural_forms(header: str, target: str) -> PluralForms:
    """The header's own rule if it is the target language's, so that its forms keep their order."""
    if header_language(header) == normalise_code(target) and (
        stated := stated_plural_forms(header_value(header, "Plural-Forms"))
    ):
        return stated
    return cldr_plural_forms(target)


def relabelled(header: str, target_tag: str, forms: PluralForms) -> str:
    values = {
        "MIME-Version": "1.0",
        "Content-Type": "text/plain; charset=UTF-8",
        "Content-Transfer-Encoding": "8bit",
        "Plural-Forms": forms.header,
    }
    if header_language(header) != normalise_code(target_tag):
        values = {"Language": target_tag.replace("-", "_")} | values
    for name, value in values.items():
        if found := _line(name).search(header):
            if found[1].strip().lower() != value.lower():
                header = f"{header[: found.start(1)]} {value}{header[found.end() :]}"
        else:
            header += ("\n" if header[-1:] not in "\n" else "") + f"{name}: {value}\n"
    return header


@cache
def cldr_plural_forms(language: str) -> PluralForms:
    """CLDR's rule in C. As gettext does, it leaves out the forms of fractions and of millions."""
    locale = cldr_locale(language)
    if locale is None:
        return cldr_plural_forms(ENGLISH)  # as gettext itself assumes
    categories = [each for each in plural_categories(language) if whole_numbers(language, each)]
    rules = locale.plural_form.rules
    choices = [f"{_in_c(rules[each])} ? {n} : " for n, each in enumerate(categories[:-1])]
    expression = "".join(choices) + str(len(choices))
    header = f"nplurals={len(categories)}; plural=({_USUAL.get(expression, expression)});"
    return PluralForms(header, [whole_numbers(language, each) for each in categories])


def _in_c(condition: str) -> str:
    """For a whole number, the operands other than `n` and `i` are 0."""
    alternatives = []
    for alternative in condition.split(" or "):
        tests = []
        for operand, modulus, negated, listed in _RELATION.findall(alternative):
            bounds = [each.split("..") for each in listed.split(",")]
            ranges = [(int(each[0]), int(each[-1])) for each in bounds]
            if operand in "ni":
                tests.append(_test(f"n%{modulus}" if modulus else "n", ranges, bool(negated)))
            elif any(least == 0 for least, _ in ranges) == bool(negated):
                break  # never true
        else:
            alternatives.append(" && ".join(tests) or "1")
    return " || ".join(alternatives)


def _test(value: str, ranges: list[tuple[int, int]], negated: bool) -> str:
    if negated:
        outside = (
            f"{value}!={a}" if a == b else f"({value}<{a} || {value}>{b})" for a, b in ranges
        )
        return " && ".join(outside)
    inside = [f"{value}=={a}" if a == b else f"{value}>={a} && {value}<={b}" for a, b in ranges]
    return inside[0] if len(inside) == 1 else f"({' || '.join(inside)})"


def stated_plural_forms(stated: str) -> PluralForms | None:
    """None for a template's placeholder or a broken rule."""
    if not (found := _PLURAL_FORMS.fullmatch(stated)):
        return None
    try:
        # gettext's own reader of C expressions, which accepts nothing but arithmetic on n.
        rule = gettext.c2py(found[2].strip())
        form_of = {number: rule(number) for number in WHOLE_NUMBERS}
    except (ValueError, ArithmeticError):
        return None
    forms = range(int(found[1]))
    if not set(form_of.values()) <= set(forms):
        return None
    return PluralForms(stated, [[n for n in form_of if form_of[n] == form] for form in forms])


def _line(name: str) -> re.Pattern[str]:
    return re.compile(rf"^{name}:(.*)", re.IGNORECASE | re.MULTILINE)
