"""Spells a passage and its translation as entries, with each other's marks numbered alike."""

from collections.abc import Iterator

from dragoman.formats.document import Unit
from dragoman.text.core.content import Content, Mark, Role, marks_of, text_of
from dragoman.text.core.marked import join
from dragoman.text.core.requests import Model
from dragoman.text.glossary import Glossary
from dragoman.text.options import TextOptions
from dragoman.translating.memory.entries import VARIABLE
from dragoman.translating.memory.segments import peel, whole_sentences
from dragoman.translating.pairing.passages import PassagePair, is_of_fitting_length
from dragoman.translating.split_document import SplitDocument
from dragoman.translating.translators.lexicon import OpenLexicon

_OPTIONS = TextOptions()
_NO_GLOSSARY = Glossary(None)


def spell_passage(passage: PassagePair, source: str, target: str) -> Iterator[tuple[str, str]]:
    """Running text is cut into sentences where each has a sure partner. A message stays whole."""
    unit, translation = passage
    if unit.key is None and not unit.syntax:
        ours = _sentences(unit, source, target)
        theirs = _sentences(Unit(translation, line_end=unit.line_end), target, source)
        if len(ours) == len(theirs):
            pairs = list(zip(ours, theirs, strict=True))
            if len(pairs) == 1 or all(_is_sure(*pair, source, target) for pair in pairs):
                yield from filter(None, (_spell(peel(a)[1], peel(b)[1]) for a, b in pairs))
                return
    if spelled := _spell(unit.content, translation):
        yield spelled


def _sentences(unit: Unit, language: str, other: str) -> list[Content]:
    model = Model(OpenLexicon(language), OpenLexicon(other), max_source_tokens=0)
    split = SplitDocument(unit, _OPTIONS, model, _NO_GLOSSARY)
    found = (sentence for each in split.units for sentence in whole_sentences(each.sentences))
    contents = (join(sentence.pieces).content() for sentence in found)
    return [content for content in contents if text_of(content).strip()]


def _is_sure(ours: Content, theirs: Content, source: str, target: str) -> bool:
    codes = [sorted(mark.role.value for mark in _codes(each)) for each in (ours, theirs)]
    return codes[0] == codes[1] and is_of_fitting_length(ours, theirs, source, target)


def _codes(content: Content) -> list[Mark]:
    return [m for m in marks_of(content) if m.role in (Role.OPEN, Role.OBJECT, Role.ICON)]


def _spell(ours: Content, theirs: Content) -> tuple[str, str] | None:
    """None if the translation has an object that its source lacks, which would be lost."""
    own, others = _identities(ours), _identities(theirs)
    numbers = {key: number for number, key in enumerate(own, 1)}
    free = dict(own)
    # Marks pair by their spelling. One that is left, such as a translated link, pairs by its role.
    for by_spelling in (True, False):
        for key, (role, raw) in others.items():
            alike = [k for k, each in free.items() if each[0] is role]
            alike = [k for k in alike if free[k][1] == raw] if by_spelling else alike
            if key not in numbers and alike and (by_spelling or len(alike) == 1):
                numbers[key] = numbers[alike[0]]
                del free[alike[0]]
    if any(key not in numbers and role is Role.OBJECT for key, (role, _) in others.items()):
        return None
    return _with_codes(ours, numbers), _with_codes(theirs, numbers)


def _identities(content: Content) -> dict[int, tuple[Role, str]]:
    """Each code's role and spelling, by its `id`. An opening mark is spelt with its closing one."""
    found: dict[int, tuple[Role, str]] = {}
    opened: list[Mark] = []
    for mark in marks_of(content):
        if mark.role is Role.CLOSE and opened:
            opener = opened.pop()
            found[id(opener)] = Role.OPEN, opener.raw + mark.raw
        elif mark.role in (Role.OPEN, Role.OBJECT, Role.ICON) and not _is_placeholder(mark):
            found[id(mark)] = mark.role, mark.raw
            opened += [mark] * (mark.role is Role.OPEN)
    return found


def _is_placeholder(mark: Mark) -> bool:
    known = mark.role is Role.OBJECT and VARIABLE.fullmatch(mark.raw)
    return bool(known and known["placeholder"])


def _with_codes(content: Content, numbers: dict[int, int]) -> str:
    pieces: list[str] = []
    closers: list[str] = []
    for node in content:
        number = numbers.get(id(node))
        if isinstance(node, str):
            pieces.append(node)
        elif node.role is Role.OPEN:
            pieces.append(f"<g{number}>" if number else "")
            closers.append(f"</g{number}>" if number else "")
        elif node.role is Role.CLOSE:
            pieces += [closers.pop()] if closers else []
        elif number or _is_placeholder(node):
            pieces.append(f"<x{number}/>" if number else node.raw)
        elif node.role is Role.SPACE:
            pieces.append(" ")
    return "".join(pieces).strip()
