"""Jupyter notebooks: their Markdown cells. Code, outputs and attachments stay as they are."""

import json
import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import BinaryIO
from urllib.parse import unquote

from dragoman.formats.catalogues.catalogue import Catalogue, line_start, space_before
from dragoman.formats.catalogues.json_values import parse_json, string_within, within
from dragoman.formats.catalogues.nested import NestedValue
from dragoman.formats.document import Document, Translations, Unit
from dragoman.formats.markup.markdown.heading_anchors import with_anchors
from dragoman.formats.reading import read_with_places
from dragoman.formats.reading_budget import spend, spend_on_signs
from dragoman.formats.source_file import SourceFile
from dragoman.formats.splicing import splice
from dragoman.formats.table import BY_NAME
from dragoman.formats.text_document import TextDocument
from dragoman.text.core.content import merged, spelling_of, text_of
from dragoman.text.options import TextOptions
from dragoman.text.results import TextWarning

_LINK = re.compile(r"""(?:\]\(|href=["'])#((?:[^\s()"']|\([^\s()]*+\))++)""")
_LINE = re.compile(r"[^\n]*+\n|[^\n]++")
_ELEMENTS_IN_A_CELL = 4
_NO_FRONT_MATTER = "\n"  # goes before a cell's text, in which a first `---` is a rule


@dataclass(frozen=True)
class _Cell:
    number: int
    source: NestedValue  # a string, or a list of lines
    text: str
    document: TextDocument


def read_notebook(file: SourceFile) -> Document:
    return _Notebook(file)


class _Notebook(Document):
    def __init__(self, file: SourceFile) -> None:
        self._file, self._text = file, file.text()
        catalogue = Catalogue(file, self._text)
        cells = within(parse_json(catalogue, ("outputs", "attachments", "metadata")), "cells")
        if cells is None or cells.items is None:
            raise catalogue.error(0, 'it has no list of "cells", as notebooks have since version 4')
        self._cells = [
            self._read_cell(number, source)
            for number, cell in enumerate(cells.items, 1)
            if string_within(cell, "cell_type") == "markdown" and (source := within(cell, "source"))
        ]
        links = {unquote(name) for cell in self._cells for name in _LINK.findall(cell.text)}
        for cell in self._cells:
            _keep_anchors(cell.document, links)
        self.units = [unit for cell in self._cells for unit in cell.document.units]
        self.warnings = [_within(c, each) for c in self._cells for each in c.document.warnings]

    def write(self, translations: Translations, output: BinaryIO) -> None:
        joined = {unit: merged(content) for unit, content in translations.items()}
        edits = []
        for cell in self._cells:
            text = cell.document.text(joined, self.warnings).removeprefix(_NO_FRONT_MATTER)
            if text != cell.text:
                edits.append((cell.source.start, cell.source.end, self._spell(text, cell.source)))
        output.write(splice(self._text, edits).encode())

    def outline(self) -> dict[Unit | None, str]:
        stretches: dict[Unit | None, str] = {}
        rest = [splice(self._text, [(c.source.start, c.source.end, "") for c in self._cells])]
        for cell in self._cells:
            stretches |= cell.document.outline()
            rest.append(stretches.pop(None))
        return {**stretches, None: "\n".join(rest)}

    def _read_cell(self, number: int, source: NestedValue) -> _Cell:
        file = self._file
        text = source.string or "".join(line.string or "" for line in source.items or ())
        spend(_ELEMENTS_IN_A_CELL)
        spend_on_signs(text, BY_NAME["markdown"].signs)
        options = TextOptions(
            format="markdown", max_depth=file.limits.depth, kept_languages=file.kept_languages
        )
        document = read_with_places(_NO_FRONT_MATTER + text, options, (file.source, file.target))
        for unit in document.units:
            unit.place = f"cell {number}, line {int(unit.place.split()[1]) - 1}"
        return _Cell(number, source, text, document)

    def _spell(self, text: str, like: NestedValue) -> str:
        """As one string or as a list of lines, laid out as the cell's source was."""
        is_ascii = "\\u" in self._text[like.start : like.end] and self._text.isascii()
        if not like.items:
            return json.dumps(text, ensure_ascii=is_ascii)
        gap = line_start(self._text, like.items[0].start)
        lines = (gap + json.dumps(line, ensure_ascii=is_ascii) for line in _LINE.findall(text))
        return f"[{','.join(lines)}{space_before(self._text, like.end - 1)}]"


def _within(cell: _Cell, warning: TextWarning) -> TextWarning:
    return replace(warning, place=f"cell {cell.number}")


def _keep_anchors(document: TextDocument, links: Collection[str]) -> None:
    """Links lead to a heading of any cell by its words, with hyphens for their spaces."""
    for unit in document.units if links else ():
        if unit.lead.endswith("#"):
            texts = text_of(unit.content), spelling_of(unit.content).replace("`", "")
            names = [each.strip().replace(" ", "-") for each in texts]
            if linked := [n for n in dict.fromkeys([*names, *map(str.lower, names)]) if n in links]:
                unit.writer = with_anchors(unit.writer, linked)
