"""The Prometheus series. Labels hold only routes, statuses and model names, never user input."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate
from typing import TYPE_CHECKING

from prometheus_client import Metric, ProcessCollector
from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    HistogramMetricFamily,
    InfoMetricFamily,
)
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from dragoman.engine.monitoring import EngineInfo
from dragoman.engine.statistics import WAIT_BOUNDS
from dragoman.server.http.admission import Admission

if TYPE_CHECKING:
    from dragoman.translating.service import TranslationService

# Each series of the engine's: its field in `Statistics`, and its meaning.
_ENGINE_HISTOGRAMS = {
    "queue_wait_seconds": ("wait_seconds", "A sentence's wait for a place in a batch."),
    "encoder_duration_seconds": ("encoder_seconds", "Time of one encoder run."),
    "decoder_step_duration_seconds": ("step_seconds", "Time of one decoder step."),
    "batch_occupancy_ratio": ("occupancy", "Share of a batch's rows used in a step."),
}
_BOUNDS = [*map(floatToGoString, WAIT_BOUNDS), "+Inf"]
_HEALTH = {
    "dragoman_engine",
    "dragoman_engine_alive",
    "dragoman_engine_stalled_seconds",
    "dragoman_translating_processes",
    "dragoman_process_resident_memory_bytes",
    "dragoman_process_start_time_seconds",
}


class Metrics(Collector):
    """Counts in plain numbers, which only the event loop writes, and makes series when scraped."""

    def __init__(self) -> None:
        self.characters = 0
        self.documents: Counter[str] = Counter()  # by outcome
        # Where there are several processes, this gives the sum of their `own_series`.
        self.gather: Callable[[], list[Metric]] = self.own_series
        self._requests: Counter[tuple[str, int]] = Counter()
        self._durations: defaultdict[str, list[int]] = defaultdict(lambda: [0] * len(_BOUNDS))
        self._seconds: defaultdict[str, float] = defaultdict(float)
        self._collectors: list[Collector] = [ProcessCollector("dragoman", registry=None)]

    def watch(self, service: "TranslationService", admission: Admission) -> None:
        self._collectors.append(_Levels(service, admission))
        # rate() misses the first event of a series that did not exist before it.
        for status in (200, 429, 500, 504):
            self._requests.setdefault(("/translate", status), 0)

    def answered(self, route: str, status: int, seconds: float) -> None:
        self._requests[route, status] += 1
        # Refusals are quick, and would make an overloaded server look fast.
        if status < 400:
            self._durations[route][bisect_left(WAIT_BOUNDS, seconds)] += 1
            self._seconds[route] += seconds

    def collect(self) -> Iterable[Metric]:
        """The series of the whole server."""
        return self.gather()

    def own_series(self) -> list[Metric]:
        """The series of this process. It may be called on any thread."""
        characters = CounterMetricFamily(
            "dragoman_characters", "Characters of the requests translated.", self.characters
        )
        documents = CounterMetricFamily(
            "dragoman_documents", "Document jobs that ended here.", labels=["outcome"]
        )
        for outcome, count in dict(self.documents).items():
            documents.add_metric([outcome], count)
        requests = CounterMetricFamily(
            "dragoman_requests", "Requests answered.", labels=["route", "status"]
        )
        for (route, status), count in dict(self._requests).items():
            requests.add_metric([route, str(status)], count)
        durations = HistogramMetricFamily(
            "dragoman_request_duration_seconds",
            "Time to answer a successful request.",
            labels=["route"],
        )
        for route, seconds in dict(self._seconds).items():
            buckets = zip(_BOUNDS, accumulate(self._durations[route]), strict=True)
            durations.add_metric([route], list(buckets), seconds)
        read = [family for collector in self._collectors for family in collector.collect()]
        return [characters, documents, requests, durations, *read]


class HealthSeries(Collector):
    """Those of a server's series that say nothing about its requests."""

    def __init__(self, metrics: Metrics) -> None:
        self._metrics = metrics

    def collect(self) -> Iterable[Metric]:
        return [family for family in self._metrics.collect() if family.name in _HEALTH]


class _Levels(Collector):
    """The series that are read when scraped, so that they cost a request nothing."""

    def __init__(self, service: "TranslationService", admission: Admission) -> None:
        self._service = service
        self._admission = admission

    def collect(self) -> Iterator[Metric]:
        service = self._service
        status = service.engine.status()
        for name, meaning, value in (
            ("engine_alive", "0 if a worker has stopped or keeps failing.", status.alive),
            ("engine_stalled_seconds", "Time since work last progressed.", status.stalled_seconds),
            ("sentences_waiting", "Sentences in the queue.", status.waiting),
            ("sentences_running", "Sentences in a batch.", status.running),
            ("batch_rows", "Attention cache rows held; 0 when idle.", status.rows_in_use),
            ("models_loaded", "Models in memory.", len(service.pool.loaded)),
            ("translating_processes", "Processes that translate.", 1),
        ):
            yield GaugeMetricFamily(f"dragoman_{name}", meaning, value)
        yield CounterMetricFamily(
            "dragoman_cache_hits", "Sentences found cached.", service.cache.hits
        )
        yield CounterMetricFamily(
            "dragoman_cache_misses", "Sentences not cached.", service.cache.misses
        )
        yield from self._queue_levels()
        yield self._checks()
        yield from self._second_opinions()
        yield self._engine_info(service.engine.info)
        yield from self._decoding()

    def _decoding(self) -> Iterator[Metric]:
        tokens = CounterMetricFamily(
            "dragoman_tokens", "Tokens read and written.", labels=["model", "side"]
        )
        sentences = CounterMetricFamily(
            "dragoman_sentences", "Sentences decoded.", labels=["model", "outcome"]
        )
        by_model = self._service.engine.statistics()
        for model, counted in by_model.items():
            tokens.add_metric([model, "source"], counted.source_tokens)
            tokens.add_metric([model, "target"], counted.target_tokens)
            sentences.add_metric([model, "finished"], counted.finished)
            sentences.add_metric([model, "failed"], counted.failed)
        yield from (tokens, sentences)
        for name, (field, meaning) in _ENGINE_HISTOGRAMS.items():
            family = HistogramMetricFamily(f"dragoman_{name}", meaning, labels=["model"])
            for model, counted in by_model.items():
                histogram = getattr(counted, field)
                buckets = [(floatToGoString(bound), count) for bound, count in histogram.buckets()]  # type: ignore[no-untyped-call]
                family.add_metric([model], buckets, histogram.total)
            yield family

    def _checks(self) -> Metric:
        checks = CounterMetricFamily(
            "dragoman_checks", "Faults found in translations.", labels=["check", "outcome"]
        )
        for labels, count in dict(self._service.checks).items():
            checks.add_metric(labels, count)
        return checks

    def _second_opinions(self) -> Iterator[Metric]:
        reviser = self._service.reviser
        written = CounterMetricFamily(
            "dragoman_sentences_written",
            "Who wrote each sentence, where a large model or a cascade had a part.",
            labels=["model"],
        )
        escalations = CounterMetricFamily(
            "dragoman_escalations", "Doubtful sentences sent to a second model.", labels=["outcome"]
        )
        calls = CounterMetricFamily(
            "dragoman_remote_calls", "Calls to a large model.", labels=["model", "outcome"]
        )
        for family, counts in ((written, reviser.written), (escalations, reviser.escalations)):
            for label, count in dict(counts).items():
                family.add_metric([label], count)
        for remote in self._service.remotes:
            for outcome, count in dict(remote.client.calls).items():
                calls.add_metric([remote.name, outcome], count)
        yield from (written, escalations, calls)

    def _engine_info(self, info: EngineInfo) -> Metric:
        labels = {
            "device": info.device,
            "precision": info.precision,
            "cuda_graphs": str(info.cuda_graphs).lower(),
        }
        return InfoMetricFamily("dragoman_engine", "What is really in use.", labels)

    def _queue_levels(self) -> Iterator[Metric]:
        used = GaugeMetricFamily(
            "dragoman_queue_characters", "Work accepted and not yet answered.", labels=["pool"]
        )
        capacity = GaugeMetricFamily(
            "dragoman_queue_capacity_characters", "The level at which 429s start.", labels=["pool"]
        )
        for pool in self._admission.pools:
            used.add_metric([pool.name], pool.used)
            capacity.add_metric([pool.name], pool.capacity)
        yield from (used, capacity)
