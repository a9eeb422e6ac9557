"""Builds a Word paragraph from its translated items, in the target's language and direction."""

from collections.abc import Iterable, Sequence
from copy import copy

import regex
from lxml import etree

from dragoman.formats.archives.editor import Editor
from dragoman.formats.archives.xml_parts import Element, name_of, namespace_of, set_text
from dragoman.formats.office.runs import Group, Item, Style, StyledText
from dragoman.formats.office.word_reading import NO_BREAK_HYPHEN, PROPERTIES, content_of
from dragoman.formats.office.word_styles import MOST_REMEMBERED_STYLES

# Word refuses properties that are out of the schema's order. These are the ends of those orders.
_RUN_ORDER = ("rtl", "cs", "em", "lang", "eastAsianLayout", "specVanish", "oMath", "rPrChange")
_PARAGRAPH_ORDER = (
    *("bidi", "adjustRightInd", "snapToGrid", "spacing", "ind", "contextualSpacing"),
    *("mirrorIndents", "suppressOverlap", "jc", "textDirection", "textAlignment"),
    *("textboxTightWrap", "outlineLvl", "divId", "cnfStyle", "rPr", "sectPr", "pPrChange"),
)
_LATIN_WORDS = regex.compile(r"(\p{Latin}(?:[\p{Latin}\d\p{P} ]*[\p{Latin}\d])?)")


class ParagraphWriter:
    def __init__(self, editor: Editor, w: str) -> None:
        """`w` is the namespace of Word's elements."""
        self._language = editor.language
        self._turns_direction = editor.turns_direction
        self._w = w
        self._text_tag = f"{w}t"
        self._empty_runs: dict[tuple[Style, bool | None], Element] = {}

    def write(self, paragraph: Element, items: Sequence[Item]) -> None:
        """`paragraph` may also be a tracked deletion."""
        w = self._w
        self._text_tag = w + ("delText" if name_of(paragraph) == "del" else "t")
        self._fill(paragraph, items)
        properties = next(paragraph.iterchildren(f"{w}pPr"), None)
        for mark in () if properties is None else properties.iterchildren(f"{w}rPr"):
            self._set_language(mark)
        if self._turns_direction and name_of(paragraph) == "p":
            if properties is None:
                paragraph.insert(0, properties := paragraph.makeelement(f"{w}pPr"))
            direction = self._setting(properties, "bidi", _PARAGRAPH_ORDER)
            direction.set(f"{w}val", str(int(self._language.is_right_to_left)))

    def _fill(self, parent: Element, items: Iterable[Item]) -> None:
        parent[:] = [child for child in parent if name_of(child) in PROPERTIES]
        self._add(parent, items)

    def _add(self, parent: Element, items: Iterable[Item]) -> None:
        for item in items:
            if isinstance(item, StyledText):
                self._add_text(parent, item)
            elif not isinstance(item, Group):
                holder = parent if item.style is None else self._add_run(parent, item.style)
                holder.append(item.element)
            elif item.container is None:
                self._add(parent, [*item.before, *item.items, *item.after])
            else:
                parent.append(item.container)
                self._fill(content_of(item.container), item.items)

    def _add_text(self, parent: Element, item: StyledText) -> None:
        # In a run that is marked right-to-left, Word would set Latin words in reverse order.
        right_to_left = self._language.is_right_to_left and not item.is_foreign
        for index, text in enumerate(
            _LATIN_WORDS.split(item.text) if right_to_left else [item.text]
        ):
            if not text:
                continue
            direction = None if item.is_foreign else right_to_left and index % 2 == 0
            run = self._add_run(parent, item.style, is_right_to_left=direction)
            for position, piece in enumerate(text.split(NO_BREAK_HYPHEN)):
                if position:
                    etree.SubElement(run, f"{self._w}noBreakHyphen")
                set_text(etree.SubElement(run, self._text_tag), piece)

    def _set_run_properties(self, run: Element, *, is_right_to_left: bool) -> None:
        properties = run[0] if len(run) else etree.SubElement(run, f"{self._w}rPr")
        self._set_language(properties)
        if is_right_to_left:
            self._setting(properties, "rtl", _RUN_ORDER).attrib.clear()
        elif self._language.is_right_to_left or self._turns_direction:
            etree.strip_elements(properties, f"{self._w}rtl", f"{self._w}cs")

    def _add_run(
        self, parent: Element, style: Style, *, is_right_to_left: bool | None = None
    ) -> Element:
        """A run that is given a direction is marked as the target's language."""
        if (empty := self._empty_runs.get((style, is_right_to_left))) is None:
            if len(self._empty_runs) == MOST_REMEMBERED_STYLES:
                self._empty_runs.clear()
            empty = etree.SubElement(parent, f"{self._w}r")
            empty.extend(map(copy, style.elements))
            if is_right_to_left is not None:
                self._set_run_properties(empty, is_right_to_left=is_right_to_left)
            self._empty_runs[style, is_right_to_left] = copy(empty)
            return empty
        parent.append(run := copy(empty))
        return run

    def _set_language(self, properties: Element) -> None:
        language, w = self._language, self._w
        setting = self._setting(properties, "lang", _RUN_ORDER)
        setting.set(f"{w}val", language.tag)
        if language.is_east_asian:
            setting.set(f"{w}eastAsia", language.tag)
        if language.is_complex:
            setting.set(f"{w}bidi", language.tag)
            # Complex scripts have a bold, an italic and a size of their own.
            for latin in list(properties.iterchildren(f"{w}b", f"{w}i", f"{w}sz")):
                if properties.find(f"{latin.tag}Cs") is None:
                    latin.addnext(twin := copy(latin))
                    twin.tag = f"{latin.tag}Cs"

    def _setting(self, properties: Element, name: str, order: Sequence[str]) -> Element:
        """Finds a property, or adds it in its place."""
        later = order[order.index(name) + 1 :]
        for child in properties:
            if name_of(child) == name:
                return child
            if name_of(child) in later or namespace_of(child) != self._w:
                child.addprevious(setting := properties.makeelement(self._w + name))
                return setting
        return etree.SubElement(properties, self._w + name)
