"""Turns a unit's content into one line of plain text, with everything else as marks."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from dragoman.common.turns import checkpoint
from dragoman.text.core.content import OBJECT_CHARACTER, Break, Content, Mark, Raw, Role
from dragoman.text.core.marked import Marked, Placed
from dragoman.text.core.requests import Lexicon
from dragoman.text.prepare.inline_markup import MAY_BE_MARKUP, lift

_LINE_END = re.compile(r"\r\n|[\n\r\v\x85\u2028]")
_ANY_BUT_AN_INNER_SPACE = re.compile(r"(\A\s++|\s{2,}+|[^\S ]| \Z)")
# In mail, the signs that quote a line belong to the line end before them.
_QUOTED_OR_ANY = re.compile(
    rf"((?<!\s)[ \t]*+(?:[\r\n]\s*+(?:>[ \t]*+)++)++\s*+|{_ANY_BUT_AN_INNER_SPACE.pattern[1:]}"
)
_COLUMN_GAP = 3  # spaces
_OPEN, _CLOSE, *_ = _TIDY_ROLES = (Role.OPEN, Role.CLOSE, Role.OBJECT, Role.ICON)


def flatten(content: Content, line_end: Break, lexicon: Lexicon) -> Marked:
    """Lay content out as text with single spaces. `Marked.content` is the way back."""
    return _if_tidy(content) or _flatten(content, line_end, lexicon)


def _if_tidy(content: Content) -> Marked | None:
    """Lay out the usual content at once: tags, objects, and single spaces outside the tags."""
    text, marks = "", []
    has_opened = False
    for node in content:
        if isinstance(node, str):
            if has_opened and node[:1] in ("", " "):
                return None
            text += node
            has_opened = False
            continue
        role = node.role
        if role not in _TIDY_ROLES or (role is _CLOSE and (has_opened or text.endswith(" "))):
            return None
        marks.append(Placed(len(text), node))
        has_opened = role is _OPEN
        if not has_opened and role is not _CLOSE:
            text += OBJECT_CHARACTER
    if " ".join(text.split()) != text or MAY_BE_MARKUP.search(text):
        return None
    return Marked(text, marks or ())


def _flatten(content: Content, line_end: Break, lexicon: Lexicon) -> Marked:
    nodes: list[str | Mark] = []
    for is_text, group in groupby(content, _is_word):
        checkpoint()
        run = list(group)
        for node in lift(run, lexicon) if is_text else run:
            nodes += _split_spaces(node, line_end) if isinstance(node, str) else [node]
    if len(nodes) == 1 and isinstance(nodes[0], str):
        return Marked(nodes[0])
    return _lay_out(_collapse_empty_elements(nodes))


def _split_spaces(text: str, line_end: Break) -> Iterator[str | Mark]:
    may_be_mail = line_end in (Break.WRAP, Break.LINE) and ">" in text
    pieces = (_QUOTED_OR_ANY if may_be_mail else _ANY_BUT_AN_INNER_SPACE).split(text)
    for index, piece in enumerate(pieces):
        checkpoint()
        if index % 2:
            yield Mark(Role.SPACE, (piece,), _strength(piece, pieces[index + 1], line_end))
        elif piece:
            yield piece


def _strength(space: str, following: str, line_end: Break) -> Break:
    line_ends = len(_LINE_END.findall(space))
    if line_end < Break.LOOSE:
        return line_end if line_ends else Break.SPACE
    if line_ends == 1:
        return line_end
    columns = len(space) >= _COLUMN_GAP and not following[:1].islower()
    if line_ends or columns or any(character in space for character in "\t\f\u2029"):
        return Break.HARD
    return Break.SPACE


def _collapse_empty_elements(nodes: Sequence[str | Mark]) -> list[str | Mark]:
    """Makes one mark of each element that has no word in it to follow."""
    result: list[str | Mark] = []
    opened: list[int] = []
    last_word = -1
    for node in nodes:
        result.append(node)
        if _is_word(node):
            last_word = len(result) - 1
        elif isinstance(node, Mark) and node.role is Role.OPEN:
            opened.append(len(result) - 1)
        elif isinstance(node, Mark) and node.role is Role.CLOSE:
            start = opened.pop()
            if last_word < start:
                result[start:] = [_fuse([n for n in result[start:] if isinstance(n, Mark)])]
    return result


def _is_word(node: str | Mark) -> bool:
    return isinstance(node, str) or node.role in (Role.OBJECT, Role.ICON)


def _fuse(marks: Sequence[Mark]) -> Mark:
    role = Role.SPACE if any(mark.role is Role.SPACE for mark in marks) else Role.AFTER
    parts = tuple([part for mark in marks for part in _origins(mark)])
    return Mark(role, parts, max([mark.strength for mark in marks]))


def _origins(mark: Mark) -> tuple[str | Raw, ...]:
    """The parts of a mark that is derived from this one."""
    return mark.parts if mark.is_derived else (mark,)


def _lay_out(nodes: Iterable[str | Mark]) -> Marked:
    texts: list[str] = []
    marks: list[Placed] = []
    length = 0
    for is_word, group in groupby(nodes, _is_word):
        checkpoint()
        run = list(group)
        if is_word:
            for node in run:
                if isinstance(node, Mark):
                    marks.append(Placed(length, node))
                texts.append(node if isinstance(node, str) else OBJECT_CHARACTER)
                length += len(texts[-1])
        else:
            text, placed = _lay_out_gap([node for node in run if isinstance(node, Mark)])
            marks += [Placed(length + offset, mark) for offset, mark in placed]
            texts.append(text)
            length += len(text)
    return Marked("".join(texts), marks)


def _lay_out_gap(found: Sequence[Mark]) -> tuple[str, list[Placed]]:
    """Split the gap between two words into trailing marks, a space, and leading marks."""
    gap: list[Mark] = []
    for is_space, group in groupby(found, lambda mark: mark.role is Role.SPACE):
        run = list(group)
        gap += [_fuse(run)] if is_space else run
    roles = [mark.role for mark in gap]
    closed = max((index + 1 for index, role in enumerate(roles) if role is Role.CLOSE), default=0)
    opening = roles.index(Role.OPEN) if Role.OPEN in roles else len(gap)
    text = " " if Role.SPACE in roles else ""
    if Role.SPACE in roles[closed:opening]:
        middle = roles.index(Role.SPACE, closed)
        trailing, space, leading = gap[:middle], [gap[middle]], gap[middle + 1 :]
    else:
        if text:
            first = roles.index(Role.SPACE)
            gap[first] = replace(gap[first], is_the_space=True)
        trailing, space, leading = gap[:opening], [], gap[opening:]
    return text, [
        *(Placed(0, _clinging(mark, Role.AFTER)) for mark in trailing),
        *(Placed(0, mark) for mark in space if mark.parts != (" ",)),
        *(Placed(len(text), _clinging(mark, Role.BEFORE)) for mark in leading),
    ]


def _clinging(mark: Mark, role: Role) -> Mark:
    if mark.role in (Role.OPEN, Role.CLOSE):
        return mark
    # A line break that is tied to a tag cannot be moved by itself, so it must end the sentence.
    strength = Break.HARD if mark.strength >= Break.WRAP else mark.strength
    return Mark(role, _origins(mark), strength, is_the_space=mark.is_the_space)
