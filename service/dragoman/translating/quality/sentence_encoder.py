"""Turns sentences of any language into a vector for each piece, in one space."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file
from sentencepiece import SentencePieceProcessor

from dragoman.engine.graph.layout import Precision
from dragoman.engine.graph.projection import Floats
from dragoman.engine.loading.bert_session import BertSession
from dragoman.translating.quality import encoder_files

_TOKENS_A_RUN = 512  # more would leave the processor's cache, and be no faster
_WINDOW = 126  # pieces; with its two marks, the longest text that the encoder was tuned on


@dataclass(frozen=True)
class Encoded:
    pieces: Sequence[int]  # as SentencePiece numbers them
    states: Floats  # [pieces, d_model]


class SentenceEncoder:
    def __init__(self, folder: Path, *, threads: int, precision: Precision = "int8") -> None:
        self._spec = encoder_files.read_record(folder).spec
        self.tokenizer = SentencePieceProcessor(model_file=str(folder / encoder_files.PIECES))
        self._vectors = np.load(folder / encoder_files.VECTORS, mmap_mode="r")
        self._steps = np.load(folder / encoder_files.STEPS)
        weights = load_file(folder / encoder_files.LAYERS)
        self._session = BertSession(self._spec, weights, threads=threads, precision=precision)

    def encode(self, texts: Sequence[str]) -> list[Encoded]:
        """Encode texts. A long one goes in windows, so that none of it is unseen."""
        pieces: list[list[int]] = [self.tokenizer.encode(text) for text in texts]
        windows = [list(_windows(each)) for each in pieces]
        states = iter(self._states([window for each in windows for window in each]))
        return [
            Encoded(own, np.concatenate([next(states) for _ in parts]))
            for own, parts in zip(pieces, windows, strict=True)
        ]

    def _states(self, windows: Sequence[Sequence[int]]) -> list[Floats]:
        """Run the encoder on batches of like length, since attention may work on a padded grid."""
        results: dict[int, Floats] = {}
        for batch in _batches(windows):
            rows = [self._tokens(windows[index]) for index in batch]
            tokens, lengths = np.concatenate(rows), np.array([len(row) for row in rows])
            states = self._session.run(self._vectors[tokens] * self._steps[tokens], lengths)
            for index, end, length in zip(batch, accumulate(lengths), lengths, strict=True):
                results[index] = states[end - length + 1 : end - 1]  # without the two marks
        return [results[index] for index in range(len(windows))]

    def _tokens(self, pieces: Sequence[int]) -> NDArray[np.intp]:
        """Map pieces to XLM-R's ids: SentencePiece's plus one, except for the unknown piece."""
        spec = self._spec
        tokens = (piece + 1 if piece else spec.unknown_id for piece in pieces)
        return np.array([spec.start_id, *tokens, spec.end_id])


def _windows(pieces: Sequence[int]) -> Iterator[Sequence[int]]:
    """Split pieces into the fewest windows of even size. No pieces give one empty window."""
    count = -(-len(pieces) // _WINDOW) or 1
    for index in range(count):
        yield pieces[len(pieces) * index // count : len(pieces) * (index + 1) // count]


def _batches(windows: Sequence[Sequence[int]]) -> Iterator[list[int]]:
    batch: list[int] = []
    for index in sorted(range(len(windows)), key=lambda index: len(windows[index])):
        batch.append(index)
        if len(batch) * (len(windows[index]) + 2) >= _TOKENS_A_RUN:
            yield batch
            batch = []
    if batch:
        yield batch
