"""Reads a Word paragraph into items: its runs, links, tracked changes, ranges and fields."""

from collections.abc import Iterable, Iterator

from dragoman.errors import InputError
from dragoman.formats.archives.editor import has_letters
from dragoman.formats.archives.xml_parts import Element, attribute, name_of, text_within
from dragoman.formats.office.runs import (
    PLAIN,
    Group,
    Item,
    Leaf,
    Style,
    StyledText,
    describe,
    group_ranges,
    plain_text,
)
from dragoman.text.core.content import Break, Role

PROPERTIES = ("pPr", "smartTagPr", "customXmlPr", "fldData")
NO_BREAK_HYPHEN = "\u2011"

_CONTAINERS = ("hyperlink", "ins", "moveTo", "smartTag", "customXml", "dir", "bdo")
# These belong to the source's spelling and line breaks. Word works them out again.
_DROPPED = ("rPr", "proofErr", "lastRenderedPageBreak", "softHyphen", "")
_UNSEEN = ("lang", "noProof", "rtl", "cs", "bCs", "iCs", "szCs", "kern", "")
_LEAST_SEEN_SPACING = 20  # a point, Word's "Expanded". Converters from PDF set less on every word
_EMPHASES = (
    *("rStyle", "b", "i", "u", "strike", "dstrike", "caps", "smallCaps", "vanish"),
    *("highlight", "vertAlign", "rPrChange"),
)
_OFF = ("0", "false", "off", "none", "baseline")
_DEEPEST_FIELDS = 64
# Fields that show the document's own words. All others compute what they show.
_FIELDS_OF_WORDS = ("HYPERLINK", "REF", "STYLEREF", "TOC", "INDEX", "FORMTEXT")
_CONTROLS_OF_VALUES = ("date", "checkbox", "citation", "bibliography", "picture", "equation")


def read_paragraph(parent: Element) -> list[Item]:
    items: list[Item] = []
    for child in parent:
        name = name_of(child)
        if name == "r":
            items += _read_run(child)
        elif name not in PROPERTIES and name not in _DROPPED:
            items.append(_read_other(child, name))
    return group_ranges(_group_fields(items))


def content_of(container: Element) -> Element:
    """The element that holds a container's runs."""
    content = container.find("{*}sdtContent")
    return container if content is None else content


def holds_a_value(control: Element) -> bool:
    """Whether a content control shows a date, a tick or a citation, and not running text."""
    return any(name_of(each) in _CONTROLS_OF_VALUES for each in control.iterfind("{*}sdtPr/*"))


def field_name(instruction: str) -> str:
    return "".join(instruction.split()[:1]).upper()


def _read_other(element: Element, name: str) -> Item:
    if name in _CONTAINERS:
        return Group(name, read_paragraph(element), element)
    if name == "fldSimple":
        items, field = read_paragraph(element), field_name(attribute(element, "instr"))
        return Group(f"field {field}", items, element, role=_field_role(field, items))
    if name == "sdt" and not holds_a_value(element) and content_of(element) is not element:
        return Group(name, read_paragraph(content_of(element)), element)
    if name in ("sdt", "oMath", "oMathPara"):
        return Leaf(element, Role.OBJECT, label=text_within(element))
    if name.endswith(("Start", "End")):
        kind = name.removesuffix("Start").removesuffix("End")
        role = Role.BEFORE if name.endswith("Start") else Role.AFTER
        return Leaf(element, role, range=f"{kind} {attribute(element, 'id')}")
    return Leaf(element, Role.AFTER)  # such as deleted text, which is translated by itself


def _read_run(run: Element) -> Iterator[Item]:
    style = _style(run[0]) if len(run) and name_of(run[0]) == "rPr" else PLAIN
    for child in run:
        name = name_of(child)
        if name in ("t", "delText"):
            yield StyledText(child.text or "", style)
        elif name == "noBreakHyphen":
            yield StyledText(NO_BREAK_HYPHEN, style)
        elif name == "ruby":  # the reading above the characters has no place in a translation
            yield StyledText(
                "".join(t.text or "" for t in child.iterfind("{*}rubyBase//{*}t")), style
            )
        elif name not in _DROPPED:
            yield Leaf(child, *_role_in_run(child, name), style)


def _role_in_run(element: Element, name: str) -> tuple[Role, Break]:
    if name in ("br", "cr") and attribute(element, "type") in ("", "textWrapping"):
        return Role.SPACE, Break.LINE
    # No word may cross the edge of a field that reaches beyond the paragraph.
    if name in ("br", "tab", "ptab", "fldChar", "instrText", "delInstrText"):
        return Role.SPACE, Break.HARD
    if name in ("sym", "object", "pgNum") or element.find(".//{*}inline") is not None:
        return Role.ICON, Break.SPACE
    return Role.AFTER, Break.SPACE


def _style(properties: Element) -> Style:
    seen = [child for child in properties if _is_seen(child)]
    if not seen:
        return Style("", [properties])
    values = {name_of(child): attribute(child, "val") for child in seen}
    return Style(
        describe(seen, ignored=["hint"]),
        [properties],
        is_emphasis=any(name in _EMPHASES and value not in _OFF for name, value in values.items()),
        is_raised=values.get("vertAlign") == "superscript",
    )


def _is_seen(setting: Element) -> bool:
    name = name_of(setting)
    if name == "spacing":
        twentieths = attribute(setting, "val").lstrip("-")
        return not twentieths.isdecimal() or float(twentieths) >= _LEAST_SEEN_SPACING
    if name == "rFonts":
        return len(setting.attrib) > bool(attribute(setting, "hint"))
    return name not in _UNSEEN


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
