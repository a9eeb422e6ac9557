"""What languages call themselves, as a language picker lists them: "Deutsch", "Magyar"."""

import re
from collections.abc import Iterable
from functools import cache
from importlib.resources import files

from dragoman.common.plurals import cldr_locale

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


@cache
def _own_names() -> frozenset[str]:
    return frozenset(files(__package__).joinpath("own_names.txt").read_text("utf-8").splitlines())
