"""Pairs a unit's text with its translation, and puts corrected text back.

A catalogue's message has a syntax of its own, ICU or HTML. It is read into passages as a file is
read into units, so that a reviewer sees its words and its writer escapes them.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from dragoman.common.pairs import Pair
from dragoman.errors import InputError
from dragoman.formats.document import Unit
from dragoman.formats.reading import read_document
from dragoman.formats.text_document import TextDocument
from dragoman.text.core.content import Break, Content, Mark, Role, marks_of, merged, text_of
from dragoman.text.options import TextOptions

# Content with each character apart, so that a number can name a place in it.
Cells: TypeAlias = list[str | Mark]

_OPTIONS = TextOptions()
# From the surest likeness to the weakest. A tag's spelling changes if its title is translated.
_LIKENESSES: Sequence[Callable[[Mark], Hashable]] = (
    lambda mark: (mark.role, mark.raw),
    lambda mark: (mark.role, mark.label),
)


class Passage(NamedTuple):
    """Both sides have the same marks, as the same objects."""

    source: Content
    translation: Content
    line_end: Break
    is_paired: bool = True  # if not, `source` is the whole message


def cells_of(content: Content) -> Cells:
    return [cell for node in content for cell in (node if isinstance(node, str) else [node])]


def passages_of(unit: Unit, translation: Content, languages: Pair) -> list[Passage]:
    if not unit.syntax:
        return [Passage(unit.content, translation, unit.line_end)]
    try:
        theirs = _read(text_of(translation), unit.syntax).units
    except InputError:  # it is nested more deeply than a default allows
        return []
    ours = read_document(text_of(unit.content), _OPTIONS, languages, unit.syntax).units
    if len(ours) != len(theirs):
        return [Passage(unit.content, each.content, each.line_end, False) for each in theirs]
    return [
        Passage(_with_marks_like(own.content, other.content), other.content, other.line_end)
        for own, other in zip(ours, theirs, strict=True)
    ]


def rewrite(
    translation: Content, syntax: str | None, changes: Mapping[int, Callable[[Content], Content]]
) -> Content:
    """Change some passages of a unit's translation, which are named by their numbers."""
    if not syntax:
        return changes[0](translation)
    document = _read(text_of(translation), syntax)
    units = document.units
    return [document.text({units[n]: each(units[n].content) for n, each in changes.items()}, [])]


def _read(translation: str, syntax: str) -> TextDocument:
    return read_document(translation, _OPTIONS, format=syntax)


def _with_marks_like(source: Content, translation: Content) -> Content:
    """Give a source the marks of its translation, which was read apart from it."""
    ours, theirs = _closers(source), _closers(translation)
    free = [mark for mark in marks_of(translation) if mark.role is not Role.CLOSE]
    partners: dict[int, Mark] = {}
    for likeness in _LIKENESSES:
        for mark in marks_of(source):
            alike = (n for n, other in enumerate(free) if likeness(other) == likeness(mark))
            if id(mark) not in partners and (found := next(alike, None)) is not None:
                partners[id(mark)] = partner = free.pop(found)
                if mark.role is Role.OPEN:
                    partners[id(ours[id(mark)])] = theirs[id(partner)]
    return merged(
        node if isinstance(node, str) else partners.get(id(node)) or node.label or " " * node.width
        for node in source
    )


def _closers(content: Content) -> dict[int, Mark]:
    """Each closing mark, by the `id` of its opening one."""
    closers, opened = {}, []
    for mark in marks_of(content):
        if mark.role is Role.OPEN:
            opened.append(mark)
        elif mark.role is Role.CLOSE:
            closers[id(opened.pop())] = mark
    return closers
