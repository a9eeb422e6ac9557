"""XLIFF's inline elements, in versions 1 and 2, as marks."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from dragoman.formats.catalogues.xml_elements import Verbatim, XmlElement
from dragoman.text.core.content import Break, Mark, Role, markup, merged

_WRAPPERS = ("g", "pc", "mrk")
_STARTS, _ENDS = ("bx", "bpt", "sc", "sm"), ("ex", "ept", "ec", "em")
_NATIVE_ATTRIBUTES = ("disp", "equiv-text", "equiv")
_NATIVE_TAG = re.compile(r"\s*<(/?)([\w:-]+)[^<>]*?(/?)>\s*")
_ANGULAR_TAG = re.compile(r"(START|CLOSE)_(\w+?)(?:_\d+)?")


@dataclass(frozen=True)
class _Code:
    """A code that stands alone, and may turn out to be half of a pair."""

    raw: str
    native: str  # what it stands for in the original document, if the file says
    opens: str | None = None  # the name that its partner has too
    closes: str | None = None
    role: Role | None = None


def read_inline_codes(text: str, element: XmlElement, data: Mapping[str, str]) -> list[str | Mark]:
    """The content of a source or target. `data` is the unit's `originalData`, by id."""
    return merged(list(_nodes(text, element, data)))


def _nodes(text: str, element: XmlElement, data: Mapping[str, str]) -> Iterator[str | Mark]:
    children = [
        _code(text, child, data) if isinstance(child, XmlElement) and not _wraps(child) else child
        for child in element.children
    ]
    roles = _pair_up(children)
    for index, child in enumerate(children):
        if isinstance(child, str):
            yield child
        elif isinstance(child, Verbatim):
            yield markup(Role.OBJECT if child.raw[0] == "&" else Role.AFTER, child.raw)
        elif isinstance(child, XmlElement):
            yield markup(Role.OPEN, child.start_tag)
            yield from _nodes(text, child, data)
            yield markup(Role.CLOSE, child.end_tag)
        else:
            role = roles.get(index) or child.role or _role_by_place(children, index, child)
            mark = markup(role, child.raw)
            if role is Role.SPACE:
                mark = replace(mark, strength=Break.LINE)
            yield replace(mark, label=child.native) if role is Role.OBJECT else mark


def _wraps(element: XmlElement) -> bool:
    attributes = element.attributes
    is_kept = attributes.get("translate") == "no" or attributes.get("mtype") == "protected"
    return element.local_name in _WRAPPERS and bool(element.end_tag) and not is_kept


def _code(text: str, element: XmlElement, data: Mapping[str, str]) -> _Code:
    attributes, name = element.attributes, element.local_name
    stated = (attributes[each] for each in _NATIVE_ATTRIBUTES if attributes.get(each))
    native = element.text() or data.get(attributes.get("dataRef", "")) or next(stated, "")
    code = _Code(text[element.start : element.end], native)
    identity = attributes.get("rid") or attributes.get("startRef") or attributes.get("id", "")
    kind = attributes.get("ctype") or attributes.get("subType") or attributes.get("type")
    tag = _NATIVE_TAG.fullmatch(native)
    if name in _STARTS or attributes.get("pos") == "open":
        return replace(code, opens=f"#{identity}", role=Role.BEFORE)
    if name in _ENDS or attributes.get("pos") == "close":
        return replace(code, closes=f"#{identity}", role=Role.AFTER)
    if kind in ("lb", "xlf:lb") or (tag and tag[2].lower() == "br") or native.isspace():
        return replace(code, role=Role.SPACE)
    if angular := _ANGULAR_TAG.fullmatch(identity):
        is_end, partner = angular[1] == "CLOSE", angular[2]
    elif kind == "image" or (tag and (tag[3] or tag[2].lower() == "img")):
        return replace(code, role=Role.ICON)
    elif tag:
        is_end, partner = bool(tag[1]), tag[2]
    else:
        return code
    if is_end:
        return replace(code, closes=partner, role=Role.AFTER)
    return replace(code, opens=partner, role=Role.BEFORE)


def _pair_up(children: list[XmlElement | Verbatim | _Code | str]) -> dict[int, Role]:
    """Codes that enclose words, well nested, follow those words as an element would."""
    roles: dict[int, Role] = {}
    waiting: list[tuple[str, int]] = []
    for index, child in enumerate(children):
        if isinstance(child, _Code) and child.opens:
            waiting.append((child.opens, index))
        elif isinstance(child, _Code) and waiting and child.closes == waiting[-1][0]:
            roles |= {waiting.pop()[1]: Role.OPEN, index: Role.CLOSE}
    return roles


def _role_by_place(
    children: list[XmlElement | Verbatim | _Code | str], index: int, code: _Code
) -> Role:
    """A code of unknown meaning is a word if it stands apart, and else clings, as a note's mark."""
    before = children[index - 1] if index else ""
    after = children[index + 1] if index + 1 < len(children) else ""
    follows_word = isinstance(before, str) and before[-1:].isalnum()
    precedes_word = isinstance(after, str) and after[:1].isalnum()
    if code.native or (follows_word and precedes_word):
        return Role.OBJECT
    if follows_word or (isinstance(before, _Code) and not before.native):
        return Role.AFTER
    return Role.BEFORE if precedes_word else Role.OBJECT
