"""One of several serving processes. The supervisor runs this module."""

import socket
import sys
import threading
from contextlib import suppress
from multiprocessing.connection import Connection

from prometheus_client import Metric

from dragoman.errors import DragomanError
from dragoman.server.gateway import Gateway
from dragoman.server.http.refusals import RefusalError
from dragoman.server.logs import configure_logs
from dragoman.server.peers import Peers, Phase
from dragoman.server.processes.messages import Failed, Loaded, SeriesWanted, Setup
from dragoman.server.running import Server, load_and_freeze, run_server


class _Supervisor:
    """Our end of the channel on which we speak first."""

    def __init__(self, channel: int) -> None:
        self._channel = Connection(channel)
        self._lock = threading.Lock()

    def tell(self, message: object) -> None:
        with self._lock, suppress(OSError):
            self._channel.send(message)

    def all_series(self) -> list[Metric]:
        try:
            with self._lock:
                self._channel.send(SeriesWanted())
                series: list[Metric] = self._channel.recv()
                return series
        except (EOFError, OSError):
            raise RefusalError(503, "the server is shutting down") from None


class _Member(Server):
    def __init__(self, gateway: Gateway, supervisor: _Supervisor) -> None:
        super().__init__(gateway, load_and_freeze)
        self._supervisor = supervisor
        gateway.metrics.gather = supervisor.all_series

    def answer(self, questions: Connection) -> None:
        """Send our series whenever they are asked for, and stop if the supervisor has gone."""
        with suppress(EOFError, OSError):
            while True:
                questions.send(self._gateway.metrics.own_series())
                questions.recv()
        self.stop()

    def announce(self, fields: dict[str, object]) -> None:
        self._supervisor.tell(Loaded(fields))

    def should_accept(self) -> bool:
        """Leave new connections to the others, or waiting, while we would fail them."""
        gateway, peers = self._gateway, self._gateway.peers
        if peers.phase != Phase.SERVING:
            return True  # to say why nobody is served
        if not gateway.is_open:
            return False
        return not (self.is_unwell and any(peers.accepting[place] for place in peers.others()))

    def keep_watch(self) -> None:
        if (phase := self._gateway.peers.phase) >= Phase.DRAINING:
            self.stop(at_once=phase == Phase.ABANDONING)
        self._gateway.usage.write_behind()  # another process may have created the database
        if phase == Phase.LOADING:  # for as long as the others take
            self._gateway.peers.report_engine(alive=True, stalled_seconds=0)
        super().keep_watch()


def main(questions: Connection) -> int:
    setup: Setup = questions.recv()
    supervisor = _Supervisor(setup.reports)
    configure_logs(setup.settings.log_level)
    try:
        peers = Peers(setup.count, setup.place, setup.shared_file)
        server = _Member(Gateway(setup.settings, peers), supervisor)
        threading.Thread(target=server.answer, args=[questions], name="series", daemon=True).start()
        run_server(server, socket.socket(fileno=setup.listener))
    except (DragomanError, OSError) as error:
        supervisor.tell(Failed(error))
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(Connection(int(sys.argv[1]))))
