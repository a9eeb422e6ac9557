"""Moves links to where their words now are. A link that wraps gets an annotation for each line."""

from collections.abc import Sequence
from typing import Any

from pypdf.generic import IndirectObject

from dragoman.formats.pdf.geometry import Box
from dragoman.formats.pdf.objects import array, dictionary
from dragoman.formats.pdf.paragraph import Link
from dragoman.formats.pdf.writing.output import Output

_OF_THE_OLD_PLACE = ("/QuadPoints", "/AP")
_OF_THE_ORIGINAL = ("/P", "/StructParent", "/NM")


def move_links(
    page: Any, old: Sequence[Link], new: Sequence[tuple[Link, Box]], output: Output
) -> list[Any]:
    """The page's annotations, in their order."""
    listed = array(page.get("/Annots"))
    leaving = {repr(link.annotation): link for link in old}
    free: dict[str, list[Link]] = {}
    for link in leaving.values():
        free.setdefault(link.key, []).append(link)
    added = []
    for link, box in new:
        original = free[link.key].pop(0) if free.get(link.key) else None
        dropped = _OF_THE_OLD_PLACE + _OF_THE_ORIGINAL * (original is None)
        entries = dictionary((original or link).annotation).items()
        annotation = {key: each for key, each in entries if key not in dropped} | {"/Rect": box}
        if original and isinstance(original.annotation, IndirectObject):
            output.put(original.annotation, annotation)
            del leaving[repr(original.annotation)]
        else:
            added.append(output.add(annotation))
    return [each for each in listed if repr(each) not in leaving] + added
