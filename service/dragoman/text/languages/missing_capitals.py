"""Shows a model the words of its own language whose capital its vocabulary lacks: "Índice"."""

import re
import unicodedata
from collections.abc import Iterator

from dragoman.text.core.requests import Lexicon
from dragoman.text.core.rewriting import Edit
from dragoman.text.languages.cldr import countries_and_languages

_WORD = re.compile(r"[^\W\d_]++")
_LETTERS_A_TOKEN = 3  # a rare name falls into shorter pieces


def spelling_to_show(word: str, lexicon: Lexicon) -> str | None:
    """A common word in small letters, or a name without the accent on its capital."""
    small = word.lower()
    if word.isascii() or small == word or len(small) != len(word):
        return None
    if lexicon.has_byte_fallback or lexicon.spells(word) or not lexicon.spells(small):
        return None
    is_common = lexicon.count_tokens(small) <= max(len(word) // _LETTERS_A_TOKEN, 1)
    if is_common or small in countries_and_languages(lexicon.language):
        return small
    bare = unicodedata.normalize("NFD", word[0])[0] + word[1:]
    return bare if word.istitle() and lexicon.spells(bare) else None


def respell(text: str, lexicon: Lexicon) -> Iterator[Edit]:
    for word in _WORD.finditer(text):
        if shown := spelling_to_show(word[0], lexicon):
            yield Edit(*word.span(), shown)


def restore_names(source: str, output: str, lexicon: Lexicon) -> Iterator[Edit]:
    """Give each name that the model copied its accent again."""
    names = {shown: source[start:end] for start, end, shown in respell(source, lexicon)}
    for word in _WORD.finditer(output) if names else ():
        if word[0].istitle() and word[0] in names:
            yield Edit(*word.span(), names[word[0]])
