"""Finds a glossary's terms in a sentence, and their translations in the model's output."""

import unicodedata
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence

import regex

from dragoman.common.turns import checkpoint
from dragoman.text.core.content import OBJECT_CHARACTER
from dragoman.text.core.marked import Kind, Span
from dragoman.text.core.words import UNIT, Range
from dragoman.text.glossary.limits import check_entries
from dragoman.text.languages.inflection import is_form_of, stands_for, stemmer_for

# Korean writes a particle onto its noun, so a term may end at any syllable.
_UNIT = regex.compile(rf"\p{{Hangul}}|[A-Za-z\d]++(?=\p{{Hangul}})|{UNIT.pattern}", regex.V1)
_WITHIN_KATAKANA = r"(?<=[\p{Katakana}ー])[\p{Katakana}ー]"
_NO_START = regex.compile(rf"{_WITHIN_KATAKANA}|(?<=\p{{Hangul}})\p{{Hangul}}")
_NO_END = regex.compile(_WITHIN_KATAKANA)
_MOST_COMPARED = 8  # lengths at one place, and spellings of one stem, which bounds the cost


class Glossary(Mapping[str, str]):
    """Source terms and their target terms, checked and indexed once.

    Build one and pass it as `TextOptions.glossary` to use it many times. Threads may share it.
    """

    def __init__(self, entries: Mapping[str, str] | None) -> None:
        if isinstance(entries, Glossary):
            self._entries: dict[str, str] = entries._entries
            self._indexes: dict[str, _Index] = entries._indexes
            return
        if entries is not None:
            check_entries(entries)
        self._entries = dict(entries or {})
        self._indexes = {}  # by source language, since stems depend on it

    def __getitem__(self, term: str) -> str:
        return self._entries[term]

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def find(self, text: str, language: str) -> Iterator[tuple[Span, str]]:
        """Each term in a text, and how it is listed: from the left, the longest at each place."""
        if language not in self._indexes:
            self._indexes[language] = _Index(self._entries, language)
        index = self._indexes[language]
        ranges, words = _split(text)
        stems = stemmer_for(language)(words)
        first = 0
        while first < len(words):
            checkpoint()
            start, resume = ranges[first].start, first + 1
            for last, terms in index.starting_at(stems, first)[: -_MOST_COMPARED - 1 : -1]:
                end = ranges[last].end
                if _NO_START.match(text, start) or _NO_END.match(text, end):
                    continue
                found = text[start:end]
                candidates = [found] if found in self._entries else terms[:_MOST_COMPARED]
                if chosen := _choose(candidates, _normalise(found), language):
                    term, inflected = chosen
                    target = self._entries[term].strip()
                    yield Span(start, end, Kind.TERM, replacement=target, inflected=inflected), term
                    resume = last + 1
                    break
            first = resume


class _Index:
    """The terms' stems in sorted order, which finds prefixes as a trie would, in less memory."""

    def __init__(self, entries: Mapping[str, str], language: str) -> None:
        stem = stemmer_for(language)
        self._terms: dict[str, list[str]] = {}
        for term in entries:
            checkpoint()
            if OBJECT_CHARACTER not in term:
                self._terms.setdefault(" ".join(stem(_words(term))) + " ", []).append(term)
        self._keys = sorted(self._terms)

    def starting_at(self, stems: Sequence[str], first: int) -> list[tuple[int, list[str]]]:
        """The terms that have the stems from `first` on, by their last word, shortest first."""
        found = []
        prefix, position = "", 0
        for last in range(first, len(stems)):
            prefix += stems[last] + " "
            position = bisect_left(self._keys, prefix, position)
            if position == len(self._keys) or not self._keys[position].startswith(prefix):
                break
            if prefix in self._terms:
                found.append((last, self._terms[prefix]))
        return found


def check_glossary(entries: object) -> None:
    """Raises InputError unless this is a mapping of terms within the limits."""
    if not isinstance(entries, Glossary):
        check_entries(entries)


def find_written(term: str, output: str, language: str) -> Iterator[Range]:
    """Where the model wrote a target term, inflected or not. It may begin with a capital."""
    wanted = _words(term)
    ranges, words = _split(output)
    for first in range(len(words) - len(wanted) + 1):
        if words[first][0] != wanted[0][0] or not _are_forms(words[first:], wanted, language):
            continue
        where = Range(ranges[first].start, ranges[first + len(wanted) - 1].end)
        written = output[where.start : where.end]
        pairs = zip(term, written[0].upper() + written[1:], strict=False)
        keeps_capitals = all(a == b or a.lower() != b.lower() or a.islower() for a, b in pairs)
        if keeps_capitals and (term[0].islower() or not written[0].islower()):
            yield where


def _normalise(text: str) -> str:
    return unicodedata.normalize("NFC", text).replace("’", "'")


def _words(text: str) -> list[str]:
    return _UNIT.findall(_normalise(text).lower())


def _split(text: str) -> tuple[list[Range], list[str]]:
    matches = list(_UNIT.finditer(text))
    return [Range(*m.span()) for m in matches], [_normalise(m[0]).lower() for m in matches]


def _are_forms(words: Sequence[str], bases: Sequence[str], language: str) -> bool:
    return all(is_form_of(*pair, language) for pair in zip(words, bases, strict=False))


def _choose(terms: Sequence[str], found: str, language: str) -> tuple[str, bool] | None:
    """The term that fits a match best, and whether the match is an inflection of it.

    Case matters only for one word that is listed with a capital: "Apple" is not "apple".
    """
    fitting = []
    for term in terms:
        listed = _normalise(" ".join(term.split()))
        any_case = listed.islower() or " " in listed or found.isupper()
        pairs = zip(listed, found, strict=False)
        if any_case or all(a == b or a.lower() != b.lower() for a, b in pairs):
            words, bases = _words(found), _words(term)
            if all(stands_for(*pair, language) for pair in zip(words, bases, strict=False)):
                fitting.append((words != bases, listed != found, term))
    if not fitting:
        return None
    inflected, _, term = min(fitting, key=lambda fit: fit[:2])
    return term, inflected
