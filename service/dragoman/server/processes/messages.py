"""What the supervisor and a serving process tell each other. No request passes this way.

Each process has two channels. On one it is asked for its own series. On the other it reports how
its start went, and asks for the series of the whole.
"""

from dataclasses import dataclass

from dragoman.server.settings import ServerSettings


@dataclass(frozen=True)
class Setup:
    settings: ServerSettings
    count: int
    place: int
    # Descriptors that the process has inherited.
    listener: int
    shared_file: int
    reports: int


@dataclass(frozen=True)
class Loaded:
    fields: dict[str, object]  # for the log


@dataclass(frozen=True)
class Failed:
    error: Exception


@dataclass(frozen=True)
class SeriesWanted:
    pass
