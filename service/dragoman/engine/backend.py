"""The interface between the search and a model. Only a back end touches the caches."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from dragoman.engine.jobs import Source

Indices = NDArray[np.intp]


@dataclass(frozen=True)
class Capacity:
    rows: int  # beams
    slots: int  # source sentences
    encoder_tokens: int  # in one run of the encoder, which holds up everything else


@dataclass(frozen=True)
class StepInput:
    """The live rows, which are always the first of the cache. The same holds for slots."""

    tokens: NDArray[np.int32]  # [rows]: the last token of each beam
    positions: NDArray[np.int32]  # [rows]: where that token stands
    seats: Indices  # [rows]: slot * SEATS + the beam's seat in it
    slots: int
    candidates: int  # how many next tokens to return for each row
    # A back end may follow each row's best token for up to so many steps. After its end, a row
    # gives the end again, with a log-probability of 0. An end as a first token stops all rows.
    most_steps: int = 1


@dataclass(frozen=True)
class Candidates:
    """The best next tokens, best first: [rows, candidates]."""

    log_probs: NDArray[np.float32]
    tokens: NDArray[np.int64]
    earlier: "Candidates | None" = None  # [rows, steps]: the best of any steps before this last one


@dataclass(frozen=True)
class Copies:
    """Copy positions `starts[i]` up to `stops[i]` from entry `sources[i]` to entry `targets[i]`."""

    sources: Indices
    targets: Indices
    starts: Indices
    stops: Indices


class Backend(Protocol):
    encoder_seconds: float  # of its latest run

    def admit(self, sources: Sequence[Source], first_slot: int) -> None:
        """Encode the sources into consecutive slots. This may be put off until the next step."""

    def step(self, step: StepInput) -> Candidates:
        """Append each row's token to its history, and predict what follows."""

    def copy_rows(self, copies: Copies) -> None:
        """Copy parts of histories. No row is both a source and a target."""

    def move_slots(self, sources: Indices, targets: Indices) -> None:
        """Move whole sentences into slots that have come free."""
