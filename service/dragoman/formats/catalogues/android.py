"""Android's string resources: strings, arrays of strings, and plurals."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from dragoman.formats.catalogues import printf
from dragoman.formats.catalogues.calendar_names import calendar_names
from dragoman.formats.catalogues.catalogue import Catalogue, CatalogueEntry, line_start
from dragoman.formats.catalogues.merging import CatalogueFormat
from dragoman.formats.catalogues.plural_forms import PluralMessage, find_count
from dragoman.formats.catalogues.xml_elements import (
    Verbatim,
    XmlElement,
    decode_xml,
    escape_text,
    opened,
    read_root,
    with_attributes,
)
from dragoman.formats.document import Document, Unit
from dragoman.formats.source_file import SourceFile
from dragoman.formats.splicing import spell
from dragoman.text.core.content import Break, Content, Mark, Role, markup, merged
from dragoman.text.results import TextWarning

_SPACES = " \t\r\n"
_TOKEN = re.compile(rf'((?:\\u[0-9a-fA-F]{{4}})++)|\\(.)|(")|([{_SPACES}]++)', re.DOTALL)
_ESCAPED = str.maketrans({"\\": r"\\", "'": r"\'", '"': r"\"", "\n": r"\n", "\t": r"\t"})
# The compiler folds white space, and trims it at a string's ends.
_FRAGILE_SPACE = re.compile(r"(?<= ) |[^\S ]")
_FRAGILE_EDGE = re.compile(r"\A | \Z")
_HTML_TAG = re.compile(r"<\w[^<>]*+>")
_CDATA = "<![CDATA[", "]]>"


def read_android(file: SourceFile) -> Document:
    return CatalogueFormat(_read, decode_xml).parse(file)


def _read(catalogue: Catalogue) -> None:
    root = read_root(catalogue)
    if root.name != "resources":
        raise catalogue.error(root.start, f"the root element is <{root.name}>, not <resources>")
    if "tools:locale" in root.attributes:  # by which Android's lint checks spelling and plurals
        language = {"tools:locale": catalogue.file.target_tag.partition("-")[0]}
        catalogue.edit(root.start, root.inner[0], with_attributes(root.start_tag, language))
    entries = [_read_resource(catalogue, element) for element in root.elements()]
    catalogue.root = CatalogueEntry("", root.start, root.end, children=entries)


def _read_resource(catalogue: Catalogue, element: XmlElement) -> CatalogueEntry:
    attributes = element.attributes
    kind = attributes.get("type", "") if element.name == "item" else element.name
    name = "/".join(filter(None, (kind, attributes.get("name"), attributes.get("product"))))
    key = catalogue.unique(name)
    entry = CatalogueEntry(key, element.start, element.end, element.comments_start)
    if attributes.get("translatable") != "false":
        if kind == "string":
            _read_value(catalogue, entry, key, element)
        elif kind in ("string-array", "array"):
            _read_array(catalogue, entry, list(element.elements("item")))
        elif kind == "plurals":
            _read_plurals(catalogue, entry, element)
    entry.inherited = not entry.held
    return entry


def _read_value(catalogue: Catalogue, entry: CatalogueEntry, key: str, element: XmlElement) -> None:
    if content := _content(catalogue, element):
        entry.held[key] = content
        unit = catalogue.add(Unit(content, catalogue.line(element.start), key=key))
        catalogue.edit_value(*element.inner, unit, partial(_write, catalogue, element, content))


def _read_array(catalogue: Catalogue, entry: CatalogueEntry, items: list[XmlElement]) -> None:
    file = catalogue.file
    names = calendar_names([item.text().strip() for item in items], file.source, file.target)
    for index, item in enumerate(items):
        key = f"{entry.key}[{index}]"
        if names:
            entry.held[key] = source = [item.text()]
            catalogue.edit(*item.inner, _write(catalogue, item, source, [names[index]]))
        else:
            _read_value(catalogue, entry, key, item)


def _read_plurals(catalogue: Catalogue, entry: CatalogueEntry, element: XmlElement) -> None:
    """A missing quantity is written as a copy of "other", before the next one in CLDR's order."""
    items = {item.attributes.get("quantity", ""): item for item in element.elements("item")}
    forms = {name: found for name, item in items.items() if (found := _content(catalogue, item))}
    entry.held = {f"{entry.key}[{quantity}]": content for quantity, content in forms.items()}
    if "other" not in forms:
        for quantity, item in items.items():
            _read_value(catalogue, entry, f"{entry.key}[{quantity}]", item)
        message = 'it has no text for quantity="other", so no plural forms were added'
        catalogue.warnings.append(TextWarning("plural", message, catalogue.line(element.start)))
        return
    count = find_count(_labels(forms.get("one", forms["other"])), _labels(forms["other"]))
    sources = PluralMessage(forms, catalogue.file.source, count).for_language(catalogue.file.target)
    for index, (quantity, content) in enumerate(sources.items()):
        if quantity in items and quantity not in forms:
            continue  # a reference to another string
        item = next(items[each] for each in list(sources)[index:] if each in items)
        unit = Unit(content, catalogue.line(item.start), key=f"{entry.key}[{quantity}]")
        unit = catalogue.add(unit)
        if quantity in items:
            catalogue.edit_value(*item.inner, unit, partial(_write, catalogue, item, content))
        else:
            at = item.comments_start or item.start
            write = partial(_write_item, catalogue, items["other"], quantity, content)
            catalogue.edit_value(at, at, unit, write)


def _labels(content: Content) -> str:
    return "".join(node if isinstance(node, str) else node.label for node in content)


def _content(catalogue: Catalogue, element: XmlElement) -> list[str | Mark]:
    """Empty for what is not text, such as `@string/other`."""
    is_reference = element.text().lstrip().startswith(("@", "?"))
    if is_reference or element.attributes.get("translatable") == "false":
        return []
    nodes = merged(list(_nodes(catalogue, element)))
    if nodes and isinstance(nodes[0], str):
        nodes[0] = nodes[0].lstrip(_SPACES)
    if nodes and isinstance(nodes[-1], str):
        nodes[-1] = nodes[-1].rstrip(_SPACES)
    is_quoted = False

    def unescape(token: re.Match[str]) -> str:
        nonlocal is_quoted
        codes, escaped, quote, space = token.groups()
        is_quoted ^= bool(quote)
        if codes:
            return bytes.fromhex(codes.replace("\\u", "")).decode("utf-16-be", "replace")
        if space:
            return space if is_quoted else " "
        return {"n": "\n", "t": "\t"}.get(escaped, escaped or "")

    return merged(
        [_TOKEN.sub(unescape, _keep_quotes(n)) if isinstance(n, str) else n for n in nodes]
    )


def _keep_quotes(text: str) -> str:
    """The compiler drops the bare quotes of `<a href="…">` in CDATA, which nobody means."""
    return _HTML_TAG.sub(lambda tag: re.sub(r'(?<!\\)"', r'\\"', tag[0]), text)


def _nodes(catalogue: Catalogue, element: XmlElement) -> Iterator[str | Mark]:
    for child in element.children:
        if isinstance(child, str):
            yield child
        elif isinstance(child, Verbatim):
            yield markup(Role.OBJECT if child.raw[0] == "&" else Role.AFTER, child.raw)
        elif child.local_name == "g":
            raw = catalogue.text[child.start : child.end]
            yield replace(markup(Role.OBJECT, raw), label=child.text().strip())
        elif child.end_tag:
            yield markup(Role.OPEN, child.start_tag)
            yield from _nodes(catalogue, child)
            yield markup(Role.CLOSE, child.end_tag)
        elif child.name == "br":
            yield replace(markup(Role.SPACE, child.start_tag), strength=Break.LINE)
        else:
            yield markup(Role.ICON, child.start_tag)


def _write(catalogue: Catalogue, element: XmlElement, source: Content, content: Content) -> str:
    """The element's content, within the white space and the CDATA section that the source had."""
    raw = catalogue.text[slice(*element.inner)]
    body = raw.strip(_SPACES)
    if printf.has_arguments(spell(source)) and element.attributes.get("formatted") != "false":
        content = printf.escape_new_percents(source, content)
    if body.startswith(_CDATA[0]) and body.find(_CDATA[1]) == len(body) - len(_CDATA[1]):
        text = _guard_edges(spell(content, _escape)).replace("]]>", "]]]]><![CDATA[>")
        text = text.join(_CDATA)
    else:
        text = _guard_edges(spell(content, lambda piece: escape_text(_escape(piece))))
    before, _, after = raw.partition(body)
    return before + text + after


def _write_item(
    catalogue: Catalogue, model: XmlElement, quantity: str, source: Content, content: Content
) -> str:
    tag = opened(with_attributes(model.start_tag, {"quantity": quantity}))
    value = _write(catalogue, model, source, content)
    return tag + value + model.end_tag + line_start(catalogue.text, model.start)


def _escape(text: str) -> str:
    return _FRAGILE_SPACE.sub(_by_code, text.translate(_ESCAPED))


def _guard_edges(text: str) -> str:
    """A first `@` or `?` would make the string a reference."""
    return ("\\" if text.startswith(("@", "?")) else "") + _FRAGILE_EDGE.sub(_by_code, text)


def _by_code(character: re.Match[str]) -> str:
    return f"\\u{ord(character[0]):04X}"
