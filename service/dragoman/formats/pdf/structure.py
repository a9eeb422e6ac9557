"""The structure tree of a tagged PDF, which says what belongs to one paragraph."""

from collections.abc import Iterator
from typing import Any

from pypdf.generic import IndirectObject

from dragoman.formats.pdf.objects import array, dictionary, entry, number

_INLINE = {
    *("/Span", "/Link", "/Quote", "/Reference", "/Code", "/Annot", "/Em", "/Strong", "/Sub"),
    *("/NonStruct", "/Lbl", "/Ruby", "/RB", "/StyleSpan", "/ParagraphSpan", "/HyphenSpan"),
}
_PARAGRAPHS = {"/P", "/H", "/Title", "/LBody", "/LI", "/TD", "/TH", "/Caption", "/TOCI", "/Note"}
_PARAGRAPHS |= {f"/H{level}" for level in range(1, 7)}
_DEEPEST = 64


class Structure:
    def __init__(self, catalog: Any) -> None:
        root = entry(catalog, "/StructTreeRoot")
        self._roles = dictionary(entry(root, "/RoleMap"))
        self._by_page = dict(_number_tree(entry(root, "/ParentTree")))

    def blocks(self, page: Any) -> dict[int, int]:
        """The object number of the paragraph, item or cell of each marked-content identifier."""
        found = {}
        for mcid in range(len(self._elements(page))):
            *_, block = (None, *self.owners(page, mcid))
            if block and not _PARAGRAPHS.isdisjoint(self._kinds(block)):
                found[mcid] = block.idnum
        return found

    def owners(self, page: Any, mcid: int) -> Iterator[IndirectObject]:
        """The elements around marked content, from the inside out, up to the first block."""
        elements = self._elements(page)
        element = elements[mcid] if 0 <= mcid < len(elements) else None
        for _ in range(_DEEPEST):
            if not isinstance(element, IndirectObject):
                return
            yield element
            if _INLINE.isdisjoint(self._kinds(element)):
                return
            element = dictionary(element).get("/P")

    def _elements(self, page: Any) -> list[Any]:
        return array(self._by_page.get(number(entry(page, "/StructParents"), -1)))

    def _kinds(self, element: Any) -> tuple[str, str]:
        kind = str(entry(element, "/S"))
        return kind, str(entry(self._roles, kind))


def _number_tree(root: Any) -> Iterator[tuple[float, Any]]:
    waiting, seen = [root], set()
    while waiting:
        if (key := repr(node := waiting.pop())) not in seen:
            seen.add(key)
            entries = array(entry(node, "/Nums"))
            yield from zip(map(number, entries[::2]), entries[1::2], strict=False)
            waiting += array(entry(node, "/Kids"))
