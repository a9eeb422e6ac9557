"""The formats. Each turns a document into passages with marked spans, and back."""

from collections.abc import Callable
from os import PathLike
from pathlib import PurePath

from dragoman.text.core.document import Document
from dragoman.text.core.passages import Markup
from dragoman.text.formats.html import read_html
from dragoman.text.formats.markdown import read_markdown
from dragoman.text.formats.plain import read_plain
from dragoman.text.formats.srt import read_srt
from dragoman.text.formats.xml import read_xml
from dragoman.text.options import TextOptions

_BYTE_ORDER_MARK = "\ufeff"

_BY_EXTENSION = {
    ".htm": "html",
    ".html": "html",
    ".xhtml": "html",
    ".xml": "xml",
    ".md": "markdown",
    ".markdown": "markdown",
    ".srt": "srt",
}


def format_for_path(path: str | PathLike[str]) -> str:
    """The format that a file's extension stands for; plain text if it is none that we know."""
    return _BY_EXTENSION.get(PurePath(path).suffix.lower(), "text")


def read_document(text: str, options: TextOptions) -> Document:
    body = text.removeprefix(_BYTE_ORDER_MARK)
    document = _READERS[options.format](body, options)
    if len(body) < len(text):
        document.parts.insert(0, Markup(_BYTE_ORDER_MARK))
    return document


_READERS: dict[str, Callable[[str, TextOptions], Document]] = {
    "text": read_plain,
    "html": read_html,
    "xml": read_xml,
    "markdown": read_markdown,
    "srt": read_srt,
}
