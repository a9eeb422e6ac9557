"""What the first process and a translating process tell each other."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from dragoman.engine.monitoring import Telemetry
from dragoman.engine.settings import EngineSettings
from dragoman.text.options import TextOptions
from dragoman.text.results import DocumentTranslation


@dataclass(frozen=True, kw_only=True)
class Setup:
    pinned: Sequence[Path]
    preloaded: Sequence[Path]
    settings: EngineSettings
    cache_size: int
    start_telemetry: Callable[[], Telemetry]


class Translate(NamedTuple):
    call: int
    bundle: Path
    revision: int  # changes when the folder holds another model
    direction: int
    texts: Sequence[str]
    options: TextOptions
    glossary_slot: int | None  # of a compiled glossary, which is then not among the options
    wants_progress: bool


class KeepGlossary(NamedTuple):
    slot: int
    entries: Mapping[str, str]


class Cancel(NamedTuple):
    call: int


class Progressed(NamedTuple):
    call: int
    done: int
    total: int


class Finished(NamedTuple):
    call: int
    outcome: list[DocumentTranslation] | Exception
