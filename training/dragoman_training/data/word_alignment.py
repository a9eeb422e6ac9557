"""Which source token each target token translates, learned from the corpus itself.

This is IBM model 2 with fast_align's preference for the diagonal (Dyer and others 2013). Its two
directions are trained to agree (Liang and others 2006), so they share one table of counts. A
teacher's attention would be no better a guide, and a large model has none to show.
"""

import math
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from dragoman.common.atomic import atomic_file
from dragoman.models.spec import ModelSpec
from dragoman_training.data.batching import micro_batches
from dragoman_training.data.corpus import LINK, UNLINKED, Corpus, Indices
from dragoman_training.model.pair_batch import PairBatch

_SAMPLE_PAIRS = 1_000_000
_TENSION = 4.0  # how strongly the diagonal is preferred; fast_align starts from the same
# In each round. The first ignore word order (model 1), which misleads while no word is known.
_TENSIONS = (0.0, 0.0, 0.0, 0.0, _TENSION, _TENSION)
_NULL_ODDS = 1e-4  # of a token that translates nothing
_LEAST_CONFIDENCE = 0.5
# Two large vocabularies have a billion pairs. Few of them matter, so they can share counters.
_MOST_COUNTERS = 2**26 - 5  # a prime
_CHUNK_PAIRS = 50_000
_PASS_TOKENS = 16_384


def write_links(corpus: Corpus, spec: ModelSpec, device: torch.device) -> None:
    """Store with the corpus, for each target token, the place of its source token."""
    pairs = np.arange(len(corpus), dtype=np.int64)
    sample = pairs[:: math.ceil(len(pairs) / _SAMPLE_PAIRS)]
    work = len(_TENSIONS) * len(sample) + len(pairs)
    with tqdm(desc="Aligning", total=work, leave=False, disable=None, unit=" pairs") as bar:

        def passes(chosen: Indices) -> Iterator[tuple[Indices, PairBatch]]:
            for start in range(0, len(chosen), _CHUNK_PAIRS):
                for part in micro_batches(corpus, chosen[start:][:_CHUNK_PAIRS], _PASS_TOKENS):
                    yield part, corpus.batch(part, device)
                    bar.update(len(part))

        counts = _Counts(spec, device, start=1.0)
        for tension in _TENSIONS:
            before, counts = counts, _Counts(spec, device, start=1e-9)
            for _, batch in passes(sample):
                counts.add(batch, torch.mul(*before.posteriors(batch, tension)))

        links = np.empty(corpus.target.lengths(pairs).sum(), LINK)
        for part, batch in passes(pairs):
            confidence, places = counts.posteriors(batch, _TENSION)[0].max(2)
            places[confidence < _LEAST_CONFIDENCE] = UNLINKED
            links[corpus.target.places(part)] = places[batch.target.packing.present].cpu().numpy()
    with atomic_file(corpus.links_path) as temporary:
        links.tofile(temporary)


class _Counts:
    """How often each source token and each target token are expected to translate each other."""

    def __init__(self, spec: ModelSpec, device: torch.device, start: float) -> None:
        sizes = spec.source_vocabulary_size, spec.target_vocabulary_size
        self._pairs = torch.full((min(math.prod(sizes), _MOST_COUNTERS),), start, device=device)
        self._sources, self._targets = (torch.ones(size, device=device) for size in sizes)

    def posteriors(self, batch: PairBatch, tension: float) -> tuple[Tensor, Tensor]:
        """[pairs, target, source]: where each target token came from, and each source token."""
        sources, targets, counters = self._look_up(batch)
        present = batch.source.packing.present[:, None, :], batch.target.packing.present[..., None]
        distance = (_way_through(present[0], 2) - _way_through(present[1], 1)).abs()
        weight = self._pairs[counters] * (-tension * distance).exp() * present[0] * present[1]
        forward, backward = weight / self._sources[sources], weight / self._targets[targets]
        return (
            forward / (forward.sum(2, keepdim=True) + _NULL_ODDS),
            backward / (backward.sum(1, keepdim=True) + _NULL_ODDS),
        )

    def add(self, batch: PairBatch, expected: Tensor) -> None:
        sources, targets, counters = self._look_up(batch)
        self._pairs.index_add_(0, counters.flatten(), expected.flatten())
        self._sources.index_add_(0, sources.flatten(), expected.sum(1).flatten())
        self._targets.index_add_(0, targets.flatten(), expected.sum(2).flatten())

    def _look_up(self, batch: PairBatch) -> tuple[Tensor, Tensor, Tensor]:
        """Ids as [pairs, 1, source] and [pairs, target, 1], and the counter of each combination."""
        sources = batch.source.packing.pad(batch.source.ids[:, None]).mT
        targets = batch.target.packing.pad(batch.target.ids[:, None])
        return sources, targets, (sources * len(self._targets) + targets) % len(self._pairs)


def _way_through(present: Tensor, axis: int) -> Tensor:
    """Each token's place in its sentence, from 0 to 1."""
    return (present.cumsum(axis) - 0.5) / present.sum(axis, keepdim=True)
