"""Reads and writes the format strings of Apple's `.stringsdict` and `.xcstrings`."""

import re
from collections.abc import Mapping

from dragoman.formats.catalogues import printf
from dragoman.formats.catalogues.plural_forms import PluralMessage, find_count
from dragoman.formats.source_file import SourceFile
from dragoman.formats.splicing import spell
from dragoman.text.core.content import Content, Mark, Role, markup, merged

_OWN_ARGUMENT = "%arg"  # of a string catalog's substitution
_ATTRIBUTED = re.compile(r"(\^\[)([^][]*+)(\]\([^()]*+\))")  # ^[%lld bird](inflect: true)


def read_message(text: str) -> Content:
    nodes: list[str | Mark] = []
    position = 0
    for found in _ATTRIBUTED.finditer(text):
        nodes += [text[position : found.start()], markup(Role.OPEN, found[1])]
        nodes += [found[2], markup(Role.CLOSE, found[3])]
        position = found.end()
    return merged([*nodes, text[position:]])


def plural_sources(forms: Mapping[str, str], file: SourceFile) -> dict[str, Content]:
    """A source text for each category that the target needs. `forms` has "other"."""
    other = forms["other"]
    count = _OWN_ARGUMENT if _OWN_ARGUMENT in other else find_count(forms.get("one", other), other)
    if printf.positional(other).count(count or "") > 1:
        count = None
    contents = {category: read_message(text) for category, text in forms.items()}
    return PluralMessage(contents, file.source, count).for_language(file.target)


def write_message(source: Content, translation: Content) -> str:
    original = spell(source)
    if not printf.has_arguments(original):
        return spell(translation)
    text = spell(printf.escape_new_percents(source, translation))
    return text if _OWN_ARGUMENT in original else printf.number_moved(original, text)
