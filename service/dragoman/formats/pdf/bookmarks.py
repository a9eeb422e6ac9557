"""The entries of a PDF's outline."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from pypdf.generic import IndirectObject

from dragoman.formats.pdf.objects import dictionary, entry


class Bookmark(NamedTuple):
    item: IndirectObject
    title: str


def read_bookmarks(catalog: Any) -> Iterator[Bookmark]:
    waiting, seen = [dictionary(entry(catalog, "/Outlines")).get("/First")], set()
    while waiting:
        item = waiting.pop()
        if isinstance(item, IndirectObject) and item.idnum not in seen:
            seen.add(item.idnum)
            if isinstance(title := entry(item, "/Title"), str) and any(map(str.isalpha, title)):
                yield Bookmark(item, " ".join(title.replace("\0", "").split()))
            waiting += [dictionary(item).get("/Next"), dictionary(item).get("/First")]
