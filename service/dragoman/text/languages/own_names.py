"""What languages call themselves, as a language picker lists them: "Deutsch", "Magyar"."""

import re
from collections.abc import Iterable
from functools import cache
from importlib.resources import files

from dragoman.common.plurals import cldr_locale
from dragoman.text.core.requests import Lexicon
from dragoman.text.languages.casing import is_common_word
from dragoman.text.languages.cldr import countries_and_languages

_LONGEST = 50  # characters, with a region
_REGION = re.compile(r"^bahasa | ?[(（].*| d[eo] \w+$| - .*")


def own_names_among(texts: Iterable[str], language: str) -> set[str]:
    """Find the entries of a language picker among the messages of a catalogue in `language`.

    "English" is also a word of English, so a picker needs one name that `language` never uses.
    """
    bare = {text: _REGION.sub("", text.casefold()) for text in texts if len(text) <= _LONGEST}
    found = {text: name for text, name in bare.items() if name in _own_names()}
    names = set(found.values())
    if len(names) < 2 or not (locale := cldr_locale(language)):
        return set()
    usual = {name.casefold() for name in (*locale.languages.values(), *locale.territories.values())}
    return set(found) if names - usual else set()


def is_foreign_own_name(word: str, lexicon: Lexicon) -> bool:
    """Whether a word is what another language calls itself, and nothing in this one."""
    name = word.casefold()
    if name not in _own_names() or name in countries_and_languages(lexicon.language):
        return False
    return not is_common_word(word, lexicon) or lexicon.count_tokens(name) > 1


@cache
def _own_names() -> frozenset[str]:
    return frozenset(files(__package__).joinpath("own_names.txt").read_text("utf-8").splitlines())
