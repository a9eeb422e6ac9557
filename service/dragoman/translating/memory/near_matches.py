"""Finds the entries whose source is like a text, and marks how they differ from it."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Generic, Literal, NamedTuple, Protocol, TypeVar

import regex

from dragoman.text.core.words import WORD, split_words
from dragoman.translating.memory.entries import (
    DEFAULT_SIMILARITY,
    Entry,
    normalise,
    pair_of,
    pattern_of,
)
from dragoman.translating.memory.near_index import Blocks, likely_entries
from dragoman.translating.memory.varieties import Fit, fit

_MOST_CANDIDATES = 256
_CANDIDATES_AT_ONCE = 32
_NOT_IDENTICAL = 0.99  # the most that a text scores if anything differs, as in other tools
_PIECE = regex.compile(rf"{WORD.pattern}|\s+|.", regex.V1)


class HasEntry(Protocol):
    @property
    def entry(self) -> Entry: ...


Found = TypeVar("Found", bound=HasEntry, covariant=True)


class IndexedMemory(Protocol[Found]):
    """A store of numbered entries, and of the blocks of `near_index`. Each call may block."""

    @property
    def size(self) -> int:
        """More than the highest number. A deleted entry leaves a gap."""

    def blocks(self, segments: Sequence[int], buckets: Iterable[int]) -> Blocks: ...

    def numbered(self, numbers: Sequence[int]) -> Iterable[Found]:
        """The entries of these numbers, oldest first."""


class NearMatch(NamedTuple, Generic[Found]):
    score: float
    found: Found


class Change(NamedTuple):
    kind: Literal["same", "removed", "added"]  # what is removed is the entry's alone
    text: str


def words_of(text: str) -> list[str]:
    """The words that are compared: without case, punctuation or tags, and all numbers alike."""
    pattern = pattern_of(normalise(text)).casefold()
    return split_words(pattern.replace("\x01", " _ ").replace("\x03", " 0 "))


def similarity(words: Sequence[str], other: Sequence[str]) -> float:
    """One minus the edit distance in words, as a share of the longer text."""
    from rapidfuzz.distance import Levenshtein  # 2.5 MB, which most servers never need

    longer = max(len(words), len(other), 1)
    return (longer - Levenshtein.distance(words, other)) / longer


def near_matches(
    memory: IndexedMemory[Found],
    text: str,
    source: str,
    target: str,
    *,
    limit: int,
    least: float = DEFAULT_SIMILARITY,
) -> list[NearMatch[Found]]:
    """Give the most similar entries. Of equals, the fitter variety wins, then the nearer text."""
    from rapidfuzz.distance import Indel

    if not (words := words_of(text)):
        return []
    pair, text = pair_of(source, target), normalise(text)
    likely = likely_entries(memory.blocks, memory.size, pair, words, least, _MOST_CANDIDATES)
    best: list[NearMatch[Found]] = []

    def merit(match: NearMatch[Found]) -> tuple[float, ...]:
        entry = match.found.entry
        letters = Indel.normalized_similarity(entry.source, text)
        return match.score, fit(entry.target_language, target), letters

    for start in range(0, len(likely), _CANDIDATES_AT_ONCE):
        bounds, numbers = zip(*likely[start : start + _CANDIDATES_AT_ONCE], strict=True)
        if len(best) == limit and best[-1].score >= min(bounds[0], _NOT_IDENTICAL):
            break
        for found in reversed(list(memory.numbered(numbers))):
            entry = found.entry
            if (
                pair_of(*entry[:2]) != pair
                or fit(entry.target_language, target) is Fit.OTHER_SCRIPT
            ):
                continue
            if (score := similarity(words, words_of(entry.source))) >= least:
                is_same = normalise(entry.source) == text
                best.append(NearMatch(score if is_same else min(score, _NOT_IDENTICAL), found))
        best = sorted(best, key=merit, reverse=True)[:limit]
    return best


def difference(source: str, text: str) -> list[Change]:
    """Mark, by whole words, what turns an entry's source into the text."""
    changes = groupby(_changes(_PIECE.findall(source), _PIECE.findall(text)), lambda c: c.kind)
    return [Change(kind, "".join(each.text for each in group)) for kind, group in changes]


def _changes(old: list[str], new: list[str]) -> Iterator[Change]:
    from rapidfuzz.distance import Levenshtein

    for step in Levenshtein.opcodes(old, new):
        before = "".join(old[step.src_start : step.src_end])
        after = "".join(new[step.dest_start : step.dest_end])
        if step.tag == "equal":
            yield Change("same", before)
            continue
        if before:
            yield Change("removed", before)
        if after:
            yield Change("added", after)
