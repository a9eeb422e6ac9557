"""Turns an entry into the translation of a sentence that differs from it only in its variables."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

from dragoman.text.core.content import Content, Mark, Role, marks_of, merged, text_of
from dragoman.text.core.words import UNSPACED
from dragoman.translating.memory.entries import (
    NAMELESS_CODE,
    VARIABLE,
    Entry,
    fold,
    normalise,
    pattern_of,
)
from dragoman.translating.memory.number_forms import agrees_alike, respell
from dragoman.translating.memory.restyling import restyle

_CODES = (Role.OPEN, Role.CLOSE, Role.OBJECT, Role.ICON)
_LINE_BREAK = re.compile(r"((?<!\s)[^\S\r\n]*+[\r\n]\s*+)")
_POSITIONAL = re.compile(r"%[^$(){}]++|\{(?:[:!].*)?\}")  # filled in by their order
_WORD_FOLLOWS = re.compile(r"\s?[^\W\d]")


class _LayoutNode(NamedTuple):
    """A line break or an invisible mark. An entry knows nothing of these."""

    share: float  # of the sentence that comes before it
    node: str | Mark


def searched_text(sentence: Content) -> str:
    """The sentence as an entry would spell it, so that its own wins over others of its pattern."""
    pieces, opened, numbers = [], [], count(1)
    for node in sentence:
        if isinstance(node, str):
            pieces.append(node)
        elif node.role is Role.OPEN:
            opened.append(next(numbers))
            pieces.append(f"<g{opened[-1]}>")
        elif node.role is Role.CLOSE:
            pieces.append(f"</g{opened.pop() if opened else 0}>")
        elif node.role in _CODES:
            pieces.append(f"<x{next(numbers)}/>")
        elif node.role is Role.SPACE:
            pieces.append(" ")
    return "".join(pieces)


def carry_over(entry: Entry, sentence: Content, *, loosely: bool) -> list[str | Mark] | None:
    """The entry's target with the sentence's own variables; None unless each has a sure place.

    `loosely` also carries over another letter case or final punctuation.
    """
    if list(sentence) == [entry.source]:
        return [entry.target]
    source = normalise(entry.source)
    stored, wanted = pattern_of(source), pattern_of(normalise(searched_text(sentence)))
    if stored != wanted:
        is_alike = loosely and fold(stored) == fold(wanted)
        if not (restyled := is_alike and restyle(entry, stored, wanted)):
            return None
        entry = entry._replace(target=restyled)
    old, new = list(VARIABLE.finditer(source)), _variables(sentence)
    if len(old) != len(new):
        return None
    target = _LINE_BREAK.sub(" ", entry.target.strip())
    replacements = _replacements(entry, old, new, list(VARIABLE.finditer(target)))
    if replacements is None:
        return None
    translation: list[str | Mark] = []
    position = 0
    for start, end, node in sorted(replacements, key=lambda each: each[0]):
        translation += [target[position:start], node]
        position = end
    translation = merged([*translation, target[position:]])
    if _pairs(translation) != _pairs(sentence):
        return None
    return _with_breaks(translation, _breaks(sentence))


def _variables(sentence: Content) -> list[str | Mark]:
    found: list[str | Mark] = []
    for node in sentence:
        if isinstance(node, str):
            found += [variable[0] for variable in VARIABLE.finditer(normalise(node))]
        elif node.role in _CODES:
            found.append(node)
    return found


def _replacements(
    entry: Entry,
    old: Sequence[re.Match[str]],
    new: Sequence[str | Mark],
    in_target: Sequence[re.Match[str]],
) -> list[tuple[int, int, str | Mark]] | None:
    changes: defaultdict[str, list[tuple[re.Match[str], str | Mark]]] = defaultdict(list)
    for variable, value in zip(old, new, strict=True):
        changes[_identity(variable)].append((variable, value))
    places: defaultdict[str, list[re.Match[str]]] = defaultdict(list)
    for variable in in_target:
        places[_identity(variable)].append(variable)
    replacements: list[tuple[int, int, str | Mark]] = [
        (*code.span(), "")
        for code in in_target
        if _identity(code) not in changes and NAMELESS_CODE.fullmatch(code[0])
    ]
    positional: list[tuple[int, int]] = []  # where in the source, and where in the target
    for identity, group in changes.items():
        if all(variable[0] == value for variable, value in group):
            continue
        if len(places[identity]) != len(group):
            return None
        for (variable, value), place in zip(group, places[identity], strict=True):
            if variable["number"] and isinstance(value, str):
                # Of two equal numbers, nothing says which is which in the target.
                is_ambiguous = value != group[0][1]
                counts_a_word = _WORD_FOLLOWS.match(place.string, place.end())
                if is_ambiguous or (counts_a_word and not agrees_alike(entry, variable[0], value)):
                    return None
                replacements.append((*place.span(), respell(entry, variable[0], place[0], value)))
            else:
                replacements.append((*place.span(), value))
                if isinstance(value, str) and _POSITIONAL.fullmatch(value):
                    positional.append((variable.start(), place.start()))
    in_order = [position for _, position in sorted(positional)]
    return replacements if in_order == sorted(in_order) else None


def _identity(variable: re.Match[str]) -> str:
    """What stays the same in a translation: of a number, only its digits."""
    return re.sub("[.,]", "", variable[0]) if variable["number"] else variable[0]


def _pairs(content: Content) -> set[tuple[int, int]] | None:
    """Which mark closes which; None if they are not well nested."""
    pairs, opened = set(), []
    for mark in marks_of(content):
        if mark.role is Role.OPEN:
            opened.append(mark)
        elif mark.role is Role.CLOSE:
            if not opened:
                return None
            pairs.add((id(opened.pop()), id(mark)))
    return pairs


def _breaks(sentence: Content) -> list[_LayoutNode]:
    breaks = []
    position, length = 0, len(text_of(sentence)) or 1
    for node in sentence:
        if isinstance(node, str):
            found = _LINE_BREAK.finditer(node)
            breaks += [_LayoutNode((position + each.start()) / length, each[0]) for each in found]
            position += len(node)
        elif node.role in (Role.SPACE, Role.BEFORE, Role.AFTER):
            breaks.append(_LayoutNode(position / length, node))
    return breaks


def _with_breaks(
    translation: list[str | Mark], breaks: Sequence[_LayoutNode]
) -> list[str | Mark] | None:
    """Puts each break as far into the translation as it was into the sentence, between words."""
    if not breaks:
        return translation
    cells = [cell for node in translation for cell in (node if isinstance(node, str) else [node])]
    gaps = [
        index
        for index, cell in enumerate(cells)
        if cell == " " or (index and isinstance(cell, str) and UNSPACED.match(cell))
    ]
    before: defaultdict[int, list[str | Mark]] = defaultdict(list)
    needed = sum(map(_takes_a_gap, breaks))
    if needed > len(gaps):
        return None
    for each in breaks:
        choices = gaps[: len(gaps) - needed + _takes_a_gap(each)]
        choices += [] if needed else [len(cells)]
        index = min(choices or gaps[:1], key=lambda gap: abs(gap - each.share * len(cells)))
        before[index].append(each.node)
        needed -= _takes_a_gap(each)
        gaps = [gap for gap in gaps if gap >= index + _takes_a_gap(each)]
        if _takes_a_gap(each) and cells[index] == " ":
            cells[index] = ""
    return merged([n for index, cell in enumerate([*cells, ""]) for n in (*before[index], cell)])


def _takes_a_gap(each: _LayoutNode) -> int:
    return 1 if isinstance(each.node, str) else each.node.width
