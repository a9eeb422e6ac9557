"""Pairs the passages of a file with those of its existing translation. It needs no model."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from dragoman.formats.document import Unit
from dragoman.formats.prepared_file import read_file
from dragoman.formats.source_file import SourceFile
from dragoman.text.core.content import Content
from dragoman.translating.pairing.alignment import Item, align, length_misfit
from dragoman.translating.pairing.sketch import Sketch

_MOST_MISFIT = 2.5  # standard deviations of length
_SURE_RUN = 2  # pairs on each side that must follow one another without a gap
_WORDS = re.compile(r".*(?=\|)|[\w\s]")  # such as the end of the cell before
_NUMBERS = re.compile(r"\d+")


class PassagePair(NamedTuple):
    source: Unit
    translation: Content  # with the marks of its own file


def pair_passages(
    source: SourceFile,
    translation: SourceFile,
    format: str | None = None,
    warn: Callable[[str], None] | None = None,
) -> list[PassagePair]:
    """Find each passage's translation, in the source's order. The languages are `source`'s.

    A catalogue is paired by key, without its drafts, such as fuzzy entries. Any other file is
    aligned, and passages near one that either file lacks are left out, as they may have slipped.
    `warn` is told of each encoding that is a guess.
    """
    translation = replace(translation, source=source.target, target=source.target)
    ours = read_file(replace(source, previous=translation), format)
    units = ours.document.units
    if ours.format.is_catalogue:
        _report_guesses(warn, ours.file, translation)
        drafts = {key for key, held in ours.document.held.items() if held.is_draft}
        return [PassagePair(u, u.previous) for u in units if u.previous and u.key not in drafts]
    theirs = read_file(translation, ours.format.name)
    _report_guesses(warn, ours.file, theirs.file)
    others = theirs.document.units
    left = [item_of(unit, source.source) for unit in units]
    right = [item_of(unit, source.target) for unit in others]
    return [PassagePair(units[i], others[j].content) for i, j in _sure(left, right)]


def _report_guesses(warn: Callable[[str], None] | None, *files: SourceFile) -> None:
    for file in files:
        for warning in file.warnings:
            if warn and warning.code == "encoding_guessed":
                warn(warning.message)


def is_of_fitting_length(text: Content, translation: Content, source: str, target: str) -> bool:
    lengths = Sketch.of(text, source).length, Sketch.of(translation, target).length
    return length_misfit(*lengths) <= _MOST_MISFIT


def item_of(unit: Unit, language: str) -> Item:
    return Item(Sketch.of(unit.content, language), kind_of(unit))


def kind_of(unit: Unit) -> str:
    """What a passage shares with its translation: the markup before it, and its kind of place."""
    lead = unit.lead if unit.lead.endswith(">") else _WORDS.sub("", unit.lead).replace("*", "-")
    return lead + _NUMBERS.sub("", unit.place)


def _sure(left: Sequence[Item], right: Sequence[Item]) -> Iterator[tuple[int, int]]:
    pairs = align(left, right)
    for step in range(_SURE_RUN):  # the ends of the files are partners too
        pairs |= {-1 - step: -1 - step, len(left) + step: len(right) + step}
    for i, j in sorted(pairs.items())[_SURE_RUN:-_SURE_RUN]:
        is_in_step = all(pairs.get(i + n) == j + n for n in range(-_SURE_RUN, _SURE_RUN + 1))
        misfit = length_misfit(left[i].sketch.length, right[j].sketch.length)
        if is_in_step and misfit <= _MOST_MISFIT and left[i].kind == right[j].kind:
            yield i, j
