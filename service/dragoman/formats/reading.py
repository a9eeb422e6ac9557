"""Reads a string in one of the text formats."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pkgutil import resolve_name

from dragoman.common.pairs import Pair
from dragoman.formats.table import BY_NAME
from dragoman.formats.text_document import TextDocument
from dragoman.text.core.content import Markup
from dragoman.text.options import TextOptions

_BYTE_ORDER_MARK = "\ufeff"

_Reader = Callable[[str, TextOptions, Pair], TextDocument]


def read_document(
    text: str, options: TextOptions, languages: Pair = ("", ""), format: str | None = None
) -> TextDocument:
    """Read a text in `format`, or else in that of the options.

    Without `languages`, what depends on them stays as it is: `lang`, and plural categories.
    """
    body = text.removeprefix(_BYTE_ORDER_MARK)
    document = _reader(format or options.format)(body, options, languages)
    if len(body) < len(text):
        document.parts.insert(0, Markup(_BYTE_ORDER_MARK))
    return document


def read_with_places(text: str, options: TextOptions, languages: Pair) -> TextDocument:
    """Read the text of a file, in which each unit and warning needs a place."""
    document = read_document(text, options, languages)
    document.locate()
    document.warnings[:] = [replace(w, place=w.place or "whole file") for w in document.warnings]
    return document


@cache
def _reader(format: str) -> _Reader:
    reader: _Reader = resolve_name(BY_NAME[format].reader)
    return reader
