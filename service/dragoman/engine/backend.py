"""The interface between the search and a model. Only a back end touches the caches."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from dragoman.engine.tasks import Source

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
    attention: bool = False  # whether any row wants its cross-attention


@dataclass(frozen=True)
class Candidates:
    """The best next tokens, best first: [rows, candidates]."""

    log_probs: NDArray[np.float32]
    tokens: NDArray[np.integer]
    # [rows, source length], if it was asked for. Later steps leave this array alone.
    attention: NDArray[np.float32] | None = None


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


class InspectableBackend(Backend, Protocol):
    """A back end on a CPU, which the calibration can look into."""

    def last_states(self, rows: int) -> NDArray[np.float32]:
        """Return what the latest step gave the output projection: [rows, d_model]."""

    def source_planes(self) -> NDArray[Any]:
        """Return keys and values of the sources: [planes, entries, heads, positions, size]."""

    def target_planes(self) -> NDArray[Any]:
        """Return the same for the rows."""
