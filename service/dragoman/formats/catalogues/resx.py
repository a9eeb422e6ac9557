""".NET's `.resx` and Windows's `.resw`: the strings among their resources."""

import re
from functools import partial

from dragoman.formats.catalogues.catalogue import Catalogue, CatalogueEntry, split_at
from dragoman.formats.catalogues.merging import CatalogueFormat
from dragoman.formats.catalogues.xml_elements import XmlElement, decode_xml, escape_text, read_root
from dragoman.formats.document import Document, Unit
from dragoman.formats.source_file import SourceFile
from dragoman.formats.splicing import LINE_END, spell
from dragoman.formats.xml_parser import fit_for_xml
from dragoman.text.core.content import Break, Content, Mark, Markup, Role, markup, merged

# XAML stores any property as a string.
_PROPERTY = re.compile(
    r"ImageKey|Mask|CustomFormat|Format|FlowDirection|FontFamily|FontWeight|Visibility"
    r"|(?:Horizontal|Vertical|Text)Alignment|TextWrapping|Foreground|Background|NavigateUri"
)
_PROPERTY_OF_A_WORD = re.compile(r"Tag|Key|Modifiers|(?:Min|Max)?(?:Width|Height)|Is[A-Z]\w+")
_LOCKED = re.compile(r"\{Locked\}|@Invariant\b")
_LOCKED_WORDS = re.compile(r'\{Locked=((?:"[^"]*+",?\s*+)++)\}')
_FILE_PATTERNS = re.compile(r"(\|\*\.[^|]*+\|?)")  # in a dialog's filter: Text files|*.txt
_MOST_LOCKED_WORDS = 50
_CDATA = "<![CDATA[", "]]>"


def read_resx(file: SourceFile) -> Document:
    return CatalogueFormat(_read, decode_xml).parse(file)


def _read(catalogue: Catalogue) -> None:
    root = read_root(catalogue)
    if root.name != "root":
        raise catalogue.error(root.start, f"the root element is <{root.name}>, not <root>")
    entries = [_read_resource(catalogue, element) for element in root.elements()]
    catalogue.root = CatalogueEntry("", root.start, root.end, children=entries)


def _read_resource(catalogue: Catalogue, element: XmlElement) -> CatalogueEntry:
    name = element.attributes.get("name", "")
    key = catalogue.unique(name if element.name == "data" else f"<{element.name}>{name}")
    entry = CatalogueEntry(key, element.start, element.end, element.comments_start)
    value = element.find("value") or element
    note = comment.text() if (comment := element.find("comment")) else ""
    is_text = _is_string(element) and not any(value.elements()) and value.text().strip()
    if not is_text or _is_setting(name, value.text()) or _LOCKED.search(note):
        entry.inherited = True
        return entry
    entry.held[key], catalogue.notes[key] = [value.text()], note
    # With its value as a part of its own, a translator's comment outlasts a new translation.
    if value is not element:
        entry.children = [CatalogueEntry("value", value.start, value.end, held=entry.held)]
    unit = catalogue.add(Unit(_content(value.text(), note), f"key {key}", key=key))
    catalogue.edit_value(*value.inner, unit, partial(_write, catalogue, value))
    return entry


def _is_setting(name: str, text: str) -> bool:
    """A form's designer stores its controls' names under ">>". `Menu.Format` may label itself."""
    control, _, last = name.rpartition(".")
    is_property = _PROPERTY.fullmatch(last) or (
        _PROPERTY_OF_A_WORD.fullmatch(last) and not text.strip().count(" ")
    )
    is_label = last.casefold() in text.casefold().replace(" ", "")
    return name.startswith(">>") or bool(control and is_property and not is_label)


def _is_string(element: XmlElement) -> bool:
    kind = element.attributes.get("type", "System.String").partition(",")[0]
    return (
        element.name == "data" and kind == "System.String" and "mimetype" not in element.attributes
    )


def _content(text: str, note: str) -> Content:
    content: Content = merged(
        markup(Role.SPACE, piece, Break.HARD) if index % 2 else piece
        for index, piece in enumerate(_FILE_PATTERNS.split(text))
    )
    locked = [word for each in _LOCKED_WORDS.findall(note) for word in each.split('"')[1::2]]
    for word in filter(None, locked[:_MOST_LOCKED_WORDS]):
        content = split_at(content, Mark(Role.OBJECT, (Markup(word),), label=word))
    return content


def _write(catalogue: Catalogue, value: XmlElement, content: Content) -> str:
    text, raw = spell(content), catalogue.text[slice(*value.inner)]
    if raw.startswith(_CDATA[0]) and _CDATA[1] not in text:
        return LINE_END.sub(catalogue.newline, fit_for_xml(text)).join(_CDATA)
    return escape_text(text).replace("\n", catalogue.newline)
