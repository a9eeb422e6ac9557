"""OpenDocument text: the body, headers, footers, notes, comments, frames and embedded charts."""

import re
from urllib.parse import unquote

from dragoman.formats.archives.editor import ArchiveDocument, Editor
from dragoman.formats.archives.xml_parts import Element, text_within
from dragoman.formats.document import Document
from dragoman.formats.office.odt_paragraphs import TEXT
from dragoman.formats.office.opendocument import (
    PARAGRAPHS,
    Part,
    edit_content,
    edit_part,
    translate_charts,
)
from dragoman.formats.source_file import SourceFile

_DRAW = "{urn:oasis:names:tc:opendocument:xmlns:drawing:1.0}"
_HREF = "{http://www.w3.org/1999/xlink}href"
_HEADING_LINK = re.compile(r"#(?P<number>(?:\d+\.)*+)(?P<name>.+)(?:\||%7C)outline")


def read_odt(file: SourceFile) -> Document:
    return ArchiveDocument(file, _translate_document)


def _translate_document(editor: Editor) -> None:
    with edit_content(editor, "text") as (part, _):
        _translate_part(editor, part, "")
    if "styles.xml" in editor.archive:
        with edit_part(editor, "styles.xml") as part:
            _translate_part(editor, part, "header or footer, ")
    translate_charts(editor)


def _translate_part(editor: Editor, part: Part, prefix: str) -> None:
    root = part.root
    part.translate_alt_text(root, f"{prefix}alt text")
    for element in root.iter(f"{TEXT}index-title-template"):
        editor.translate_element(element, f"{prefix}title of an index")
    headings = {each: _name_of(each) for each in root.iter(f"{TEXT}h")}
    for number, element in enumerate(list(root.iter(*PARAGRAPHS)), 1):
        part.translate_paragraph(element, f"{prefix}paragraph {number}")
    _follow_headings(root, {old: _name_of(heading) for heading, old in headings.items()})


def _name_of(heading: Element) -> str:
    return " ".join(text_within(heading).split())


def _follow_headings(root: Element, names: dict[str, str]) -> None:
    """Writer's links to headings name them by their text: `#2.1.Prices|outline`."""
    for link in root.iter(f"{TEXT}a", f"{_DRAW}a"):
        if target := _HEADING_LINK.fullmatch(link.get(_HREF, "")):
            old = " ".join(unquote(target["name"]).split())
            if names.get(old, old) != old:
                link.set(_HREF, f"#{target['number']}{names[old].replace('%', '%25')}|outline")
