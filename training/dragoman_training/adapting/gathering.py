"""From what `--train`, `--valid` and `--general` name to parallel text."""

import hashlib
import heapq
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from tqdm import tqdm

from dragoman.common.languages import normalise_code
from dragoman.errors import InputError
from dragoman.models.bundle import Bundle
from dragoman.text.core.words import split_words
from dragoman_training.adapting import memory_pairs
from dragoman_training.adapting.as_shown import EntryShaper
from dragoman_training.data.text import ParallelText, write_parallel
from dragoman_training.log import logger

Pair = tuple[str, str]
Data = ParallelText | Sequence[str]  # two text files, or the names of memories

_HELD_BACK_EVERY = 10
_MOST_HELD_BACK = 1000


@dataclass(frozen=True)
class Gathering:
    """Writes what is not yet parallel text into `folder`, the same each time."""

    folder: Path
    source: str
    target: str  # may name a variety, such as pt-BR
    init: Bundle | None
    has_begun: bool  # whether the run has learned from its data

    def locate(self, train: Data, valid: Data | None) -> tuple[ParallelText, ParallelText]:
        """The files that the trainer reads."""
        return (
            train if valid and isinstance(train, ParallelText) else self._files("train"),
            valid if isinstance(valid, ParallelText) else self._files("valid"),
        )

    def write(self, train: Data, valid: Data | None) -> list[Pair]:
        """Fill the files that `locate` names. Returns the validation pairs as they were written."""
        read_training = self._reader(train)
        if valid:
            held = list(self._reader(valid)())
        else:
            held = _hold_back(read_training)
            logger.info("Holding back %d pairs for validation", len(held))
        train_files, valid_files = self.locate(train, valid)
        if valid_files != valid:
            self._write(valid_files, held, shaped=not isinstance(valid or train, ParallelText))
        if train_files != train:
            unseen = {_key(source) for source, _ in held}
            rest = (pair for pair in read_training() if _key(pair[0]) not in unseen)
            self._write(train_files, rest, shaped=not isinstance(train, ParallelText))
        return held

    def read(self, data: Data) -> list[Pair]:
        return list(self._reader(data)())

    def _reader(self, data: Data) -> Callable[[], Iterator[Pair]]:
        if isinstance(data, ParallelText):
            _ = data.survey  # refuses files that are not parallel
            return data.__iter__
        self.folder.mkdir(exist_ok=True)
        files = memory_pairs.as_files(data, self.folder, refresh=not self.has_begun)
        return lambda: memory_pairs.read_pairs(files, self.source, self.target)

    def _write(self, files: ParallelText, pairs: Iterable[Pair], *, shaped: bool) -> None:
        self.folder.mkdir(exist_ok=True)
        name = files.source.stem
        pairs = tqdm(pairs, f"Reading {name}", leave=False, disable=None, unit=" pairs")
        if not write_parallel(files, self._shape(pairs, name) if shaped else pairs):
            raise InputError(f"--{name} has no pair that is usable and is not held back")

    def _shape(self, entries: Iterable[Pair], name: str) -> Iterator[Pair]:
        shaper = EntryShaper(self.init, self.source, normalise_code(self.target))
        total = unused = 0
        for entry in entries:
            pairs = list(shaper.shape(*entry))
            total, unused = total + 1, unused + (not pairs)
            yield from pairs
        logger.info("%s: %d entries, of which %d give no sentence pair", name, total, unused)

    def _files(self, name: str) -> ParallelText:
        return ParallelText(self.folder / f"{name}.src", self.folder / f"{name}.tgt")


def _hold_back(read: Callable[[], Iterator[Pair]]) -> list[Pair]:
    """Choose validation pairs from all over. Equal sources go together, so none is also learned."""
    total = sum(1 for _ in read())
    if not (count := min(total // _HELD_BACK_EVERY, _MOST_HELD_BACK)):
        raise InputError(f"{total} pairs are too few to hold any back; give --valid")
    usable = (pair for pair in read() if all(map(split_words, pair)))
    return list(dict.fromkeys(heapq.nsmallest(count, usable, key=lambda pair: _key(pair[0]))))


def _key(source: str) -> bytes:
    """The same for sources that differ only in case, spacing and punctuation."""
    return hashlib.blake2b(" ".join(split_words(source.lower())).encode(), digest_size=8).digest()
