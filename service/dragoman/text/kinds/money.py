"""Amounts of money. The currency stays as it is written, and CLDR gives the rest its form."""

import re
from decimal import Decimal
from functools import cache
from math import prod

from dragoman.text.core.marked import Kind, Sample, Span
from dragoman.text.core.requests import Model
from dragoman.text.languages import cldr, english
from dragoman.text.languages.amounts import any_of
from dragoman.text.languages.notation import localise, value_of

_SIGN = "[$£-¥֏؋৳฿៛₠-⃀﷼＄￡￥￦]"
_COUNTRY = r"(?:US|CA|AU|NZ|HK|SG|MX)\ |U\.S\.\ ?|[A-Z]{1,3}"
_NUMBER = r"""(?:[0-9]{1,3}(?:\ [0-9]{3}(?![0-9])){1,5}+(?:[.,][0-9]{1,9}+)?+
    | [0-9]{1,15}+(?:[.,'’][0-9]{1,9}+){0,6}+)"""
_LETTER = "a-zA-ZÀ-ɏͰ-ԯ"  # of the scripts that put a space after an amount
# "TOP 10" and "PHP 8.2" are no amounts. These codes count only with cents or thousands.
_ALSO_WORDS = re.compile("ALL|AMD|BAM|BOB|BSD|CUP|GEL|MAD|MOP|PEN|PHP|SAR|SOS|TOP|TRY")
_PRICE = re.compile(r".*[.,][0-9]{2,3}")
# `$2` is a placeholder in many programs, unless it stands near a sum such as "$20".
_ARGUMENT = re.compile(r"-?\$[0-9]")
_DOLLARS = re.compile(r"\$[0-9][.,]?[0-9]")
_RANGE_BEFORE = re.compile(r"[0-9](?: ?[-–] ?| [^\W\d]{1,3} )\Z")
_NEAR = 80  # characters


def look(language: str) -> str:
    signs = rf"(?:(?:{_COUNTRY})?{_SIGN}|{any_of(cldr.local_signs(language))})"
    code = f"(?:{any_of(cldr.currency_codes())})"
    currency = rf"(?:{signs}|(?=[A-Z]{{3}}){code})"
    # One letter is a scale only if it touches the number or the currency: "$5 T-shirts".
    letters = any_of(word for word in _scales(language) if len(word) == 1)
    words = any_of(word for word in _scales(language) if len(word) > 1)
    scale = rf"""(?:\ ?(?i:{words})(?![{_LETTER}])(?:\.(?=\ {currency}))?
        | (?i:{letters})(?![{_LETTER}]) | \ (?i:{letters})(?=\ ?{currency}|(?<![{_LETTER}])))"""
    return rf"""(?<![{_LETTER}0-9%$])(?<![0-9][,:/])(?<![^._][._])(?=[^0-9]{{0,10}}+[0-9])
        (?P<minus>(?<![^\ (])[-−])?
        (?:(?P<before>(?:(?=[A-Z]{{3}}\ ){code}\ (?={_SIGN}))?{currency})\ ?)?
        (?P<number>{_NUMBER}) (?:[-–](?P<upper>{_NUMBER})(?(before)(?!\ ?{_SIGN})))?
        (?P<scale>(?:{scale}){{0,2}})
        (?(before) (?:\ (?P<also>{code})(?!\ ?[0-9]))? | \ ?(?P<after>{currency}))
        (?![{_LETTER}0-9_$%]|[.,:][0-9]|(?(after)\ {_NUMBER}(?!\ ?{currency})|(?!)))"""


def write(found: re.Match[str], model: Model) -> Span | None:
    source, target = model.source.language, model.target.language
    currency = found["before"] or found["after"]
    if _ALSO_WORDS.fullmatch(currency) and not _PRICE.fullmatch(found["number"]):
        return None
    near = max(found.start() - _NEAR, 0), found.end() + _NEAR
    if _ARGUMENT.fullmatch(found[0]) and not _DOLLARS.search(found.string, *near):
        return None
    numbers = [number for number in found.group("number", "upper") if number]
    scale = _scale_of(found["scale"], source)
    # The scale of "$10 to $20 thousand" may be that of both, so it has to stay a word.
    ends_range = bool(_RANGE_BEFORE.search(found.string, near[0], found.start()))
    written = [_write_number(number, scale, model, ends_range) for number in numbers]
    if None in written:
        return None
    low, high = written[0] or "", written[-1] or ""
    if numbers[1:]:  # "10–20 million" names its scale once
        low = low.removesuffix(high.lstrip("0123456789.,")) + "–" + high
    if found["also"] or " " in currency:
        amount = f"{currency}{low} {found['also'] or ''}".rstrip()
    else:
        amount = _with_currency(low, currency, target)
    sample = Sample(_with_currency("{}", "$", source), _trace(target))
    return Span(
        *found.span(), Kind.FIGURE, replacement=(found["minus"] or "") + amount, sample=sample
    )


def code_look(language: str) -> str:
    """Match a currency's code without an amount: "Prices are in GBP" may not end in "BRL"."""
    codes = any_of(code for code in cldr.currency_codes() if not _ALSO_WORDS.fullmatch(code))
    return rf"(?=[A-Z]{{3}}\b)(?<!\w)(?:{codes})"


def write_code(found: re.Match[str], model: Model) -> Span:
    return Span(*found.span(), Kind.NAME)


def _write_number(number: str, scale: int, model: Model, in_words: bool) -> str | None:
    source, target = model.source.language, model.target.language
    if scale == 1:
        # "EUR 1.500" in English is more likely a European's thousands than three decimals.
        is_doubtful = re.fullmatch(rf"[1-9]\d{{0,2}}[{cldr.separators(source)[1]}]\d{{3}}", number)
        return number if is_doubtful else localise(number, source, target)
    if (value := value_of(number, source)) is None:
        return None
    total = value * Decimal(scale)
    return (
        cldr.write_number(total, target, in_words=True)
        if in_words
        else cldr.write_amount(total, target)
    )


def _with_currency(number: str, currency: str, language: str) -> str:
    """Put a currency on its side of a number. A bare sign before one takes no space."""
    leads, is_spaced = cldr.currency_layout(language)
    if not leads:
        return f"{number} {currency}"
    needs_space = currency[-1].isalpha() or (is_spaced and len(currency) > 1)
    return currency + " " * needs_space + number


@cache
def _scales(language: str) -> dict[str, int]:
    scales = dict(cldr.scale_words(language, shortest=1))
    return scales | english.SCALE_ABBREVIATIONS if language == "en" else scales


def _scale_of(words: str, language: str) -> int:
    scales = _scales(language)
    found = re.findall(any_of(scales), words.lower()) if words else ()
    return prod(scales[word] for word in found)


@cache
def _trace(language: str) -> re.Pattern[str]:
    """Match what a model makes of "$27": "US $ 27", "27 Dollar". Its currency is not believed."""
    units = cldr.unit_names(language)
    names = any_of(name for name in units if any(u.startswith("currency") for u in units[name]))
    after = rf"\ ?(?:(?:US\ ?)?{_SIGN}(?!\ ?\d)(?:\ ?USD?\b)?|(?i:{names})[a-zà-ɏͰ-ԯ]{{0,3}}+)"
    return re.compile(
        rf"""(?P<sign>(?:US\ ?|\b[A-Z]{{1,3}})?{_SIGN}\ ?|USD\ ?)?
        (?<![\d])(?<!\d[.,])(?P<count>\d++)(?:[.,]00)?(?![.,]?\d)(?(sign)(?:{after})?|{after})""",
        re.VERBOSE,
    )
