"""Evens out the channels of the decoder's last states, before they are rounded to 8 bits.

A row has one scale, which its largest channel sets. In t5-small a few channels are ninety times the
usual one, which leaves the others a bit or two. So each channel is shrunk, and the weights that
read it grown, until both are of a size (Xiao and others 2023, "SmoothQuant").
"""

from dataclasses import dataclass

import numpy as np

from dragoman.engine.graph.projection import Floats


@dataclass(frozen=True)
class Balance:
    """Balanced states are (states - centre) / divisors."""

    centre: Floats
    divisors: Floats

    def absorb(self, weight: Floats, bias: Floats) -> tuple[Floats, Floats]:
        """The projection that gives the same result from balanced states."""
        return weight * self.divisors, bias + weight @ self.centre


def fit_balance(states: Floats, weight: Floats) -> Balance:
    ratios = _relative(states.std(axis=0)) / _relative(np.linalg.norm(weight, axis=0))
    return Balance(states.mean(axis=0), np.sqrt(ratios))


def _relative(sizes: Floats) -> Floats:
    """Sizes over their mean, with a floor: a channel that no probe moved may yet move."""
    relative: Floats = np.maximum(sizes / max(sizes.mean(), np.float32(1e-20)), 0.01)
    return relative
