"""Word: the body, headers, footers, notes, comments and whatever is drawn in them."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain

from lxml import etree

from dragoman.formats.archives.batches import edit_in_batches
from dragoman.formats.archives.editor import ArchiveDocument, Editor, has_a_word
from dragoman.formats.archives.xml_parts import Element, attribute, name_of, namespace_of
from dragoman.formats.document import Document
from dragoman.formats.office.drawings import (
    translate_alt_texts,
    translate_attachments,
    translate_paragraphs,
)
from dragoman.formats.office.relationships import check_root, main_part, related
from dragoman.formats.office.runs import Group, Item, plain_text, translate_items
from dragoman.formats.office.word_reading import ParagraphReader, field_name, holds_a_value
from dragoman.formats.office.word_styles import WordStyles
from dragoman.formats.office.word_writing import ParagraphWriter
from dragoman.formats.office.xlsx import translate_workbook
from dragoman.formats.source_file import SourceFile
from dragoman.text.core.content import Mark, Markup, Role, spelling_of

_STORIES = {
    "header": "header",
    "footer": "footer",
    "footnotes": "footnotes",
    "endnotes": "endnotes",
    "comments": "comments",
    "glossaryDocument": "building blocks",
}
_DESCRIPTIONS = {
    "hyperlink": "tooltip",
    "tblCaption": "val",
    "tblDescription": "val",
    "listItem": "displayText",
}
_LISTS_OF_WORKS = ("BIBLIOGRAPHY", "ADDIN")  # the second is that of Zotero, EndNote and Mendeley
_STAGES = 4  # of a story
_LIST_NUMBER = re.compile(r"(%\d)")
_PLAIN_PATH = re.compile(r"(?:/[\w.:-]+(?:\[\d+\])?)+")
_PREFIX = re.compile(r"""xmlns:([\w.-]+)=["']([^"']+)["']""")


def read_docx(file: SourceFile) -> Document:
    return ArchiveDocument(file, _translate_document)


def _translate_document(editor: Editor) -> None:
    main = main_part(editor, "document")
    parts = related(editor, main)
    # In an order of our own, since each program lists the parts differently.
    stories = {main: "body"} | {
        part: story
        for kind, story in _STORIES.items()
        for part in sorted(each.part for each in parts if each.kind == kind)
    }
    styles = WordStyles(editor, next((e.part for e in parts if e.kind == "styles"), None))
    bound: dict[tuple[str, str], str] = {}
    for number, (part, place) in enumerate(stories.items()):
        story = _Story(editor, styles, place, first_stage=number * _STAGES)
        editor.spend_on_xml(part)
        edit_in_batches(editor, part, "body", story.translate, is_paid=True)
        bound = story.bound | bound
        translate_attachments(editor, related(editor, part), place, translate_workbook)
    for part in {each.part for each in parts if each.kind == "numbering"}:
        _translate_list_labels(editor, part)
    if bound:
        for each in [*related(editor, ""), *parts]:
            if each.kind in ("core-properties", "extended-properties", "customXml"):
                _store_bound_texts(editor, each.part, bound)


class _Story:
    """The body, a header or another part with paragraphs, which comes a batch at a time."""

    def __init__(self, editor: Editor, styles: WordStyles, name: str, first_stage: int) -> None:
        self._editor, self._styles, self._name = editor, styles, name
        self._first_stage = first_stage
        self._paragraphs = 0
        self._open_fields: list[str] = []  # their instructions
        self.bound: dict[tuple[str, str], str] = {}

    def translate(self, batch: Element) -> None:
        editor, name = self._editor, self._name
        if name == "body" and name_of(batch) != "body":
            check_root(batch, "document")
        stages = (translate_alt_texts, translate_paragraphs, _translate_descriptions)
        for stage, translate in enumerate(stages, self._first_stage):
            editor.enter_stage(stage)
            translate(editor, batch, name)
        editor.enter_stage(self._first_stage + len(stages))
        self._translate_paragraphs(batch, namespace_of(batch))
        self.bound.update(_bound_texts(batch) if editor.is_writing else ())

    def _translate_paragraphs(self, batch: Element, w: str) -> None:
        editor, styles = self._editor, self._styles
        if works_cited := set(self._works_cited(batch, w)):
            editor.warn("the bibliography is kept as it is", self._name)
        reader, writer = ParagraphReader(styles), ParagraphWriter(editor, w)
        prefix = "" if self._name == "body" else f"{self._name}, "
        # Deleted text is a passage of its own, as is each version of runs that are stored twice.
        passages = batch.iter(f"{w}p", f"{w}del", f"{w}moveFrom", "{*}Choice", "{*}Fallback")
        for element in list(passages):
            is_paragraph = name_of(element) == "p"
            self._paragraphs += is_paragraph
            if element in works_cited or not (is_paragraph or element.find(f"{w}r") is not None):
                continue
            if items := reader.read(element):
                place = f"{prefix}paragraph {self._paragraphs}"
                _warn_of_fields(editor, items, place)
                translated = translate_items(editor, items, place, styles.language_of(element))
                if translated is not None:
                    writer.write(element, translated)

    def _works_cited(self, batch: Element, w: str) -> Iterator[Element]:
        """The paragraphs whose end lies within a bibliography's field."""
        fields, paragraph = self._open_fields, None
        for element in chain(batch.iter(f"{w}p", f"{w}fldChar", f"{w}instrText"), [None]):
            if element is None or (name := name_of(element)) == "p":
                if paragraph is not None and fields and field_name(fields[-1]) in _LISTS_OF_WORKS:
                    yield paragraph
                paragraph = element
            elif (edge := element.get(f"{w}fldCharType")) == "begin":
                fields.append("")
            elif edge == "end" and fields:
                fields.pop()
            elif name == "instrText" and fields and len(fields[-1].split()) < 2:
                fields[-1] += element.text or ""


def _translate_descriptions(editor: Editor, batch: Element, place: str) -> None:
    w = namespace_of(batch)
    for element in batch.iter(*(w + name for name in _DESCRIPTIONS)):
        editor.translate_attribute(element, w + _DESCRIPTIONS[name_of(element)], place)


def _warn_of_fields(editor: Editor, items: Iterable[Item], place: str) -> None:
    for group in (item for item in items if isinstance(item, Group)):
        if group.role is None:
            _warn_of_fields(editor, group.items, place)
        elif has_a_word(plain_text(group.items)):
            editor.warn(f"what the {group.name} shows is computed, and is kept as it is", place)


def _translate_list_labels(editor: Editor, part: str) -> None:
    """Such as "Chapter %1"."""
    with editor.edit(part) as root:
        w = namespace_of(root)
        for label in root.iter(f"{w}lvlText"):
            if not has_a_word(text := label.get(f"{w}val", "")):
                continue
            content = [
                Mark(Role.OBJECT, (Markup(piece),), sample=piece[1]) if index % 2 else piece
                for index, piece in enumerate(_LIST_NUMBER.split(text))
            ]
            if translation := editor.translate(content, "list numbering"):
                label.set(f"{w}val", spelling_of(translation))


def _bound_texts(root: Element) -> Iterator[tuple[tuple[str, str], str]]:
    """The text of each content control that Word fills from a property, such as the title."""
    w = namespace_of(root)
    for control in root.iter(f"{w}sdt"):
        binding = control.find(f"{w}sdtPr/{w}dataBinding")
        is_text = control.find(f"{w}sdtPr/{w}text") is not None and not holds_a_value(control)
        if binding is not None and is_text and control.find(f"{w}sdtPr/{w}showingPlcHdr") is None:
            pieces = control.iter(f"{w}t", f"{w}br")
            text = "".join("\n" if name_of(each) == "br" else each.text or "" for each in pieces)
            yield (attribute(binding, "xpath"), attribute(binding, "prefixMappings")), text


def _store_bound_texts(editor: Editor, part: str, bound: dict[tuple[str, str], str]) -> None:
    """Without this, Word would put the source's text back on opening the file."""
    with editor.edit(part) as root:
        for (path, prefixes), text in bound.items():
            if not _PLAIN_PATH.fullmatch(path):
                continue
            with suppress(etree.XPathError):
                found = root.xpath(path, namespaces=dict(_PREFIX.findall(prefixes)))
                for element in found if isinstance(found, list) else ():
                    if isinstance(element, Element) and element.text not in (None, text):
                        element.text = text
                        editor.note_change()
