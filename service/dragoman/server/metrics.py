"""The Prometheus series. Labels hold only routes, statuses and model names, never user input."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Histogram,
    Metric,
    ProcessCollector,
    disable_created_metrics,
)
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, InfoMetricFamily
from prometheus_client.registry import Collector

from dragoman.engine.monitoring import EngineInfo, EngineObserver
from dragoman.server.http.admission import Admission
from dragoman.server.logs import configure_logs
from dragoman.server.process_metrics import add_snapshots

if TYPE_CHECKING:
    from dragoman.pipeline.hosting.model_host import HostReport, ModelHost
    from dragoman.pipeline.service import TranslationService

_WAITS = (0.005, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 180, 600)
_RUNS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5)
_SHARES = (0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 1)
_HEALTH = {
    "dragoman_engine",
    "dragoman_engine_alive",
    "dragoman_engine_stalled_seconds",
    "dragoman_translating_processes",
    "dragoman_process_resident_memory_bytes",
    "dragoman_process_start_time_seconds",
}


class Metrics(EngineObserver):
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        self._host: ModelHost | None = None
        # Finding a series by its labels costs more than counting in it.
        self._series = cache(lambda metric, *labels: metric.labels(*labels))
        ProcessCollector(namespace="dragoman", registry=self.registry)
        self.characters = self._counter("characters", "Characters of the requests translated.")
        self.documents = self._counter("documents", "Document jobs that ended here.", "outcome")
        self._requests = self._counter("requests", "Requests answered.", "route", "status")
        self._tokens = self._counter("tokens", "Tokens read and written.", "model", "side")
        self._sentences = self._counter("sentences", "Sentences decoded.", "model", "outcome")
        self._duration = self._histogram(
            "request_duration_seconds", "Time to answer a successful request.", _WAITS, "route"
        )
        self._wait = self._histogram(
            "queue_wait_seconds", "A sentence's wait for a place in a batch.", _WAITS, "model"
        )
        self._encoder = self._histogram(
            "encoder_duration_seconds", "Time of one encoder run.", _RUNS, "model"
        )
        self._step = self._histogram(
            "decoder_step_duration_seconds", "Time of one decoder step.", _RUNS, "model"
        )
        self._occupancy = self._histogram(
            "batch_occupancy_ratio", "Share of a batch's rows used in a step.", _SHARES, "model"
        )

    def watch(self, service: "TranslationService", admission: Admission) -> None:
        self._host = service.host
        self.registry.register(_Levels(service, admission))
        # rate() misses the first event of a series that did not exist before it.
        for status in ("200", "429", "500", "504"):
            self._requests.labels("/translate", status)
        for bundle in service.bundles:
            self._sentences.labels(bundle.name, "failed")

    def collect(self) -> Iterable[Metric]:
        """The series of the whole server."""
        if self._host is None:
            return self.registry.collect()
        report = self._host.report()
        return add_snapshots(self.registry.collect(), report.snapshots, report.final_snapshots)

    def answered(self, route: str, status: int, seconds: float) -> None:
        self._series(self._requests, route, status).inc()
        # Refusals are instant, and would make an overloaded server look fast.
        if status < 400:
            self._series(self._duration, route).observe(seconds)

    def admitted(self, model: str, waited_seconds: list[float]) -> None:
        wait = self._series(self._wait, model)
        for seconds in waited_seconds:
            wait.observe(seconds)

    def encoded(self, model: str, seconds: float, tokens: int) -> None:
        self._series(self._encoder, model).observe(seconds)
        self._series(self._tokens, model, "source").inc(tokens)

    def stepped(self, model: str, seconds: float, rows: int, capacity: int) -> None:
        self._series(self._step, model).observe(seconds)
        self._series(self._occupancy, model).observe(rows / capacity)

    def generated(self, model: str, sentences: int, tokens: int) -> None:
        self._series(self._sentences, model, "finished").inc(sentences)
        self._series(self._tokens, model, "target").inc(tokens)

    def failed(self, model: str, sentences: int) -> None:
        self._series(self._sentences, model, "failed").inc(sentences)

    def _counter(self, name: str, meaning: str, *labels: str) -> Counter:
        return Counter(f"dragoman_{name}", meaning, labels, registry=self.registry)

    def _histogram(
        self, name: str, meaning: str, buckets: tuple[float, ...], label: str
    ) -> Histogram:
        return Histogram(
            f"dragoman_{name}", meaning, [label], buckets=buckets, registry=self.registry
        )


class HealthSeries(Collector):
    """Those of a server's series that say nothing about its requests."""

    def __init__(self, metrics: Metrics) -> None:
        self._metrics = metrics

    def collect(self) -> Iterable[Metric]:
        return [family for family in self._metrics.collect() if family.name in _HEALTH]


class ProcessTelemetry:
    """Sets up the logs and the metrics of a translating process."""

    def __init__(self, log_level: str) -> None:
        configure_logs(log_level)
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self.observer = Metrics()

    def snapshot(self) -> list[Metric]:
        return [family for family in self.observer.collect() if family.samples]


class _Levels(Collector):
    """The gauges, which are read when scraped so that they cost a request nothing."""

    def __init__(self, service: "TranslationService", admission: Admission) -> None:
        self._service = service
        self._admission = admission

    def collect(self) -> Iterator[Metric]:
        report = self._service.host.report()
        status = report.status
        for name, meaning, value in (
            ("engine_alive", "0 if a worker has stopped or keeps failing.", status.alive),
            ("engine_stalled_seconds", "Time since work last progressed.", status.stalled_seconds),
            ("sentences_waiting", "Sentences in the queue.", status.waiting),
            ("sentences_running", "Sentences in a batch.", status.running),
            ("batch_rows", "Attention cache rows held; 0 when idle.", status.rows_in_use),
            ("models_loaded", "Models in memory.", len(report.loaded)),
            ("translating_processes", "Processes that translate.", report.processes),
        ):
            yield GaugeMetricFamily(f"dragoman_{name}", meaning, value)
        yield CounterMetricFamily(
            "dragoman_cache_hits", "Sentences found cached.", report.cache_hits
        )
        yield CounterMetricFamily(
            "dragoman_cache_misses", "Sentences not cached.", report.cache_misses
        )
        yield from self._queue_levels()
        yield self._checks(report)
        yield from self._second_opinions()
        yield self._engine_info(report.info)

    def _checks(self, report: "HostReport") -> Metric:
        checks = CounterMetricFamily(
            "dragoman_checks", "Faults found in translations.", labels=["check", "outcome"]
        )
        for labels, count in report.checks.items():
            checks.add_metric(labels, count)
        return checks

    def _second_opinions(self) -> Iterator[Metric]:
        follower = self._service.follower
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
        for family, counts in ((written, follower.written), (escalations, follower.escalations)):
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
