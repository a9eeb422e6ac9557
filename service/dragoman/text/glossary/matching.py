"""Finds a glossary's terms in a sentence."""

import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from dragoman.text.core.marked import Kind, Span
from dragoman.text.core.passages import OBJECT_CHARACTER
from dragoman.text.core.words import units


@dataclass(slots=True)
class _Node:
    following: dict[str, "_Node"] = field(default_factory=dict)
    entries: dict[str, str] = field(default_factory=dict)  # terms that end here, in each casing


class Glossary:
    """Terms in a trie of words, so that matching costs the same however many there are."""

    def __init__(self, entries: Mapping[str, str] | None) -> None:
        self._root = _Node()
        for source, target in (entries or {}).items():
            term = _normalise(" ".join(source.split()))
            node = self._root
            for start, end in units(term):
                node = node.following.setdefault(term[start:end].casefold(), _Node())
            node.entries[term] = target.strip()

    def __bool__(self) -> bool:
        return bool(self._root.following)

    def find(self, text: str) -> Iterator[Span]:
        """The terms in a text: whole words only, from the left, the longest at each place."""
        ranges = units(text)
        keys = [_normalise(text[start:end]).casefold() for start, end in ranges]
        first = 0
        while first < len(keys):
            node, start, longest, resume = self._root, ranges[first].start, None, first + 1
            for last in range(first, len(keys)):
                if keys[last] not in node.following or keys[last] == OBJECT_CHARACTER:
                    break
                node, end = node.following[keys[last]], ranges[last].end
                if node.entries and (target := _choose(node.entries, _normalise(text[start:end]))):
                    longest, resume = Span(start, end, Kind.TERM, replacement=target), last + 1
            if longest:
                yield longest
            first = resume


def _normalise(text: str) -> str:
    return unicodedata.normalize("NFC", text).replace("’", "'")


def _choose(entries: Mapping[str, str], found: str) -> str | None:
    """The target term for a match. A single word listed with a capital needs its capital."""
    if found in entries:
        return entries[found]
    for term, target in entries.items():
        if term.islower() or " " in term or found.isupper():
            return target
    return None
