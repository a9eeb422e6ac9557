"""Starts the serving processes, replaces any that dies, and adds up their metrics.

It opens the port and hands it down, and so never sees a request.
"""

import logging
import signal
import socket
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from multiprocessing.connection import wait

from prometheus_client import Metric, ProcessCollector
from prometheus_client.registry import Collector

from dragoman.errors import EngineError
from dragoman.server.listening import listen, serving_metrics, url_of
from dragoman.server.peers import Peers, Phase
from dragoman.server.processes.child import Child, tell
from dragoman.server.processes.messages import Failed, Loaded, SeriesWanted
from dragoman.server.processes.series import add_series, counts_in
from dragoman.server.settings import ServerSettings, read_keys

_TICK_SECONDS = 0.1
_SERIES_SECONDS = 1  # the patience for a process's series, and the most counting that a kill loses
_HUNG_SECONDS = 60  # longer than a process takes to give up on a stalled engine by itself
_ABANDONING_SECONDS = 6
_LONGEST_PAUSE_SECONDS = 30  # between starts that fail
_MOST_FAILED_STARTS = 3  # in a row, after which the server ends unless another process serves

logger = logging.getLogger(__name__)


def supervise(settings: ServerSettings, count: int) -> None:
    """Serve until SIGTERM or Ctrl-C. A second signal abandons the work in progress."""
    # Read once, so that a replacement knows the same keys as the others.
    settings = settings.model_copy(update={"api_key": read_keys(settings), "api_key_file": None})
    with listen(settings) as listener, tempfile.TemporaryFile() as file:
        supervisor = _Supervisor(settings, count, listener, file.fileno())
        with serving_metrics(settings, supervisor):
            supervisor.run()


class _Supervisor(Collector):
    def __init__(
        self, settings: ServerSettings, count: int, listener: socket.socket, file: int
    ) -> None:
        self._settings, self._listener, self._file = settings, listener, file
        self._peers = Peers(count, file=file)
        self._children: dict[int, Child] = {}  # by place
        self._failed_starts = [0] * count
        self._start_at = [0.0] * count
        self._signalled_at: list[float] = []
        self._own_series = ProcessCollector("dragoman", registry=None)
        self._ended_series: list[Metric] = []
        self._collected_at = 0.0
        self._lock = threading.Lock()  # `--metrics-port` collects on other threads

    def run(self) -> None:
        stops = (signal.SIGTERM, signal.SIGINT)
        handlers = {each: signal.signal(each, self._handle_signal) for each in stops}
        try:
            while self._children or not self._signalled_at:
                self._tick()
        finally:
            for place in list(self._children):
                self._remove(place)
            for each, handler in handlers.items():
                signal.signal(each, handler)

    def collect(self) -> Iterable[Metric]:
        with self._lock:
            asked = [child for child in self._children.values() if child.ask_for_series()]
            until = time.monotonic() + _SERIES_SECONDS
            for child in asked:
                child.take_series(until)
            self._collected_at = time.monotonic()
            living = (family for child in self._children.values() for family in child.series)
            return add_series([*living, *self._ended_series, *self._own_series.collect()])

    def _handle_signal(self, *_: object) -> None:
        self._signalled_at.append(time.monotonic())

    def _tick(self) -> None:
        if self._signalled_at:
            self._peers.phase = Phase.ABANDONING if self._signalled_at[1:] else Phase.DRAINING
        else:
            self._fill_places()
        places = {child.reports: place for place, child in self._children.items()}
        ready = wait(places, _TICK_SECONDS)
        for channel, place in places.items():
            if channel in ready:
                self._hear_from(place)
            elif self._is_overdue(place):
                self._children[place].process.kill()
        if time.monotonic() - self._collected_at > _SERIES_SECONDS:
            self.collect()

    def _fill_places(self) -> None:
        for place in range(self._places_to_fill()):
            if place not in self._children and time.monotonic() >= self._start_at[place]:
                count = self._peers.count
                child = Child(self._settings, count, place, self._listener, self._file)
                with self._lock:
                    self._children[place] = child

    def _places_to_fill(self) -> int:
        """One starts alone, so that models are downloaded and their graphs are built only once."""
        is_first = self._peers.phase == Phase.LOADING and not any(self._peers.process_ids)
        return 1 if is_first else self._peers.count

    def _is_overdue(self, place: int) -> bool:
        if self._signalled_at[1:]:
            return time.monotonic() - self._signalled_at[1] > _ABANDONING_SECONDS
        has_loaded = self._children[place].has_loaded
        return has_loaded and self._peers.stalled_seconds(place) > _HUNG_SECONDS

    def _hear_from(self, place: int) -> None:
        child, report = self._children[place], None
        with suppress(EOFError, OSError):
            report = child.reports.recv()
        match report:
            case SeriesWanted():
                tell(child.reports, self.collect())
            case Loaded(fields):
                child.has_loaded, self._failed_starts[place] = True, 0
                self._open_if_all_have_loaded(fields)
            case Failed(error) if self._peers.phase == Phase.LOADING:
                raise error
            case Failed(error):
                logger.error("a process cannot start: %s", error)
            case None:
                self._replace(place)

    def _open_if_all_have_loaded(self, fields: dict[str, object]) -> None:
        loaded = sum(child.has_loaded for child in self._children.values())
        if self._peers.phase == Phase.LOADING and loaded == self._peers.count:
            self._peers.phase = Phase.SERVING
            fields = {"url": url_of(self._listener), **fields, "processes": loaded}
            logger.info("ready", extra={"fields": fields})

    def _replace(self, place: int) -> None:
        child = self._children[place]
        with suppress(subprocess.TimeoutExpired):
            child.process.wait(1)  # its channel closes a moment before it has ended
        status = self._remove(place)
        if self._signalled_at:
            return
        logger.warning("replacing a process that ended with status %d", status)
        if not child.has_loaded:
            failed = self._failed_starts[place] = self._failed_starts[place] + 1
            is_serving = self._peers.phase == Phase.SERVING and any(self._peers.process_ids)
            if failed >= _MOST_FAILED_STARTS and not is_serving:
                raise EngineError(f"a serving process keeps ending as it starts, with {status}")
            self._start_at[place] = time.monotonic() + min(failed, _LONGEST_PAUSE_SECONDS)

    def _remove(self, place: int) -> int:
        with self._lock:
            child = self._children.pop(place)
            status = child.end()
            self._ended_series = add_series([*self._ended_series, *counts_in(child.series)])
        self._peers.clear(place)
        return status
