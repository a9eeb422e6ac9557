"""Undoes capitals and Title Case, which models mistake for names and leave untranslated.

The vocabulary serves as the dictionary: it knows "London" better than "london", and "results"
better than "Results". Every function here keeps the length of its text.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import regex

from dragoman.text.core.requests import Lexicon
from dragoman.text.core.words import LABEL_WORDS, SHORT_WORD, Range
from dragoman.text.languages.english import SHORT_STRESSED_WORDS

_LETTERS = re.compile(r"[^\W\d_]++(?:['’][^\W\d_]++)?")
_CAPITALS_IN_A_ROW = regex.compile("|".join([r"\p{Lu}{4}", *SHORT_STRESSED_WORDS]))
_NO_SMALL_ASCII = re.compile(r"[^ -@\[-~]{3}")  # a far quicker search for what that could match
_CASELESS = regex.compile(r"\p{Lo}")

# Differences of likelihood, in natural logarithms.
_SOMEWHAT = 0.3
_CLEARLY = 1.0
_FAR = 2.5
_EVERYDAY_WORD = -12.5


@dataclass(slots=True)
class Casing:
    """A sentence in ordinary case, and the capitals that its translation is to get back."""

    text: str
    all_capitals: bool = False
    stressed: Sequence[Range] = ()  # words in capitals within an ordinary sentence


def normalise(text: str, prose: str, lexicon: Lexicon, *, insist: bool = False) -> Casing:
    """Puts a sentence into ordinary case.

    `prose` is `text` with its spans blanked. To `insist` is to recase even a short title.
    """
    if is_in_capitals(prose):
        return _from_capitals(text, prose, lexicon)
    if not insist and prose[1:].islower():
        return Casing(text)
    if _has_capitals_in_a_row(prose) and (stressed := _stressed_words(prose, lexicon)):
        lowered = [(where, text[slice(*where)].lower()) for where in stressed]
        return Casing(_respell(text, lowered, capitalise=prose[:1].isupper()), stressed=stressed)
    return Casing(_from_title_case(text, prose, lexicon, insist))


def is_in_capitals(text: str) -> bool:
    """Whether all letters are capitals. An acronym in a script that has no case is not enough."""
    return text.isupper() and not _CASELESS.search(text)


def is_common_word(word: str, lexicon: Lexicon) -> bool:
    """Whether a word is usually written small, unlike a name or a German noun."""
    return _prefers_small(word, lexicon) > _SOMEWHAT


def is_name(word: str, lexicon: Lexicon) -> bool:
    """Whether a word is clearly more common with a capital."""
    return _prefers_small(word, lexicon) < -_CLEARLY


def is_acronym(word: str, lexicon: Lexicon) -> bool:
    """Whether a word in capitals is usually written so."""
    return _usual_case(word, lexicon) == word


def looks_like_a_name(text: str, lexicon: Lexicon) -> bool:
    """Whether all words but "de" and its like have capitals, and one of them usually has."""
    words = _LETTERS.findall(text)
    if not words or not words[0][0].isupper() or not words[-1][0].isupper():
        return False
    if any(len(word) > SHORT_WORD and word.islower() for word in words):
        return False
    if len(words) == 1:
        return is_name(words[0], lexicon)
    # Less will do here, since a surname may be any word, as in "Emily Wood".
    return any(_prefers_small(word, lexicon) < 0 for word in words if word[0].isupper())


def in_capitals(text: str) -> str:
    """The text in capitals, but for ß and other letters whose capitals are longer."""
    return "".join(upper if len(upper := letter.upper()) == 1 else letter for letter in text)


def with_small_start(text: str, lexicon: Lexicon) -> str:
    """The text with a small first letter, unless it begins with a name."""
    word = _LETTERS.match(text)
    is_common = word and word[0].istitle() and is_common_word(word[0], lexicon)
    return text[0].lower()[0] + text[1:] if is_common else text


def match_first_letter(source: str, output: str, lexicon: Lexicon) -> str:
    """Gives the output's first letter the case of the source's."""
    if source[:1].isupper() and output[:1].isupper():
        return output
    word = _LETTERS.match(output)
    if word and source[:1].isupper() and word[0].islower():
        return in_capitals(output[0]) + output[1:]
    if word and source[:1].islower() and word[0].istitle() and is_common_word(word[0], lexicon):
        return output[0].lower()[0] + output[1:]
    return output


def _has_capitals_in_a_row(text: str) -> bool:
    return bool(_NO_SMALL_ASCII.search(text) and _CAPITALS_IN_A_ROW.search(text))


def _prefers_small(word: str, lexicon: Lexicon) -> float:
    stem = re.split("['’]", word)[0]
    return lexicon.likelihood(stem.lower()) - lexicon.likelihood(stem.capitalize())


def _from_capitals(text: str, prose: str, lexicon: Lexicon) -> Casing:
    words = [
        (Range(*word.span()), _usual_case(word[0], lexicon)) for word in _LETTERS.finditer(prose)
    ]
    # A lone acronym is no shouting: "FAQ" may become "Häufige Fragen".
    shouts = len(words) > 1 or not all(word.isupper() for _, word in words)
    return Casing(_respell(text, words, capitalise=True), all_capitals=shouts)


def _usual_case(word: str, lexicon: Lexicon) -> str:
    small, title = lexicon.likelihood(word.lower()), lexicon.likelihood(word.capitalize())
    if lexicon.likelihood(word) >= max(small, title):
        return word
    return word.capitalize() if title > small + _SOMEWHAT else word.lower()


def _stressed_words(prose: str, lexicon: Lexicon) -> list[Range]:
    """Runs of capitals that hold an everyday word, unlike "NATO" or "WHO"."""
    stressed: list[Range] = []
    run: list[re.Match[str]] = []
    for word in [*_LETTERS.finditer(prose), None]:
        if word and word[0].isupper():
            run.append(word)
            continue
        if word and run and len(run[-1][0]) == 1:  # the article of "LISBOA - O governo"
            run.pop()
        if any(_is_shouted(found[0], lexicon) for found in run):
            stressed += [Range(*f.span()) for f in run if _usual_case(f[0], lexicon) != f[0]]
        run = []
    return stressed


def _is_shouted(word: str, lexicon: Lexicon) -> bool:
    if word in SHORT_STRESSED_WORDS:
        return lexicon.language == "en"
    small = lexicon.likelihood(word.lower())
    return len(word) > SHORT_WORD and small > max(_EVERYDAY_WORD, lexicon.likelihood(word) + _FAR)


def _from_title_case(text: str, prose: str, lexicon: Lexicon, insist: bool) -> str:
    words = []
    for word in _LETTERS.finditer(prose):
        if len(word[0]) > SHORT_WORD + 1 and word[0].islower():
            return text
        words.append(word)
    capitalised = [index for index, word in enumerate(words) if word[0][0].isupper()]
    # A few capitalised words are as likely to be a name.
    if not insist and (len(capitalised) < LABEL_WORDS or 2 * len(capitalised) <= len(words)):
        return text
    leaning = {index: _prefers_small(words[index][0], lexicon) for index in capitalised}
    names = {index for index, lean in leaning.items() if lean < -_FAR}
    lowered = [
        (Range(*words[index].span()), words[index][0].lower())
        for index, lean in leaning.items()
        # The neighbour of a name may be part of it, as in "New York Times".
        if lean > _SOMEWHAT and not words[index][0].isupper() and not {index - 1, index + 1} & names
    ]
    return _respell(text, lowered, capitalise=text[:1].isupper())


def _respell(text: str, words: Sequence[tuple[Range, str]], *, capitalise: bool) -> str:
    letters = list(text)
    for (start, end), word in words:
        if len(word) == end - start:
            begins = start == 0 or text[max(start - 2, 0) : start] in (". ", "! ", "? ", '"')
            letters[start:end] = in_capitals(word[0]) + word[1:] if begins and capitalise else word
    return "".join(letters)
