"""Writes the translation of a PDF, page by page."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, lru_cache
from itertools import groupby
from typing import Any, BinaryIO

from pypdf.generic import TextStringObject

from dragoman.common.turns import checkpoint
from dragoman.errors import InputError
from dragoman.formats.pdf.bookmarks import Bookmark
from dragoman.formats.pdf.geometry import Box, rotation
from dragoman.formats.pdf.objects import dictionary, entry
from dragoman.formats.pdf.paragraph import Frame, Link, Paragraph, Piece, Span, Stack
from dragoman.formats.pdf.reading import SourcePdf
from dragoman.formats.pdf.setting.fitting import SMALLEST_SCALE, Fitter, style_key
from dragoman.formats.pdf.setting.line_filling import Measure
from dragoman.formats.pdf.setting.shaping import Shaper, Word
from dragoman.formats.pdf.setting.typefaces import Face, Typefaces
from dragoman.formats.pdf.writing.canvas import Canvas
from dragoman.formats.pdf.writing.embedding import EmbeddedFont
from dragoman.formats.pdf.writing.frames import FrameDrawer
from dragoman.formats.pdf.writing.links import move_links
from dragoman.formats.pdf.writing.output import Output, new_stream
from dragoman.formats.pdf.writing.removal import Removal, Remover
from dragoman.text.results import TextWarning

_COMPACT_SCRIPTS = ("Latn", "Grek", "Cyrl", "Hebr")
_PARAGRAPHS_KEPT = 100  # shaped; a longer file is shaped once to fit it, and again to draw it
_OPEN_PITCH = 1.35  # ems, for scripts whose letters are taller


def write_pdf(
    document: SourcePdf,
    translations: Mapping[Paragraph, Sequence[Piece]],
    titles: Sequence[tuple[Bookmark, str]],
    tag: str,
    stream: BinaryIO,
) -> list[TextWarning]:
    """`tag` is the language of the translations."""
    reader = document.pages.reader
    stacks, texts = _to_be_set(document, translations)
    spans = (piece for pieces in texts.values() for piece in pieces if isinstance(piece, Span))
    characters = {character for span in spans for character in span.text}
    shaper = Shaper(Typefaces(tag, document.letter_widths, characters))
    least_pitch = 0.0 if shaper.typefaces.script in _COMPACT_SCRIPTS else _OPEN_PITCH

    @lru_cache(len(texts) if len(texts) <= _PARAGRAPHS_KEPT else 0)
    def words_of(paragraph: Paragraph) -> list[Word]:
        checkpoint()
        return shaper.words(texts[paragraph], paragraph.rare_glyphs)

    measures = {p: Measure.of(words_of(p), p.frames[0].size, least_pitch) for p in texts}
    fitter = Fitter(stacks, measures)
    fitter.fit()

    output = Output(reader, stream)
    writer = _PageWriter(document, words_of, shaper, fitter, output)
    for number, of_page in groupby(stacks, lambda stack: stack.frames[0].page):
        writer.write(number, list(of_page))
    for font in writer.fonts:
        font.write()
    for bookmark, title in titles:
        output.put(bookmark.item, {**dictionary(bookmark.item), "/Title": TextStringObject(title)})
    catalog = reader.root_object.indirect_reference or output.reserve()
    output.put(catalog, {**reader.root_object, "/Lang": TextStringObject(tag)})
    output.finish(catalog)
    return [
        TextWarning(
            "small_type", f"text was set at {int(100 * scale)}% of its size to fit", f"page {page}"
        )
        for page, scale in writer.smallest.items()
        if scale < SMALLEST_SCALE
    ]


def _to_be_set(
    document: SourcePdf, translations: Mapping[Paragraph, Sequence[Piece]]
) -> tuple[list[Stack], dict[Paragraph, Sequence[Piece]]]:
    """A paragraph that is the same in both languages is set anew only to match those around it."""
    changed = {each for each, pieces in translations.items() if list(pieces) != each.pieces}
    styles = set(map(style_key, changed))
    owners = {frame: each for each in document.paragraphs for frame in each.frames}
    stack_of = {frame: stack for stack in document.stacks for frame in stack.frames}
    waiting = [each for each in document.paragraphs if style_key(each) in styles]
    stacks: set[Stack] = set()
    chosen: set[Paragraph] = set()
    while waiting:
        chosen.add(paragraph := waiting.pop())
        for stack in {stack_of[frame] for frame in paragraph.frames} - stacks:
            stacks.add(stack)
            waiting += [owners[frame] for frame in stack.frames]
    texts = {p: translations.get(p, p.pieces) for p in document.paragraphs if p in chosen}
    return [stack for stack in document.stacks if stack in stacks], texts


class _PageWriter:
    def __init__(
        self,
        document: SourcePdf,
        words_of: Callable[[Paragraph], Sequence[Word]],
        shaper: Shaper,
        fitter: Fitter,
        output: Output,
    ) -> None:
        self.fonts: list[EmbeddedFont] = []
        self.smallest: dict[int, float] = {}  # each page's smallest scale
        self._document = document
        self._words_of = words_of
        self._shaper = shaper
        self._fitter = fitter
        self._output = output
        self._remover = Remover(output)
        self._font_of = cache(self._new_font)

    def write(self, number: int, stacks: Sequence[Stack]) -> None:
        source = self._document.pages.reader.pages[number - 1]
        canvas, removal = Canvas(source.get("/Resources"), self._font_of), Removal()
        drawers: dict[Frame, FrameDrawer] = {}
        for stack in stacks:
            if (placed := self._fitter.place(stack)) is None:
                raise InputError(f"a translation on page {number} does not fit at any size")
            for frame, (filled, baseline) in zip(stack.frames, placed, strict=True):
                drawers[frame] = FrameDrawer(canvas, self._shaper, stack, frame, filled, baseline)
        links: list[tuple[Link, Box]] = []
        # In the old order, which decides what lies on top, and how the text is copied.
        for frame in sorted(drawers, key=lambda each: each.glyphs[0]):
            checkpoint()
            links += self._draw(drawers[frame], source, removal)
        content, resources = self._remover.remove(self._document.pages.read(number), removal)
        for kind, added in canvas.added.items():
            resources[kind] = {**dictionary(resources.get(kind)), **added}
        page = {key: value for key, value in source.items() if key != "/Thumb"}
        page["/Contents"] = self._output.add(
            new_stream(content + b"\n" + canvas.take().encode("latin-1"))
        )
        page["/Resources"] = resources
        old_links = [link for frame in drawers for link in frame.links]
        if old_links or links:
            page["/Annots"] = move_links(source, old_links, links, self._output)
        if source.indirect_reference is None:
            raise InputError("it is a damaged PDF")
        self._output.put(source.indirect_reference, page)

    def _draw(self, drawer: FrameDrawer, page: Any, removal: Removal) -> list[tuple[Link, Box]]:
        frame = drawer.frame
        paragraph = self._fitter.owners[frame]
        removal.glyphs.update(frame.glyphs)
        staying = (
            frame.marker.drawings
            if frame.marker and not (frame.marker.glyphs or drawer.moves_marker)
            else ()
        )
        removal.paths += [each.path for each in frame.drawings if each.path and each not in staying]
        turn = " ".join(f"{each:f}" for each in rotation(frame.angle))
        opening = f"q {turn} cm" if frame.angle else "q"
        start = len(drawer.canvas.operators)
        with drawer.canvas.group(f"{self._tag(frame, page, removal)} {opening}", "Q EMC"):
            drawer.draw(self._words_of(paragraph))
        if frame.is_beneath:
            removal.replacements.append((frame.glyphs[-1], drawer.canvas.take(start)))
        scale = drawer.filled.fit.scale * self._shaper.typefaces.usual(paragraph.style.font).size
        self.smallest[frame.page] = min(scale, self.smallest.get(frame.page, 1.0))
        known = {link.key: link for each in paragraph.frames for link in each.links}
        return [(known[key], box) for key, box in drawer.links if key in known]

    def _tag(self, frame: Frame, page: Any, removal: Removal) -> str:
        """Puts the new text where the old stood in the document's structure."""
        language = TextStringObject(self._shaper.typefaces.tag)
        for mcid in frame.mcids:
            for element in self._document.structure.owners(page, mcid):
                entries = {k: v for k, v in dictionary(element).items() if k != "/ActualText"}
                self._output.put(
                    element, entries | ({"/Lang": language} if "/Lang" in entries else {})
                )
        for mcid in frame.mcids:
            if mcid not in removal.mcids:
                removal.mcids.add(mcid)
                return f"/Span <</MCID {mcid}>> BDC"
        is_artifact = not frame.mcids and entry(page, "/StructParents") is not None
        return "/Artifact BMC" if is_artifact else "/Span BMC"

    def _new_font(self, face: Face) -> EmbeddedFont:
        self.fonts.append(EmbeddedFont(face, self._output))
        return self.fonts[-1]
