"""Runs a catalogue format's reader, and merges what it writes into an earlier translation.

The earlier file stays as it is, but for the entries that are new or were translated again.
"""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace
from typing import BinaryIO

from dragoman.common.languages import language_name
from dragoman.errors import InputError
from dragoman.formats.catalogues.catalogue import Catalogue, CatalogueEntry, space_before
from dragoman.formats.catalogues.settings import find_settings
from dragoman.formats.document import Document, Translations
from dragoman.formats.reading_budget import reading_budget
from dragoman.formats.source_file import SourceFile
from dragoman.formats.splicing import LINE_END, splice
from dragoman.text.core.content import text_of

_COMMENT_IN_LINE = re.compile(r"[ \t]*+(?:(?:#|//)[^\r\n]*+|/\*.*?\*/|<!--.*?-->)")
# What translators write into an entry of PO or XLIFF, beside its translation.
_NOTE = re.compile(
    r"^# [^\r\n]++|(?<=<!--)[^<>]++|<(?:note|alt-trans)\b[^<>]*+>[^<]*+", re.MULTILINE
)


def _unchanged(catalogue: Catalogue) -> str:
    return catalogue.text


@dataclass(frozen=True)
class CatalogueFormat:
    """How one format is read, and how an earlier translation in it is brought up to date."""

    read: Callable[[Catalogue], None]
    decode: Callable[[SourceFile], str] = SourceFile.text
    relabel: Callable[[Catalogue], str] = _unchanged  # the text, declaring its language and UTF-8
    indents: bool = False  # whether the lines of an entry may be shifted sideways
    copies_settings: bool = False  # since a program would show the key of a missing translation

    def parse(self, file: SourceFile) -> Document:
        with reading_budget(None):  # the user's own file, and perhaps longer than its source
            earlier = self._read_previous(file)
        catalogue = Catalogue(file, self.decode(file), earlier)
        self.read(catalogue)
        return CatalogueDocument(self, catalogue)

    def _read_previous(self, file: SourceFile) -> Catalogue | None:
        if file.previous is None:
            return None
        try:
            text = self.decode(file.previous)
            if not text.strip():
                return None
            earlier = self.read_translated(file, text)
            if any(warning.code == "replaced" for warning in earlier.warnings):
                raise InputError(f"it is not in {language_name(file.target)}")
            relabelled = self.relabel(earlier)
            return earlier if relabelled == text else self.read_translated(file, relabelled)
        except InputError as error:
            raise InputError(f"its translation {file.previous.name}: {error}") from None

    def read_translated(self, file: SourceFile, text: str) -> Catalogue:
        catalogue = Catalogue(replace(file, source=file.target, previous=None), text)
        self.read(catalogue)
        return catalogue


class CatalogueDocument(Document):
    def __init__(self, format: CatalogueFormat, catalogue: Catalogue) -> None:
        self._format, self._catalogue = format, catalogue
        self.settings = dict(find_settings(catalogue))  # what is not prose, each with its kind
        if catalogue.file.with_figures and catalogue.drafts is None:  # or they are left empty
            for unit in self.settings:
                unit.is_copied = True
        self.units = [e for e in catalogue.units if e.is_copied or e not in self.settings]
        self.warnings = catalogue.warnings
        self.held = catalogue.previous
        self.held_languages = catalogue.earlier.languages if catalogue.earlier else ()
        self.former_sources = {
            key: old
            for key, old in (catalogue.earlier.sources if catalogue.earlier else {}).items()
            if text_of(old).split() != text_of(catalogue.sources.get(key, old)).split()
        }

    def write(self, translations: Translations, output: BinaryIO) -> None:
        settings = self.settings if self._format.copies_settings else ()
        copies = {unit: unit.previous or unit.content for unit in settings}
        text = self._catalogue.write({**copies, **translations})
        if earlier := self._catalogue.earlier:
            fresh = {unit.key for unit in translations if unit.key}
            new = self._format.read_translated(self._catalogue.file, text)
            merge = _Merge(earlier, new, fresh, self._format.indents)
            text = splice(earlier.text, list(merge.edits()))
            self.displaced = merge.displaced
        output.write(text.encode())

    def approved(self, keys: Collection[str], withheld: Collection[str] = ()) -> bytes | None:
        if not (earlier := self._catalogue.earlier) or not (drafts := earlier.drafts):
            return None
        edits = {edit for key in keys for edit in drafts.get(key, ())}
        edits -= {edit for key in withheld for edit in drafts.get(key, ())}
        return splice(earlier.text, edits).encode() if edits else None


@dataclass(frozen=True)
class _Merge:
    old: Catalogue
    new: Catalogue
    fresh: Collection[str]  # the keys of the units that have just been translated
    indents: bool
    displaced: list[str] = field(default_factory=list)

    def edits(self) -> Iterator[tuple[int, int, str]]:
        return self._update(self.old.root, self.new.root)

    def _update(self, old: CatalogueEntry, new: CatalogueEntry) -> Iterator[tuple[int, int, str]]:
        if old.children and new.children:
            yield from self._update_children(old, old.children, new.children)
        elif any(key in self.fresh for e in new.walk() for key in (*e.held, *e.source_of)):
            text = self._moved(new.start, new.end, old.start)
            keys = {key for entry in new.walk() for key in entry.held}
            self.displaced.extend(key for e in old.walk() for key in e.held if key not in keys)
            notes = _NOTE.findall(self.old.text, old.start, old.end)
            self.displaced.extend(note for note in notes if note not in text)
            yield old.start, old.end, text

    def _update_children(
        self, parent: CatalogueEntry, old: list[CatalogueEntry], new: list[CatalogueEntry]
    ) -> Iterator[tuple[int, int, str]]:
        """A new entry goes behind the one that it follows in the source."""
        by_key = {entry.key: entry for entry in old}
        before: CatalogueEntry | None = None
        for entry in new:
            if entry.key in by_key:
                before = by_key[entry.key]
                yield from self._update(before, entry)
            elif not entry.inherited:
                neighbour = before or old[0]
                text = self._moved(_first(entry), entry.end, neighbour.start)
                gap = parent.separator + self._gap(entry, new, neighbour)
                if before is None:
                    yield _first(neighbour), _first(neighbour), text + gap
                else:
                    comment = _COMMENT_IN_LINE.match(self.old.text, before.end)
                    end = comment.end() if comment and not parent.separator else before.end
                    yield end, end, gap + text

    def _gap(
        self, entry: CatalogueEntry, siblings: list[CatalogueEntry], neighbour: CatalogueEntry
    ) -> str:
        """As many line ends as the source has there, and the indent of the earlier file."""
        model = siblings[1] if entry is siblings[0] and siblings[1:] else entry
        line_ends = len(LINE_END.findall(space_before(self.new.text, _first(model))))
        indent = _indent(self.old.text, neighbour.start)
        return " " if indent is None else self.old.newline * max(line_ends, 1) + indent

    def _moved(self, start: int, end: int, destination: int) -> str:
        """A stretch of the new text, with the line ends and the indent of its destination."""
        first, *rest = LINE_END.split(self.new.text[start:end])
        was, now = _indent(self.new.text, start), _indent(self.old.text, destination)
        if self.indents and was is not None and now is not None:
            rest = [line and now + line.removeprefix(was) for line in rest]
        return self.old.newline.join([first, *rest])


def _first(entry: CatalogueEntry) -> int:
    return entry.start if entry.comments_start is None else entry.comments_start


def _indent(text: str, offset: int) -> str | None:
    """None if the offset is not the first thing in its line."""
    space = space_before(text, offset)
    *earlier_lines, indent = LINE_END.split(space)
    return indent if earlier_lines or len(space) == offset else None
