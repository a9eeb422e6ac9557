"""What goes into the engine, and what comes out."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class SearchOptions:
    beam_size: int = 4
    length_penalty: float = 0.6  # alpha in ((5 + length) / 6) ** alpha
    hypotheses: int = 1  # how many results to return, at most beam_size


@dataclass(frozen=True)
class Hypothesis:
    tokens: tuple[int, ...]  # without the end mark
    score: float  # log-probability, divided by the length penalty
    finished: bool  # false if it ran into the length cap, so that it is probably incomplete
