"""What the engine counts for each model. The native runner writes into the same structures."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from ctypes import Structure, c_double
from typing import Self

WAIT_BOUNDS = (0.005, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 180, 600)
_RUN_BOUNDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5)
_SHARE_BOUNDS = (0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 1)

_BUCKETS = 16
_HISTOGRAMS = {
    "wait_seconds": WAIT_BOUNDS,  # of each sentence, for a place in a batch
    "encoder_seconds": _RUN_BOUNDS,
    "step_seconds": _RUN_BOUNDS,
    "occupancy": _SHARE_BOUNDS,  # the share of a batch's rows that a step used
}
_COUNTERS = ("source_tokens", "target_tokens", "finished", "failed")


class Histogram(Structure):
    _fields_ = (
        ("bounds", c_double * _BUCKETS),
        ("counts", c_double * _BUCKETS),
        ("total", c_double),
    )

    @classmethod
    def of(cls, bounds: Sequence[float]) -> Self:
        return cls((*bounds, *[math.inf] * (_BUCKETS - len(bounds))))

    def observe(self, value: float) -> None:
        self.counts[bisect_left(self.bounds, value)] += 1
        self.total += value

    def buckets(self) -> list[tuple[float, float]]:
        """Return each upper bound, with the number of values up to it."""
        used = range(bisect_left(self.bounds, math.inf) + 1)
        return [(self.bounds[index], sum(self.counts[: index + 1])) for index in used]


class Statistics(Structure):
    """Counters and histograms. Only one thread may write to one, so each batch has its own."""

    _fields_ = (
        *((name, Histogram) for name in _HISTOGRAMS),
        *((name, c_double) for name in _COUNTERS),
    )

    def __init__(self) -> None:
        super().__init__(*map(Histogram.of, _HISTOGRAMS.values()))

    def clear(self) -> None:
        super().__init__(*map(Histogram.of, _HISTOGRAMS.values()), *[0] * len(_COUNTERS))

    @classmethod
    def total(cls, parts: Iterable[Self]) -> Self:
        whole = cls()
        for part in parts:
            for name in _COUNTERS:
                setattr(whole, name, getattr(whole, name) + getattr(part, name))
            for name in _HISTOGRAMS:
                histogram, more = getattr(whole, name), getattr(part, name)
                histogram.counts = tuple(map(sum, zip(histogram.counts, more.counts, strict=True)))
                histogram.total += more.total
        return whole
