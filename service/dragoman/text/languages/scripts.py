"""Which script a language is written in, from CLDR, and how that script punctuates."""

import unicodedata
from functools import cache

import regex
from babel.core import get_global, parse_locale
from babel.localedata import locale_identifiers

from dragoman.common.languages import standard_tag

_LATIN_OR_SHARED = regex.compile(r"[\p{Script_Extensions=Latin}\p{Script_Extensions=Common}]")
_NOTHING = "(?!)"
_WITHOUT_SPACES = ("Hans", "Hant", "Jpan")  # Thai and its neighbours do part sentences by spaces
# ISO 15924 has codes for mixtures and styles, which are not among Unicode's scripts.
_UNICODE_SCRIPTS = {"Hans": "Hani", "Hant": "Hani", "Jpan": "Hani Hira Kana", "Kore": "Hang Hani"}

# Where a script or a language differs from Latin punctuation. Babel has no such data.
_FULL_WIDTH = {".": "。", ",": "，", ";": "；", ":": "：", "?": "？", "!": "！"}
_PUNCTUATION = {
    "Hans": _FULL_WIDTH,
    "Hant": _FULL_WIDTH,
    "Jpan": {**_FULL_WIDTH, ",": "、"},
    "Arab": {",": "،", ";": "؛", "?": "؟"},
    "ur": {".": "۔", ",": "،", ";": "؛", "?": "؟"},
    **{script: {".": "।"} for script in ("Deva", "Beng", "Guru", "Orya")},
    "mr": {},
    "Grek": {"?": ";", ";": "·"},
    "Armn": {".": "։"},
    "Ethi": {".": "።", ",": "፣"},
    "Mymr": {".": "။", ",": "၊"},
    "Khmr": {".": "។"},
    **{script: {".": "", ",": "", ";": "", "?": ""} for script in ("Thai", "Laoo")},
}


@cache
def usual_script(language: str) -> str | None:
    """The ISO 15924 code of the language's stated or most likely script, such as "Latn"."""
    base, *subtags = standard_tag(language).split("-")
    if subtags and subtags[0].istitle():
        return subtags[0]
    likely = get_global("likely_subtags").get(base)
    return parse_locale(likely)[2] if likely else None


def parts_sentences_by_spaces(language: str) -> bool:
    return usual_script(language) not in _WITHOUT_SPACES


def is_in_own_script(character: str, language: str) -> bool:
    """Whether a character is of a script that the language is written in, anywhere."""
    return bool(_own_scripts(language).match(character))


@cache
def _own_scripts(language: str) -> regex.Pattern[str]:
    """Match the usual script, and those of CLDR's locales: Bosnian has `bs_Cyrl` and `bs_Latn`."""
    prefix = standard_tag(language).partition("-")[0] + "_"
    locales = (parse_locale(name) for name in locale_identifiers() if name.startswith(prefix))
    codes = filter(None, {usual_script(language), *(locale[2] for locale in locales)})
    scripts = [script for code in codes for script in _UNICODE_SCRIPTS.get(code, code).split()]
    try:
        return regex.compile("|".join(rf"\p{{scx={script}}}" for script in scripts) or _NOTHING)
    except regex.error:  # a script that Unicode lacks
        return regex.compile(_NOTHING)


def is_foreign_letter(letter: str, language: str) -> bool:
    """Whether a letter is of another script, in a language that is written in Latin letters.

    A vocabulary may hold a few Greek or Cyrillic letters without the model knowing their use.
    """
    if _LATIN_OR_SHARED.match(unicodedata.normalize("NFKC", letter)):
        return False
    return usual_script(language) == "Latn" and not is_in_own_script(letter, language)


def translate_punctuation(signs: str, source_language: str, target_language: str) -> str:
    """Punctuation of one language, as the other writes it."""
    return signs.translate(_punctuation_table(source_language, target_language))


@cache
def _punctuation_table(source_language: str, target_language: str) -> dict[int, str]:
    source, target = (
        _PUNCTUATION.get(language, _PUNCTUATION.get(usual_script(language) or "", {}))
        for language in (source_language, target_language)
    )
    latin = {sign: sign for sign in _FULL_WIDTH} | {"、": ","}
    latin |= {own: sign for table in (_FULL_WIDTH, source) for sign, own in table.items() if own}
    return {ord(own): target.get(sign, sign) for own, sign in latin.items()}
