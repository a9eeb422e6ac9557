"""Opens a PDF, or refuses it by name."""

import logging
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from pypdf import PdfReader, apply_configuration
from pypdf.errors import DependencyError, LimitReachedError, PyPdfError

from dragoman.errors import DragomanError, InputError
from dragoman.formats.pdf import limits
from dragoman.formats.pdf.objects import entry, number
from dragoman.formats.pdf.syntax import Reader

_HEADER_BYTES = 1024  # within which viewers look for "%PDF-"
# pypdf lets Python's own errors through where a file's objects are not what they should be.
_DAMAGE = (
    *(PyPdfError, DependencyError, NotImplementedError, RecursionError, AssertionError),
    *(ArithmeticError, AttributeError, LookupError, TypeError, ValueError),
    *(struct.error, zlib.error),
)

# Its notes on damaged files quote them, and users' text must reach no log.
logging.getLogger("pypdf").setLevel(logging.CRITICAL)


@contextmanager
def reading_safely(most_stream_bytes: int, max_characters: int | None = None) -> Iterator[None]:
    """Turns damage into an `InputError`, and keeps pypdf from running its picture decoder."""
    try:
        with (
            apply_configuration(
                jbig2dec_binary=None, maximum_declared_stream_length=most_stream_bytes
            ),
            limits.counting_steps(max_characters),
        ):
            yield
    except DragomanError:
        raise
    except LimitReachedError as error:
        raise InputError(f"it is over a limit for PDF files: {error}") from error
    except _DAMAGE as error:
        raise InputError("it is a damaged PDF") from error


def open_pdf(stream: BinaryIO) -> PdfReader:
    if b"%PDF-" not in stream.read(_HEADER_BYTES):
        raise InputError("it is no PDF file")
    reader = Reader(stream)
    objects = sum(map(len, reader.xref.values())) + len(reader.xref_objStm)
    limits.check(objects, limits.MOST_OBJECTS, "objects")
    # The stated count first, since it is known without reading a page.
    limits.check(number(entry(reader.root_object, "/Pages", "/Count")), limits.MOST_PAGES, "pages")
    limits.check(len(reader.pages), limits.MOST_PAGES, "pages")
    if entry(reader.root_object, "/Collection") is not None:
        raise InputError("it is a PDF portfolio; translate the files in it one by one")
    if getattr(entry(reader.root_object, "/NeedsRendering"), "value", False):
        raise InputError("it is an XFA form, whose text is not on its pages; print it to a PDF")
    return reader
