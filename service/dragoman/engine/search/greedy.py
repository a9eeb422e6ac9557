"""A step of a batch in which every beam is 1. It gives what beam search would, in far fewer calls.

With a small model, a step's arithmetic takes less time than beam search's bookkeeping.
"""

import numpy as np

from dragoman.engine.backend import Backend, Candidates, Indices, StepInput
from dragoman.engine.jobs import Hypothesis
from dragoman.engine.search.row_placement import indices_of
from dragoman.engine.search.running_sentences import RunningSentences, length_penalty
from dragoman.graph.layout import SEATS


def greedy_steps(
    running: RunningSentences, backend: Backend, end_id: int, most_steps: int
) -> tuple[Indices, int]:
    """Extend every sentence by its best tokens. Returns those that have ended, and the steps."""
    placement, length = running.placement, running.length
    rows, history = placement.rows[:, 0], placement.history
    by_row = rows.argsort()
    if most_steps > 1:
        most_steps = min(most_steps, int((running.max_length - length).min()))
    step = StepInput(
        tokens=history[rows, length][by_row],
        positions=length[by_row].astype(np.int32),
        seats=placement.slots[:, 0][by_row] * SEATS,
        slots=placement.live_slots,
        candidates=2,
        most_steps=most_steps,
    )
    best = backend.step(step)
    steps = 1 if best.earlier is None else 1 + _catch_up(running, best.earlier, end_id)
    tokens, log_probs = best.tokens[:, 0][rows], best.log_probs[:, 0][rows]
    length += 1
    ended = indices_of((tokens == end_id) | (length == running.max_length))

    if len(ended) and length[ended].min() == 1:  # a translation is never empty
        silent = (tokens == end_id) & (length == 1) & (running.max_length > 1)
        tokens[silent] = best.tokens[rows[silent], 1]
        log_probs[silent] = best.log_probs[rows[silent], 1]
        ended = ended[~silent[ended]]
    running.log_probs[:, 0] += log_probs
    history[rows, length] = tokens
    if len(ended):
        _record(running, ended, end_id)
        backend.copy_rows(placement.release(ended, length))
    return ended, steps


def _catch_up(running: RunningSentences, earlier: Candidates, end_id: int) -> int:
    """Record the steps that the back end took by itself. The last step repeats any end in them."""
    rows, steps = running.placement.rows[:, :1], earlier.tokens.shape[1]
    positions = running.length[:, None] + np.arange(1, steps + 1)
    running.placement.history[rows, positions] = tokens = earlier.tokens[rows[:, 0]]
    running.length += (tokens != end_id).sum(axis=1)
    # Added one after another, as single steps would, so that a score is the same to its last bit.
    terms = np.concatenate([running.log_probs, earlier.log_probs[rows[:, 0]]], axis=1)
    running.log_probs[:, 0] = terms.cumsum(axis=1)[:, -1]
    return int(steps)


def _record(running: RunningSentences, ended: Indices, end_id: int) -> None:
    placement, lengths = running.placement, running.length[ended]
    scores = running.log_probs[ended, 0] / length_penalty(lengths, running.alpha[ended])
    for index, length, score in zip(ended.tolist(), lengths.tolist(), scores.tolist(), strict=True):
        tokens = placement.history[placement.rows[index, 0], 1 : length + 1].tolist()
        finished = tokens[-1] == end_id
        running.record(
            index, Hypothesis(tuple(tokens[:-1] if finished else tokens), score, finished)
        )
