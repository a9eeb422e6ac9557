"""A PDF's paragraphs and bookmarks as units, with their styles and formulas as marks."""

from collections.abc import Sequence
from typing import BinaryIO

from dragoman.formats.document import Document, Translations, Unit
from dragoman.formats.pdf.opening import reading_safely
from dragoman.formats.pdf.paragraph import Inset, Kind, Paragraph, Piece, Span, Style
from dragoman.formats.pdf.reading import SourcePdf, read_source
from dragoman.formats.pdf.setting.typefaces import check_script
from dragoman.formats.pdf.writing.pages import write_pdf
from dragoman.formats.source_file import SourceFile
from dragoman.text.core.content import Break, Content, Mark, Markup, Role, markup, merged, text_of

_ROLES = {Kind.FORMULA: Role.OBJECT, Kind.NOTE: Role.AFTER, Kind.GAP: Role.SPACE}


def read_pdf(file: SourceFile) -> Document:
    with reading_safely(file.limits.size, file.limits.characters):
        source = read_source(file.stream)
    check_script(file.target_tag)
    return _Pdf(file, source)


class _Pdf(Document):
    reads_back_exactly = False

    def __init__(self, file: SourceFile, source: SourcePdf) -> None:
        self._file = file
        self._source = source
        self._meanings: dict[int, Style | Inset] = {}  # of the marks
        self._paragraphs = {
            Unit(_content(each, self._meanings), f"page {each.frames[0].page}"): each
            for each in source.paragraphs
        }
        self._bookmarks = {
            Unit([each.title], f"bookmark {number}"): each
            for number, each in enumerate(source.bookmarks, 1)
        }
        self.units = [*self._paragraphs, *self._bookmarks]
        self.warnings = source.warnings

    def write(self, translations: Translations, output: BinaryIO) -> None:
        texts = {
            paragraph: _pieces(translations[unit], paragraph.style, self._meanings)
            for unit, paragraph in self._paragraphs.items()
            if unit in translations and merged(translations[unit]) != unit.content
        }
        titles = [
            (bookmark, text_of(translations[unit]))
            for unit, bookmark in self._bookmarks.items()
            if unit in translations
        ]
        with reading_safely(self._file.limits.size):
            self.warnings += write_pdf(self._source, texts, titles, self._file.target_tag, output)


def _content(paragraph: Paragraph, meanings: dict[int, Style | Inset]) -> Content:
    usual = paragraph.style
    content: list[str | Mark] = []
    for piece in paragraph.pieces:
        text = piece.text
        if isinstance(piece, Inset):
            spelling = Markup(f"<{piece.kind.name.lower()} {text}/>")
            strength = Break.HARD if piece.kind is Kind.GAP else Break.SPACE
            content.append(mark := Mark(_ROLES[piece.kind], (spelling,), strength, text))
            meanings[id(mark)] = piece
        elif piece.style == usual or text.isspace():
            content.append(text)
        else:
            opening = markup(Role.OPEN, f"<span {_describe(piece.style)}>")
            meanings[id(opening)] = piece.style
            before, words, after = text.partition(text.strip())
            content += [before, opening, words, markup(Role.CLOSE, "</span>"), after]
    return merged(content)


def _describe(style: Style) -> str:
    """What tells it from a paragraph's other styles, in a translated file as in its source."""
    traits = {
        "bold": style.font.is_bold,
        "italic": style.font.is_italic,
        "decorated": style.decorations,
        str(style.paint.fill and style.paint.fill.look): True,
        f"link {style.link}": style.link,
    }
    return " ".join(name for name, holds in traits.items() if holds)


def _pieces(content: Content, usual: Style, meanings: dict[int, Style | Inset]) -> Sequence[Piece]:
    pieces: list[Piece] = []
    styles = [usual]
    for node in merged(content):
        if isinstance(node, str):
            pieces.append(Span(node, styles[-1]))
        elif node.role is Role.CLOSE:
            styles.pop()
        elif isinstance(meaning := meanings[id(node)], Style):
            styles.append(meaning)
        else:
            pieces.append(meaning)
    return pieces
