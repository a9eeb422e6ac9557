"""Runs Locust as a library, and keeps the outcome of every request."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from locust import User
from locust.env import Environment

from benchmarks.server_process import ServerProcess


@dataclass(frozen=True)
class Reply:
    name: str
    status: int  # 0 if there was no reply
    fault: str | None
    sent: float  # by time.monotonic()
    answered: float

    @property
    def seconds(self) -> float:
        return self.answered - self.sent


@contextmanager
def traffic(server: ServerProcess, users: dict[type[User], int]) -> Iterator[list[Reply]]:
    """Runs so many users of each kind during the block, and yields the growing list of outcomes."""
    counted = [type(kind.__name__, (kind,), {"fixed_count": n}) for kind, n in users.items()]
    environment = Environment(user_classes=counted, host=server.url)
    outcomes: list[Reply] = []

    @environment.events.request.add_listener  # type: ignore[untyped-decorator]
    def record(
        name: str, response: Any, response_time: float, exception: object, **_: object
    ) -> None:
        now, fault = time.monotonic(), str(exception) if exception else None
        outcomes.append(Reply(name, response.status_code, fault, now - response_time / 1000, now))

    @environment.events.user_error.add_listener  # type: ignore[untyped-decorator]
    def record_crash(exception: Exception, **_: object) -> None:
        now = time.monotonic()
        outcomes.append(Reply("user", 0, repr(exception), now, now))

    runner = environment.create_local_runner()
    runner.start(sum(users.values()), spawn_rate=sum(users.values()))
    try:
        yield outcomes
    finally:
        runner.quit()
