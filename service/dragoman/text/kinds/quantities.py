"""Numbers that stand without words, as in a table. `correct_forms` sees to those in a sentence."""

import re

from dragoman.text.core.marked import Kind, Span
from dragoman.text.core.requests import Model
from dragoman.text.languages.notation import localise


def look(language: str) -> str:
    """Match "1,500" and "12.75", but not "3.2" or "4.10.", which may number a section."""
    return r"""(?<![\w.,:/#])(?![1-9][0-9]?\.1?[0-9](?![0-9]|\ ?%))
        [0-9]{1,15}+(?:[.,][0-9]{1,9}+){1,6}+(?![\w:/.])"""


def write(found: re.Match[str], model: Model) -> Span:
    written = localise(found[0], model.source.language, model.target.language)
    return Span(*found.span(), Kind.FIGURE, replacement=written)
