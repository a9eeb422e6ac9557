"""Word: the body, headers, footers, notes, comments and whatever is drawn in them."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial

from lxml import etree

from dragoman.formats.archives.editor import ArchiveDocument, Editor
from dragoman.formats.archives.xml_parts import Element, attribute, name_of, namespace_of
from dragoman.formats.document import Document
from dragoman.formats.office.drawings import translate_attachments, translate_drawing
from dragoman.formats.office.relationships import check_root, main_part, related
from dragoman.formats.office.runs import (
    CODE,
    Group,
    Item,
    Style,
    code_styles,
    plain_text,
    translate_items,
)
from dragoman.formats.office.word_reading import field_name, holds_a_value, read_paragraph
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
_WORD = re.compile(r"[^\W\d_]{3}")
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
    styles = next((each.part for each in parts if each.kind == "styles"), None)
    languages = editor.once("languages", lambda: _style_languages(editor, styles))
    bound: dict[tuple[str, str], str] = {}
    for part, place in stories.items():
        with editor.edit(part) as root:
            if part == main:
                check_root(root, "document")
            _translate_story(editor, root, place, languages)
            bound = dict(_bound_texts(root)) | bound
        translate_attachments(editor, related(editor, part), place, translate_workbook)
    for part in {each.part for each in parts if each.kind == "numbering"}:
        _translate_list_labels(editor, part)
    if bound and editor.is_writing:
        for each in [*related(editor, ""), *parts]:
            if each.kind in ("core-properties", "extended-properties", "customXml"):
                _store_bound_texts(editor, each.part, bound)


def _translate_story(
    editor: Editor, root: Element, story: str, languages: Mapping[str, str]
) -> None:
    w = namespace_of(root)
    translate_drawing(editor, root, story)
    for element in root.iter(*(w + name for name in _DESCRIPTIONS)):
        editor.translate_attribute(element, w + _DESCRIPTIONS[name_of(element)], story)
    works_cited = set(_paragraphs_of_works_cited(root, w))
    if works_cited:
        editor.warn("the bibliography is kept as it is", story)
    number = 0
    # Deleted text is a passage of its own, as is each version of runs that are stored twice.
    for element in list(root.iter(f"{w}p", f"{w}del", f"{w}moveFrom", "{*}Choice", "{*}Fallback")):
        is_paragraph = name_of(element) == "p"
        number += is_paragraph
        if element in works_cited or not (is_paragraph or element.find(f"{w}r") is not None):
            continue
        place = f"paragraph {number}" if story == "body" else f"{story}, paragraph {number}"
        items = read_paragraph(element)
        _warn_of_fields(editor, items, place)
        inherited = languages.get(_value(element, f"{w}pPr/{w}pStyle"), "") if languages else ""
        tag_of = partial(_run_language, w, languages, inherited)
        if (translated := translate_items(editor, items, place, tag_of)) is not None:
            ParagraphWriter(editor, element, w).write(translated)


def _style_languages(editor: Editor, part: str | None) -> dict[str, str]:
    """By id, of the styles that name one. The default style's is taken for the source's."""
    styles = list(editor.parse(part).iterchildren("{*}style")) if part else []
    lineage = {
        attribute(style, "styleId"): (_value(style, "{*}name"), _value(style, "{*}basedOn"))
        for style in styles
    }
    return {
        attribute(style, "styleId"): tag
        for style in styles
        if (tag := _value(style, "{*}rPr/{*}lang")) and attribute(style, "default") != "1"
    } | code_styles(lineage)


def _run_language(w: str, languages: Mapping[str, str], inherited: str, style: Style) -> str:
    for properties in style.elements:
        styled = languages.get(_value(properties, f"{w}rStyle"), inherited) if languages else ""
        return CODE if CODE in (styled, inherited) else _value(properties, f"{w}lang") or styled
    return inherited


def _value(parent: Element, path: str) -> str:
    return "" if (setting := parent.find(path)) is None else attribute(setting, "val")


def _warn_of_fields(editor: Editor, items: Iterable[Item], place: str) -> None:
    for group in (item for item in items if isinstance(item, Group)):
        if group.role is None:
            _warn_of_fields(editor, group.items, place)
        elif _WORD.search(plain_text(group.items)):
            editor.warn(f"what the {group.name} shows is computed, and is kept as it is", place)


def _paragraphs_of_works_cited(root: Element, w: str) -> Iterator[Element]:
    """Those whose end lies within a bibliography's field."""
    fields: list[str] = []  # the instructions of those that are open
    previous = root
    for element in root.iter(f"{w}p", f"{w}fldChar", f"{w}instrText"):
        name, edge = name_of(element), element.get(f"{w}fldCharType")
        if name == "p":
            if fields and field_name(fields[-1]) in _LISTS_OF_WORKS:
                yield previous
            previous = element
        elif edge == "begin":
            fields.append("")
        elif edge == "end" and fields:
            fields.pop()
        elif name == "instrText" and fields and len(fields[-1].split()) < 2:
            fields[-1] += element.text or ""


def _translate_list_labels(editor: Editor, part: str) -> None:
    """Such as "Chapter %1"."""
    with editor.edit(part) as root:
        w = namespace_of(root)
        for label in root.iter(f"{w}lvlText"):
            if not _WORD.search(text := label.get(f"{w}val", "")):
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
