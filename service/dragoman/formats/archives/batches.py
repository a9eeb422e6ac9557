"""Edits a large XML part a few elements at a time: a tree takes fifteen times its file's memory."""

from collections.abc import Callable, Iterator

from lxml import etree

from dragoman.formats.archives.editor import Editor, spend_on_chunk
from dragoman.formats.archives.xml_parts import (
    Element,
    check_depth,
    name_of,
    parse_gradually,
    serialise,
)

_PLACEHOLDER = "dragoman-batches"


def edit_in_batches(
    editor: Editor,
    part: str,
    container: str,
    visit: Callable[[Element], None],
    *,
    save: bool = True,
    is_paid: bool = False,
) -> None:
    """Visit the container's children in batches, each under a copy of it, and then the part's root.

    Unless the part `is_paid` for in the reading budget, what stays in the tree is charged for.
    """
    before, depth = editor.changes, editor.file.limits.depth
    written: list[bytes] = []
    parent: Element | None = None
    unseen: list[bytes] = []  # the chunk that the parser has just been given

    def chunks() -> Iterator[bytes]:
        for chunk in editor.archive.chunks(part):
            unseen.append(chunk)
            yield chunk

    def take(parent: Element, count: int) -> None:
        check_depth(parent.getroottree().getroot(), part, depth)
        # Within the tree, since lxml takes quadratic time to move a table out of its namespaces.
        parent.insert(0, batch := parent.makeelement(parent.tag))
        batch.extend(list(parent)[1 : count + 1])
        visit(batch)
        if save and editor.is_writing:
            markup = etree.tostring(batch, encoding="utf-8")
            written.append(markup[markup.index(b">") + 1 : markup.rindex(b"<")])
        batch.clear()
        parent.remove(batch)

    for found in parse_gradually(chunks(), part, depth, watched=f"{{*}}{container}"):
        if found is not None and name_of(found) == container:
            parent = found
        if parent is not None and len(parent) > 1:
            take(parent, len(parent) - 1)  # the parser may still be within the last
        elif not is_paid:
            spend_on_chunk(b"".join(unseen))
        unseen.clear()
    assert found is not None  # the root
    if parent is not None and len(parent):
        take(parent, len(parent))
        parent.append(etree.ProcessingInstruction(_PLACEHOLDER))
    visit(found)
    if save and editor.changes > before:
        head, _, tail = serialise(found).partition(f"<?{_PLACEHOLDER} ?>".encode())
        editor.replace(part, b"".join([head, *written, tail]))
