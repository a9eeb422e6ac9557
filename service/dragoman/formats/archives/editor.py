"""Turns one walk over an archive's text into both a reader and a writer.

A format is a function that visits each piece of text, asks the `Editor` for its translation, and
puts that in place. It runs twice. The first time it gets no translations, and what it asks for
becomes the file's units. So no XML tree stays in memory while the model works.

Both walks must meet the same texts in the same order. A translation can reorder what stands in a
paragraph, such as pictures, so their texts are visited before the paragraph is rebuilt.
"""

import io
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, BinaryIO, TypeVar, cast

import regex

from dragoman.common.turns import checkpoint
from dragoman.errors import InputError
from dragoman.formats.archives.proofing import proofing_language
from dragoman.formats.archives.xml_parts import Element, parse, serialise
from dragoman.formats.archives.zip_archive import ZipArchive, part_key
from dragoman.formats.document import Document, Translations, Unit
from dragoman.formats.markup.language_marks import LanguageMarks
from dragoman.formats.reading_budget import spend
from dragoman.formats.source_file import SourceFile
from dragoman.formats.xml_parser import fit_for_xml
from dragoman.text.core.content import Break, Content, text_of, with_marks_of
from dragoman.text.results import TextWarning

_T = TypeVar("_T")

_PICTURE = re.compile(r"(?<!thumbnail)\.(?:png|jpe?g|gif)\Z", re.IGNORECASE)
_NOTATION = regex.compile(r"[0-9][.,][0-9]|\p{Sc} ?[0-9]|[0-9] ?\p{Sc}")
_WORD = re.compile(r"[^\W\d_]{3}")
_XML_SIGNS = (b"<", b"/>", b"=", b"&")
_XML_SIGNS_IN_AN_ELEMENT = 4  # libxml2 holds them, at less cost than Python


@dataclass
class _Walk:
    """What one walk has met so far, in an archive and in those embedded in it."""

    units: list[Unit]
    warnings: dict[TextWarning, None]  # in order, and each once
    known: dict[tuple[str, str], Any]  # by archive and question
    translations: Translations = field(default_factory=dict)
    units_met: int = 0
    changes: int = 0
    stage: int = 0
    stages: dict[Unit, int] = field(default_factory=dict)


class Editor:
    """Hands out an archive's parts and their texts' translations, and gathers what is changed."""

    def __init__(self, file: SourceFile, archive: ZipArchive, walk: _Walk, name: str = "") -> None:
        """`name` is that of the part which the archive is, if it is embedded."""
        self.file = file
        self.archive = archive
        self.language = proofing_language(file.target_tag)
        self.turns_direction = (
            self.language.is_right_to_left != proofing_language(file.source).is_right_to_left
        )
        self.is_spreadsheet = False  # whose formulas may compute with a number in a text
        self.replaced: dict[str, bytes] = {}
        self._walk = walk
        self._name = name
        self._visited: set[str] = set()
        languages = file.source, file.target
        self.marks = self.once("marks", lambda: LanguageMarks(languages, file.kept_languages))
        self.foreign = cache(self.marks.foreign)

    @property
    def is_writing(self) -> bool:
        return bool(self._walk.translations)

    @property
    def changes(self) -> int:
        """Grows with each translation that is handed out, and with each `note_change`."""
        return self._walk.changes

    def note_change(self) -> None:
        """Has the part that is being edited saved, though none of its text was translated."""
        self._walk.changes += self.is_writing

    def enter_stage(self, stage: int) -> None:
        """List the texts that are met from now on after those of all lower stages.

        Projects pair units by their order, so it may not depend on where a part's batches end.
        """
        self._walk.stage = stage

    def first_visit(self, name: str) -> bool:
        is_first = part_key(name) not in self._visited
        self._visited.add(part_key(name))
        return is_first

    def once(self, question: str, find: Callable[[], _T]) -> _T:
        """What the first walk has found out is kept for the second."""
        if (self._name, question) not in self._walk.known:
            self._walk.known[self._name, question] = find()
        return cast(_T, self._walk.known[self._name, question])

    def warn(self, message: str, place: str, code: str = "not_translated") -> None:
        self._walk.warnings[TextWarning(code, message, place)] = None

    def warn_of_signature(self) -> None:
        message = "the digital signature does not hold for the translation"
        self.warn(message, "whole file", "signature_void")

    def read(self, name: str) -> bytes:
        spend(size=self.archive.size(name))
        return b"".join(self.archive.chunks(name))

    def parse(self, name: str) -> Element:
        self.spend_on_xml(name)
        return parse(self.archive.chunks(name), name, self.file.limits.depth)

    def spend_on_xml(self, name: str, share: float = 1) -> None:
        """Counts a part, or a share of it, before any of it is parsed."""
        for chunk in () if self.is_writing else self.archive.chunks(name):
            spend_on_chunk(chunk, share)

    def replace(self, name: str, data: bytes) -> None:
        self.replaced[part_key(name)] = data

    @contextmanager
    def edit(self, name: str) -> Iterator[Element]:
        """Yields a part's root. A part in which nothing changes is copied byte for byte."""
        root, before = self.parse(name), self.changes
        yield root
        if self.changes > before:
            self.replace(name, serialise(root))

    @contextmanager
    def edit_embedded(self, name: str) -> Iterator["Editor"]:
        """Yields the editor of an archive that is a part of this one."""
        archive = ZipArchive(io.BytesIO(self.read(name)), self.file.limits)
        spend(len(archive.names), size=archive.unpacked_size)
        editor = Editor(self.file, archive, self._walk, name)
        yield editor
        if editor.replaced:
            archive.copy(output := io.BytesIO(), editor.replaced)
            self.replace(name, output.getvalue())

    def translate(
        self,
        content: Content,
        place: str,
        line_end: Break = Break.LINE,
        *,
        is_paragraph: bool = False,
    ) -> Content | None:
        """The translation, with the marks of `content` itself; None if it stays as it is.

        A paragraph needs no words: "1,500" in a table takes the form that it has in a sentence.
        """
        checkpoint()
        walk, text = self._walk, text_of(content)
        spend(1, size=len(text) + len(place))
        is_copied = not has_letters(text) and not (
            is_paragraph and not self.is_spreadsheet and _NOTATION.search(text)
        )
        if is_copied and not (self.file.with_figures and any(map(str.isdigit, text))):
            return None
        if not self.is_writing:
            walk.units.append(new := Unit(content, place, line_end=line_end, is_copied=is_copied))
            walk.stages[new] = walk.stage
            return None
        unit = walk.units[walk.units_met] if walk.units_met < len(walk.units) else None
        walk.units_met += 1
        if unit is None or text_of(unit.content) != text:
            raise InputError(f"{place}: its elements are nested in a way that the format forbids")
        if (translation := walk.translations.get(unit)) is None:
            return None
        walk.changes += 1
        own = with_marks_of(content, translation, unit.content)
        return [fit_for_xml(node) if isinstance(node, str) else node for node in own]

    def translate_string(self, text: str, place: str, longest: int | None = None) -> str | None:
        translation = self.translate([text], place)
        if translation is None or not self.fits(text_of(translation), longest, place):
            return None
        return text_of(translation)

    def is_foreign(self, tag: str, text: str) -> bool:
        """Whether a paragraph is marked as a language that is kept, and seems to be in it."""
        language = self.foreign(tag)
        return bool(language and self.marks.believes(language, text))

    def fits(self, translation: str, longest: int | None, place: str) -> bool:
        """Whether the format has room for a translation. Warns if it has not."""
        if longest is None or len(translation) <= longest:
            return True
        self.warn(f"a text was kept, as its translation is over {longest:,} characters", place)
        return False

    def translate_attribute(
        self, element: Element, name: str, place: str, longest: int | None = None
    ) -> None:
        if translation := self.translate_string(element.get(name, ""), place, longest):
            element.set(name, translation)

    def translate_element(self, element: Element, place: str) -> None:
        """For an element that holds text alone."""
        if translation := self.translate_string(element.text or "", place):
            element.text = translation


class ArchiveDocument(Document):
    """The document of a format that `visit` walks."""

    def __init__(self, file: SourceFile, visit: Callable[[Editor], object]) -> None:
        self._file, self._visit = file, visit
        self._archive = ZipArchive(file.stream, file.limits)
        self._reading = _Walk([], {}, {})
        visit(Editor(file, self._archive, self._reading))
        self.units = sorted(self._reading.units, key=self._reading.stages.pop)
        self.warnings = list(self._reading.warnings)

    def write(self, translations: Translations, output: BinaryIO) -> None:
        replaced: Mapping[str, bytes] = {}
        if translations:
            walk = replace(self._reading, translations=translations)
            self._visit(editor := Editor(self._file, self._archive, walk))
            replaced = editor.replaced
        self._archive.copy(output, replaced)
        self.warnings = list(self._reading.warnings)

    def outline(self) -> dict[Unit | None, str]:
        """Name its pictures by their content, since programs rename them."""
        archive = self._archive
        pictures = (name for name in archive.names if _PICTURE.search(name))
        return {None: "\n".join(sorted(f"picture {archive.checksum(e):08x}" for e in pictures))}


def spend_on_chunk(xml: bytes, share: float = 1) -> None:
    spend(share * sum(map(xml.count, _XML_SIGNS)) / _XML_SIGNS_IN_AN_ELEMENT, share * len(xml))


def has_a_word(text: str) -> bool:
    return bool(_WORD.search(text))


def has_letters(text: str) -> bool:
    return any(map(str.isalpha, text))
