"""Qt Linguist's `.ts` files. A new translation is `unfinished`."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

from dragoman.common.languages import language_name, normalise_code
from dragoman.formats.catalogues.catalogue import Catalogue, CatalogueEntry, line_start
from dragoman.formats.catalogues.merging import CatalogueFormat
from dragoman.formats.catalogues.qt_plurals import numerus_sources
from dragoman.formats.catalogues.xml_elements import (
    XmlElement,
    decode_xml,
    escape_text,
    opened,
    read_root,
    with_attributes,
)
from dragoman.formats.document import Document, Translations, Unit
from dragoman.formats.source_file import SourceFile
from dragoman.formats.splicing import spell, splice
from dragoman.text.core.content import Content, Mark, Role, markup, merged
from dragoman.text.results import TextWarning

_GONE = ("obsolete", "vanished")
_UNFINISHED = re.compile(r"""\s++type\s*+=\s*+["']unfinished["']""")
_VARIANTS = re.compile(r"""\s++variants\s*+=\s*+["']yes["']""")
_QUOTES = str.maketrans({'"': "&quot;", "'": "&apos;"})  # as lupdate would rewrite them
_INDENT = "    "


def read_qt(file: SourceFile) -> Document:
    return CatalogueFormat(lambda each: _Reader(each).read(), decode_xml, _relabel).parse(file)


def _relabel(catalogue: Catalogue) -> str:
    return splice(catalogue.text, _Reader(catalogue).language_edits())


class _Reader:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._root = root = read_root(catalogue)
        if root.name != "TS":
            raise catalogue.error(root.start, f"the root element is <{root.name}>, not <TS>")
        self._stated = root.attributes.get("language", "")
        language, file = normalise_code(self._stated), catalogue.file
        self._is_target = language == normalise_code(file.target)
        # A file in the source language holds its plurals, or the texts of messages with ids.
        self._is_source = language == normalise_code(file.source) and not self._is_target
        self._is_foreign = bool(language) and not (self._is_target or self._is_source)
        self._replaces = False

    def read(self) -> None:
        catalogue, root = self._catalogue, self._root
        catalogue.drafts = {}
        for edit in self.language_edits():
            catalogue.edit(*edit)
        entries = list(self._read_children(root, ""))
        catalogue.root = CatalogueEntry("", root.start, root.end, children=entries)
        if self._replaces:
            language = language_name(self._stated)
            message = f"the file held translations into {language}, which were replaced"
            catalogue.warnings.append(TextWarning("replaced", message, "whole file"))

    def language_edits(self) -> list[tuple[int, int, str]]:
        root, language = self._root, self._catalogue.file.target_tag.replace("-", "_")
        tag = with_attributes(root.start_tag, {"language": language})
        return [] if self._is_target else [(root.start, root.inner[0], tag)]

    def _read_children(self, parent: XmlElement, context: str) -> Iterator[CatalogueEntry]:
        for element in parent.elements():
            entry = CatalogueEntry("", element.start, element.end, element.comments_start)
            if element.name == "context":
                name = _text(element, "name")
                entry.key = self._catalogue.unique(f"<context>{name}")
                entry.children = list(self._read_children(element, name))
            elif element.name == "message":
                name = "|".join(filter(None, (_text(element, "source"), _text(element, "comment"))))
                entry.key = self._catalogue.unique(
                    element.attributes.get("id") or f"{context}/{name}"
                )
                self._read_message(entry, element)
            else:
                entry.key, entry.inherited = element.name, True
            yield entry

    def _read_message(self, entry: CatalogueEntry, message: XmlElement) -> None:
        catalogue, translation = self._catalogue, message.find("translation")
        state = translation.attributes.get("type") if translation else None
        if state in _GONE:
            entry.inherited = True
            return
        is_plural = message.attributes.get("numerus") == "yes"
        holders = [*translation.elements("numerusform")] if translation else []
        found = [self._content(each) for each in (holders if is_plural else [translation])]
        original = self._content(message.find("source"))
        texts = [each for each in found if each] if self._is_source else []
        singular, plural = (texts[0], texts[-1]) if texts else (original, original)
        tag = self._stated.replace("_", "-") if self._is_target else catalogue.file.target_tag
        sources = numerus_sources(singular, plural, tag) if is_plural else [singular]
        keys = [f"{entry.key}[{n}]" for n in range(len(sources))] if is_plural else [entry.key]
        held = {key: content for key, content in zip(keys, found, strict=False) if content}
        catalogue.notes |= dict.fromkeys(keys, _text(message, "extracomment"))
        entry.children = list(_parts(message, held, keys))
        if translation and state and catalogue.drafts is not None:
            approved = _UNFINISHED.sub("", translation.start_tag)
            edit = translation.start, translation.inner[0], approved
            catalogue.drafts |= {key: [edit] for key in held}
        self._replaces |= self._is_foreign and bool(held)
        kept = {} if self._is_foreign or self._is_source else held
        if singular and len(kept) < len(keys):
            place = catalogue.line(message.start)
            forms = [
                kept.get(key) or catalogue.add(Unit(source, place, key=key))
                for key, source in zip(keys, sources, strict=True)
            ]
            last = translation or [*message.elements()][-1]
            start = last.start if translation else last.end
            catalogue.edit(start, last.end, partial(self._write, last, forms, is_plural=is_plural))

    def _content(self, element: XmlElement | None) -> Content:
        """Of a text's variants for narrow screens, the first and longest."""
        element = element and (element.find("lengthvariant") or element)
        nodes: list[str | Mark] = []
        for child in element.children if element else ():
            if isinstance(child, str):
                nodes.append(child)
            elif isinstance(child, XmlElement) and child.name == "byte":  # a control code
                nodes.append(markup(Role.AFTER, self._catalogue.text[child.start : child.end]))
        return merged(nodes) if spell(nodes).strip() else []

    def _write(
        self, old: XmlElement, forms: Sequence[Unit | Content], found: Translations, is_plural: bool
    ) -> str | None:
        """`old` is the message's translation, or else the element that one is to follow."""
        units = [form for form in forms if isinstance(form, Unit)]
        if not (self._is_foreign or any(unit in found for unit in units)):
            return None
        texts = [self._spell(found.get(e, ()) if isinstance(e, Unit) else e) for e in forms]
        gap = line_start(self._catalogue.text, old.start)
        if is_plural:
            inner = gap + _INDENT * ("\n" in gap)
            texts = [*(f"{inner}<numerusform>{text}</numerusform>" for text in texts), gap]
        tag = old.start_tag if old.name == "translation" else f"{gap}<translation>"
        tag = with_attributes(opened(_VARIANTS.sub("", tag)), {"type": "unfinished"})
        return f"{tag}{''.join(texts)}</translation>"

    def _spell(self, content: Content) -> str:
        text = spell(content, lambda piece: escape_text(piece).translate(_QUOTES))
        return text.replace("\n", self._catalogue.newline)


def _parts(
    message: XmlElement, held: dict[str, Content], keys: Sequence[str]
) -> Iterator[CatalogueEntry]:
    """A merge changes a message's source and translation, and leaves its translator's comment."""
    seen: Counter[str] = Counter()
    for each in message.elements():
        seen[each.name] += 1
        part = CatalogueEntry(f"{each.name} {seen[each.name]}", each.start, each.end)
        part.inherited = each.name != "translation"
        part.held = {} if part.inherited else held
        part.source_of = keys if each.name == "source" else ()
        yield part


def _text(parent: XmlElement, name: str) -> str:
    return element.text() if (element := parent.find(name)) else ""
