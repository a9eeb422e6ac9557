"""What goes into the engine, and what comes out."""

import asyncio
import time
from collections.abc import Callable, Set
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dragoman.engine.graph.layout import SEATS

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
    attention: bool = False  # return each hypothesis's cross-attention
    shortlist: bool = True  # use the model's lexical shortlist, if it has one

    @property
    def steers(self) -> bool:
        return bool(self.required or self.no_repeat_ngram or self.grammar)


def length_penalty(length: Any, alpha: Any) -> Any:
    """Return the paper's divisor of a log-probability, for numbers or for arrays."""
    return ((5 + length) / 6) ** alpha


@dataclass(slots=True)
class Hypothesis:
    tokens: tuple[int, ...]  # without the end mark
    score: float  # log-probability, divided by the length penalty
    finished: bool  # false if it ran into the length cap, so that it is probably incomplete
    # [tokens, source tokens]: how each token's attention was shared, if that was asked for
    attention: NDArray[np.float32] | None = field(default=None, compare=False)


class SentenceFuture(asyncio.Future[list[Hypothesis]]):
    """A sentence's results. Cancelling it stops the work, even in the middle of decoding."""

    on_cancel: Callable[["SentenceFuture"], None] | None = None  # set by whoever has queued it
    address = 0  # of the sentence, in the native runner

    def cancel(self, msg: Any = None) -> bool:
        if (is_cancelled := super().cancel(msg)) and self.on_cancel:
            self.on_cancel(self)
        return is_cancelled


@dataclass(slots=True)
class Source:
    """A sentence as the encoder reads it: with its prefix and end mark."""

    tokens: tuple[int, ...]
    prefix_length: int = 0
    shortlist: bool = True

    def own_shares(self, attention: NDArray[np.float32]) -> NDArray[np.float32]:
        """Share each row of attention among the tokens that are neither prefix nor end mark."""
        own = attention[:, self.prefix_length : len(self.tokens) - 1] + np.float32(1e-30)
        own /= own.sum(axis=1, keepdims=True)
        return own


@dataclass(eq=False, slots=True)
class Task:
    """One sentence to decode."""

    source: Source
    options: SearchOptions
    max_length: int  # of the output, with its end mark; at least 2
    priority: Priority = Priority.INTERACTIVE
    future: SentenceFuture = field(init=False, repr=False)  # it gets one as it is submitted
    submitted_at: float = field(default_factory=time.monotonic)
    rows: int = field(init=False)
    slots: int = field(init=False)

    def __post_init__(self) -> None:
        self.rows = self.options.beam_size
        # A beam wider than a slot's seats takes several slots, each with a copy of the source.
        self.slots = -(-self.rows // SEATS)
