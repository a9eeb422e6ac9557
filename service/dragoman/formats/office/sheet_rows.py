"""Reads a worksheet a few rows at a time. As one tree, a large sheet would take gigabytes."""

from collections.abc import Callable, Iterator

from lxml import etree

from dragoman.formats.archives.editor import Editor, spend_on_chunk
from dragoman.formats.archives.xml_parts import Element, name_of, parse_gradually, serialise

_PLACEHOLDER = b"<?dragoman-rows ?>"
ROWS_SHARE = 1 / 8  # of the cost of other XML, since rows are let go as they are read


def edit_sheet(
    editor: Editor, part: str, visit: Callable[[Element], None], *, save: bool = True
) -> None:
    """Visits each batch of rows, in an element of its own, and then the rest of the sheet."""
    before = editor.changes
    written: list[bytes] = []
    sheet_data: Element | None = None
    unseen: list[bytes] = []  # the chunk that the parser has just been given

    def chunks() -> Iterator[bytes]:
        for chunk in editor.archive.chunks(part):
            unseen.append(chunk)
            yield chunk

    def take(rows: list[Element], parent: Element) -> None:
        batch = parent.makeelement(parent.tag, nsmap=parent.nsmap)  # type: ignore[arg-type]
        batch.extend(rows)
        visit(batch)
        if save and editor.is_writing:
            markup = etree.tostring(batch, encoding="unicode").encode()
            written.append(markup[markup.index(b">") + 1 : markup.rindex(b"<")])

    for found in parse_gradually(chunks(), part, editor.file.limits.depth, watched="{*}sheetData"):
        if found is not None and name_of(found) == "sheetData":
            sheet_data = found
        if sheet_data is not None and len(sheet_data) > 1:
            take(list(sheet_data)[:-1], sheet_data)  # the parser may still be within the last
        else:
            spend_on_chunk(b"".join(unseen))  # it stays in the tree
        unseen.clear()
    assert found is not None  # the root
    if sheet_data is not None and len(sheet_data):
        take(list(sheet_data), sheet_data)
        sheet_data.append(etree.ProcessingInstruction("dragoman-rows"))
    visit(found)
    if save and editor.changes > before:
        head, _, tail = serialise(found).partition(_PLACEHOLDER)
        editor.replace(part, b"".join([head, *written, tail]))


def select(parent: Element, path: str) -> list[Element]:
    """The elements at an XPath, in which `x` is the parent's own namespace."""
    namespace = etree.QName(parent).namespace or "none"
    found = parent.xpath(path, namespaces={"x": namespace})
    assert isinstance(found, list)
    return [each for each in found if isinstance(each, Element)]
