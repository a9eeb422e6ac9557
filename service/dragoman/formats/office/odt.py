"""OpenDocument text: the body, headers, footers, notes, comments, frames and embedded charts."""

import re
from urllib.parse import unquote

from dragoman.errors import InputError
from dragoman.formats.archives.editor import ArchiveDocument, Editor
from dragoman.formats.archives.xml_parts import Element, attribute, name_of, text_within
from dragoman.formats.document import Document
from dragoman.formats.office.odt_paragraphs import TEXT, Paragraph
from dragoman.formats.office.runs import CODE, Style, code_styles, describe
from dragoman.formats.source_file import SourceFile

_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_STYLE = "{urn:oasis:names:tc:opendocument:xmlns:style:1.0}"
_FO = "{urn:oasis:names:tc:opendocument:xmlns:xsl-fo-compatible:1.0}"
_SVG = "{urn:oasis:names:tc:opendocument:xmlns:svg-compatible:1.0}"
_DRAW = "{urn:oasis:names:tc:opendocument:xmlns:drawing:1.0}"
_HREF = "{http://www.w3.org/1999/xlink}href"
_HEADING_LINK = re.compile(r"#(?P<number>(?:\d+\.)*+)(?P<name>.+)(?:\||%7C)outline")
_MANIFEST = "META-INF/manifest.xml"
_MEDIA_TYPE = "application/vnd.oasis.opendocument."
_EMBEDDED = (_MEDIA_TYPE, "application/vnd.sun.star.oleobject")
_UNSEEN = (
    "rsid",
    *(f"{name}{kind}" for name in ("language", "country") for kind in ("", "-asian", "-complex")),
)
_EMPHASES = ("font-weight", "font-style", "text-underline-style", "text-line-through-style")
_NO_LANGUAGE = ("zxx", "none")


def read_odt(file: SourceFile) -> Document:
    return ArchiveDocument(file, _translate_document)


def _translate_document(editor: Editor) -> None:
    if _MANIFEST not in editor.archive:
        raise InputError("it is a zip archive, but no OpenDocument file")
    manifest = editor.parse(_MANIFEST)
    if manifest.find(".//{*}encryption-data") is not None:
        raise InputError("it is encrypted; save it without a password")
    if "META-INF/documentsignatures.xml" in editor.archive:
        message = "the digital signature does not hold for the translation"
        editor.warn(message, "whole file", "signature_void")
    with editor.edit("content.xml") as root:
        if root.find(f"{_OFFICE}body/{_OFFICE}text") is None:
            raise InputError("it is an OpenDocument file, but no text document")
        _translate_part(editor, root, "")
    if "styles.xml" in editor.archive:
        with editor.edit("styles.xml") as root:
            _translate_part(editor, root, "header or footer, ")
    entries = {attribute(each, "full-path"): attribute(each, "media-type") for each in manifest}
    for folder, media_type in entries.items():
        name, part = folder.rstrip("/"), f"{folder}content.xml"
        if media_type == f"{_MEDIA_TYPE}chart" and part in editor.archive:
            with editor.edit(part) as root:
                _translate_paragraphs(editor, root, f"chart {name}, ")
        elif name and media_type.startswith(_EMBEDDED) and not media_type.endswith("formula"):
            editor.warn("the embedded file is kept as it is", name)


def _translate_part(editor: Editor, root: Element, prefix: str) -> None:
    for element in root.iter(f"{_SVG}title", f"{_SVG}desc"):
        editor.translate_element(element, f"{prefix}alt text")
    for element in root.iter(f"{TEXT}index-title-template"):
        editor.translate_element(element, f"{prefix}title of an index")
    _translate_paragraphs(editor, root, prefix)
    if editor.is_writing:
        _set_language(editor, root)


def _translate_paragraphs(editor: Editor, root: Element, prefix: str) -> None:
    automatic = root.iterfind(f"{_OFFICE}automatic-styles/{_STYLE}style")
    styles = {attribute(each, "name"): _style(each) for each in automatic}
    languages = editor.once("languages", lambda: _named_languages(editor))
    languages = languages | _languages(root, "automatic-styles", languages)
    headings = {each: _name_of(each) for each in root.iter(f"{TEXT}h")}
    for number, element in enumerate(list(root.iter(f"{TEXT}p", f"{TEXT}h")), 1):
        parent = element.getparent()
        assert parent is not None
        if parent.get(f"{_OFFICE}value-type", "string") != "string":
            continue  # it shows a cell's number or date
        is_translated = Paragraph(element, styles, languages).translate(
            editor, f"{prefix}paragraph {number}"
        )
        if is_translated and parent.get(f"{_OFFICE}string-value"):
            parent.set(f"{_OFFICE}string-value", text_within(element))
    _follow_headings(root, {old: _name_of(heading) for heading, old in headings.items()})


def _named_languages(editor: Editor) -> dict[str, str]:
    root = editor.parse("styles.xml") if "styles.xml" in editor.archive else None
    return {} if root is None else _languages(root, "styles", {})


def _languages(root: Element, section: str, named: dict[str, str]) -> dict[str, str]:
    """By name, of the styles that have one. Their parents may be among the `named` styles."""
    styles = root.findall(f"{_OFFICE}{section}/{_STYLE}style")
    lineage = {name: (tag, "") for name, tag in named.items() if tag == CODE}
    for style in styles:
        name = attribute(style, "name")
        lineage[name] = name.replace("_20_", " "), attribute(style, "parent-style-name")
    return {
        attribute(style, "name"): language
        for style in styles
        for settings in style.iterchildren(f"{_STYLE}text-properties")
        if (language := settings.get(f"{_FO}language"))
    } | code_styles(lineage)


def _name_of(heading: Element) -> str:
    return " ".join(text_within(heading).split())


def _follow_headings(root: Element, names: dict[str, str]) -> None:
    """Writer's links to headings name them by their text: `#2.1.Prices|outline`."""
    for link in root.iter(f"{TEXT}a", f"{_DRAW}a"):
        if target := _HEADING_LINK.fullmatch(link.get(_HREF, "")):
            old = " ".join(unquote(target["name"]).split())
            if names.get(old, old) != old:
                link.set(_HREF, f"#{target['number']}{names[old].replace('%', '%25')}|outline")


def _style(automatic: Element) -> Style:
    """Writer makes a new automatic style for each sitting, though they look the same."""
    settings = list(automatic.iterchildren(f"{_STYLE}text-properties"))
    named = attribute(automatic, "parent-style-name")
    position = "".join(attribute(each, "text-position") for each in settings)
    emphases = {attribute(each, name) for each in settings for name in _EMPHASES}
    is_raised = position.startswith(("super", *"123456789"))
    return Style(
        named + describe(settings, _UNSEEN).removeprefix("text-properties"),
        is_emphasis=bool(named or is_raised or emphases - {"", "normal", "none"}),
        is_raised=is_raised,
    )


def _set_language(editor: Editor, root: Element) -> None:
    """A language is a property of styles: the default ones, and any that name their own."""
    language = editor.language
    kind = "asian" if language.is_east_asian else "complex" if language.is_complex else ""
    names = [f"{_STYLE}{name}-{kind}" if kind else _FO + name for name in ("language", "country")]
    for style in root.iter(f"{_STYLE}default-style", f"{_STYLE}style"):
        is_default = name_of(style) == "default-style"
        for settings in style.iterchildren(f"{_STYLE}text-properties"):
            stated = settings.get(names[0], "none")
            is_kept = (
                stated in _NO_LANGUAGE or editor.marks.foreign(stated) in editor.marks.believed
            )
            if is_default or not is_kept:
                settings.set(names[0], language.language)
                settings.set(names[1], language.region or "none")
                settings.attrib.pop(f"{_STYLE}rfc-language-tag{kind and '-'}{kind}", "")
                editor.note_change()
        for settings in style.iterchildren(f"{_STYLE}paragraph-properties"):
            mode = settings.get(f"{_STYLE}writing-mode")
            if editor.turns_direction and (is_default or mode in ("lr-tb", "rl-tb")):
                turned = "rl-tb" if language.is_right_to_left else "lr-tb"
                settings.set(f"{_STYLE}writing-mode", turned)
                editor.note_change()
