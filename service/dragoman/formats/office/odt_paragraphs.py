"""Reads an OpenDocument paragraph into items, and builds it again from them."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain

from lxml import etree

from dragoman.formats.archives.editor import Editor, has_a_word, has_letters
from dragoman.formats.archives.xml_parts import (
    Element,
    attribute,
    name_of,
    namespace_of,
    text_within,
)
from dragoman.formats.office.runs import (
    FOREIGN,
    PLAIN,
    Group,
    Item,
    Leaf,
    Style,
    StyledText,
    group_ranges,
    translate_items,
)
from dragoman.text.core.content import Break, Role

TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"

_CONTAINERS = ("a", "meta", "content-control")
_REFERENCES = ("bookmark-ref", "reference-ref", "sequence-ref", "chapter", "text-input")
# Fields that hold a dummy, such as "<number>", or a name that is kept anyway.
_FILLED_IN = ("page-number", "page-count", "page-name", "sheet-name")
_WHITE_SPACE = re.compile(r"[ \t\r\n]+")
_SPELT_OUT = re.compile(r"(\t|\n|(?<= ) +)")  # what a reader would collapse
_MOST_SPACES = 100  # that one element is read as; more stay an element


class Paragraph:
    def __init__(
        self, element: Element, styles: Mapping[str, Style], languages: Mapping[str, str]
    ) -> None:
        """`styles` holds the part's automatic styles, and `languages` any style's, by name."""
        self._languages = languages
        self._element = element
        self._styles = styles
        self._after_space = True  # white space collapses across elements, and at the start
        self._fields: list[str] = []

    def translate(self, editor: Editor, place: str) -> bool:
        language = self._languages.get(attribute(self._element, "style-name"), "")
        items = group_ranges(self._read(self._element, Style(language=language)))
        for name in self._fields:
            editor.warn(f"what the field {name} shows is computed, and is kept as it is", place)
        if (translated := translate_items(editor, items, place)) is None:
            return False
        self._after_space = True
        self._fill(self._element, translated)
        return True

    def _read(self, parent: Element, style: Style) -> Iterator[Item]:
        yield from self._read_text(parent.text, style)
        for child in parent:
            yield from self._read_element(child, style)
            yield from self._read_text(child.tail, style)

    def _read_text(self, raw: str | None, style: Style) -> Iterator[Item]:
        text = _WHITE_SPACE.sub(" ", raw or "")
        if text := text.removeprefix(" ") if self._after_space else text:
            self._after_space = text.endswith(" ")
            yield StyledText(text, style)

    def _read_element(self, element: Element, style: Style) -> Iterator[Item]:
        name = name_of(element)
        is_text = namespace_of(element) == TEXT
        if name == "span":
            yield from self._read(element, self._within(style, element))
        elif name == "ruby":  # the reading above the characters has no place in a translation
            for base in element.iterchildren(f"{TEXT}ruby-base"):
                yield from self._read(base, style)
        elif (name in _CONTAINERS and (is_text or name != "a")) or (
            name in _REFERENCES and has_letters(text_within(element))
        ):
            yield Group(name, group_ranges(self._read(element, style)), element)
        elif name == "s" and (count := _count_of_spaces(element)):
            self._after_space = False
            yield StyledText(" " * count, style)
        elif name not in ("soft-page-break", ""):
            leaf = self._leaf(element, name, is_text)
            leaf.style = style
            self._after_space &= _is_empty(leaf)
            yield leaf

    def _leaf(self, element: Element, name: str, is_text: bool) -> Leaf:
        if name in ("tab", "s", "line-break", "number"):
            return Leaf(element, Role.SPACE, Break.LINE if name == "line-break" else Break.HARD)
        if name.endswith(("-start", "-end")) or name == "annotation":
            identity = "".join(attribute(element, key) for key in ("name", "id", "change-id"))
            kind = name.removesuffix("-start").removesuffix("-end")
            is_start = identity and not name.endswith("-end")
            return Leaf(
                element, Role.BEFORE if is_start else Role.AFTER, range=f"{kind} {identity}"
            )
        if attribute(element, "anchor-type") == "as-char":
            return Leaf(element, Role.ICON)
        if not is_text or name == "note" or not (shown := text_within(element)):
            return Leaf(element, Role.AFTER)
        if has_a_word(shown) and name not in _FILLED_IN:
            self._fields.append(name)
        return Leaf(element, Role.OBJECT, label=shown)

    def _within(self, outer: Style, span: Element) -> Style:
        name = attribute(span, "style-name") or attribute(span, "class-names")
        own = self._styles.get(name) or Style(name, is_emphasis=True)
        return Style(
            f"{outer.key} {own.key}".strip(),
            [*outer.elements, span],
            is_emphasis=outer.is_emphasis or own.is_emphasis,
            is_raised=outer.is_raised or own.is_raised,
            language=self._languages.get(name) or outer.language,
        )

    def _fill(self, parent: Element, items: Iterable[Item]) -> None:
        parent.text = None
        parent[:] = [child for child in parent if name_of(child) == "event-listeners"]
        self._add(parent, items)

    def _add(self, parent: Element, items: Iterable[Item]) -> None:
        for item in items:
            if isinstance(item, StyledText):
                self._add_text(_add_spans(parent, item.style), item.text)
            elif isinstance(item, Leaf):
                self._after_space &= _is_empty(item)
                item.element.tail = None
                _add_spans(parent, item.style or PLAIN).append(item.element)
            elif item.container is None:
                self._add(parent, [*item.before, *item.items, *item.after])
            elif (
                name_of(item.container) in _REFERENCES
            ):  # a field holds bare text, so spans go outside
                self._after_space = False
                within = [*chain.from_iterable(map(_ungrouped, item.items))]
                texts = [each for each in within if isinstance(each, StyledText)]
                item.container.text, item.container.tail = "".join(t.text for t in texts), None
                _add_spans(parent, texts[0].style if texts else PLAIN).append(item.container)
                self._add(parent, [each for each in within if not isinstance(each, StyledText)])
            else:
                item.container.tail = None
                parent.append(item.container)
                self._fill(item.container, item.items)

    def _add_text(self, parent: Element, text: str) -> None:
        pieces = _SPELT_OUT.split(" " * self._after_space + text)
        pieces[0] = pieces[0][self._after_space :]
        self._after_space = text.endswith(" ")
        for index, piece in enumerate(pieces):
            last = next(parent.iterchildren(reversed=True), None)
            if index % 2 and piece in "\t\n":
                etree.SubElement(parent, TEXT + ("tab" if piece == "\t" else "line-break"))
            elif index % 2:
                etree.SubElement(parent, f"{TEXT}s", {f"{TEXT}c": str(len(piece))})
            elif last is None:
                parent.text = (parent.text or "") + piece
            else:
                last.tail = (last.tail or "") + piece


def _ungrouped(item: Item) -> list[Item]:
    return item.items if isinstance(item, Group) and item.name == FOREIGN else [item]


def _is_empty(leaf: Leaf) -> bool:
    """Whether white space collapses across it, as across a bookmark."""
    return leaf.role in (Role.BEFORE, Role.AFTER) and not len(leaf.element)


def _count_of_spaces(element: Element) -> int:
    count = element.get(f"{TEXT}c", "1")
    return int(count) if count.isdecimal() and float(count) <= _MOST_SPACES else 0


def _add_spans(parent: Element, style: Style) -> Element:
    for span in style.elements:
        values = {str(key): str(value) for key, value in span.items() if str(key).startswith(TEXT)}
        parent = etree.SubElement(parent, span.tag, values)
    return parent
