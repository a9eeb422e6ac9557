"""A projection's weights, as floats or as the int8 values that a bundle stores."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from dragoman.models.weights import Weights, step_name

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Projection:
    weight: NDArray[Any]  # [outputs, inputs]
    bias: Floats | None = None
    steps: Floats | None = None  # [outputs]: what 1 stands for, if the weight is int8

    @classmethod
    def of(cls, weights: Weights, matrix: str, bias: Floats | None) -> Self:
        weight, step = weights[matrix], weights.get(step_name(matrix))
        return cls(weight, bias, None if step is None else step.repeat(len(weight)))

    @classmethod
    def joined(cls, parts: Sequence["Projection"]) -> Self:
        """One projection whose outputs are those of all the parts."""
        steps = [part.steps for part in parts if part.steps is not None]
        all_int8 = len(steps) == len(parts)
        has_bias = any(part.bias is not None for part in parts)
        return cls(
            np.concatenate([part.weight if all_int8 else part.floats for part in parts]),
            np.concatenate([part.bias_or_zeros for part in parts]) if has_bias else None,
            np.concatenate(steps) if all_int8 else None,
        )

    @property
    def floats(self) -> Floats:
        return self.weight if self.steps is None else self.weight * self.steps[:, None]

    @property
    def bias_or_zeros(self) -> Floats:
        return np.zeros(len(self.weight), np.float32) if self.bias is None else self.bias

    def with_outputs(self, change: Callable[[NDArray[Any]], NDArray[Any]]) -> Self:
        """The projection with its outputs picked or padded, by a function of the first axis."""
        bias, steps = (None if part is None else change(part) for part in (self.bias, self.steps))
        return type(self)(change(self.weight), bias, steps)
