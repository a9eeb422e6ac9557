"""Checks that a vocabulary and a shortlist belong to a model's weights, which alone have a hash.

Pieces that are spelt alike, such as "▁House" and "▁house", get alike embeddings in training, and
alike rows in a shortlist. A file of another model numbers its pieces differently, and then such
twins are no more alike than any two pieces.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sentencepiece import SentencePieceProcessor

from dragoman.errors import ModelError
from dragoman.models.importers.marian_binary import LexicalShortlist

# docs/measurements.md has the figures behind these three.
_LEAST_TWIN_AGREEMENT = 0.6
_LEAST_DIRECTION_AGREEMENT = 0.45
_LEAST_CLUSTERING = 1.25  # below it, the weights were never trained and can show nothing

_WORD_START = "▁"
_FEWEST_COMPARISONS = 300  # with which chance moves an agreement by 0.03
_MOST_TWINS = 2000
_SAMPLED_ROWS = 200

Likeness = Callable[[int, int], float]  # of two tokens


def check_vocabulary(vocabulary: SentencePieceProcessor, embedding: NDArray[Any]) -> None:
    if (pieces := len(vocabulary)) != len(embedding):
        raise ModelError(
            f"its vocabulary has {pieces} pieces, but the model is made for {len(embedding)}"
        )
    agreement = twin_agreement(vocabulary, embedding_likeness(embedding))
    if agreement < _LEAST_TWIN_AGREEMENT and clustering(embedding) > _LEAST_CLUSTERING:
        raise ModelError("its vocabulary belongs to another model")


def check_shortlist(
    shortlist: LexicalShortlist,
    source: SentencePieceProcessor,
    embedding: NDArray[Any],
    output_bias: NDArray[Any] | None,
) -> None:
    """Refuse another model's shortlist. `source` must have passed `check_vocabulary`."""
    is_wrong = twin_agreement(source, shortlist_likeness(shortlist)) < _LEAST_TWIN_AGREEMENT or (
        output_bias is not None
        and direction_agreement(shortlist, output_bias) < _LEAST_DIRECTION_AGREEMENT
    )
    if is_wrong and clustering(embedding) > _LEAST_CLUSTERING:
        raise ModelError("its shortlist belongs to another model")


def twin_agreement(vocabulary: SentencePieceProcessor, likeness: Likeness) -> float:
    """How often a piece is more like its twin than like the piece that follows its twin.

    Ids go by frequency, so that piece is as common.
    """
    twins = list(_twins(vocabulary))
    margins = [
        likeness(piece, twin) - likeness(piece, twin + 1)
        for piece, twin in twins[:: 1 + len(twins) // _MOST_TWINS]
    ]
    return _share_above_zero(np.array(margins))


def direction_agreement(shortlist: LexicalShortlist, output_bias: NDArray[Any]) -> float:
    """How often, of two successive tokens, the model and the shortlist favour the same one.

    Both favour the target language's. The opposite pair's shortlist can have the same vocabulary.
    """
    listed = np.bincount(shortlist.targets, minlength=len(output_bias))
    return _share_above_zero(np.diff(listed) * np.diff(output_bias))


def embedding_likeness(embedding: NDArray[Any]) -> Likeness:
    mean = embedding.mean(axis=0, dtype=np.float32)

    def cosine(first: int, second: int) -> float:
        left, right = _unit(embedding[[first, second]] - mean)
        return float(left @ right)

    return cosine


def shortlist_likeness(shortlist: LexicalShortlist) -> Likeness:
    def targets(token: int) -> set[int]:
        start, end = shortlist.offsets.take([token, token + 1], mode="clip")
        return set(shortlist.targets[start:end].tolist())

    def overlap(first: int, second: int) -> float:
        left, right = targets(first), targets(second)
        return len(left & right) / max(len(left | right), 1)

    return overlap


def clustering(embedding: NDArray[Any]) -> float:
    """How near a row's nearest neighbour is, as a multiple of what random rows would give."""
    rows = _unit(embedding - embedding.mean(axis=0, dtype=np.float32))
    cosines = rows[:: 1 + len(rows) // _SAMPLED_ROWS] @ rows.T
    nearest = np.partition(cosines, -2, axis=1)[:, -2]
    return float(np.median(nearest) / np.sqrt(2 * np.log(len(rows)) / rows.shape[1]))


def _twins(vocabulary: SentencePieceProcessor) -> Iterator[tuple[int, int]]:
    """Pieces that differ by a capital, by starting a word, or by their last character."""
    pieces = vocabulary.id_to_piece(list(range(len(vocabulary) - 1)))
    ids = {piece: index for index, piece in enumerate(pieces)}
    for index, piece in enumerate(pieces):
        word = piece.removeprefix(_WORD_START)
        stem = piece[:-1] if len(word.encode()) > 4 else piece  # a stem of "to" would mean nothing
        for twin in (piece.lower(), word, stem) if word.isalpha() else ():
            if twin != piece and twin in ids and ids[twin] + 1 != index:
                yield index, ids[twin]
                break


def _share_above_zero(margins: NDArray[Any]) -> float:
    """The share of positive margins, without ties; 1 if too few are left to tell."""
    decided = margins[margins != 0]
    return float(np.mean(decided > 0)) if len(decided) >= _FEWEST_COMPARISONS else 1.0


def _unit(rows: NDArray[Any]) -> NDArray[Any]:
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    return np.asarray(rows / np.maximum(lengths, np.float32(1e-9)))
