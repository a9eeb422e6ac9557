"""The text formats. Each turns a string into passages with marked spans, and back."""

from collections.abc import Callable
from functools import cache
from pkgutil import resolve_name

from dragoman.common.pairs import Pair
from dragoman.formats.table import BY_NAME
from dragoman.text.core.document import Document
from dragoman.text.core.passages import Markup
from dragoman.text.options import TextOptions

_BYTE_ORDER_MARK = "\ufeff"

_Reader = Callable[[str, TextOptions, Pair], Document]


def read_document(text: str, options: TextOptions, languages: Pair = ("", "")) -> Document:
    """Without `languages`, what depends on them stays as it is: `lang`, and plural categories."""
    body = text.removeprefix(_BYTE_ORDER_MARK)
    document = _reader(options.format)(body, options, languages)
    if len(body) < len(text):
        document.parts.insert(0, Markup(_BYTE_ORDER_MARK))
    return document


@cache
def _reader(format: str) -> _Reader:
    reader: _Reader = resolve_name(BY_NAME[format].reader)
    return reader
