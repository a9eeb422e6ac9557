"""How long a text is in English letters, so that lengths can be compared across languages.

Characters, since their counts in a sentence and its translation agree better than counts of words
(Gale and Church, 1993). `python -m benchmarks.quality.replay lengths` measures the tables.
"""

import re
from functools import cache

from dragoman.common.languages import normalise_code
from dragoman.text.core.requests import Model
from dragoman.text.languages.scripts import parts_sentences_by_spaces, usual_script

# Characters for each character of English.
_WORDINESS = {
    "en": 1.0,
    "ar": 0.88,
    "de": 1.14,
    "el": 1.2,
    "es": 1.19,
    "fi": 1.06,
    "fr": 1.15,
    "he": 0.78,
    "hi": 0.99,
    "it": 1.18,
    "pl": 1.06,
    "pt": 1.09,
    "ro": 1.07,
    "ru": 1.08,
    "th": 0.96,
    "tr": 1.03,
    "vi": 1.05,
}
# Letters for each ideograph, and for each other character beyond ASCII: kana, Hangul, punctuation.
_LETTERS_PER_CHARACTER = {
    "Hans": (3.54, 1.0),
    "Hant": (3.54, 1.0),
    "Jpan": (3.7, 1.7),
    "Kore": (2.44, 2.44),
}
_IDEOGRAPH = re.compile("[\u4e00-\u9fff]")
_ALPHABETS = ("Latn", "Cyrl")  # the measured languages in these lie within a fifth of English


def compare_lengths(source: str, output: str, model: Model) -> tuple[float, float] | None:
    """The lengths of both, or None unless both languages have been measured."""
    source_language, target_language = model.source.language, model.target.language
    if not _is_measured(source_language) or not _is_measured(target_language):
        return None
    return length_in_letters(source, source_language), length_in_letters(output, target_language)


@cache
def _is_measured(language: str) -> bool:
    """Whether lengths in this language, or in its script, are known well enough to judge."""
    script = usual_script(language)
    return normalise_code(language) in _WORDINESS or script in (
        *_LETTERS_PER_CHARACTER,
        *_ALPHABETS,
    )


def length_in_letters(text: str, language: str) -> float:
    wordiness, letters = _factors(language)
    if not letters:
        return len(text) / wordiness
    if not parts_sentences_by_spaces(language):  # some writers put spaces around Latin names
        text = text.replace(" ", "")
    latin = len(text.encode("ascii", "ignore"))
    ideographs = len(_IDEOGRAPH.findall(text))
    return latin + ideographs * letters[0] + (len(text) - latin - ideographs) * letters[1]


@cache
def _factors(language: str) -> tuple[float, tuple[float, float] | None]:
    wordiness = _WORDINESS.get(normalise_code(language), 1.0)
    return wordiness, _LETTERS_PER_CHARACTER.get(usual_script(language) or "")
