"""JSON catalogues: flat, nested, i18next, ICU, ARB, and those of browser extensions."""

import json
import re
from dataclasses import dataclass
from pathlib import PurePath

from dragoman.formats.catalogues.catalogue import Catalogue
from dragoman.formats.catalogues.json_values import parse_json
from dragoman.formats.catalogues.merging import CatalogueFormat
from dragoman.formats.catalogues.nested import NestedReader, NestedValue
from dragoman.formats.document import Document
from dragoman.formats.source_file import SourceFile

_ELISION = re.compile(r"(?<=\w)'(?=[{<])")


def read_json(file: SourceFile) -> Document:
    return CatalogueFormat(_read, indents=True).parse(file)


def _read(catalogue: Catalogue) -> None:
    root = parse_json(catalogue)
    text = catalogue.text
    syntax = _JsonSyntax(text.isascii() and "\\u" in text)
    NestedReader(catalogue, syntax, _text_key(catalogue, root)).read(root)


def _text_key(catalogue: Catalogue, root: NestedValue) -> str | None:
    """The key that holds the text, where each message is an object with notes beside it."""
    shapes = [{each.key for each in member.value.members or ()} for member in root.members or ()]
    if shapes and all("defaultMessage" in shape for shape in shapes):
        return "defaultMessage"  # FormatJS
    allowed = {"message", "description", "placeholders"}
    fits = shapes and all("message" in shape and shape <= allowed for shape in shapes)
    is_extension = PurePath(catalogue.file.name).name == "messages.json" or any(
        "placeholders" in shape for shape in shapes
    )
    return "message" if fits and is_extension else None


@dataclass(frozen=True)
class _JsonSyntax:
    is_ascii: bool

    def key(self, name: str) -> str:
        return json.dumps(name, ensure_ascii=self.is_ascii)

    def string(self, text: str, like: NestedValue, parent: NestedValue) -> str:
        if not _ELISION.search(like.string or ""):
            text = _ELISION.sub("’", text)  # ICU reads l'{name} as a quotation
        return json.dumps(text, ensure_ascii=self.is_ascii)
