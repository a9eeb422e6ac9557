"""Adds the series of the translating processes to those of the process that is scraped."""

from collections.abc import Iterable, Iterator, Sequence
from typing import cast

from prometheus_client import Metric
from prometheus_client.samples import Sample

# A sum of these would mean nothing, so the first process's value stands.
_NOT_ADDED = ("_created", "_start_time_seconds", "_max_fds")


def add_snapshots(
    own: Iterable[Metric], snapshots: Sequence[object], final_snapshots: Sequence[object]
) -> Iterator[Metric]:
    """A process that has ended keeps its share of the counters, which must never fall."""
    others = [family for snapshot in snapshots for family in cast(list[Metric], snapshot)]
    ended = [family for snapshot in final_snapshots for family in cast(list[Metric], snapshot)]
    others += [family for family in ended if family.type != "gauge"]
    for family in own:
        samples = [each for other in others if other.name == family.name for each in other.samples]
        if samples:
            family.samples = _add([*family.samples, *samples])
        yield family


def _add(samples: Iterable[Sample]) -> list[Sample]:
    totals: dict[object, Sample] = {}
    for sample in samples:
        series = sample.name, *sorted(sample.labels.items())
        if (total := totals.get(series)) is None:
            totals[series] = sample
        elif not sample.name.endswith(_NOT_ADDED):
            totals[series] = total._replace(value=total.value + sample.value)
    return list(totals.values())
