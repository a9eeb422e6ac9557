"""Which script a language is written in, from CLDR."""

import unicodedata
from functools import cache

import regex

_LATIN_OR_SHARED = regex.compile(r"[\p{Script_Extensions=Latin}\p{Script_Extensions=Common}]")


@cache
def usual_script(language: str) -> str | None:
    """The ISO 15924 code of the language's most likely script, such as "Latn"."""
    from babel.core import get_global, parse_locale

    likely = get_global("likely_subtags").get(language)
    return parse_locale(likely)[2] if likely else None


def is_foreign_letter(letter: str, language: str) -> bool:
    """Whether a letter is of another script, in a language that is written in Latin letters.

    A vocabulary may hold a few Greek or Cyrillic letters without the model knowing their use.
    """
    if _LATIN_OR_SHARED.match(unicodedata.normalize("NFKC", letter)):
        return False
    return usual_script(language) == "Latn"
