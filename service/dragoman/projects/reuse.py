"""Decides whether, and in what form, an existing translation serves a passage of today's source."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from dragoman.formats.catalogues.catalogue import split_at
from dragoman.formats.document import Unit
from dragoman.projects.fingerprints import form
from dragoman.projects.records import Author, Existing
from dragoman.text.core.content import Content, Mark, Role, marks_of, merged, spelling_of

_Group = tuple[Mark, ...]  # a mark, or an opening and a closing one
_TAG_NAME = re.compile(r"\W*+[^\W\d]*+")
_DISPENSABLE = (Role.OPEN, Role.SPACE)


class Reuse(NamedTuple):
    content: Content
    is_whole: bool = True  # false if a person's formatting had to go


def reuse(existing: Existing, unit: Unit, *, is_cut: bool) -> Reuse | None:
    """Fit a translation to a unit. None if the passage has to be translated again."""
    record = existing.record
    if not record.lines:
        return Reuse([]) if unit.gap is not None and record.author is not Author.MACHINE else None
    # In subtitles, a tag that the translation moved to the end of a line is read apart from it.
    is_trusted = record.is_peoples or not is_cut
    if existing.literal is not None and record.form == form(unit) and is_trusted:
        return Reuse(existing.literal)
    fitted, fits = with_marks(existing.content, unit.content, keeps_own=can_spell_marks(unit))
    return fitted if fits or record.is_peoples else None


def can_spell_marks(unit: Unit) -> bool:
    """Whether its format is text, and so can write a mark that the source lacks."""
    return unit.literal is not None or unit.key is not None


def with_marks(translation: Content, source: Content, *, keeps_own: bool) -> tuple[Reuse, bool]:
    """Give a translation the marks of a source, and tell whether each had a partner.

    With `keeps_own`, marks that the source lacks are written as they were spelt.
    """
    for count in (mark for mark in marks_of(source) if mark.sample and keeps_own):
        translation = split_at(translation, count)  # a plural's count is text in other messages
    ours, theirs = _groups(source), _groups(translation)
    partners: dict[int, Mark] = {}
    for key in (_spelling, _tag_name, _role):
        ours, theirs = _pair_up(ours, theirs, key, partners)
    _keep_breaks_in_order(source, translation, partners)
    nodes = [
        node
        if isinstance(node, str)
        else partners.get(id(node)) or (node if keeps_own else " " * (node.role is Role.SPACE))
        for node in translation
    ]
    missing = [group[0] for group in ours if group[0].role not in _DISPENSABLE]
    return Reuse(merged([*nodes, *missing]), is_whole=keeps_own or not theirs), not (ours or theirs)


def _groups(content: Content) -> list[_Group]:
    groups: list[_Group] = []
    opened: list[int] = []
    for mark in marks_of(content):
        if mark.role is Role.CLOSE and opened:
            groups[opened.pop()] += (mark,)
        else:
            opened += [len(groups)] * (mark.role is Role.OPEN)
            groups.append((mark,))
    return groups


def _pair_up(
    ours: Sequence[_Group],
    theirs: Sequence[_Group],
    key: Callable[[_Group], Hashable],
    partners: dict[int, Mark],
) -> tuple[list[_Group], list[_Group]]:
    """Gives each of their marks one of ours with the same key, in order. Returns the rest."""
    free: defaultdict[Hashable, deque[_Group]] = defaultdict(deque)
    for group in ours:
        free[key(group)].append(group)
    left = []
    for group in theirs:
        if free[key(group)]:
            partners.update(zip(map(id, group), free[key(group)].popleft(), strict=True))
        else:
            left.append(group)
    unused = {id(group) for groups in free.values() for group in groups}
    return [group for group in ours if id(group) in unused], left


def _keep_breaks_in_order(ours: Content, theirs: Content, partners: dict[int, Mark]) -> None:
    """After retiming, one cue's header can be spelt as another's was."""
    breaks = [id(m) for m in marks_of(theirs) if m.role is Role.SPACE and id(m) in partners]
    paired = {id(partners[each]) for each in breaks}
    partners.update(zip(breaks, (m for m in marks_of(ours) if id(m) in paired), strict=True))


def _spelling(group: _Group) -> Hashable:
    return _role(group), spelling_of(group)


def _tag_name(group: _Group) -> Hashable:
    return _role(group), _TAG_NAME.findall(spelling_of(group[:1]))[0]


def _role(group: _Group) -> Hashable:
    # Whether a picture is a word of its sentence can change with the words around it.
    return tuple(Role.OBJECT if mark.role is Role.ICON else mark.role for mark in group)
