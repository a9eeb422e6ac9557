"""Apple's `.stringsdict`: a property list of format strings, with their plurals and variants."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from dragoman.common.plurals import CATEGORIES
from dragoman.formats.catalogues.apple_messages import plural_sources, read_message, write_message
from dragoman.formats.catalogues.catalogue import Catalogue, CatalogueEntry, line_start
from dragoman.formats.catalogues.merging import CatalogueFormat
from dragoman.formats.catalogues.xml_elements import XmlElement, decode_xml, escape_text, read_root
from dragoman.formats.document import Document, Unit
from dragoman.formats.source_file import SourceFile
from dragoman.text.core.content import Content

_RULE = "NSStringFormatSpecTypeKey"
_SETTINGS = (_RULE, "NSStringFormatValueTypeKey")
_FORMAT = "NSStringLocalizedFormatKey"


@dataclass(frozen=True)
class _Pair:
    key: XmlElement
    value: XmlElement

    @property
    def start(self) -> int:
        return self.key.comments_start or self.key.start


def read_stringsdict(file: SourceFile) -> Document:
    return CatalogueFormat(_read, decode_xml, indents=True).parse(file)


def _read(catalogue: Catalogue) -> None:
    root = read_root(catalogue)
    if root.name != "plist" or (messages := root.find("dict")) is None:
        raise catalogue.error(root.start, "it is no property list that holds a <dict>")
    entries = list(_read_dict(catalogue, messages, ""))
    catalogue.root = CatalogueEntry("", messages.start, messages.end, children=entries)


def _read_dict(catalogue: Catalogue, element: XmlElement, path: str) -> Iterator[CatalogueEntry]:
    pairs = _pairs(catalogue, element)
    texts = {name: p.value.text() for name, p in pairs.items() if p.value.name == "string"}
    forms = {name: texts[name] for name in CATEGORIES if texts.get(name)}
    is_plural = texts.get(_RULE) == "NSStringPluralRuleType" and "other" in forms
    sources = plural_sources(forms, catalogue.file) if is_plural else {}
    missing = [name for name in sources if name not in pairs]
    for name, pair in pairs.items():
        key = _join(path, name)
        entry = CatalogueEntry(key, pair.key.start, pair.value.end, pair.key.comments_start)
        if pair.value.name == "dict":
            entry.children = list(_read_dict(catalogue, pair.value, key))
        elif texts.get(name) and name not in _SETTINGS:
            while name in sources and missing and _comes_before(missing[0], name):
                added = missing.pop(0)
                _add_form(catalogue, _join(path, added), added, sources[added], pair)
            entry.held[key] = read_message(texts[name])
            source = sources.get(name, entry.held[key])
            unit = catalogue.add(Unit(source, catalogue.line(pair.value.start), key=key))
            catalogue.edit_value(*pair.value.inner, unit, partial(_write, source))
        yield entry


def _pairs(catalogue: Catalogue, element: XmlElement) -> dict[str, _Pair]:
    children = list(element.elements())
    keys, values = children[::2], children[1::2]
    if len(keys) != len(values) or any(key.name != "key" for key in keys):
        raise catalogue.error(element.start, "a <dict> must hold a <key> before each value")
    return {key.text(): _Pair(key, value) for key, value in zip(keys, values, strict=True)}


def _join(path: str, name: str) -> str:
    return path if name == _FORMAT else f"{path}[{name}]" if path else name


def _comes_before(category: str, other: str) -> bool:
    return CATEGORIES.index(category) < CATEGORIES.index(other)


def _add_form(catalogue: Catalogue, key: str, name: str, source: Content, before: _Pair) -> None:
    text = catalogue.text
    between, gap = line_start(text, before.value.start), line_start(text, before.key.start)

    def write(content: Content) -> str:
        return f"<key>{name}</key>{between}<string>{_write(source, content)}</string>{gap}"

    unit = catalogue.add(Unit(source, catalogue.line(before.value.start), key=key))
    catalogue.edit_value(before.start, before.start, unit, write)


def _write(source: Content, translation: Content) -> str:
    return escape_text(write_message(source, translation))
