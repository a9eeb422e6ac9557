"""Tells whether two words are forms of one word, such as a term and its plural."""

import re
from collections.abc import Callable, Mapping
from functools import cache
from unicodedata import normalize

from Stemmer import Stemmer

from dragoman.common.languages import normalise_code

# Snowball's English stemmer would take "noted" and "noting" for the noun "note".
_ENGLISH_ENDING = re.compile(r"(?<=\w{2})(?:(?<=[sxzho])es?|ies?|ys?|(?<!s)s)$")
_LONGEST_CHANGE = 2  # letters at a word's end that an ending may replace: "ação", "ações"
_ACCENTS = re.compile("[\u0300-\u036f]")
_INFINITIVES = {
    "de nl": r"(?:[^A-ZÄÖÜ]\w*|.* [a-zäöü]+)(?:en|ern|eln)$",
    "fr": r"\S*(?:[^i]er|(?:fi|opi|li|oci|tri)er|[^o]ir|voir|[^a]dre|ttre|[^oa]ire|faire|clure)\b",
    "ca": r"\S*(?:er|ir|ar|re)\b",
    "es pt gl": r"\S*[aeií]r(?:se)?\b",
    "it": r"\S*[aei]r(?:e|si)\b",
    "ro": "a ",
    "pl": r"\S*ć\b",
    "cs sk": r"\S*[aeěií][tť]\b",
    "ru uk": r"\S*т[ьи](?:ся)?\b",
    "tr": r".*m[ae]k$",
}
# For each language: endings, and what they become in the plural. The first that fits counts.
_PLURALS = {
    "de": {"(ung|heit|keit|schaft|ion|tät)": r"\1en", "^(?!Ge)(.+e)": r"\1n"},
    "en": {"(?<=[^aeiou])y": "ies", "(s|x|z|ch|sh)": r"\1es", "": "s"},
    "es": {"ón": "ones", "z": "ces", "([aeiou])": r"\1s", "([dlr])": r"\1es", "s": "s"},
    "fr": {"al": "aux", "(au|eu)": r"\1x", "([sxz])": r"\1", "": "s"},
    "pt": {"ão": "ões", "m": "ns", "([aou])l": r"\1is", "([rz])": r"\1es", "([aeiou])": r"\1s"},
}
_WORDS = re.compile(r"[^\W\d_]+(?:[ '’][^\W\d_]+)*")
_PLURAL_IN_S = ("en", "es", "fr", "pt", "ca", "gl")
# In these languages, a noun's adjectives agree with it up to the first preposition.
_COMPLEMENT = re.compile(r" (?=(?:d[aeou]s?|del|[aà]|au|e[mn]|p[ao]ra?|pour|co[mn]|sur) |d['’])")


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


def stands_for(word: str, base: str, language: str) -> bool:
    """As `is_form_of`, for a source word, where a wrong match would impose a wrong term.

    In the languages with plurals in s, a noun has no other form: "conto" is not "conta".
    """
    if word != base and normalise_code(language) in _PLURAL_IN_S:
        keeps_vowel = word.startswith(base) or base.endswith("ão") or base[-1] not in "aeo"
        if not word.endswith(("s", "x")) or not keeps_vowel:
            return False
    return is_form_of(word, base, language)


def is_plural(inflected: str, language: str) -> bool:
    """Whether a term that is known to be inflected is in the plural."""
    in_s = normalise_code(language) in _PLURAL_IN_S
    return in_s and any(word.endswith("s") for word in inflected.lower().split())


def regular_plural(term: str, language: str) -> str | None:
    """A noun's plural, where its ending tells: "áreas de trabalho". None for a name."""
    code = normalise_code(language)
    is_noun = term.istitle() and " " not in term if code == "de" else term.islower()
    if code not in _PLURALS or not is_noun or not _WORDS.fullmatch(term):
        return None
    if code == "en":
        *before, head = term.split()
        words, after = [head], []
    else:
        phrase, *after = _COMPLEMENT.split(term, maxsplit=1)
        before, words = [], phrase.split()
    plurals = [_with_plural_ending(word, _PLURALS[code]) for word in words]
    return " ".join([*before, *plurals, *after]) if all(plurals) else None


def _with_plural_ending(word: str, endings: Mapping[str, str]) -> str:
    for ending, plural in endings.items():
        if found := re.search(f"{ending}$", word):
            return word[: found.start()] + found.expand(plural)
    return ""


def is_infinitive(term: str, language: str) -> bool:
    """Whether a term has the form in which its language lists verbs."""
    code = normalise_code(language)
    return any(
        re.match(form, term) for codes, form in _INFINITIVES.items() if code in codes.split()
    )
