"""People's names, of which a model makes words: "Lucy White" becomes "Lucy Branco".

No frame and no vocabulary tells them from labels such as "Google Account", so this goes by the
given names and surnames that are common in the source language.
"""

import re
from collections.abc import Sequence

from dragoman.text.core.marked import Kind, Span
from dragoman.text.core.requests import Lexicon, Model
from dragoman.text.languages.casing import is_name
from dragoman.text.languages.person_names import person_names
from dragoman.text.languages.scripts import usual_script

_CAPITALISED = r"[A-ZÀ-ÖØ-ÞĀ-Ž][^\W\d_]++(?:-[^\W\d_]++)?"
_WORD = re.compile(_CAPITALISED)
_TITLE = r"(?:Mrs?|Ms|Dra?|Prof|Sra?)\.?\ "
_BETWEEN = r"\ (?:[A-Z]\.?\ |(?:d[aeiou]s?|van|von)\ )?"
_FREQUENT = -10.5  # a likelihood, which "price" and "read" have, but not "hall"


def look(language: str) -> str:
    """Match a whole run of capitalised words, or "White, Lucy"."""
    return rf"""\A{_CAPITALISED},\ (?P<given>{_CAPITALISED})\Z
        | (?:(?:{_CAPITALISED}\ )?\b(?P<title>{_TITLE}))?(?<![\w'’-])
          (?P<name>{_CAPITALISED}(?:{_BETWEEN}{_CAPITALISED})*+)(?![\w'’])"""


def write(found: re.Match[str], model: Model) -> Span | None:
    source, whole = model.source, "name" if found["name"] else 0
    if " " not in found[whole] and not found["title"]:
        return None
    if usual_script(source.language) != usual_script(model.target.language):  # it is spelt anew
        return None
    parts = list(_WORD.finditer(found.string, *found.span(whole)))
    words = [part[0].capitalize().partition("-")[0] for part in parts]
    if found["title"]:
        first = 0 if words[-1] in person_names(source.language).surnames else None
    elif found["given"]:  # but not "Green, Amber"
        first = 0 if _is_person(words[::-1], source) and is_name(words[1], source) else None
    else:  # A sentence's first word has a capital anyway: "Hi Lucy White".
        starts = (0, 1) if found.start() == 0 else (0,)
        first = next((start for start in starts if _is_person(words[start:], source)), None)
    return None if first is None else Span(parts[first].start(), parts[-1].end(), Kind.NAME)


def _is_person(words: Sequence[str], lexicon: Lexicon) -> bool:
    """Whether words are a given name and further names, and no phrase such as "Max Price"."""
    given, surnames = person_names(lexicon.language)
    if len(words) < 2 or words[0] not in given:
        return False
    is_word = lexicon.count_tokens(words[0].lower()) == 1
    if is_word and 0 > lexicon.likelihood(words[-1].lower()) > _FREQUENT:
        return False
    return all(word in surnames or word in given for word in words[1:])
