"""Several translating processes that act as one `ModelHost`."""

import atexit
import logging
import threading
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from dragoman.common.tasks import all_or_none
from dragoman.engine.monitoring import EngineStatus
from dragoman.errors import DragomanError, EngineError
from dragoman.model.bundle import Bundle
from dragoman.model.manifest import Direction, Manifest
from dragoman.pipeline.hosting.model_host import HostReport
from dragoman.pipeline.hosting.processes.child import REPORT_SECONDS
from dragoman.pipeline.hosting.processes.child_handle import ChildHandle, ProcessLostError
from dragoman.pipeline.hosting.processes.messages import Setup
from dragoman.pipeline.progress import OnProgress, Progress
from dragoman.pipeline.sentences.document_translator import MOST_INTERACTIVE
from dragoman.text.options import TextOptions
from dragoman.text.results import DocumentTranslation

logger = logging.getLogger(__name__)


class ProcessGroup:
    """Returns once all are ready. One that ends is replaced, and its work is done by another."""

    def __init__(self, setups: Sequence[Setup], bundles: Sequence[Bundle]) -> None:
        """`bundles` are those that the setups name."""
        self._setups = setups
        self._revisions: dict[Path, tuple[int, Manifest]] = {
            bundle.path: (0, bundle.manifest) for bundle in bundles
        }
        self._last_reports: list[HostReport] = []  # of those that ended, whose counts still count
        self._lock = threading.Lock()
        self._closed = self._broken = False
        self._children: list[ChildHandle] = []
        try:
            with self._lock:
                self._children += (ChildHandle(setup, self._replace) for setup in setups)
            atexit.register(self.close)  # or multiprocessing would wait for them for ever
            for child in self._children:
                child.ready.result()
        except BaseException:
            self.close()
            raise

    async def translate(
        self,
        bundle: Bundle,
        direction: Direction,
        texts: Sequence[str],
        options: TextOptions,
        on_progress: OnProgress | None,
    ) -> list[DocumentTranslation]:
        model = bundle.path, self._revision_of(bundle), bundle.manifest.directions.index(direction)
        parts = min(len(self._children), len(texts), sum(map(len, texts)) // MOST_INTERACTIVE)
        if parts <= 1:
            return await self._send(model, texts, options, on_progress)
        progress, bulk = Progress(on_progress), replace(options, bulk=True)
        answers = await all_or_none(
            self._send(model, texts[first::parts], bulk, progress.part()) for first in range(parts)
        )
        return [answers[index % parts][index // parts] for index in range(len(texts))]

    def report(self) -> HostReport:
        """The sum of their latest reports. Silence counts as a stall."""
        with self._lock:
            children, ended = self._serving(), list(self._last_reports)
        live, now = [child.report for child in children], time.monotonic()
        statuses = [report.status for report in live]
        silences = [now - child.reported_at for child in children]
        stalls = [each for each in silences if each > 4 * REPORT_SECONDS]
        status = EngineStatus(
            alive=bool(live) and not self._broken and all(each.alive for each in statuses),
            waiting=sum(each.waiting for each in statuses),
            running=sum(each.running for each in statuses),
            rows_in_use=sum(each.rows_in_use for each in statuses),
            stalled_seconds=max([0, *stalls, *(each.stalled_seconds for each in statuses)]),
        )
        info = max(live or ended, key=lambda report: len(report.loaded)).info
        return HostReport(
            status=status,
            info=replace(info, workers=sum(report.info.workers for report in live)),
            cache_hits=sum(report.cache_hits for report in live + ended),
            cache_misses=sum(report.cache_misses for report in live + ended),
            checks=sum((report.checks for report in live + ended), Counter()),
            loaded=frozenset().union(*(report.loaded for report in live)),
            processes=len(live),
            snapshots=tuple(each for report in live for each in report.snapshots),
            final_snapshots=tuple(each for report in ended for each in report.snapshots),
        )

    def close(self) -> None:
        atexit.unregister(self.close)
        with self._lock:
            self._closed = True
            for child in self._children:
                child.kill()

    async def _send(
        self,
        model: tuple[Path, int, int],
        texts: Sequence[str],
        options: TextOptions,
        on_progress: OnProgress | None,
    ) -> list[DocumentTranslation]:
        try:
            return await self._choose(texts).translate(model, texts, options, on_progress)
        except ProcessLostError:  # only once more, in case this very text ends processes
            return await self._choose(texts).translate(model, texts, options, on_progress)

    def _choose(self, texts: Sequence[str]) -> ChildHandle:
        """The least busy. Among equals the text decides, so that a repeat finds itself cached."""
        children = [child for child in self._serving() if not child.has_ended]
        if not children:
            raise EngineError("no translating process is running")
        first = hash(texts[0] if texts else "") % len(children)
        return min(children[first:] + children[:first], key=lambda child: child.characters)

    def _serving(self) -> list[ChildHandle]:
        return [child for child in self._children if child.reported_at]

    def _revision_of(self, bundle: Bundle) -> int:
        revision, manifest = self._revisions.setdefault(bundle.path, (0, bundle.manifest))
        if manifest is not bundle.manifest:
            revision += manifest != bundle.manifest
            self._revisions[bundle.path] = revision, bundle.manifest
        return revision

    def _replace(self, ended: ChildHandle) -> None:
        with self._lock:
            if self._closed:
                return
            logger.error("a translating process ended, and another is started")
            place = self._children.index(ended)
            self._children[place] = child = ChildHandle(self._setups[place], self._replace)
            self._last_reports.append(ended.report)
        try:
            child.ready.result()
        except DragomanError as error:
            if not self._closed:
                logger.error("the new translating process did not start: %s", error)
            self._broken = True
