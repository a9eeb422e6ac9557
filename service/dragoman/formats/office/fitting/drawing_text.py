"""Reads how DrawingML sets a shape's text, with all that it inherits from layout and master."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from dragoman.formats.archives.xml_parts import Element, name_of
from dragoman.formats.office.fitting.measuring import Run, TextParagraph

EMU_IN_A_POINT = 12700
WHOLE = 100_000  # 100%
_DEFAULT_SIZE = 1800
_TITLES = ("title", "ctrTitle")
_FOOTERS = ("dt", "ftr", "sldNum", "hdr")
RUNS = ("r", "fld", "br")


@dataclass(frozen=True)
class Template:
    """What a slide inherits from."""

    presentation: Element | None = None
    layout: Element | None = None
    master: Element | None = None
    fonts: dict[str, str] = field(default_factory=dict)  # of the theme, such as "+mn-lt"

    def lineage(self, shape: Element) -> list[Element]:
        """A shape, and if it is a placeholder, those of its layout and master."""
        if (own := placeholder(shape)) is None:
            return [shape]
        listed = list(_placeholders(self.layout))
        same = [s for s, each in listed if each.get("idx", "0") == own.get("idx", "0")]
        same += [s for s, each in listed if _kind(each) == _kind(own)]
        masters = [s for s, each in _placeholders(self.master) if _kind(each) == _kind(own)]
        return [shape, *same[:1], *masters[:1]]

    def list_styles(self, lineage: Sequence[Element]) -> list[Element]:
        styles = [each.find("{*}txBody/{*}lstStyle") for each in lineage]
        own = placeholder(lineage[0])
        if own is not None and self.master is not None:
            name = "other" if _kind(own) in _FOOTERS else _kind(own)
            styles.append(self.master.find(f"{{*}}txStyles/{{*}}{name}Style"))
        if self.presentation is not None:
            styles.append(self.presentation.find("{*}defaultTextStyle"))
        return [each for each in styles if each is not None]

    def paragraphs(self, shape: Element) -> list[TextParagraph]:
        """Of a shape or of a table's cell. They have a run for each of the elements in `RUNS`."""
        styles = self.list_styles(self.lineage(shape))
        return [self._paragraph(each, styles) for each in shape.iterfind("{*}txBody/{*}p")]

    def _paragraph(self, paragraph: Element, styles: Sequence[Element]) -> TextParagraph:
        settings = paragraph_settings(paragraph, styles)
        defaults = children(settings, "defRPr")
        runs = [
            self._run(
                "\n" if name_of(each) == "br" else each.findtext("{*}t") or "",
                [*each.iterfind("{*}rPr"), *defaults],
            )
            for each in paragraph
            if name_of(each) in RUNS
        ] or [self._run("", [*paragraph.iterfind("{*}endParaRPr"), *defaults])]
        spacing, exact = _spacing(settings, "lnSpc")
        around = (_spacing(settings, name) for name in ("spcBef", "spcAft"))
        return TextParagraph(
            runs,
            indent=(number(settings, "marL") + number(settings, "marR")) / EMU_IN_A_POINT,
            spacing=spacing or 1,
            exact_spacing=exact,
            around=sum(points + share * runs[0].size for share, points in around),
        )

    def _run(self, text: str, settings: Sequence[Element]) -> Run:
        family = setting(children(settings, "latin"), "typeface", "+mn-lt")
        return Run(
            text.upper() if setting(settings, "cap") == "all" else text,
            (number(settings, "sz") or _DEFAULT_SIZE) / 100,
            self.fonts.get(family, family),
            setting(settings, "b") in ("1", "true"),
        )


def paragraph_settings(paragraph: Element, styles: Sequence[Element]) -> list[Element]:
    own = paragraph.findall("{*}pPr")
    return [*own, *children(styles, f"lvl{int(number(own, 'lvl')) + 1}pPr")]


def placeholder(shape: Element) -> Element | None:
    return shape.find("*/{*}nvPr/{*}ph")


def is_title(shape: Element) -> bool:
    return (own := placeholder(shape)) is not None and own.get("type") in _TITLES


def children(elements: Iterable[Element], name: str) -> list[Element]:
    return [child for each in elements for child in each.iterchildren(f"{{*}}{name}")]


def setting(elements: Iterable[Element], name: str, default: str = "") -> str:
    """An attribute of the first element that has it."""
    return next((each.get(name, "") for each in elements if name in each.attrib), default)


def number(elements: Iterable[Element], name: str, default: float = 0) -> float:
    """The strict standard writes 90000 as "90%"."""
    value = setting(elements, name)
    digits = value.removeprefix("-").removesuffix("%").replace(".", "", 1)
    if not (digits.isascii() and digits.isdecimal() and len(digits) < 16):
        return default
    return float(value[:-1]) * WHOLE / 100 if value.endswith("%") else float(value)


def _spacing(settings: Sequence[Element], name: str) -> tuple[float, float]:
    """As a share of the type's size, and in points. One of them is 0."""
    found = children(settings, name)[:1]
    share, points = (number(children(found, kind), "val") for kind in ("spcPct", "spcPts"))
    return share / WHOLE, points / 100


def _placeholders(root: Element | None) -> Iterator[tuple[Element, Element]]:
    for shape in () if root is None else root.iter("{*}sp"):
        if (found := placeholder(shape)) is not None:
            yield shape, found


def _kind(found: Element) -> str:
    kind = found.get("type", "body")
    return "title" if kind in _TITLES else kind if kind in _FOOTERS else "body"
