"""Sentence pairs in the form that the model takes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from dragoman_training.model.packed_sentences import Packing

Ids = Sequence[int] | NDArray[np.integer]


@dataclass(frozen=True)
class Sentences:
    ids: Tensor  # [tokens]
    packing: Packing

    @classmethod
    def of(cls, sentences: Sequence[Ids], device: torch.device) -> Self:
        ids = torch.from_numpy(np.concatenate(sentences, dtype=np.int64))
        lengths = torch.tensor([len(sentence) for sentence in sentences])
        return cls(ids.to(device, non_blocking=True), Packing.of(lengths, device))

    def shifted_right(self, start_id: int) -> Tensor:
        """[tokens]: each token's predecessor, which is what the decoder reads to predict it."""
        return torch.where(self.packing.positions == 0, start_id, self.ids.roll(1))


@dataclass(frozen=True)
class PairBatch:
    source: Sentences  # each with its prefix and end mark
    target: Sentences  # each with its end mark
    links: Tensor | None = None  # [target tokens]: the place of each one's source token, or -1

    @classmethod
    def of(cls, sources: Sequence[Ids], targets: Sequence[Ids], device: torch.device) -> Self:
        return cls(Sentences.of(sources, device), Sentences.of(targets, device))
