"""Watches a model translate, to learn what its int8 graphs need to know of it."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from dragoman.engine.graph.layout import CacheScales, Calibration, Layout
from dragoman.engine.loading.standalone import standalone_search
from dragoman.engine.machine import hardware
from dragoman.engine.probes import probe_sources
from dragoman.engine.tasks import SearchOptions, Task
from dragoman.models.bundle import Bundle

_PROBES = 96
_AT_ONCE = 24
_HEADROOM = 1.25  # real text goes beyond what the probes reach, and is clipped there


def calibrate(bundle: Bundle, folder: Path, layout: Layout) -> Calibration:
    """Translate probes with the graphs in `folder`, which have no int8 cache or shortlist."""
    sources = probe_sources(bundle, _PROBES, layout.source_length)
    sources.sort(key=lambda source: len(source.tokens))
    greedy = SearchOptions(beam_size=1)
    tasks = [Task(s, greedy, min(len(s.tokens) + 8, layout.target_length)) for s in sources]

    states, target_peaks, source_peaks = [], [], []
    threads = min(hardware.usable_cores(), 4)
    with standalone_search(folder, layout, _AT_ONCE, threads) as (search, backend):
        for start in range(0, len(tasks), _AT_ONCE):
            search.add(tasks[start : start + _AT_ONCE])
            source_peaks.append(_peaks(backend.source_planes()))
            while search.sentences:
                rows = search.placement.live_rows
                search.step()
                states.append(backend.last_states(rows))
            target_peaks.append(_peaks(backend.target_planes()))
    scales = CacheScales(_scales(target_peaks, layout), _scales(source_peaks, layout))
    # A model that overflows is refused later, in plain words. The fitting must not trip over it.
    return Calibration(scales, np.nan_to_num(np.concatenate(states)).clip(-1e6, 1e6))


def _peaks(planes: NDArray[np.floating]) -> NDArray[np.float32]:
    """The largest magnitude in each channel of each plane."""
    # Magnitudes sort as their bits do, and NumPy is far quicker with integers than with float16.
    bits = planes.view(f"i{planes.itemsize}")
    largest = [(plane & np.iinfo(bits.dtype).max).max(axis=0).max(axis=1) for plane in bits]
    return np.stack(largest).view(planes.dtype)


def _scales(peaks: list[NDArray[np.float32]], layout: Layout) -> NDArray[np.float32]:
    largest = np.maximum(np.nan_to_num(np.max(peaks, axis=0).astype(np.float32)), 1e-6)
    largest = largest.reshape(len(largest), layout.spec.heads, -1)
    return np.asarray(largest * _HEADROOM / 127, np.float32)
