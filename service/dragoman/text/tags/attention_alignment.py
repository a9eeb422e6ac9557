"""Which words of a translation come from which words of its source."""

import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, pairwise

import numpy as np
from numpy.typing import NDArray

from dragoman.text.core.content import Role
from dragoman.text.core.marked import Marked
from dragoman.text.core.requests import Attention, Ranges
from dragoman.text.core.rewriting import Rewrite
from dragoman.text.core.words import SHORT_WORD, Range, read_units

Weights = NDArray[np.float32]  # [target, source]

# [target, source], each being punctuation, a short word or a long word.
_AFFINITY = np.array([(1.0, 0.15, 0.1), (0.15, 1.0, 0.35), (0.1, 0.6, 1.0)], np.float32)
_SAME_WORD_BOOST = 5.0
_SAME_WORD_FLOOR = 0.2


@dataclass(frozen=True)
class Anchor:
    """A protected span, whose place in the translation is known for certain."""

    source: Range
    target: Range
    identical: bool  # copied, so that each of its characters has a known place too


@dataclass(frozen=True)
class Alignment:
    """Weights between units: words, punctuation, spans, and parts of words that hold a tag."""

    source: Sequence[Range]
    target: Sequence[Range]
    weights: Weights  # a row sums to 1, or to 0 if unknown

    def best_target(self, source: int, among: range) -> int:
        return among.start + int(self.weights[among.start : among.stop, source].argmax())


def shares(attention: Attention, source: Sequence[Range], target: Sequence[Range]) -> Weights:
    """Compute the share of each target range's attention that each source range got."""
    columns, rows = _overlaps(source, attention.source), _overlaps(target, attention.target)
    shared: Weights = rows.dot(attention.weights).dot(columns.T)
    shared /= np.maximum(rows.sum(axis=1, keepdims=True), 1)
    return shared


def _overlaps(ranges: Sequence[Range], tokens: Ranges) -> NDArray[np.float32]:
    """[ranges, tokens]: 1 where the two have a character in common."""
    bounds = np.fromiter(chain.from_iterable(ranges), np.int32).reshape(-1, 2)
    return ((tokens[:, 0] < bounds[:, 1:]) & (bounds[:, :1] < tokens[:, 1])).astype(np.float32)


def align(
    sentence: Marked,
    masking: Rewrite,
    unmasking: Rewrite,
    anchors: Sequence[Anchor],
    attention: Attention | None,
) -> Alignment:
    """Aligns a sentence with its translation. Without attention, word order is the guide."""
    source, source_words = _units_around(sentence.text, [anchor.source for anchor in anchors])
    target, target_words = _units_around(unmasking.text, [anchor.target for anchor in anchors])
    if attention:
        weights = shares(attention, masking.all_forward(source), unmasking.all_backward(target))
    else:
        weights = _diagonal(len(target), len(source))
    _favour_like_words(weights, source_words, target_words)
    _favour_same_words(weights, source_words, target_words)
    for anchor in anchors:
        _pin(weights, source.index(anchor.source), target.index(anchor.target))
    alignment = Alignment(source, target, _balance(weights))
    return _cut_at_inner_marks(alignment, sentence, unmasking.text, anchors)


def _diagonal(rows: int, columns: int) -> Weights:
    """Make weights that fall with the distance between two words' places in their sentences."""
    centres = (np.arange(rows) + 0.5) * columns / max(rows, 1) - 0.5
    return (1 / (1 + (np.arange(columns) - centres[:, None]) ** 2)).astype(np.float32)


def _units_around(text: str, whole: Sequence[Range]) -> tuple[list[Range], list[str]]:
    """The units of a text in which each of `whole` is one, and their case-folded words."""
    whole = sorted(whole)
    starts = [where.start for where in whole] + [len(text)]
    ranges, words = read_units(text[: starts[0]])
    for where, end in zip(whole, starts[1:], strict=True):
        later_ranges, later_words = read_units(text[where.end : end], where.end)
        ranges += [where, *later_ranges]
        words += [text[where.start : where.end], *later_words]
    return ranges, list(map(str.casefold, words))


def _favour_like_words(weights: Weights, source: Sequence[str], target: Sequence[str]) -> None:
    """Lowers the weights between unlike words, since a model looks at a noun for its article."""
    weights *= _AFFINITY.take(_kinds(target), axis=0).take(_kinds(source), axis=1)


def _kinds(words: Sequence[str]) -> list[int]:
    return [2 if len(word) > SHORT_WORD else _kind_of_short(word) for word in words]


@lru_cache(maxsize=4096)
def _kind_of_short(word: str) -> int:
    return int(word.isalnum()) if is_slight(word) else 2


def is_slight(unit: str) -> bool:
    """Whether a unit is punctuation, or a short word of a script that has capitals."""
    return len(unit) <= SHORT_WORD and unicodedata.category(unit[0]) != "Lo"


def _favour_same_words(weights: Weights, source: Sequence[str], target: Sequence[str]) -> None:
    """Raises the weights between equal names and numbers. Short words match by chance."""
    in_source = set(source)
    for row, word in enumerate(target):
        if word not in in_source or not (len(word) > SHORT_WORD or word.isdigit()):
            continue
        if source.count(word) == target.count(word) == 1:
            _pin(weights, source.index(word), row)
        else:
            same = [column for column, other in enumerate(source) if other == word]
            weights[row, same] = weights[row, same] * _SAME_WORD_BOOST + _SAME_WORD_FLOOR


def _pin(weights: Weights, column: int, row: int) -> None:
    weights[:, column] = weights[row] = 0
    weights[row, column] = 1


def _balance(weights: Weights) -> Weights:
    """Sharpens each row, and discounts the source words that everything looks at a little."""
    sharp: Weights = weights * weights / (weights.sum(axis=0) + np.float32(0.1))
    sharp /= np.maximum(sharp.sum(axis=1, keepdims=True), np.float32(1e-37))
    return sharp


def _cut_at_inner_marks(
    alignment: Alignment, sentence: Marked, text: str, anchors: Sequence[Anchor]
) -> Alignment:
    """Gives a tag within a word, such as a drop cap, a place within the word's translation."""
    at_edges = set(chain.from_iterable(alignment.source))
    offsets = sorted({offset for offset, _ in sentence.marks} - at_edges)
    if not offsets:
        return alignment
    tags = {offset for offset, mark in sentence.marks if mark.role in (Role.OPEN, Role.CLOSE)}
    copies = {anchor.source for anchor in anchors if anchor.identical}
    whole = {anchor.target for anchor in anchors}
    pieces: dict[int, tuple[int, list[Range], list[Range]]] = {}  # by target unit
    for column, unit in enumerate(alignment.source):
        inner = offsets[bisect_right(offsets, unit.start) : bisect_left(offsets, unit.end)]
        if not inner or not alignment.target:
            continue
        row = alignment.best_target(column, range(len(alignment.target)))
        target = alignment.target[row]
        if unit not in copies and sentence.text[slice(*unit)] != text[slice(*target)]:
            inner = [] if target in whole else [offset for offset in inner if offset in tags]
        cuts = [_same_place(offset, unit, target) for offset in inner]
        if inner and row not in pieces and _is_rising([target.start, *cuts, target.end]):
            pieces[row] = column, _pieces(unit, inner), _pieces(target, cuts)
    return _refine(alignment, pieces) if pieces else alignment


def _same_place(offset: int, source: Range, target: Range) -> int:
    """The offset in the target word that is as far from its nearer end as in the source word."""
    before, after = offset - source.start, source.end - offset
    return target.start + before if before <= after else target.end - after


def _is_rising(offsets: Sequence[int]) -> bool:
    return all(left < right for left, right in pairwise(offsets))


def _pieces(unit: Range, cuts: Sequence[int]) -> list[Range]:
    return [Range(start, end) for start, end in pairwise([unit.start, *cuts, unit.end])]


def _refine(
    alignment: Alignment, pieces: dict[int, tuple[int, list[Range], list[Range]]]
) -> Alignment:
    cut_columns = {column: source for column, source, _ in pieces.values()}
    columns = [
        (column, piece)
        for column, unit in enumerate(alignment.source)
        for piece in cut_columns.get(column, [unit])
    ]
    target: list[Range] = []
    weights: list[list[float]] = []
    for row, unit in enumerate(alignment.target):
        if row in pieces:
            _, source_pieces, target_pieces = pieces[row]
            target += target_pieces
            weights += [[float(piece == own) for _, piece in columns] for own in source_pieces]
        else:
            target.append(unit)
            old = alignment.weights[row].tolist()
            weights.append([0.0 if column in cut_columns else old[column] for column, _ in columns])
    return Alignment([piece for _, piece in columns], target, np.array(weights, np.float32))
