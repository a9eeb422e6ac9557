"""What the pipeline asks of anything that translates sentences."""

from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from dragoman.text.core.requests import Attention, Candidate, Model


@dataclass(frozen=True, kw_only=True)
class Guidance:
    """What a request tells a translator that follows instructions."""

    formal: bool | None = None
    context: str = ""
    instructions: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class DecodingOptions:
    """The options that shape a sentence's translation. They are part of the cache's key."""

    beam_size: int
    length_penalty: float
    hypotheses: int = 1  # how many candidates to return, at most beam_size
    # These two steer the search. A translator that cannot do so ignores them.
    required: tuple[str, ...] = ()  # phrases that each candidate must hold
    no_repeat_ngram: int = 0  # if not 0, no run of this many tokens is written twice
    guidance: Guidance | None = None


class SentenceTranslator(Protocol):
    """One direction of one model. Its methods return at once, and may be called on any thread.

    Cancelling a future stops its work. Bulk work should give way to other work.
    """

    @property
    def model(self) -> Model:
        """The languages and vocabulary, as the text layer sees them."""

    @property
    def defaults(self) -> DecodingOptions: ...

    @property
    def max_beam_size(self) -> int: ...

    def translate(
        self, sentences: Sequence[str], options: DecodingOptions, *, bulk: bool
    ) -> list[Future[list[Candidate]]]:
        """Return each sentence's candidates, best first; none if a remote model is down."""


@runtime_checkable
class Aligner(Protocol):
    """A translator that can align words. Otherwise tags go by anchors and word order."""

    def align(self, sentence: str, candidate: Candidate, *, bulk: bool) -> Future[Attention]: ...
