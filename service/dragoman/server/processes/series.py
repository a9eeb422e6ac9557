"""Adds up the Prometheus series of a server's processes."""

import operator
from collections.abc import Callable, Iterable

from prometheus_client import Metric
from prometheus_client.samples import Sample

# A sum of these would mean nothing. The queue's levels are the whole server's already.
_NOT_ADDED: dict[str, Callable[[float, float], float]] = {
    "dragoman_engine": max,
    "dragoman_engine_alive": min,
    "dragoman_engine_stalled_seconds": max,
    "dragoman_models_loaded": max,
    "dragoman_process_max_fds": max,
    "dragoman_process_start_time_seconds": min,
    "dragoman_queue_capacity_characters": max,
    "dragoman_queue_characters": max,
}


def add_series(families: Iterable[Metric]) -> list[Metric]:
    totals: dict[str, tuple[Metric, dict[object, Sample]]] = {}
    for family in families:
        empty = Metric(family.name, family.documentation, family.type)
        samples = totals.setdefault(family.name, (empty, {}))[1]
        combine = _NOT_ADDED.get(family.name, operator.add)
        for sample in family.samples:
            series = sample.name, *sorted(sample.labels.items())
            known = samples.get(series)
            value = sample.value if known is None else combine(known.value, sample.value)
            samples[series] = sample._replace(value=value)
    for total, samples in totals.values():
        total.samples = list(samples.values())
    return [total for total, _ in totals.values()]


def counts_in(families: Iterable[Metric]) -> list[Metric]:
    """Give the series that must never fall, and so outlive their process."""
    return [family for family in families if family.type in ("counter", "histogram")]
