"""The beam search of "Attention Is All You Need", for many sentences at once.

A step is a few dozen array operations, however many sentences there are. Python loops run only over
what begins or ends. A beam is known by its flat index into tables of [sentence, place in the beam].
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from dragoman.engine.backend import Backend, Candidates, Indices, StepInput
from dragoman.engine.jobs import Hypothesis, Job
from dragoman.engine.search.row_placement import Children, Placement, append_rows

_STATE = np.dtype(
    [
        ("beam", np.intp),
        ("alpha", np.float64),
        ("length", np.intp),  # tokens generated so far
        ("max_length", np.intp),
        ("threshold", np.float64),  # the score that a hypothesis must beat to be among the results
    ]
)


def length_penalty(length: Indices, alpha: NDArray[np.float64]) -> NDArray[np.float64]:
    return ((5 + length) / 6) ** alpha


@dataclass
class Sentence:
    job: Job
    results: list[Hypothesis] = field(default_factory=list)  # best first


@dataclass(frozen=True)
class _Ranking:
    """Each sentence's best extensions of its beams, best first: [sentence, rank]."""

    log_probs: NDArray[np.float32]  # of the whole hypothesis
    tokens: NDArray[np.int64]
    beams: Indices  # the beam that is extended


class BeamSearch:
    def __init__(self, backend: Backend, placement: Placement, end_id: int) -> None:
        self.sentences: list[Sentence] = []
        self.placement = placement
        self._backend = backend
        self._end_id = end_id
        self._state = np.empty(0, _STATE)
        self._log_probs = np.empty(
            (0, 1), np.float32
        )  # [sentence, place]; -inf if no beam is there

    def add(self, jobs: Sequence[Job]) -> None:
        sources = [job.source for job in jobs for _ in range(job.slots)]
        self._backend.admit(sources, self.placement.live_slots)

        width = max(self._log_probs.shape[1], *(job.rows for job in jobs))
        self.placement.add(np.array([job.slots for job in jobs]), width)
        log_probs = np.full((len(jobs), width), -np.inf, np.float32)
        log_probs[:, 0] = 0
        self._log_probs = append_rows(self._log_probs, log_probs, -np.inf)
        states = [
            (job.rows, job.options.length_penalty, 0, job.max_length, -np.inf) for job in jobs
        ]
        self._state = np.concatenate([self._state, np.array(states, _STATE)], dtype=_STATE)
        self.sentences += map(Sentence, jobs)

    def abandon_cancelled(self) -> None:
        """With a threshold that nothing can beat, a sentence ends at its next step."""
        cancelled = [sentence.job.future.cancelled() for sentence in self.sentences]
        self._state["threshold"][np.array(cancelled, bool)] = np.inf

    def step(self) -> list[Sentence]:
        """Extend every beam by one token, and return the sentences that are done."""
        ranking = self._rank(self._backend.step(self._step_input()))
        self._state["length"] += 1
        self._record_endings(ranking)

        chosen = np.flatnonzero(self._survivors(ranking))
        sentences = chosen // ranking.tokens.shape[1]
        lengths = self._state["length"].take(sentences)
        children = Children(
            sentences, ranking.beams.take(chosen), ranking.tokens.take(chosen), lengths
        )
        beams, copies = self.placement.follow(children)
        self._backend.copy_rows(copies)
        self._log_probs.fill(-np.inf)
        self._log_probs.put(beams, ranking.log_probs.take(chosen))
        return self._retire(np.bincount(sentences, minlength=len(self.sentences)))

    def _step_input(self) -> StepInput:
        placement = self.placement
        sentence_of_row, seats = placement.locate_rows()
        positions = self._state["length"].take(sentence_of_row)
        return StepInput(
            tokens=placement.history[np.arange(placement.live_rows), positions],
            positions=positions.astype(np.int32),
            seats=seats,
            slots=placement.live_slots,
            # One row may supply a whole beam, besides the end mark.
            candidates=self._log_probs.shape[1] + 1,
        )

    def _rank(self, candidates: Candidates) -> _Ranking:
        """Twice the beam is enough: at most one extension of each beam is an end mark."""
        rows = self.placement.rows
        count, width = rows.shape
        per_row = candidates.tokens.shape[1]
        totals = candidates.log_probs.take(rows, axis=0)  # [sentence, place, candidate]
        totals += self._log_probs[:, :, None]
        best = _best_first(totals.reshape(count, -1), 2 * width)
        tokens = candidates.tokens.take(rows, axis=0).take(best)
        return _Ranking(totals.take(best), tokens, best // per_row)

    def _record_endings(self, ranking: _Ranking) -> None:
        """A hypothesis ends if it is within the beam, and is an end mark or at the cap."""
        state = self._state
        ends = ranking.tokens == self._end_id
        ends[state["length"] == 1] = False  # or silence could outscore a long sentence
        ends[state["length"] == state["max_length"]] = True
        endings = np.flatnonzero(ends)
        sentences, ranks = np.divmod(endings, ends.shape[1])
        ending = state.take(sentences)
        scores = ranking.log_probs.take(endings) / length_penalty(ending["length"], ending["alpha"])
        kept = (ranks < ending["beam"]) & (scores > ending["threshold"])
        rows = self.placement.rows.take(ranking.beams.take(endings))

        thresholds, history = state["threshold"], self.placement.history
        columns = (sentences, scores, rows, ending["length"], ranking.tokens.take(endings))
        for sentence, score, row, length, last in zip(
            *(c[kept].tolist() for c in columns), strict=True
        ):
            if score > thresholds[sentence]:  # a better ending in this same step may have raised it
                finished = last == self._end_id
                tokens = history[row, 1:length].tolist() + ([] if finished else [last])
                self._record(sentence, Hypothesis(tuple(tokens), score, finished))

    def _record(self, index: int, hypothesis: Hypothesis) -> None:
        options, results = self.sentences[index].job.options, self.sentences[index].results
        results.append(hypothesis)
        results.sort(key=lambda result: -result.score)
        del results[options.hypotheses :]
        if options.beam_size == 1:  # greedy search stops at its first end mark
            self._state["threshold"][index] = np.inf
        elif len(results) == options.hypotheses:
            self._state["threshold"][index] = results[-1].score

    def _survivors(self, ranking: _Ranking) -> NDArray[np.bool_]:
        """The best unfinished hypotheses, less those that can no longer reach the threshold.

        Log-probabilities only fall, so a hypothesis scores at most its present one under the most
        generous penalty still open to it. Dropping the hopeless therefore changes no result.
        """
        state = self._state
        best_length = np.where(state["alpha"] > 0, state["max_length"], state["length"])
        least = state["threshold"] * length_penalty(best_length, state["alpha"])
        least[state["length"] == state["max_length"]] = np.inf
        unfinished = ranking.tokens != self._end_id
        within_beam = unfinished.cumsum(axis=1, dtype=np.int16) <= state["beam"][:, None]
        hopeful = ranking.log_probs > least[:, None]
        survivors: NDArray[np.bool_] = unfinished & within_beam & hopeful
        return survivors

    def _retire(self, beams_left: Indices) -> list[Sentence]:
        done = [
            self.sentences.pop(index) for index in np.flatnonzero(beams_left == 0)[::-1].tolist()
        ]
        if done:
            alive = np.flatnonzero(beams_left)
            self._state = self._state.take(alive)
            width = int(self._state["beam"].max(initial=1))
            self._log_probs = self._log_probs[:, :width].take(alive, axis=0)
            self._backend.move_slots(*self.placement.keep(alive, width))
        return done


def _best_first(log_probs: NDArray[np.float32], count: int) -> Indices:
    """The flat indices of each row's largest values. Ties keep their order, whatever the width.

    The bits of a non-negative float sort as the float does. With the index appended to them,
    NumPy's vectorised sort does the work of its much slower stable one.
    """
    keys = np.abs(log_probs).view(np.int32).astype(np.int64)
    keys <<= 32
    keys |= np.arange(keys.size).reshape(keys.shape)
    keys.sort(axis=1)
    return keys[:, :count] & 0xFFFF_FFFF
