"""Parses and writes an archive's XML parts. No entity is expanded, and no DTD is fetched."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import TypeAlias, cast

from lxml import etree

from dragoman.errors import InputError
from dragoman.formats.xml_parser import EntityError, Prolog, XmlError

Element: TypeAlias = etree._Element

XML = "{http://www.w3.org/XML/1998/namespace}"
_DEEPEST = 256  # libxml2's own limit


def parse(chunks: Iterable[bytes], name: str, depth: int) -> Element:
    *_, root = parse_gradually(chunks, name, depth)
    assert root is not None
    return root


def parse_gradually(
    chunks: Iterable[bytes], name: str, depth: int, watched: str | None = None
) -> Iterator[Element | None]:
    """After each chunk, yields the `watched` element if it has begun. At last, yields the root."""
    # A parser that watches is in a cycle with its tree, which only a full collection would free.
    parser = etree.XMLPullParser(
        ["start"] if watched else [],
        tag=watched,
        resolve_entities=False,
        load_dtd=False,
        no_network=True,
    )
    found: Element | None = None
    try:
        for chunk in Prolog().checked(chunks):  # libxml2 would expand entities within attributes
            parser.feed(chunk)
            for _, element in parser.read_events():
                found = cast(Element, element) if found is None else found
            yield found
        root: Element = parser.close()
    except EntityError:
        raise InputError(
            f"its part {name} declares XML entities, which are never expanded"
        ) from None
    except XmlError as error:
        raise InputError(f"its part {name} is malformed XML, at line {error.line}") from None
    except etree.XMLSyntaxError as error:
        if "depth" in str(error):
            raise _too_deep(name, depth) from None
        raise InputError(f"its part {name} is malformed XML, at line {error.lineno}") from None
    check_depth(root, name, depth)
    yield root


def check_depth(root: Element, name: str, depth: int) -> None:
    if depth < _DEEPEST and root.xpath(f"boolean({'/*' * (depth + 1)})"):
        raise _too_deep(name, depth)


def _too_deep(name: str, depth: int) -> InputError:
    return InputError(f"its part {name} is nested more than {min(depth, _DEEPEST)} deep")


def serialise(root: Element) -> bytes:
    tree = root.getroottree()
    standalone = ' standalone="yes"' if tree.docinfo.standalone else ""
    declaration = f'<?xml version="1.0" encoding="UTF-8"{standalone}?>\n'
    return declaration.encode() + etree.tostring(tree, encoding="utf-8")


def name_of(element: Element) -> str:
    """The tag without its namespace; empty for a comment or a processing instruction."""
    return _split(element.tag)[1]


def namespace_of(element: Element) -> str:
    """With its braces, ready to go before a name."""
    return _split(element.tag)[0]


@lru_cache(maxsize=1024)
def _split(tag: object) -> tuple[str, str]:
    namespace, brace, name = tag.rpartition("}") if isinstance(tag, str) else ("", "", "")
    return namespace + brace, name


def attribute(element: Element, name: str) -> str:
    """The value of an attribute in any namespace, or an empty string."""
    for key, value in element.items():
        if _split(key)[1] == name:
            return str(value)
    return ""


def select(parent: Element, path: str) -> list[Element]:
    """The elements at an XPath, in which `x` is the parent's own namespace."""
    namespace = etree.QName(parent).namespace or "none"
    found = parent.xpath(path, namespaces={"x": namespace})
    assert isinstance(found, list)
    return [each for each in found if isinstance(each, Element)]


def text_within(element: Element) -> str:
    return "".join(map(str, element.itertext()))


def set_text(element: Element, text: str) -> None:
    """Sets a text whose white space must not be trimmed."""
    element.text = text
    if text != " ".join(text.split()):
        element.set(f"{XML}space", "preserve")
