"""Keeps the cross-attention of recent steps, and reads a finished hypothesis's path out of it."""

from collections import deque
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from dragoman.engine.backend import Copies


@dataclass
class _Step:
    attention: NDArray[np.float32]  # [rows, source tokens]
    # For each row of the next step that continues another row of this one: that other row.
    parents: dict[int, int] = field(default_factory=dict)


class AttentionTrace:
    def __init__(self) -> None:
        self._steps = deque[_Step]()  # the latest first

    def record(self, attention: NDArray[np.float32] | None, longest: int) -> None:
        """Add a step. No running hypothesis has more than `longest` tokens, this one's included."""
        if attention is None:
            self._steps.clear()
            return
        self._steps.appendleft(_Step(attention))
        while len(self._steps) > longest:
            self._steps.pop()

    def note_moves(self, copies: Copies) -> None:
        if self._steps:
            moves = zip(copies.targets.tolist(), copies.sources.tolist(), strict=True)
            self._steps[0].parents = dict(moves)

    def path(self, row: int, length: int) -> NDArray[np.float32]:
        """[length, source tokens]: the attention of each token of a row of the latest step."""
        rows = []
        for step, _ in zip(self._steps, range(length), strict=False):
            row = step.parents.get(row, row)
            rows.append(step.attention[row])
        return np.array(rows[::-1])
