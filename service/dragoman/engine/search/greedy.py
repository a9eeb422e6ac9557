"""A step of a batch in which every beam is 1. It gives what beam search would, in far fewer calls.

On a GPU, a step's arithmetic takes less time than beam search's bookkeeping. The native runner
has a greedy search of its own, in C.
"""

import numpy as np

from dragoman.engine.backend import Backend, Indices, StepInput
from dragoman.engine.graph.layout import SEATS
from dragoman.engine.search.row_placement import indices_of
from dragoman.engine.search.running_sentences import RunningSentences
from dragoman.engine.tasks import Hypothesis, length_penalty


def greedy_step(running: RunningSentences, backend: Backend, end_id: int) -> Indices:
    """Extend every sentence by its best token, and return those that have ended."""
    placement, length = running.placement, running.length
    rows, history = placement.rows[:, 0], placement.history
    by_row = rows.argsort()
    step = StepInput(
        tokens=history[rows, length][by_row],
        positions=length[by_row].astype(np.int32),
        seats=placement.slots[:, 0][by_row] * SEATS,
        slots=placement.live_slots,
        candidates=2,
        attention=running.traced > 0,
    )
    best = backend.step(step)
    tokens, log_probs = best.tokens[:, 0][rows], best.log_probs[:, 0][rows]
    running.note_step(best)
    ended = indices_of((tokens == end_id) | (length == running.max_length))

    if len(ended) and length[ended].min() == 1:  # a translation is never empty
        silent = (tokens == end_id) & (length == 1)
        tokens[silent] = best.tokens[rows[silent], 1]
        log_probs[silent] = best.log_probs[rows[silent], 1]
        ended = ended[~silent[ended]]
    running.log_probs[:, 0] += log_probs
    history[rows, length] = tokens
    if len(ended):
        _record(running, ended, end_id)
        copies = placement.release(ended, length)
        backend.copy_rows(copies)
        running.trace.note_moves(copies)
    return ended


def _record(running: RunningSentences, ended: Indices, end_id: int) -> None:
    placement, lengths = running.placement, running.length[ended]
    scores = running.log_probs[ended, 0] / length_penalty(lengths, running.alpha[ended])
    for index, length, score in zip(ended.tolist(), lengths.tolist(), scores.tolist(), strict=True):
        row = placement.rows.item(index, 0)
        tokens = placement.history[row, 1 : length + 1].tolist()
        finished = tokens[-1] == end_id
        hypothesis = Hypothesis(tuple(tokens[:-1] if finished else tokens), score, finished)
        running.record(index, row, hypothesis)
