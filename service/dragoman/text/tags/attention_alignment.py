"""Which words of a translation come from which words of its source."""

import unicodedata
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from dragoman.text.core.marked import Marked
from dragoman.text.core.passages import Role
from dragoman.text.core.requests import Attention
from dragoman.text.core.rewriting import Rewrite
from dragoman.text.core.words import SHORT_WORD, Range, units

# [target, source], each being punctuation, a short word or a long word.
_AFFINITY = ((1.0, 0.15, 0.1), (0.15, 1.0, 0.35), (0.1, 0.6, 1.0))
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
    weights: Sequence[Sequence[float]]  # [target, source]; a row sums to 1, or to 0 if unknown

    def best_target(self, source: int, among: range) -> int:
        return max(among, key=lambda target: self.weights[target][source])


def shares(
    attention: Attention, source: Sequence[Range], target: Sequence[Range]
) -> list[list[float]]:
    """[target, source]: the share of each target range's attention that each source range got."""
    columns = [_overlapping(attention.source, where) for where in source]
    result = []
    for where in target:
        rows = attention.weights[_overlapping(attention.target, where)]
        mean = [sum(column) / len(rows) for column in zip(*rows, strict=True)]
        result.append([sum(mean[tokens]) for tokens in columns])
    return result


def _overlapping(ranges: Sequence[Range], where: Range) -> slice:
    first = bisect_right(ranges, where.start, key=lambda found: found.end)
    return slice(first, bisect_left(ranges, where.end, key=lambda found: found.start))


def align(
    sentence: Marked,
    masking: Rewrite,
    unmasking: Rewrite,
    anchors: Sequence[Anchor],
    attention: Attention | None,
) -> Alignment:
    """Aligns a sentence with its translation. Without attention, word order is the guide."""
    source = _units_around(sentence.text, [anchor.source for anchor in anchors])
    target = _units_around(unmasking.text, [anchor.target for anchor in anchors])
    if attention:
        shown = [masking.forward(unit) for unit in source]
        weights = shares(attention, shown, [unmasking.backward(unit) for unit in target])
    else:
        weights = _diagonal(len(target), len(source))
    source_words = [sentence.text[slice(*unit)].casefold() for unit in source]
    target_words = [unmasking.text[slice(*unit)].casefold() for unit in target]
    _favour_like_words(weights, source_words, target_words)
    _favour_same_words(weights, source_words, target_words)
    for anchor in anchors:
        _pin(weights, source.index(anchor.source), target.index(anchor.target))
    alignment = Alignment(source, target, _balance(weights))
    return _cut_at_inner_marks(alignment, sentence, unmasking.text, anchors)


def _diagonal(rows: int, columns: int) -> list[list[float]]:
    """Weights that fall with the distance between two words' places in their sentences."""
    centres = [(row + 0.5) * columns / rows - 0.5 for row in range(rows)]
    return [[1 / (1 + (column - at) ** 2) for column in range(columns)] for at in centres]


def _units_around(text: str, whole: Sequence[Range]) -> list[Range]:
    found, position = [], 0
    for where in sorted(whole):
        found += [*units(text, position, where.start), where]
        position = where.end
    return found + units(text, position)


def _favour_like_words(
    weights: list[list[float]], source: Sequence[str], target: Sequence[str]
) -> None:
    """Lowers the weights between unlike words, since a model looks at a noun for its article."""
    kinds = [_kind_of_word(word) for word in source]
    for row, word in zip(weights, target, strict=True):
        affinity = _AFFINITY[_kind_of_word(word)]
        row[:] = [weight * affinity[kind] for weight, kind in zip(row, kinds, strict=True)]


def _kind_of_word(word: str) -> int:
    return int(word.isalnum()) if is_slight(word) else 2


def is_slight(unit: str) -> bool:
    """Whether a unit is punctuation, or a short word of a script that has capitals."""
    return len(unit) <= SHORT_WORD and unicodedata.category(unit[0]) != "Lo"


def _favour_same_words(
    weights: list[list[float]], source: Sequence[str], target: Sequence[str]
) -> None:
    """Raises the weights between equal names and numbers. Short words match by chance."""
    in_source, in_target = Counter(source), Counter(target)
    for row, word in enumerate(target):
        if word not in in_source or not (len(word) > SHORT_WORD or word.isdigit()):
            continue
        if in_source[word] == in_target[word] == 1:
            _pin(weights, source.index(word), row)
            continue
        for column, other in enumerate(source):
            if other == word:
                weights[row][column] = weights[row][column] * _SAME_WORD_BOOST + _SAME_WORD_FLOOR


def _pin(weights: list[list[float]], column: int, row: int) -> None:
    for other in weights:
        other[column] = 0.0
    weights[row] = [float(index == column) for index in range(len(weights[row]))]


def _balance(weights: Sequence[Sequence[float]]) -> list[list[float]]:
    """Sharpens each row, and discounts the source words that everything looks at a little."""
    totals = [sum(column) + 0.1 for column in zip(*weights, strict=True)]
    rows = [[w * w / total for w, total in zip(row, totals, strict=True)] for row in weights]
    sums = [sum(row) or 1.0 for row in rows]
    return [[weight / total for weight in row] for row, total in zip(rows, sums, strict=True)]


def _cut_at_inner_marks(
    alignment: Alignment, sentence: Marked, text: str, anchors: Sequence[Anchor]
) -> Alignment:
    """Gives a tag within a word, such as a drop cap, a place within the word's translation."""
    offsets = sorted({offset for offset, _ in sentence.marks})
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
            old = alignment.weights[row]
            weights.append([0.0 if column in cut_columns else old[column] for column, _ in columns])
    return Alignment([piece for _, piece in columns], target, weights)
