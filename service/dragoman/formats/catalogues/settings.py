"""Tells a catalogue's messages from the values that its program reads: ids, patterns, settings."""

import re
from collections.abc import Iterator

from dragoman.common.turns import checkpoint
from dragoman.formats.catalogues.catalogue import Catalogue
from dragoman.formats.document import Unit
from dragoman.text.core.content import text_of
from dragoman.text.kinds.named import kind_named
from dragoman.text.kinds.row import Label
from dragoman.text.languages.own_names import own_names_among

_LONGEST_NOTE = 2000  # characters that are searched
_LONGEST_KEY = 200
_SIGNS = re.compile(r"[\W_]")


def find_settings(catalogue: Catalogue) -> Iterator[tuple[Unit, str]]:
    """Find the units that are not prose, each with its kind."""
    texts = [text_of(unit.content) for unit in catalogue.units]
    own_names = own_names_among(texts, catalogue.file.source)
    notes = dict(_comments(catalogue)) | catalogue.notes
    for unit, text in zip(catalogue.units, texts, strict=True):
        checkpoint()
        key = (unit.key or "")[-_LONGEST_KEY:]
        kind = "own name" if text in own_names else kind_named(Label.KEY, key, text)
        if kind == "id or slug" and _SIGNS.sub("", key.lower()).endswith(_SIGNS.sub("", text)):
            kind = None  # a field's label in small letters, or gettext's key, which is its text
        if not kind and (note := notes.get(unit.key or "")):
            kind = kind_named(Label.NOTE, note[-_LONGEST_NOTE:])
        if kind:
            yield unit, kind


def _comments(catalogue: Catalogue) -> Iterator[tuple[str, str]]:
    """The comment just above each message, by its key."""
    for entry in catalogue.root.walk():
        if entry.comments_start is not None:
            comment = catalogue.text[entry.comments_start : entry.start]
            yield from ((key, comment) for key in entry.held)
