"""An inverted index of a memory's words, in blocks of bytes that any database can hold.

Entries are numbered from 0, and indexed in segments. Each word falls into a bucket. A segment has
a block for each bucket, which lists its entries, and one with every entry's count of words.

The words that two texts share bound their similarity from above, and a shared bucket only raises
that bound. So the index offers every entry that can be similar enough. Databases hold the blocks:
a change to them needs a migration.
"""

import math
from array import array
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import repeat
from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

SEGMENT = 2**18  # entries
BUCKETS = 2**12
LENGTHS = BUCKETS  # in place of a bucket: the block of the word counts
WORDS_AT_ONCE = 400_000  # that are worth collecting before the blocks are rewritten

_SEGMENTS_AT_ONCE = 4  # in a read, since each is a round trip to the database
_MOST_WORDS = 255  # of a text's first words, so that a count fits a byte
_BITMAP_BYTES = SEGMENT // 8  # a list that reaches this size becomes a bitmap
_REPEAT_STEP = 1_021  # from a word's bucket to that of its next occurrence in the same text
_NUMBER = np.dtype("<u4")

Blocks = Mapping[tuple[int, int], bytes]  # by segment and bucket
ReadBlocks = Callable[[Sequence[int], Collection[int]], Blocks]
_Integers = NDArray[np.int64]


class Addition(NamedTuple):
    """New entries for one block."""

    segment: int
    bucket: int
    offsets: _Integers  # within the segment
    lengths: _Integers | None = None

    def merged_with(self, block: bytes) -> bytes:
        if self.lengths is not None:
            counts = np.frombuffer(bytearray(block.ljust(self.offsets.max() + 1, b"\0")), np.uint8)
            counts[self.offsets] = self.lengths
            return counts.tobytes()
        if len(block) + self.offsets.size * _NUMBER.itemsize < _BITMAP_BYTES:
            return block + self.offsets.astype(_NUMBER).tobytes()
        members = np.zeros(SEGMENT, np.uint8)
        _count(members, block)
        members[self.offsets] = 1
        return np.packbits(members).tobytes()


class NewWords:
    """Collects the words of new entries, so that each block is rewritten once for many."""

    def __init__(self) -> None:
        self._numbers, self._lengths, self._hashes = array("q"), array("q"), array("q")

    def __len__(self) -> int:
        return len(self._hashes)

    def add(self, number: int, pair: str, words: Sequence[str]) -> None:
        words = words[:_MOST_WORDS]
        self._numbers.append(number)
        self._lengths.append(len(words))
        self._hashes.extend(_hashes(pair, words))

    def take(self) -> Iterator[Addition]:
        """Yield what has been collected, and forget it."""
        numbers, lengths, hashes = map(np.array, (self._numbers, self._lengths, self._hashes))
        del self._numbers[:], self._lengths[:], self._hashes[:]
        owners, buckets = _buckets(np.repeat(numbers, lengths), hashes)
        for segment in np.unique(numbers // SEGMENT).tolist():
            inside = owners // SEGMENT == segment
            postings = np.sort(buckets[inside] * SEGMENT + owners[inside] % SEGMENT)
            postings = postings[np.diff(postings, prepend=-1) != 0]
            starts = np.flatnonzero(np.diff(postings // SEGMENT, prepend=-1))
            for group in np.split(postings, starts)[1:]:
                yield Addition(segment, int(group[0]) // SEGMENT, group % SEGMENT)
            inside = numbers // SEGMENT == segment
            yield Addition(segment, LENGTHS, numbers[inside] % SEGMENT, lengths[inside])


def likely_entries(
    read: ReadBlocks, size: int, pair: str, words: Sequence[str], least: float, most: int
) -> list[tuple[float, int]]:
    """List the best `most` of `size` entries, each as the bound of its similarity and its number.

    Of equals, the later comes first. Only a few segments are in memory at a time.
    """
    hashes = np.fromiter(_hashes(pair, words[:_MOST_WORDS]), np.int64)
    buckets = _buckets(np.zeros_like(hashes), hashes)[1].tolist()
    needed = max(math.ceil(least * len(buckets) - 1e-9), 1)
    found: list[tuple[float, int]] = []
    segments = range(math.ceil(size / SEGMENT))
    for segment in segments:
        if not segment % _SEGMENTS_AT_ONCE:
            blocks = read(segments[segment : segment + _SEGMENTS_AT_ONCE], {*buckets, LENGTHS})
        shared = np.zeros(SEGMENT, np.uint8)
        for bucket in buckets:
            _count(shared, blocks.get((segment, bucket), b""))
        lengths = np.frombuffer(blocks.get((segment, LENGTHS), b""), np.uint8)
        offsets = np.flatnonzero(shared[: lengths.size] >= needed)
        own = lengths[offsets]
        bounds = np.minimum(shared[offsets], own) / np.maximum(own, len(buckets))
        offsets, bounds = offsets[bounds >= least], bounds[bounds >= least]
        best = np.argsort(bounds, kind="stable")[-most:]
        numbers = offsets[best] + segment * SEGMENT
        found += zip(bounds[best].tolist(), numbers.tolist(), strict=True)
        found = sorted(found, reverse=True)[:most]
    return found


def _hashes(pair: str, words: Sequence[str]) -> Iterator[int]:
    return map(crc32, map(str.encode, words), repeat(crc32(pair.encode())))


def _buckets(owners: _Integers, hashes: _Integers) -> tuple[_Integers, _Integers]:
    """Give each word's entry and bucket. A word counts as often as both texts have it."""
    words = np.sort(owners * BUCKETS + hashes % BUCKETS)
    occurrence = np.arange(words.size) - np.searchsorted(words, words)
    return words // BUCKETS, (words + occurrence * _REPEAT_STEP) % BUCKETS


def _count(counts: NDArray[np.uint8], block: bytes) -> None:
    if len(block) == _BITMAP_BYTES:
        counts += np.unpackbits(np.frombuffer(block, np.uint8))
    elif block:
        counts[np.frombuffer(block, _NUMBER).astype(np.intp)] += 1
