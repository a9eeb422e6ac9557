"""What the pipeline asks of anything that translates sentences."""

import asyncio
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple, Protocol

from dragoman.text.core.requests import Candidate, Model


class Guidance(NamedTuple):
    """What a request tells a translator that follows instructions."""

    formal: bool | None = None
    context: str = ""
    instructions: tuple[str, ...] = ()
    examples: tuple[tuple[str, str], ...] = ()  # for one sentence: see `Decode`


class DecodingOptions(NamedTuple):
    """The options that shape a sentence's translation. They are part of the cache's key."""

    beam_size: int
    length_penalty: float
    hypotheses: int = 1  # how many candidates to return, at most beam_size
    # A translator that cannot do these three ignores them.
    required: tuple[str, ...] = ()  # phrases that each candidate must hold
    no_repeat_ngram: int = 0  # if not 0, no run of this many tokens is written twice
    attention: bool = False  # return each candidate's cross-attention
    guidance: Guidance | None = None


class Pending(NamedTuple):
    """A sentence that is being translated. Cancelling the future stops its work."""

    future: asyncio.Future[Any]
    candidates: Callable[[], list[Candidate]]  # best first; call it once the future is done

    @classmethod
    def answered(cls, candidates: list[Candidate]) -> "Pending":
        future = asyncio.get_running_loop().create_future()
        future.set_result(candidates)
        return cls(future, future.result)


class SentenceTranslator(Protocol):
    """One direction of one model."""

    @property
    def cache_key(self) -> Hashable:
        """Tells this model and direction from the cache's other users."""

    @property
    def model(self) -> Model:
        """The languages and vocabulary, as the text layer sees them."""

    @property
    def defaults(self) -> DecodingOptions: ...

    @property
    def max_beam_size(self) -> int: ...

    def translate(
        self, sentences: Sequence[str], options: DecodingOptions, *, bulk: bool
    ) -> list[Pending]:
        """Queue the sentences, on an event loop. Bulk work should give way to other work.

        A sentence gets no candidates if it is too long, or if a remote model is down.
        """
