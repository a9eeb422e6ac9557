"""What goes into the engine, and what comes out."""

import time
from collections.abc import Callable, Set
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from dragoman.graph.layout import SEATS

Result = TypeVar("Result")
Tokens = tuple[int, ...]


class Priority(Enum):
    INTERACTIVE = auto()  # someone is waiting for a sentence or two
    BULK = auto()  # a document: it gives way to interactive work, without starving


@dataclass(frozen=True, kw_only=True)
class SearchOptions:
    beam_size: int = 4
    length_penalty: float = 0.6  # alpha in ((5 + length) / 6) ** alpha
    hypotheses: int = 1  # how many results to return, at most beam_size
    # Phrases that each result must hold. Each comes as its spellings, of which any one will do.
    # They need a beam of about 4: some of it holds hypotheses that have not got to them yet.
    required: tuple[tuple[Tokens, ...], ...] = ()
    no_repeat_ngram: int = 0  # if not 0, no run of this many tokens is written twice
    # From what has been written to the tokens that may follow. The end mark is one of them.
    grammar: Callable[[Tokens], Set[int]] | None = None

    @property
    def steers(self) -> bool:
        return bool(self.required or self.no_repeat_ngram or self.grammar)


@dataclass(frozen=True)
class Hypothesis:
    tokens: tuple[int, ...]  # without the end mark
    score: float  # log-probability, divided by the length penalty
    finished: bool  # false if it ran into the length cap, so that it is probably incomplete


@dataclass(frozen=True)
class Source:
    """A sentence as the encoder reads it: with its prefix and end mark."""

    tokens: tuple[int, ...]


@dataclass(eq=False)
class Job:
    source: Source
    options: SearchOptions
    max_length: int  # of the output, with its end mark
    priority: Priority = Priority.INTERACTIVE
    future: Future[list[Hypothesis]] = field(default_factory=Future)
    submitted_at: float = field(default_factory=time.monotonic)
    rows: int = field(init=False)
    slots: int = field(init=False)

    def __post_init__(self) -> None:
        self.rows = self.options.beam_size
        # A beam wider than a slot's seats takes several slots, each with a copy of the source.
        self.slots = -(-self.rows // SEATS)


@dataclass(eq=False)
class AlignmentJob:
    source: Source
    target: tuple[int, ...]
    own_tokens: slice  # the part of the source that is neither prefix nor end mark
    priority: Priority = Priority.INTERACTIVE
    future: Future[NDArray[np.float32]] = field(default_factory=Future)


def settle(future: Future[Result], outcome: Result | Exception) -> None:
    """Futures stay pending while they are worked on, so a caller can cancel at any moment."""
    with suppress(InvalidStateError):
        if isinstance(outcome, Exception):
            future.set_exception(outcome)
        else:
            future.set_result(outcome)
