"""All that the text layer knows of a model, and how it asks the model for work.

Translating a sentence is a generator: it yields requests and is sent their replies. So the code
reads top to bottom, knows no engine and no event loop, and its driver can batch many sentences.
"""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeAlias, TypeVar

if TYPE_CHECKING:  # `dragoman --help` comes through here
    import numpy as np
    from numpy.typing import NDArray

T = TypeVar("T")
Ranges: TypeAlias = "NDArray[np.int32]"  # [ranges, 2]: each one's start and end

UNKNOWN = "⁇"  # in a candidate, where the model wanted a character that its vocabulary lacks


class Lexicon(Protocol):
    """What a vocabulary reveals about its language."""

    @property
    def language(self) -> str: ...

    @property
    def has_byte_fallback(self) -> bool:
        """Whether what it does not spell can still be given to its model, byte by byte."""

    def spells(self, text: str) -> bool:
        """Whether the vocabulary has pieces for every character. Bytes do not count."""

    def likelihood(self, word: str) -> float:
        """Roughly the logarithm of how common the word is, in exactly this spelling."""

    def count_tokens(self, text: str) -> int: ...


@dataclass(frozen=True)
class Model:
    source: Lexicon
    target: Lexicon
    max_source_tokens: int
    # Whether it is known to fail on a sentence, which is then cut at a clause at once.
    fails_on: Callable[[str], bool] | None = None
    # Filled in as they are met: the characters that may be shown to it as they are.
    ordinary_characters: set[str] = field(default_factory=set, compare=False, repr=False)


class Attention(NamedTuple):
    """How much each target token looked at each source token."""

    source: Ranges  # of characters, one for each token
    target: Ranges
    weights: "NDArray[np.float32]"  # [target, source]; each row sums to 1


@dataclass(frozen=True, slots=True)
class Candidate:
    text: str
    score: float
    finished: bool  # false if it ran into the length cap
    attention: Attention | None = None  # if it was asked for, and the model has any to show


class Decode(NamedTuple):
    """Answered with a list of candidates, best first. It is empty if the text is too long."""

    text: str
    whole_beam: bool = False  # slower, as the search cannot stop once its best is certain
    required: tuple[str, ...] = ()  # phrases that each candidate must hold, given a wide beam
    no_repeat_ngram: int = 0  # if not 0, no run of this many tokens is written twice
    attention: bool = False
    examples: tuple[tuple[str, str], ...] = ()  # similar texts with their approved translations


Steps: TypeAlias = Generator[Sequence[Decode], Sequence[Any], T]


def together(tasks: Sequence[Steps[T]]) -> Steps[list[T]]:
    """Runs several tasks side by side, so that their requests share a batch."""
    if len(tasks) == 1:
        return [(yield from tasks[0])]
    results: dict[int, T] = {}
    replies: dict[int, Any] = dict.fromkeys(range(len(tasks)))
    while True:
        asked: dict[int, Sequence[Decode]] = {}
        for index, reply in replies.items():
            try:
                asked[index] = tasks[index].send(reply)
            except StopIteration as stop:
                results[index] = stop.value
        if not asked:
            return [results[index] for index in range(len(tasks))]
        answers = iter((yield [request for requests in asked.values() for request in requests]))
        replies = {index: [next(answers) for _ in requests] for index, requests in asked.items()}
