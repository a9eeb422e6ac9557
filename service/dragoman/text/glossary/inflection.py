"""Tells whether two words are forms of one word, such as a term and its plural."""

import re
from collections.abc import Callable
from functools import cache
from unicodedata import normalize

from Stemmer import Stemmer

from dragoman.common.languages import normalise_code

# Snowball's English stemmer would take "noted" and "noting" for the noun "note".
_ENGLISH_ENDING = re.compile(r"(?<=\w{2})(?:(?<=[sxzho])es?|ies?|y|(?<!s)s)$")
_LONGEST_CHANGE = 2  # letters at a word's end that an ending may replace: "ação", "ações"
_ACCENTS = re.compile("[\u0300-\u036f]")
_INFINITIVES = {
    "de nl": r"(?:[^A-ZÄÖÜ]\w*|.* [a-zäöü]+)(?:en|ern|eln)$",
    "fr ca": r"\S*(?:er|ir|ar|re)\b",
    "es pt gl": r"\S*[aeií]r(?:se)?\b",
    "it": r"\S*[aei]r(?:e|si)\b",
    "ro": "a ",
    "pl": r"\S*ć\b",
    "cs sk": r"\S*[aeěií][tť]\b",
    "ru uk": r"\S*т[ьи](?:ся)?\b",
    "tr": r".*m[ae]k$",
}


@cache
def stemmer_for(language: str) -> Callable[[list[str]], list[str]]:
    """A function from lower-case words to their stems, which Snowball has for 30 languages."""
    language = normalise_code(language)
    if language == "en":
        return lambda words: [_ENGLISH_ENDING.sub("", w) if w[-1] in "esy" else w for w in words]
    try:
        Stemmer(language)
    except KeyError:
        return list
    # A stemmer keeps state, so threads cannot share one.
    return lambda words: list(Stemmer(language, 0).stemWords(words))


def is_form_of(word: str, base: str, language: str) -> bool:
    """Whether `word` is `base` or an inflection of it. Both are in lower case.

    Equal stems are not enough, since stemmers also strip what derives one word from another.
    """
    if word == base:
        return True
    if len(word) < len(base) or not word.isalpha():
        return False
    stem, base_stem = stemmer_for(language)([word, base])
    word, base = (_ACCENTS.sub("", normalize("NFD", form)) for form in (word, base))
    return stem == base_stem and word.startswith(base[:-_LONGEST_CHANGE])


def is_infinitive(term: str, language: str) -> bool:
    """Whether a term has the form in which its language lists verbs."""
    code = normalise_code(language)
    return any(
        re.match(form, term) for codes, form in _INFINITIVES.items() if code in codes.split()
    )
