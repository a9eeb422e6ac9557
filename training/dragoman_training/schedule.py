"""The learning rate (section 5.3 of the paper), and the limits that end a run."""

import math
import time

from dragoman_training.data.corpus import Corpus
from dragoman_training.settings import Recipe


def learning_rate(recipe: Recipe, step: int, spent: float) -> float:
    """The rate of a step, counted from 1, that starts with `spent` of the run's budget used.

    With the default peak, "inverse_sqrt" is the paper's
    d_model^-0.5 * min(step^-0.5, step * warmup^-1.5).
    """
    warmup = max(recipe.warmup_steps, 1)
    rise = min(step / warmup, 1.0)
    fall = 1 - spent if recipe.schedule == "linear" else min((warmup / step) ** 0.5, 1.0)
    return float(recipe.peak_learning_rate * rise * fall)


def last_step(corpus: Corpus, recipe: Recipe) -> int:
    if recipe.max_epochs is None:
        return recipe.max_steps
    tokens = max(corpus.source.tokens, corpus.target.tokens)
    return min(recipe.max_steps, math.ceil(recipe.max_epochs * tokens / recipe.batch_tokens))


class Budget:
    """A run ends at its last step or at its deadline, whichever comes first."""

    # A step that starts at the deadline, after a long preparation, should still learn something.
    _NEARLY_ALL = 0.999

    def __init__(self, max_steps: int, max_minutes: float | None) -> None:
        self.max_steps = max_steps
        self.max_seconds = float("inf") if max_minutes is None else max_minutes * 60
        self._started = time.monotonic()

    def resume(self, seconds: float) -> None:
        """Go on with an interrupted run's clock, or with a new one if it reached its deadline."""
        if seconds < self.max_seconds:
            self._started -= seconds

    def seconds(self) -> float:
        return time.monotonic() - self._started

    def spent(self, steps: int, seconds: float) -> float:
        """The share of the budget that is used, for the schedule."""
        return max(steps / self.max_steps, min(seconds / self.max_seconds, self._NEARLY_ALL))

    def is_over(self, steps: int, seconds: float) -> bool:
        return steps >= self.max_steps or seconds >= self.max_seconds
