"""The kinds of text in a workbook: a cell's or a note's, a page header's, and a comment's."""

import re
from copy import deepcopy

from lxml import etree

from dragoman.formats.archives.editor import Editor
from dragoman.formats.archives.xml_parts import Element, name_of, namespace_of, set_text
from dragoman.formats.office.runs import (
    PLAIN,
    Item,
    Style,
    StyledText,
    describe,
    plain_text,
    translate_items,
)
from dragoman.text.core.content import Break, Mark, Markup, Role, spelling_of

LONGEST_CELL = 32_767
_LONGEST_HEADER = 255
_EMPHASES = ("b", "i", "u", "strike", "vertAlign")
_OFF = ("0", "false", "none", "baseline")
_ESCAPE = re.compile(r"_x(00[0-9A-Fa-f]{2})_")
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f]|_(?=x00[0-9A-Fa-f]{2}_)")
_HEADER_CODE = re.compile(r'(&(?:"[^"]*"|\d+|K\w\w[\w+-]\w{3}|P[+-]\d+|.))', re.DOTALL)


def unescape(text: str) -> str:
    """Excel spells a carriage return `_x000D_`."""
    return _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text)


def escape(text: str) -> str:
    return _NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)


def read_string(string: Element) -> list[Item]:
    """Reads a shared string, a cell's own string or a note."""
    items: list[Item] = []
    for child in string:
        if name_of(child) == "t":
            items.append(StyledText(unescape(child.text or ""), PLAIN))
        elif name_of(child) == "r":
            text = unescape(child.findtext("{*}t") or "")
            items.append(StyledText(text, _style(child.find("{*}rPr"))))
    return items


def translate_string(editor: Editor, string: Element, items: list[Item], place: str) -> str | None:
    """Writes the translation of a string's items into it, and returns that as plain text."""
    translated = translate_items(editor, items, place)
    if translated is None or not editor.fits(plain_text(translated), LONGEST_CELL, place):
        return None
    write_string(string, translated)
    return plain_text(translated)


def write_string(string: Element, items: list[Item]) -> None:
    x = namespace_of(string)
    del string[:]  # with any phonetic reading of the source
    texts = [
        t for item in items for t in getattr(item, "items", [item]) if isinstance(t, StyledText)
    ]
    if not any(text.style.elements for text in texts):
        set_text(etree.SubElement(string, f"{x}t"), escape(plain_text(texts)))
        return
    for text in texts:
        run = etree.SubElement(string, f"{x}r")
        run.extend(map(deepcopy, text.style.elements))
        set_text(etree.SubElement(run, f"{x}t"), escape(text.text))


def _style(properties: Element | None) -> Style:
    if properties is None:
        return PLAIN
    values = {name_of(child): child.get("val") for child in properties}
    return Style(
        describe(properties) or "default font",
        [properties],
        is_emphasis=any(name in _EMPHASES and value not in _OFF for name, value in values.items()),
        is_raised=values.get("vertAlign") == "superscript",
    )


def translate_page_header(editor: Editor, header: Element, place: str) -> None:
    """A header or footer has codes in it: `&LSales&RPage &P of &N`."""
    content: list[str | Mark] = []
    for index, piece in enumerate(_HEADER_CODE.split(header.text or "")):
        if index % 2 == 0 or piece == "&&":
            content.append("&" if index % 2 else piece)
        elif piece[1] in "LCR":
            content.append(Mark(Role.SPACE, (Markup(piece),), Break.HARD))
        elif piece[1] in "PNDTAFZG":
            sample = {"P": "3", "N": "12"}.get(piece[1], "")
            content.append(Mark(Role.OBJECT, (Markup(piece),), sample=sample))
        else:
            content.append(Mark(Role.BEFORE, (Markup(piece),)))
    if (translation := editor.translate([node for node in content if node], place)) is None:
        return
    text = ""
    for node in translation:
        piece = node.replace("&", "&&") if isinstance(node, str) else spelling_of([node])
        runs_into_size = piece[:1].isdigit() and re.search(r"&\d+$", text[-8:])
        text += f" {piece}" if runs_into_size else piece
    if editor.fits(text, _LONGEST_HEADER, place):
        header.text = text


def translate_threaded_comment(editor: Editor, comment: Element, place: str) -> None:
    """A mention of a person is known by its position, in UTF-16 code units."""
    if (body := comment.find("{*}text")) is None:
        return
    units = (body.text or "").encode("utf-16-le")
    content: list[str | Mark] = []
    mentions: dict[int, Element] = {}
    position = 0
    for mention in sorted(comment.iter("{*}mention"), key=lambda m: _number(m, "startIndex")):
        start = max(position, 2 * _number(mention, "startIndex"))
        content.append(units[position:start].decode("utf-16-le", "ignore"))
        position = start + 2 * _number(mention, "length")
        name = units[start:position].decode("utf-16-le", "ignore")
        content.append(Mark(Role.OBJECT, (Markup(name),), label=name))
        mentions[id(content[-1])] = mention
    content.append(units[position:].decode("utf-16-le", "ignore"))
    if (translation := editor.translate([node for node in content if node], place)) is None:
        return
    body.text, position = spelling_of(translation), 0
    for node in translation:
        if id(node) in mentions:
            mentions[id(node)].set("startIndex", str(position))
        position += len(spelling_of([node]).encode("utf-16-le")) // 2


def _number(element: Element, name: str) -> int:
    value = element.get(name, "")[:9]
    return int(value) if value.isdecimal() else 0
