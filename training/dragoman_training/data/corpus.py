"""A corpus encoded once into memory-mapped files, so that its size doesn't matter to memory.

Each side is two files: all of its ids end to end, and the offset at which each sentence starts.
For guided alignment, a fifth holds a link for each target token: see `word_alignment.py`.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from dragoman.models.bundle import Bundle
from dragoman_training.model.pair_batch import PairBatch
from dragoman_training.parsing.linear import is_tree_over
from dragoman_training.parsing.tokens import encode_in_order

Indices = NDArray[np.int64]

LINK = np.dtype("<i2")
UNLINKED = -1

_ID = np.dtype("<i4")
_OFFSET = np.dtype("<i8")
_REFERENCES = "references.txt"


class Side:
    """The sources or the targets of a corpus."""

    def __init__(self, stem: Path) -> None:
        # As plain arrays, since each slice of an np.memmap costs several microseconds more.
        self._ids = np.asarray(np.memmap(stem.with_suffix(".ids"), _ID, mode="r"))
        self._offsets = np.asarray(np.memmap(stem.with_suffix(".offsets"), _OFFSET, mode="r"))
        if self._offsets[-1] != len(self._ids):
            raise ValueError(f"the files of {stem} are cut short")

    def __len__(self) -> int:
        return len(self._offsets) - 1

    @property
    def tokens(self) -> int:
        return len(self._ids)

    def lengths(self, indices: Indices) -> Indices:
        lengths: Indices = self._offsets[indices + 1] - self._offsets[indices]
        return lengths

    def places(self, indices: Indices) -> Indices:
        """Where these sentences' tokens lie among all of the side's."""
        lengths = self.lengths(indices)
        shifts = np.repeat(self._offsets[indices + 1] - lengths.cumsum(), lengths)
        places: Indices = np.arange(len(shifts)) + shifts
        return places

    def sentences(self, indices: Indices) -> list[NDArray[np.int32]]:
        return [self._ids[self._offsets[index] : self._offsets[index + 1]] for index in indices]


class Corpus:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.source = Side(folder / "source")
        self.target = Side(folder / "target")
        self.links_path = folder / "target.links"
        has_links = self.links_path.exists()
        self._links = np.asarray(np.memmap(self.links_path, LINK, mode="r")) if has_links else None

    def __len__(self) -> int:
        return len(self.source)

    def widths(self, indices: Indices) -> Indices:
        """The length of each pair's longer side."""
        return np.maximum(self.source.lengths(indices), self.target.lengths(indices))

    def batch(self, indices: Indices, device: torch.device) -> PairBatch:
        batch = PairBatch.of(self.source.sentences(indices), self.target.sentences(indices), device)
        if self._links is None:
            return batch
        links = torch.from_numpy(self._links[self.target.places(indices)].astype(np.int64))
        return replace(batch, links=links.to(device, non_blocking=True))

    def references(self) -> list[str]:
        """The targets as they were written, where the corpus was encoded with them."""
        return (self.folder / _REFERENCES).read_bytes().decode().split("\n")[:-1]


@dataclass(frozen=True)
class EncodedPair:
    source: list[int]  # with its prefix and end mark
    target: list[int]  # with its end mark
    reference: str


class PairEncoder:
    """Turns text into ids just as serving will, and counts the pairs that it has to drop."""

    def __init__(self, model: Bundle, max_length: int) -> None:
        self.model = model
        self.max_length = max_length
        self.prefix = model.prefix_ids(model.manifest.directions[0])
        self.dropped: Counter[str] = Counter()

    def encode(self, pairs: Iterable[tuple[str, str]]) -> Iterator[EncodedPair]:
        end = self.model.spec.end_id
        for source_text, target_text in pairs:
            source, target = self._ids(source_text, target_text)
            if reason := self._text_fault(source_text, target_text) or self._fault(source, target):
                self.dropped[reason] += 1
            else:
                yield EncodedPair([*self.prefix, *source, end], [*target, end], target_text)

    def _ids(self, source: str, target: str) -> tuple[list[int], list[int]]:
        model = self.model
        if model.spec.pace:
            return encode_in_order(model, source.split(), target)
        return model.source_vocabulary.encode(source), model.target_vocabulary.encode(target)

    def _text_fault(self, source: str, target: str) -> str | None:
        if any(mark in side for side in (source, target) for mark in ("\ufffd", "\0")):
            return "not valid UTF-8 text"
        if self.model.manifest.task == "parsing" and not is_tree_over(target, len(source.split())):
            return "a target that is not the source's tree, as `dragoman linearise` writes it"
        return None

    def _fault(self, source: list[int], target: list[int]) -> str | None:
        if not source or not target:
            return "an empty side"
        if max(len(self.prefix) + len(source), len(target)) + 1 > self.max_length:
            return f"over {self.max_length} tokens"
        if self.model.target_vocabulary.unknown_id in target:
            return "a target that the vocabulary cannot spell"  # it would teach writing <unk>
        return None


def write_corpus(folder: Path, pairs: Iterable[EncodedPair], *, references: bool = False) -> int:
    """Write pairs as they come, and return how many there were."""
    folder.mkdir(parents=True)
    count = 0
    with ExitStack() as files:
        source, target = (_SideWriter(folder / side, files) for side in ("source", "target"))
        text = files.enter_context((folder / _REFERENCES).open("wb")) if references else None
        for pair in pairs:
            source.add(pair.source)
            target.add(pair.target)
            if text:
                text.write(pair.reference.encode() + b"\n")
            count += 1
    return count


class _SideWriter:
    def __init__(self, stem: Path, files: ExitStack) -> None:
        self._ids = files.enter_context(stem.with_suffix(".ids").open("wb"))
        self._offsets = files.enter_context(stem.with_suffix(".offsets").open("wb"))
        self._tokens = 0
        self.add([])  # the first sentence starts at zero

    def add(self, ids: list[int]) -> None:
        self._tokens += len(ids)
        self._ids.write(np.array(ids, _ID).tobytes())
        self._offsets.write(np.array(self._tokens, _OFFSET).tobytes())
