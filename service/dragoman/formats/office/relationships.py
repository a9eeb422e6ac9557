"""Finds the parts of a Word, PowerPoint or Excel file by the relationships between them."""

import posixpath
from dataclasses import dataclass

from dragoman.errors import InputError
from dragoman.formats.archives.editor import Editor
from dragoman.formats.archives.xml_parts import Element, name_of

_KINDS = {"document": "Word", "presentation": "PowerPoint", "workbook": "Excel"}


@dataclass(frozen=True)
class Relationship:
    id: str
    kind: str  # the end of its type, which the strict and the transitional standard share
    part: str


def related(editor: Editor, part: str) -> list[Relationship]:
    """The parts that a part refers to, without anything outside the archive."""
    return list(editor.once(f"relationships of {part}", lambda: _read_listing(editor, part)))


def _read_listing(editor: Editor, part: str) -> list[Relationship]:
    folder, name = posixpath.split(part)
    listing = posixpath.join(folder, "_rels", f"{name}.rels")
    if listing not in editor.archive:
        return []
    return [
        Relationship(each.get("Id", ""), each.get("Type", "").rpartition("/")[2], target)
        for each in editor.parse(listing).iter("{*}Relationship")
        if each.get("TargetMode") != "External"
        and (target := editor.archive.resolve(part, each.get("Target", "")))
    ]


def related_id(element: Element) -> str:
    """The `r:id` by which an element refers to another part."""
    return next((str(value) for key, value in element.items() if str(key).endswith("}id")), "")


def main_part(editor: Editor, root_name: str) -> str:
    parts = {each.kind: each.part for each in related(editor, "")}
    if "officeDocument" not in parts:
        raise InputError(f"it is a zip archive, but no {_KINDS[root_name]} file")
    if "origin" in parts:
        editor.warn_of_signature()
    return parts["officeDocument"]


def check_root(root: Element, root_name: str) -> None:
    if (name := name_of(root)) != root_name:
        found = f"; it was saved by {_KINDS[name]}" if name in _KINDS else ""
        raise InputError(f"it is no {_KINDS[root_name]} file{found}")
