"""The supervisor's hold on one serving process."""

import socket
import subprocess
import sys
import time
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe

from prometheus_client import Metric

from dragoman.server.processes.messages import Setup
from dragoman.server.settings import ServerSettings


class Child:
    def __init__(
        self, settings: ServerSettings, count: int, place: int, listener: socket.socket, file: int
    ) -> None:
        self.has_loaded = False
        self.series: list[Metric] = []  # as it last told them
        self._is_answer_due = True  # it sends its first series unasked, once it is able to
        self.reports, its_reports = Pipe()
        self._questions, its_questions = Pipe()
        with its_reports, its_questions:
            inherited = listener.fileno(), file, its_reports.fileno()
            module = "dragoman.server.processes.member"
            self.process = subprocess.Popen(
                # -P: a file in the current folder must not take the place of a library.
                [sys.executable, "-P", "-m", module, str(its_questions.fileno())],
                stdin=subprocess.DEVNULL,
                pass_fds=(*inherited, its_questions.fileno()),
                start_new_session=True,  # Ctrl-C is for the supervisor, which tells all at once
            )
        tell(self._questions, Setup(settings, count, place, *inherited))

    def ask_for_series(self) -> bool:
        """Ask, unless the last question is still open, as it is for a process that hangs."""
        self.take_series(until=0)
        if self._is_answer_due:
            return False
        self._is_answer_due = True
        tell(self._questions, None)
        return True

    def take_series(self, until: float) -> None:
        with suppress(EOFError, OSError):
            if self._questions.poll(max(0, until - time.monotonic())):
                self.series, self._is_answer_due = self._questions.recv(), False

    def end(self) -> int:
        """Kill the process if it still runs, and give its status."""
        self.process.kill()
        self.take_series(until=0)
        self.reports.close()
        self._questions.close()
        return self.process.wait()


def tell(channel: Connection, message: object) -> None:
    with suppress(OSError):  # the process has died, which its other channel will show
        channel.send(message)
