"""Reads a whole PDF into paragraphs. A page's glyphs are let go as soon as it is laid out."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, BinaryIO

from dragoman.errors import InputError
from dragoman.formats.pdf import limits
from dragoman.formats.pdf.bookmarks import Bookmark, read_bookmarks
from dragoman.formats.pdf.content.interpreter import PageReader, content_streams
from dragoman.formats.pdf.content.operators import count_tokens
from dragoman.formats.pdf.layout.continuation import join_continued
from dragoman.formats.pdf.layout.hyphens import settle_hyphens
from dragoman.formats.pdf.layout.page_layout import lay_out
from dragoman.formats.pdf.objects import entry, number, stream_data
from dragoman.formats.pdf.opening import open_pdf
from dragoman.formats.pdf.paragraph import Paragraph, Stack
from dragoman.formats.pdf.structure import Structure
from dragoman.formats.reading_budget import spend
from dragoman.text.results import TextWarning

# For each obstacle, the warning for a page and the refusal of a file that holds nothing else.
_SCAN = (
    "a scan or a picture has no text to translate",
    "it is a scanned PDF, whose text is only in pictures; Dragoman does no OCR",
)
_UNMAPPED = (
    "text in a font with no usable character map is kept as it is",
    "its fonts have no usable character map, so its text cannot be read",
)
_VERTICAL = (
    "vertical writing is kept as it is",
    "its text is in vertical writing, which is not read",
)
_OUTLINED = (
    "the page has only drawings, so any letters among them are kept as they are",
    "it has no text, only pictures or letters drawn as outlines; Dragoman does no OCR",
)
_MANY_SHAPES = 50
_ELEMENTS_IN_A_FRAME, _BYTES_IN_A_GLYPH = 3, 5  # that are kept of a page


@dataclass
class SourcePdf:
    pages: PageReader
    structure: Structure
    bookmarks: list[Bookmark]
    paragraphs: list[Paragraph] = field(default_factory=list)  # in reading order
    stacks: list[Stack] = field(default_factory=list)  # by page
    # For each family, the widths of the small letters of its plainest font, in ems.
    letter_widths: dict[str, dict[str, float]] = field(default_factory=dict)
    warnings: list[TextWarning] = field(default_factory=list)


def read_source(stream: BinaryIO) -> SourcePdf:
    reader = open_pdf(stream)
    _check_size(reader.pages)
    catalog = reader.root_object
    document = SourcePdf(PageReader(reader), Structure(catalog), list(read_bookmarks(catalog)))
    parts: list[Paragraph] = []
    obstacles: dict[tuple[str, str], list[int]] = {}
    glyphs = 0
    for index, source in enumerate(reader.pages, 1):
        page = document.pages.read(index)
        glyphs += len(page.glyphs)
        limits.earn_steps(len(page.glyphs))
        layout = lay_out(page, source, document.structure.blocks(source))
        spend(_ELEMENTS_IN_A_FRAME * len(layout.parts), _BYTES_IN_A_GLYPH * len(page.glyphs))
        parts += layout.parts
        document.stacks += layout.stacks
        found = {
            _SCAN: layout.is_scan,
            _UNMAPPED: layout.has_unmapped_text,
            _VERTICAL: page.vertical_glyphs,
            _OUTLINED: not (page.glyphs or layout.is_scan) and len(page.drawings) > _MANY_SHAPES,
        }
        for obstacle in filter(found.get, found):
            obstacles.setdefault(obstacle, []).append(index)
        for font in {id(glyph.run.font): glyph.run.font for glyph in page.glyphs}.values():
            known = document.letter_widths.setdefault(font.traits.family, {})
            if not (font.traits.is_bold or font.traits.is_italic or font.traits.is_small_capitals):
                known |= font.letter_widths
    document.paragraphs = join_continued(parts)
    settle_hyphens(document.paragraphs)
    if not document.paragraphs and (obstacles or not glyphs):
        raise InputError(next(iter(obstacles), _OUTLINED)[1])
    for (message, _), numbers in obstacles.items():
        document.warnings += [TextWarning("not_translated", message, p) for p in _places(numbers)]
    if int(number(entry(catalog, "/AcroForm", "/SigFlags"))) & 1:
        message = "the file's digital signature does not hold for the translation"
        document.warnings.append(TextWarning("signature_void", message, "whole file"))
    return document


def _check_size(pages: Iterable[Any]) -> None:
    """Unpacking is far quicker than reading, so most files over a limit are refused here."""
    all_bytes = tokens = 0
    for index, page in enumerate(pages, 1):
        size = 0
        for data in map(stream_data, content_streams(page)):
            limits.check(
                size := size + len(data), limits.MOST_PAGE_BYTES, "bytes of drawing", index
            )
            tokens += count_tokens(data)
        limits.check(all_bytes := all_bytes + size, limits.MOST_BYTES, "bytes of drawing")
        limits.check(tokens, limits.MOST_TOKENS, "operators and operands")


def _places(numbers: Iterable[int]) -> list[str]:
    """Pages in runs: "page 2", "pages 5-9"."""
    runs = groupby(enumerate(sorted(set(numbers))), lambda each: each[1] - each[0])
    spans = [[page for _, page in run] for _, run in runs]
    return [f"pages {run[0]}-{run[-1]}" if run[1:] else f"page {run[0]}" for run in spans]
