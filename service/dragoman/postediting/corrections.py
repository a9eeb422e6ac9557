"""Checks a sentence's correction, and makes entries for a memory of approved ones."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby, pairwise
from typing import NamedTuple

from dragoman.common.pairs import Pair
from dragoman.errors import InputError
from dragoman.postediting.passages import cells_of, rewrite
from dragoman.postediting.sentences import Chip, Pieces, Sentence
from dragoman.text.core.content import Content, marks_of, merged, text_of
from dragoman.text.prepare.patterns import find_placeholders
from dragoman.translating.memory.entries import LONGEST_ENTRY, Entry

# Line ends are chips, and XML can hold none of the others.
_NOT_TEXT = re.compile(r"[\0-\x08\n-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]")
_MOST_GROWTH, _SPARE_CHARACTERS = 4, 1000


class Corrected(NamedTuple):
    sentence: Sentence
    pieces: Pieces


def check(sentence: Sentence, pieces: Pieces) -> None:
    """Refuse a correction that would lose a chip, or make the file invalid."""
    if fault := next(_faults(sentence, pieces), None):
        raise InputError(fault, code="invalid_correction")


def apply(translation: Content, syntax: str | None, corrected: Iterable[Corrected]) -> Content:
    """Put corrections, which are in order, into a unit's translation."""
    by_passage = groupby(corrected, lambda each: each.sentence.passage)
    return rewrite(translation, syntax, {n: partial(_splice, list(own)) for n, own in by_passage})


def entry_of(approved: Sequence[Corrected], languages: Pair) -> Entry | None:
    """Make an entry of a sentence, of all those of a message, or of twins that agree."""
    sentence, pieces = approved[0]
    if sentence.message:
        source = sentence.message.source
        target = text_of(apply([sentence.message.translation], "text", approved))
    else:
        source, target = sentence.spell(sentence.source), sentence.spell(pieces)
        if any(twin.spell(own) != target for twin, own in approved):
            return None
    fits = 0 < len(source) <= LONGEST_ENTRY and 0 < len(target) <= LONGEST_ENTRY
    entry = Entry(sentence.language or languages[0], languages[1], source, target)
    return entry if fits and sentence.reusable else None


def _splice(corrected: Sequence[Corrected], translation: Content) -> Content:
    cells, marks = cells_of(translation), marks_of(translation)
    for sentence, pieces in reversed(corrected):
        written = (each if isinstance(each, str) else sentence.chips[each] for each in pieces)
        cells[sentence.start : sentence.end] = [
            each if isinstance(each, str) else each.text if each.mark is None else marks[each.mark]
            for each in written
        ]
    return merged(cells)


def _faults(sentence: Sentence, pieces: Pieces) -> Iterator[str]:
    text = "".join(each for each in pieces if isinstance(each, str))
    if not text.strip():
        yield "the translation is empty"
    if _NOT_TEXT.search(text):
        yield "the text has a line end or another control character"
    longest = _SPARE_CHARACTERS + _MOST_GROWTH * len(sentence.spell(sentence.source))
    if len(text) > longest:
        yield f"the translation of this sentence may have {longest:,} characters"
    yield from _faults_of_chips(sentence, [each for each in pieces if isinstance(each, int)])
    if _count_empty_lines(sentence, pieces) > _count_empty_lines(sentence, sentence.translation):
        yield "a line break needs words on both sides"
    if sentence.in_catalogue:  # where a program would try to fill it in
        known = _placeholders(sentence.translation)
        for typed in _placeholders(pieces) - known:
            yield f"{typed} is typed as text, and would be taken for a placeholder"


def _faults_of_chips(sentence: Sentence, numbers: Sequence[int]) -> Iterator[str]:
    chips = sentence.chips
    if not set(numbers) <= set(range(len(chips))):
        yield f"the sentence has {len(chips)} chips, which are numbered from 0"
    if len(present := set(numbers)) < len(numbers):
        yield "a tag or a placeholder stands twice"
    for number, chip in enumerate(chips):
        if not chip.optional and number not in present:
            yield f"{_name(chip)} is missing"
    opened: list[int] = []
    for number in numbers:
        if chips[number].kind == "open":
            opened.append(number)
        elif chips[number].kind == "close" and (not opened or opened.pop() != chips[number].opener):
            yield f"{_name(chips[number])} is out of place: it must follow its opening one"
    drafted = (each for each in sentence.translation if isinstance(each, int))
    if _order(chips, numbers) != _order(chips, drafted):
        yield "placeholders without names, and line breaks, must keep their order"


def _order(chips: Sequence[Chip], numbers: Iterable[int]) -> list[str | int]:
    fixed = (n for n in numbers if chips[n].ordered and not chips[n].optional)
    return [chips[number].text or number for number in fixed]


def _count_empty_lines(sentence: Sentence, pieces: Pieces) -> int:
    """An empty line ends a subtitle or a paragraph."""
    kinds = (
        ("object" if each.strip() else "") if isinstance(each, str) else sentence.chips[each].kind
        for each in pieces
    )
    shown = ["break", *(kind for kind in kinds if kind in ("object", "break")), "break"]
    return sum(pair == ("break", "break") for pair in pairwise(shown))


def _placeholders(pieces: Pieces) -> set[str]:
    texts = (each for each in pieces if isinstance(each, str))
    return {found for text in texts for found in find_placeholders(text)}


def _name(chip: Chip) -> str:
    names = {"open": "the opening tag", "close": "the closing tag", "break": "a line break"}
    return f"{names.get(chip.kind, '' if chip.label else 'an anchor')} {chip.label}".strip()
