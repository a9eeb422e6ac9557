"""Gives an approved translation the case and the final punctuation of another spelling."""

import re
from collections.abc import Callable

from dragoman.common.languages import normalise_code, standard_tag
from dragoman.text.core.words import WORD
from dragoman.text.languages.casing import is_in_capitals
from dragoman.text.languages.scripts import translate_punctuation
from dragoman.translating.memory.entries import VARIABLE, Entry, split_ending

_ACRONYM_LETTERS = 2  # IT, US and ID are not the words it, us and id
_CAPITALISE_NOUNS = ("de", "lb")
_DOTTED_I = ("tr", "az")
_OPENING_SIGNS = {"?": "¿", "!": "¡"}  # of Spanish
_SPACED_SIGNS = ("?", "!", ":", ";")  # French has a no-break space before them
_SENTENCE_START = re.compile(r"(?:^|(?<=[.!?] ))[¿¡]?")
# What is no word of the translation, and so keeps its case.
_LITERAL = re.compile(rf"{VARIABLE.pattern} | \S+(?:://|@)\S+ | &\w+; | \\\w", re.VERBOSE)


def restyle(entry: Entry, old: str, new: str) -> str | None:
    """Give the target for `new`, or None if the difference from `old` may change the meaning.

    These are the patterns of the entry's source and of a text, and are equal once folded.
    """
    (old, old_ending), (new, new_ending) = split_ending(old), split_ending(new)
    target = _recased(entry, old, new) if WORD.search(new) else None
    if target is None or old_ending == new_ending:
        return target
    return _with_ending(entry._replace(target=target), old_ending, new_ending)


def _recased(entry: Entry, old: str, new: str) -> str | None:
    target, language = entry.target.strip(), normalise_code(entry.target_language)
    if old == new:
        return target
    old_words, new_words = WORD.findall(old), WORD.findall(new)
    is_shouted = len(new_words) > 1 and (is_in_capitals(old) or is_in_capitals(new))
    changed = set(old_words) ^ set(new_words)
    if not is_shouted and any(1 < len(w) <= _ACRONYM_LETTERS and w.isupper() for w in changed):
        return None
    if is_in_capitals(new):
        return _in_prose(target, lambda text: _upper(text, language))
    if is_in_capitals(old) and is_in_capitals(_LITERAL.sub("", target)):
        if language in _CAPITALISE_NOUNS and len(WORD.findall(target)) > 1:
            return None  # nothing says which words are nouns
        target = _from_capitals(target, new_words, language)
        return _with_first_letter(target, new, new_words, language)
    if old_words[0][0] != new_words[0][0]:
        return _with_first_letter(target, new, new_words, language)
    return target


def _from_capitals(target: str, words: list[str], language: str) -> str:
    """Words that the source has too, which are mostly names, are spelled as there."""
    names = {word.upper(): word for word in words}
    return _in_prose(
        target, lambda text: WORD.sub(lambda w: names.get(w[0]) or _lower(w[0], language), text)
    )


def _with_first_letter(target: str, source: str, words: list[str], language: str) -> str:
    start = len(target) - len(target.lstrip("¿¡\"'«“„( "))
    if (
        not (first := WORD.match(target, start))
        or first[0] in words
        or first[0][1:] != (first[0][1:].lower())
    ):
        return target  # it starts with a variable, or with a name such as iPhone
    letter = first[0][0]
    if source.lstrip("¿¡\"'«“„( ")[:1].isupper():
        letter = _upper(letter, language)
    elif words[0][0].islower() and language not in _CAPITALISE_NOUNS and first[0] != "I":
        letter = _lower(letter, language)
    return target[:start] + letter + target[start + 1 :]


def _with_ending(entry: Entry, old: str, new: str) -> str | None:
    source, target = (standard_tag(code) for code in entry[:2])
    language = normalise_code(target)
    old, new = (translate_punctuation(e.strip(), normalise_code(source), "en") for e in (old, new))
    if "?" in old and "?" not in new:
        return None  # its translation may be worded as a question
    text, ending = split_ending(entry.target)
    if not old and ending:  # the translator's own, such as an abbreviation's full stop
        if new == "." or ending != ".":
            return entry.target
        text += ending
    if language == "es":
        start = [found.end() for found in _SENTENCE_START.finditer(text)][-1]
        opening = _OPENING_SIGNS.get(new[:1], "")
        if "¿" in text[start:] or "¡" in text[start:]:
            return None
        text = text[:start].rstrip("¿¡") + opening + text[start:]
    is_spaced = language == "fr" and new.startswith(_SPACED_SIGNS)
    is_spaced &= target != "fr-CA" or new == ":"
    return text + "\N{NO-BREAK SPACE}" * is_spaced + _signs(new, language)


def _signs(ending: str, language: str) -> str:
    return ending if ".." in ending else translate_punctuation(ending, "en", language)


def _in_prose(text: str, change: Callable[[str], str]) -> str:
    pieces, position = [], 0
    for literal in _LITERAL.finditer(text):
        pieces += [change(text[position : literal.start()]), literal[0]]
        position = literal.end()
    return "".join(pieces) + change(text[position:])


def _upper(text: str, language: str) -> str:
    return (text.replace("i", "İ") if language in _DOTTED_I else text).upper()


def _lower(text: str, language: str) -> str:
    return (text.replace("İ", "i").replace("I", "ı") if language in _DOTTED_I else text).lower()
