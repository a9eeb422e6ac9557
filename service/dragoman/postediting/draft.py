"""Keeps a file's translation as sentences, and writes the file again with their corrections."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import BinaryIO

from pydantic import BaseModel

from dragoman.common.pairs import Pair
from dragoman.common.turns import checkpoint
from dragoman.errors import InputError
from dragoman.formats.document import Unit
from dragoman.formats.prepared_file import PreparedFile, read_file
from dragoman.postediting.chips import with_chips
from dragoman.postediting.corrections import Corrected, apply
from dragoman.postediting.cutting import cut
from dragoman.postediting.passages import passages_of
from dragoman.postediting.sentences import Doubt, Message, Sentence
from dragoman.text.core.content import Content, marks_of, merged, text_of
from dragoman.text.core.placeholders import ICU_CHOICE
from dragoman.text.results import Segment, TextWarning
from dragoman.translating.files.unit_translation import TranslatedUnits

_OF_THE_SCORE = ("low_quality", "too_short_to_judge")  # which `Sentence.quality` says better
_MOST_TWINS = 24  # a few messages' worth, since each sentence lists them all


class Draft(BaseModel):
    """The machine's translation of a file. With the file itself, it is enough to write that."""

    digest: str  # of the units that it was made for
    units: dict[int, list[str | int]]  # by their numbers: text, and the numbers of their marks


def make_draft(prepared: PreparedFile, translated: TranslatedUnits) -> tuple[Draft, list[Sentence]]:
    file, units = prepared.file, prepared.document.units
    draft = Draft(digest=_digest(units), units={})
    sentences: list[Sentence] = []
    for number, unit in enumerate(units):
        checkpoint()
        if (content := translated.contents.get(unit)) is None:
            continue
        marks = _numbers(unit.content)
        draft.units[number] = [n if isinstance(n, str) else marks[id(n)] for n in content]
        segments = translated.segments.get(unit, ())
        own = list(_sentences(unit, content, segments, (file.source, file.target)))
        _add_other_warnings(own, translated.warnings.get(unit, ()))
        message = None
        if unit.syntax == "text" and ICU_CHOICE.search(text_of(unit.content)):
            first, last = len(sentences), len(sentences) + len(own) - 1
            message = Message(
                source=text_of(unit.content), translation=text_of(content), first=first, last=last
            )
        language = file.other_languages.get(text_of(unit.content))
        for each in own:
            each.language, each.reusable = language, each.reusable and language != file.target
            each.unit, each.place, each.message = number, unit.place, message
            each.in_catalogue = unit.key is not None
        sentences += own
    _find_twins(sentences)
    return draft, sentences


def write_draft(
    prepared: PreparedFile, draft: Draft, corrected: Iterable[Corrected], output: BinaryIO
) -> None:
    """Write the file that `draft` was made from, with corrections that are in order."""
    units = prepared.document.units
    if _digest(units) != draft.digest:
        raise InputError(
            "this version of Dragoman reads the file otherwise than the one that translated it; "
            "put the sentences into a memory, and translate the file again with that",
            code="review_outdated",
        )
    translations: dict[Unit, Content] = {}
    for number, pieces in draft.units.items():
        marks = marks_of(units[number].content)
        translations[units[number]] = [n if isinstance(n, str) else marks[n] for n in pieces]
    for number, own in groupby(corrected, lambda each: each.sentence.unit):
        checkpoint()
        unit = units[number]
        translations[unit] = apply(translations[unit], unit.syntax, own)
    prepared.write(translations, output)


def mark_approved(
    prepared: PreparedFile, approvals: Iterable[tuple[Sentence, bool]], output: BinaryIO
) -> None:
    """Take the marks of a draft, such as `fuzzy`, off the written entries that are approved whole.

    A program's build would otherwise leave the corrections out.
    """
    keys: dict[bool, set[str]] = {True: set(), False: set()}
    for sentence, is_approved in approvals:
        if key := prepared.document.units[sentence.unit].key:
            keys[is_approved].add(key)
    if not (prepared.format.is_catalogue and keys[True]):
        return
    file = prepared.file
    written = replace(file, stream=output, source=file.target, encoding="utf-8")
    document = read_file(replace(file, previous=written), prepared.format.name).document
    if data := document.approved(keys[True], withheld=keys[False]):
        output.seek(0)
        output.truncate()
        output.write(data)


def _sentences(
    unit: Unit, translation: Content, segments: Sequence[Segment], languages: Pair
) -> Iterator[Sentence]:
    for number, passage in enumerate(passages_of(unit, translation, languages)):
        marks = _numbers(passage.translation)
        for pair in cut(passage, segments, languages):
            sentence = with_chips(pair.source, pair.translation, marks, passage.line_end)
            words = "".join(each for each in sentence.source if isinstance(each, str))
            if not any(map(str.isalnum, words)):
                continue
            sentence.passage, sentence.reusable = number, passage.is_paired
            sentence.start, sentence.end = pair.start, pair.start + len(pair.translation)
            scores = [each.quality for each in pair.segments if each.quality is not None]
            sentence.quality = round(min(scores), 3) if scores else None
            sentence.from_memory = bool(pair.segments) and all(s.from_memory for s in pair.segments)
            sentence.warnings = _doubts(w for each in pair.segments for w in each.warnings)
            yield sentence


def _add_other_warnings(sentences: Sequence[Sentence], warnings: Iterable[TextWarning]) -> None:
    """Give a unit's first sentence the warnings that are about none in particular."""
    placed = [doubt for each in sentences for doubt in each.warnings]
    for first in sentences[:1]:
        first.warnings += [doubt for doubt in _doubts(warnings) if doubt not in placed]


def _doubts(warnings: Iterable[TextWarning]) -> list[Doubt]:
    distinct = dict.fromkeys((w.code, w.message) for w in warnings if w.code not in _OF_THE_SCORE)
    return [Doubt(code=code, message=message) for code, message in distinct]


def _find_twins(sentences: Sequence[Sentence]) -> None:
    """Link the plural forms that share their source."""
    forms: defaultdict[str, list[int]] = defaultdict(list)
    for number, each in enumerate(sentences):
        if not each.message and any(chip.sample for chip in each.chips):
            forms[each.spell(each.source)].append(number)
    for numbers in forms.values():
        samples = {tuple(chip.sample for chip in sentences[n].chips) for n in numbers}
        for number in numbers if len(samples) > 1 else ():
            sentences[number].twins = numbers[:_MOST_TWINS]


def _numbers(content: Content) -> dict[int, int]:
    return {id(mark): number for number, mark in enumerate(marks_of(content))}


def _digest(units: Sequence[Unit]) -> str:
    digest = hashlib.blake2b(digest_size=16)
    for unit in units:
        nodes = [n if isinstance(n, str) else [n.role.name] for n in merged(unit.content)]
        digest.update(ascii([unit.syntax, nodes]).encode())
    return digest.hexdigest()
