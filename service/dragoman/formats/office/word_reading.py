"""Reads a Word paragraph into items: its runs, links, tracked changes, ranges and fields."""

from collections.abc import Iterable

from dragoman.errors import InputError
from dragoman.formats.archives.editor import has_letters
from dragoman.formats.archives.xml_parts import Element, attribute, name_of, text_within
from dragoman.formats.office.runs import (
    PLAIN,
    Group,
    Item,
    Leaf,
    StyledText,
    group_ranges,
    plain_text,
)
from dragoman.formats.office.word_styles import WordStyles
from dragoman.text.core.content import Break, Role

PROPERTIES = ("pPr", "smartTagPr", "customXmlPr", "fldData")
NO_BREAK_HYPHEN = "\u2011"

_CONTAINERS = ("hyperlink", "ins", "moveTo", "smartTag", "customXml", "dir", "bdo")
# These belong to the source's spelling and line breaks. Word works them out again.
_DROPPED = ("rPr", "proofErr", "lastRenderedPageBreak", "softHyphen", "")
_DEEPEST_FIELDS = 64
# Fields that show the document's own words. All others compute what they show.
_FIELDS_OF_WORDS = ("HYPERLINK", "REF", "STYLEREF", "TOC", "INDEX", "FORMTEXT")
_CONTROLS_OF_VALUES = ("date", "checkbox", "citation", "bibliography", "picture", "equation")


class ParagraphReader:
    def __init__(self, styles: WordStyles) -> None:
        self._styles = styles

    def read(self, parent: Element) -> list[Item]:
        items: list[Item] = []
        for child in parent:
            name = name_of(child)
            if name == "r":
                self._add_run(child, items)
            elif name not in PROPERTIES and name not in _DROPPED:
                items.append(self._read_other(child, name))
        has_leaves = Leaf in map(type, items)
        return group_ranges(_group_fields(items)) if has_leaves else items

    def _add_run(self, run: Element, items: list[Item]) -> None:
        style = PLAIN
        for child in run:
            name = name_of(child)
            if name in ("t", "delText"):
                items.append(StyledText(child.text or "", style))
            elif name == "rPr":
                style = self._styles.of_run(child)
            elif name == "noBreakHyphen":
                items.append(StyledText(NO_BREAK_HYPHEN, style))
            elif name == "ruby":  # the reading above the characters has no place in a translation
                bases = child.iterfind("{*}rubyBase//{*}t")
                items.append(StyledText("".join(each.text or "" for each in bases), style))
            elif name not in _DROPPED:
                items.append(Leaf(child, *_role_in_run(child, name), style))

    def _read_other(self, element: Element, name: str) -> Item:
        if name in _CONTAINERS:
            return Group(name, self.read(element), element)
        if name == "fldSimple":
            items, field = self.read(element), field_name(attribute(element, "instr"))
            return Group(f"field {field}", items, element, role=_field_role(field, items))
        if name == "sdt" and not holds_a_value(element) and content_of(element) is not element:
            return Group(name, self.read(content_of(element)), element)
        if name in ("sdt", "oMath", "oMathPara"):
            return Leaf(element, Role.OBJECT, label=text_within(element))
        if name.endswith(("Start", "End")):
            kind = name.removesuffix("Start").removesuffix("End")
            role = Role.BEFORE if name.endswith("Start") else Role.AFTER
            return Leaf(element, role, range=f"{kind} {attribute(element, 'id')}")
        return Leaf(element, Role.AFTER)  # such as deleted text, which is translated by itself


def content_of(container: Element) -> Element:
    """The element that holds a container's runs."""
    content = container.find("{*}sdtContent")
    return container if content is None else content


def holds_a_value(control: Element) -> bool:
    """Whether a content control shows a date, a tick or a citation, and not running text."""
    return any(name_of(each) in _CONTROLS_OF_VALUES for each in control.iterfind("{*}sdtPr/*"))


def field_name(instruction: str) -> str:
    return "".join(instruction.split()[:1]).upper()


def _role_in_run(element: Element, name: str) -> tuple[Role, Break]:
    if name in ("br", "cr") and attribute(element, "type") in ("", "textWrapping"):
        return Role.SPACE, Break.LINE
    # No word may cross the edge of a field that reaches beyond the paragraph.
    if name in ("br", "tab", "ptab", "fldChar", "instrText", "delInstrText"):
        return Role.SPACE, Break.HARD
    if name in ("sym", "object", "pgNum") or element.find(".//{*}inline") is not None:
        return Role.ICON, Break.SPACE
    return Role.AFTER, Break.SPACE


def _group_fields(items: Iterable[Item]) -> list[Item]:
    """Makes a group of each field: its begin, instruction, separator, result and end."""
    result: list[Item] = []
    begun: list[int] = []
    for item in items:
        result.append(item)
        if (edge := _field_edge(item)) == "begin":
            begun.append(len(result) - 1)
            if len(begun) > _DEEPEST_FIELDS:
                raise InputError(f"its fields are nested more than {_DEEPEST_FIELDS} deep")
        elif edge == "end" and begun:
            start = begun.pop()
            result[start:] = [_field(result[start:])]
    return result


def _field(items: list[Item]) -> Group:
    edges = [_field_edge(item) for item in items]
    shown = edges.index("separate") + 1 if "separate" in edges else len(items) - 1
    instruction = (item.element.text or "" for item in items[:shown] if isinstance(item, Leaf))
    name, result = field_name("".join(instruction)), group_ranges(items[shown:-1])
    return Group(
        f"field {name}", result, None, items[:shown], items[-1:], _field_role(name, result)
    )


def _field_role(name: str, result: list[Item]) -> Role | None:
    if name in _FIELDS_OF_WORDS and has_letters(plain_text(result)):
        return None
    return Role.AFTER if name in ("XE", "TC", "TA", "NOTEREF", "SET") else Role.OBJECT


def _field_edge(item: Item) -> str:
    return attribute(item.element, "fldCharType") if isinstance(item, Leaf) else ""
