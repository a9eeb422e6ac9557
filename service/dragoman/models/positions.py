"""The position tables that are computed, not learned. The graphs and the trainer share them."""

import numpy as np
from numpy.typing import NDArray

from dragoman.models.spec import ModelSpec, Stack


def sinusoids(spec: ModelSpec, length: int) -> NDArray[np.float32]:
    """[length, d_model]: sines and cosines, interleaved (the paper) or in halves.

    In Marian's own table the last frequency is 1 / 10,000. The others stop one step short of it.
    """
    half = spec.d_model // 2
    steps = max(half - 1, 1) if spec.positions == "sinusoidal_marian" else half
    frequencies = 10_000.0 ** (-np.arange(half) / steps)
    angles = np.outer(np.arange(length), frequencies)  # [length, d_model / 2]
    axis = 2 if spec.positions == "sinusoidal_interleaved" else 1
    table = np.stack([np.sin(angles), np.cos(angles)], axis=axis)
    return table.reshape(length, spec.d_model).astype(np.float32)


def pace_frequencies(spec: ModelSpec) -> NDArray[np.float64]:
    """The frequencies of the pace's signal, in radians a token: high, to tell neighbours apart."""
    return np.geomspace(3, 0.03, spec.pace_width // 2)


def pace_signals(spec: ModelSpec, stack: Stack, length: int) -> NDArray[np.float32]:
    """[length, d_model]: sines, then cosines, of the source token that each position belongs to.

    They replace the last channels of the encoder's output and of the decoder's input, so that
    cross-attention can find the token that the decoder has reached. The other channels are zero.
    """
    assert spec.pace
    tokens = np.arange(length) // (spec.pace if stack == "decoder" else 1)
    angles = np.outer(tokens, pace_frequencies(spec))
    signals = np.sqrt(2) * np.hstack([np.sin(angles), np.cos(angles)])  # of unit variance
    return np.pad(signals, [(0, 0), (spec.d_model - spec.pace_width, 0)]).astype(np.float32)


def pace_channels(spec: ModelSpec) -> NDArray[np.bool_]:
    """[d_model]: true where `pace_signals` go."""
    return np.arange(spec.d_model) >= spec.d_model - spec.pace_width


def relative_buckets(spec: ModelSpec, stack: Stack, length: int) -> NDArray[np.int64]:
    """[query, key]: the row of the relative-bias table that each pair of positions uses."""
    offsets = np.arange(length) - np.arange(length)[:, None]  # key - query
    if stack == "decoder":
        return _bucket(np.maximum(-offsets, 0), spec.relative_buckets, spec.relative_max_distance)
    per_side = spec.relative_buckets // 2
    return _bucket(np.abs(offsets), per_side, spec.relative_max_distance) + per_side * (offsets > 0)


def _bucket(distances: NDArray[np.int64], buckets: int, max_distance: int) -> NDArray[np.int64]:
    """Each distance's bucket. Half of them hold one distance, and the rest widen geometrically."""
    exact = buckets // 2
    wide = buckets - exact
    # Bucket exact + k starts at exact * (max_distance / exact) ** (k / wide). Some of these are
    # whole numbers, which a logarithm may round to either side, so compare integer powers instead.
    thresholds = [max_distance**k * exact ** (wide - k) for k in range(1, wide)]
    table = [
        distance if distance < exact else exact + sum(distance**wide >= t for t in thresholds)
        for distance in range(int(distances.max()) + 1)
    ]
    return np.array(table, dtype=np.int64)[distances]
