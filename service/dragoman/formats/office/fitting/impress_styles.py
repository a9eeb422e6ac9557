"""Reads how an OpenDocument presentation sets its text, through its styles and their parents."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from itertools import chain, count

from lxml import etree

from dragoman.formats.archives.xml_parts import Element, attribute, name_of, namespace_of
from dragoman.formats.office.fitting.measuring import Run, TextParagraph
from dragoman.formats.office.fitting.room import Rectangle

STYLE = "{urn:oasis:names:tc:opendocument:xmlns:style:1.0}"
DRAW = "{urn:oasis:names:tc:opendocument:xmlns:drawing:1.0}"
_PRESENTATION = "{urn:oasis:names:tc:opendocument:xmlns:presentation:1.0}"
_LENGTH = re.compile(r"(-?\d{0,9}\.?\d{1,20})(cm|mm|in|pt|pc|px|%)")
_POINTS = {"cm": 72 / 2.54, "mm": 72 / 25.4, "in": 72, "pt": 1, "pc": 12, "px": 0.75}
_FAMILIES = {
    **dict.fromkeys(("p", "h"), "paragraph"),
    **{name: name for name in ("table-column", "table-row", "table-cell")},
    "span": "text",
}
_DEFAULT_SIZE = 18
_LIST_INDENT = 34  # points for each level, as in Impress's outlines
_MOST_PARENTS = 32


Properties = Mapping[str, str]  # attributes by their names alone, and the element's own under ""


class Styles:
    def __init__(self, content: Element, shared: Element | None) -> None:
        """From the roots of `content.xml` and `styles.xml`."""
        if (automatic := content.find("{*}automatic-styles")) is None:
            automatic = content.makeelement(
                str(content.tag).replace("document-content", "automatic-styles")
            )
            content.insert(len(content) - 1, automatic)
        self._automatic = automatic
        self._shared = [] if shared is None else [shared]
        named = [e for root in self._shared for e in root.iterfind("{*}styles/*")]
        self._styles = {
            (attribute(each, "family"), attribute(each, "name")): each
            for each in (*named, *automatic)
        }

        self._inherited: dict[tuple[str, str], list[Properties]] = {}

    def find(self, family: str, name: str) -> Element | None:
        return self._styles.get((family, name))

    def change(self, element: Element, kind: str, values: Mapping[str, str]) -> None:
        """Give an element an automatic style of its own, since others may share its old one."""
        family, name = _family(element), attribute(element, "style-name")
        old = self.find(family, name)
        if old is not None and old.getparent() is self._automatic:
            style = deepcopy(old)
        else:
            style = etree.Element(f"{STYLE}style", {f"{STYLE}family": family})
            if name:
                style.set(f"{STYLE}parent-style-name", name)
        if (settings := style.find(STYLE + kind)) is None:
            settings = etree.Element(STYLE + kind)
            style.insert(0 if kind == "graphic-properties" else len(style), settings)
        for key, value in values.items():
            settings.set(key, value)
        names = (f"fit{number}" for number in count(len(self._styles)))
        name = next(each for each in names if (family, each) not in self._styles)
        style.set(f"{STYLE}name", name)
        self._automatic.append(style)
        self._styles[family, name] = style
        namespace = _PRESENTATION if family == "presentation" else namespace_of(element)
        element.set(f"{namespace}style-name", name)

    def page(self, page: Element) -> Rectangle:
        masters = self._named("master-page", attribute(page, "master-page-name"))
        layouts = self._named("page-layout", setting(map(_read, masters), "page-layout-name"))
        settings = [_read(child) for each in layouts for child in each]
        return Rectangle(
            0, 0, *(points(setting(settings, f"page-{n}")) for n in ("width", "height"))
        )

    def of_shape(self, element: Element) -> list[Properties]:
        """The sets of properties of a shape, a paragraph or a span, the nearest first."""
        name, row = attribute(element, "style-name"), element.getparent()
        if not name and row is not None:
            name = attribute(row, "default-cell-style-name")
        return self._properties(_family(element), name)

    def paragraphs(self, shape: Element) -> list[TextParagraph]:
        return [self._paragraph(each, shape) for each in shape.iter("{*}p", "{*}h")]

    def sizes(self, shape: Element) -> list[tuple[Element, float]]:
        """The size of each paragraph and span."""
        found = []
        for paragraph in shape.iter("{*}p", "{*}h"):
            holder = next(paragraph.iterancestors("{*}table-cell"), shape)
            settings = self._of_paragraph(paragraph, holder)
            found.append((paragraph, _size(settings)))
            for span in paragraph.iter("{*}span"):
                spans = (span, *span.iterancestors("{*}span"))
                found.append((span, _size([*chain(*map(self.of_shape, spans)), *settings])))
        return found

    def _of_paragraph(self, paragraph: Element, shape: Element) -> list[Properties]:
        return [
            *self.of_shape(paragraph),
            *self._of_outline(shape, _level(paragraph)),
            *self.of_shape(shape),
            *self._properties("graphic", "standard"),
            *self._properties("graphic", ""),
        ]

    def _paragraph(self, paragraph: Element, shape: Element) -> TextParagraph:
        level, settings = _level(paragraph), self._of_paragraph(paragraph, shape)
        runs = list(self._runs(paragraph, settings))
        own = [each for each in settings if each[""] == "paragraph-properties"]
        spacing = setting(own, "line-height")
        margins = [points(setting(own, f"margin-{side}")) for side in ("left", "top", "bottom")]
        return TextParagraph(
            runs,
            indent=max(
                margins[0], level * _LIST_INDENT if attribute(shape, "class") == "outline" else 0
            ),
            spacing=_share(spacing) or 1,
            exact_spacing=points(spacing),
            around=sum(margins[1:]),
        )

    def _of_outline(self, shape: Element, level: int) -> list[Properties]:
        """An outline's deeper levels have styles of their own: `Default-outline2` and so on."""
        style = self.find("presentation", name := attribute(shape, "style-name"))
        names = [name, "" if style is None else attribute(style, "parent-style-name")]
        first = next((each for each in names if each.endswith("-outline1")), None)
        return (
            self._properties("presentation", f"{first[:-1]}{level}") if first and level > 1 else []
        )

    def _runs(self, parent: Element, settings: Sequence[Properties]) -> Iterator[Run]:
        family = setting(settings, "font-name") or setting(settings, "font-family")
        like = Run(
            "",
            _size(settings),
            family.strip("'").rstrip("0123456789"),
            setting(settings, "font-weight") in ("bold", "600", "700", "800", "900"),
        )
        yield like._replace(text=re.sub(r"\s+", " ", parent.text or ""))
        for child in parent:
            if name_of(child) in ("line-break", "tab", "s"):
                yield like._replace(text="\n" if name_of(child) == "line-break" else " ")
            elif name_of(child):
                yield from self._runs(child, [*self.of_shape(child), *settings])
            yield like._replace(text=re.sub(r"\s+", " ", child.tail or ""))

    def _properties(self, family: str, name: str) -> list[Properties]:
        if (family, name) in self._inherited:
            return self._inherited[family, name]
        found = self._inherited[family, name] = []
        for _ in range(_MOST_PARENTS):
            if (style := self.find(family, name)) is None:
                break
            found += map(_read, style)
            if not (name := attribute(style, "parent-style-name")):
                break
        return found

    def _named(self, tag: str, name: str) -> list[Element]:
        found = (each for root in self._shared for each in root.iterfind(f"*/{STYLE}{tag}"))
        return [each for each in found if attribute(each, "name") == name]


def setting(sets: Iterable[Properties], name: str) -> str:
    """A property of the first set that has it."""
    return next((each[name] for each in sets if each.get(name)), "")


def _read(element: Element) -> Properties:
    pairs = reversed(element.items())
    return {str(key).rpartition("}")[2]: str(value) for key, value in pairs} | {
        "": name_of(element)
    }


def points(length: str) -> float:
    """0 for anything but an absolute length."""
    found = _LENGTH.fullmatch(length)
    return float(found[1]) * _POINTS.get(found[2], 0) if found else 0


def _family(element: Element) -> str:
    is_placeholder = f"{_PRESENTATION}style-name" in element.attrib
    return _FAMILIES.get(name_of(element), "presentation" if is_placeholder else "graphic")


def _level(paragraph: Element) -> int:
    return len(list(paragraph.iterancestors("{*}list")))


def _size(settings: Iterable[Properties]) -> float:
    sizes = (points(each["font-size"]) for each in settings if "font-size" in each)
    return next((size for size in sizes if size > 0), _DEFAULT_SIZE)


def _share(length: str) -> float:
    found = _LENGTH.fullmatch(length)
    return float(found[1]) / 100 if found and found[2] == "%" else 0
