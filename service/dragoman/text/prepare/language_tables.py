"""Builds a pair's tables ahead of time. Otherwise the first text that needs each one does."""

from dragoman.text.kinds.figures import patterns
from dragoman.text.kinds.row import Scope
from dragoman.text.languages.amounts import read_amounts
from dragoman.text.languages.numerals import read_numerals
from dragoman.text.languages.person_names import person_names


def load_tables(source: str, target: str) -> None:
    """Takes about a tenth of a second, for which a server's event loop would stand still."""
    person_names(source)
    for scope in Scope:
        patterns(scope, source)
    for language in (source, target):
        read_amounts("1", language)
        read_numerals("1", language)
