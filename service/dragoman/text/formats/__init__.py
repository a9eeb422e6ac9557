"""The formats. Each turns a document into passages with marked spans, and back."""

from os import PathLike
from pathlib import PurePath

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
