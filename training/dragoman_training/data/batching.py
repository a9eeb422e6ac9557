"""Which pairs make up each step: about `batch_tokens` tokens, in groups of like length.

The order depends on the seed alone, never on the hardware. A step is cut to fit the devices only
afterwards, so one GPU, eight GPUs and a resumed run all take the same steps.
"""

import math
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np

from dragoman_training.data.corpus import Corpus, Indices
from dragoman_training.settings import Batching

POOL_PAIRS = 250_000  # pairs are sorted by length a pool at a time, which bounds the memory used


class Position(NamedTuple):
    """A place in the endless sequence of steps."""

    pool: int = 0  # counted across epochs
    step: int = 0  # within the pool


class Step(NamedTuple):
    pairs: Indices
    epoch: int
    following: Position  # where a run resumes after this step


def steps(corpus: Corpus, settings: Batching, start: Position) -> Iterator[Step]:
    pools_per_epoch = math.ceil(len(corpus) / POOL_PAIRS)
    for pool in count(start.pool):
        epoch, part = divmod(pool, pools_per_epoch)
        pairs = _pool(len(corpus), part, pools_per_epoch, _generator(settings, epoch, 0))
        batches = _batches(corpus, pairs, settings, _generator(settings, epoch, 1 + part))
        for step in range(start.step if pool == start.pool else 0, len(batches)):
            yield Step(batches[step], epoch, Position(pool, step + 1))


def micro_batches(corpus: Corpus, pairs: Indices, limit: int) -> list[Indices]:
    """Cut pairs into passes of at most `limit` tokens a side, counting attention's padding."""
    widths = corpus.widths(pairs)
    order = np.argsort(-widths, kind="stable")
    passes, start = [], 0
    while start < len(pairs):
        size = max(limit // int(widths[order[start]]), 1)
        passes.append(pairs[order[start : start + size]])
        start += size
    return passes


def _generator(settings: Batching, epoch: int, purpose: int) -> np.random.Generator:
    return np.random.default_rng([settings.seed, epoch, purpose])


def _pool(size: int, part: int, parts: int, generator: np.random.Generator) -> Indices:
    """One part of an epoch's pairs, drawn from all over the corpus.

    i -> (stride * i + offset) % size is a permutation when stride and size share no factor, and
    unlike a shuffle it can be computed for one part alone.
    """
    stride, offset = (int(number) for number in generator.integers(size, size=2))
    while math.gcd(stride, size) != 1:
        stride += 1
    places = np.arange(part, size, parts, dtype=np.int64)
    return (stride * places + offset) % size


def _batches(
    corpus: Corpus, pairs: Indices, settings: Batching, generator: np.random.Generator
) -> list[Indices]:
    pairs = generator.permutation(pairs)  # so that pairs of one length meet new neighbours
    pairs = pairs[np.argsort(corpus.widths(pairs), kind="stable")]
    groups = _cut(corpus, pairs, settings.batch_tokens // settings.length_groups)
    order = generator.permutation(len(groups))
    batches = np.array_split(order, math.ceil(len(groups) / settings.length_groups))
    return [np.concatenate([groups[index] for index in batch]) for batch in batches]


def _cut(corpus: Corpus, pairs: Indices, limit: int) -> list[Indices]:
    """Runs of pairs with at most `limit` tokens on either side. A longer pair stands alone."""
    totals = [np.r_[0, side.lengths(pairs).cumsum()] for side in (corpus.source, corpus.target)]
    groups, start = [], 0
    while start < len(pairs):
        fits = min(int(total.searchsorted(total[start] + limit, "right")) - 1 for total in totals)
        end = max(fits, start + 1)
        groups.append(pairs[start:end])
        start = end
    return groups
