"""Finds the links that lie on words, and the annotations that text must keep clear of."""

from collections.abc import Iterator, Sequence
from typing import Any

from dragoman.formats.pdf.content.page import Glyph
from dragoman.formats.pdf.geometry import Box, BoxIndex
from dragoman.formats.pdf.layout.line import Line
from dragoman.formats.pdf.objects import array, dictionary, entry, number, rectangle
from dragoman.formats.pdf.paragraph import Link

_SOLID = ("/Widget", "/FreeText", "/Stamp", "/Text", "/FileAttachment")
_HIDDEN = 2  # a flag


def links_of(page: Any) -> list[Link]:
    return [
        Link(_target(each), box, each)
        for each, box in _annotations(page)
        if entry(each, "/Subtype") == "/Link"
    ]


def solid_annotations(page: Any) -> list[Box]:
    return [box for each, box in _annotations(page) if entry(each, "/Subtype") in _SOLID]


def place_links(
    links: Sequence[Link], blocks: Sequence[Sequence[Line]], angle: float
) -> tuple[dict[Glyph, Link], set[Line]]:
    """The link of each glyph, and the lines under a link that is larger than their words."""
    index = BoxIndex((line.core, (line, block)) for block in blocks for line in block)
    linked: dict[Glyph, Link] = {}
    pinned: set[Line] = set()
    for link in links:
        box = link.box.upright(angle)
        hits = [
            hit for core, hit in index.touching(box) if core.clipped(box).height > core.height / 2
        ]
        areas = [area.upright(angle) for area in _quadrilaterals(link)] or [box]
        glyphs = [
            glyph
            for line, _ in hits
            for glyph in (*line.marker, *line.glyphs)
            if any(
                a.touches(line.core) and a.left < (glyph.left + glyph.right) / 2 < a.right
                for a in areas
            )
        ]
        if not glyphs:
            continue
        em = hits[0][0].size
        is_tight = Box.around(glyph.box for glyph in glyphs).grown(em, em).contains(box)
        if (
            is_tight
            and len({id(block) for _, block in hits}) == 1
            and linked.keys().isdisjoint(glyphs)
        ):
            linked |= dict.fromkeys(glyphs, link)
        else:
            pinned |= {line for line, _ in hits}
    return linked, pinned


def _target(link: Any) -> str:
    action = dictionary(entry(link, "/A"))
    named = entry(action, "/URI") or entry(link, "/Dest") or entry(action, "/D")
    is_named = isinstance(named, str) and action.keys() <= {"/Type", "/S", "/URI", "/D"}
    return str(named) if is_named else repr((action, named))


def _quadrilaterals(link: Link) -> Iterator[Box]:
    numbers = [number(each) for each in array(entry(link.annotation, "/QuadPoints"))]
    for start in range(0, len(numbers) - 7, 8):
        corners = numbers[start : start + 8]
        yield Box.of_points(zip(corners[::2], corners[1::2], strict=True))


def _annotations(page: Any) -> Iterator[tuple[Any, Box]]:
    for each in array(entry(page, "/Annots")):
        box = rectangle(entry(each, "/Rect"))
        if box and not int(number(entry(each, "/F"))) & _HIDDEN:
            yield each, box
