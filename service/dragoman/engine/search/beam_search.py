"""The beam search of "Attention Is All You Need", for many sentences at once.

A step is a few dozen array operations, however many sentences there are. Python loops run only over
what begins or ends. A beam is known by its flat index into tables of [sentence, place in the beam].
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dragoman.engine.backend import Backend, Candidates, Indices, StepInput
from dragoman.engine.search.greedy import greedy_step
from dragoman.engine.search.row_placement import NONE, Children, Placement, indices_of
from dragoman.engine.search.running_sentences import RunningSentences, Sentence
from dragoman.engine.search.steering import STEERED_CANDIDATES, Beam, rank_extensions
from dragoman.engine.tasks import Hypothesis, Task, length_penalty


@dataclass(frozen=True)
class _Ranking:
    """Each sentence's best extensions of its beams, best first: [sentence, rank]."""

    log_probs: NDArray[np.float32]  # of the whole hypothesis
    tokens: NDArray[np.integer]
    beams: Indices  # the beam that is extended


class BeamSearch:
    def __init__(self, backend: Backend, placement: Placement, end_id: int) -> None:
        self.placement = placement
        self._running = RunningSentences(placement)
        self._backend = backend
        self._end_id = end_id

    @property
    def sentences(self) -> list[Sentence]:
        return self._running.sentences

    def add(self, tasks: Sequence[Task]) -> None:
        sources = [task.source for task in tasks for _ in range(task.slots)]
        self._backend.admit(sources, self.placement.live_slots)
        self._running.add(tasks)

    def abandon_cancelled(self) -> None:
        self._running.abandon_cancelled()

    def step(self) -> list[Sentence]:
        """Extend every beam, and return the sentences that are done."""
        running = self._running
        if running.width == 1 and not running.steered:
            done = greedy_step(running, self._backend, self._end_id)
        else:
            done = self._beam_step()
        if not len(done):
            return []
        retired, slot_moves = running.retire(done)
        self._backend.move_slots(*slot_moves)
        return retired

    def _beam_step(self) -> Indices:
        running = self._running
        candidates = self._backend.step(self._step_input())
        ranking = self._rank(candidates)
        if running.steered:
            self._steer(ranking, candidates)
        running.note_step(candidates)
        self._record_endings(ranking)

        chosen = indices_of(self._survivors(ranking))
        sentences = chosen // ranking.tokens.shape[1]
        lengths = running.length.take(sentences)
        children = Children(
            sentences, ranking.beams.take(chosen), ranking.tokens.take(chosen), lengths
        )
        beams, copies = self.placement.follow(children)
        self._backend.copy_rows(copies)
        running.trace.note_moves(copies)
        running.log_probs.fill(-np.inf)
        running.log_probs.put(beams, ranking.log_probs.take(chosen))
        return indices_of(np.bincount(sentences, minlength=len(running.sentences)) == 0)

    def _step_input(self) -> StepInput:
        placement = self.placement
        sentence_of_row, seats = placement.locate_rows()
        positions = self._running.length.take(sentence_of_row)
        return StepInput(
            tokens=placement.history[np.arange(placement.live_rows), positions],
            positions=positions.astype(np.int32),
            seats=seats,
            slots=placement.live_slots,
            # One row may supply a whole beam, besides the end mark.
            candidates=max(
                self._running.width + 1, STEERED_CANDIDATES * bool(self._running.steered)
            ),
            attention=self._running.traced > 0,
        )

    def _rank(self, candidates: Candidates) -> _Ranking:
        """Keep each sentence's best extensions: twice the beam, as each beam ends at most once."""
        rows = self.placement.rows
        count, width = rows.shape
        per_row = min(candidates.tokens.shape[1], width + 1)
        # [sentence, place, candidate]
        totals = candidates.log_probs[:, :per_row].take(rows, axis=0)
        totals += self._running.log_probs[:, :, None]
        best = _best_first(totals.reshape(count, -1), 2 * width)
        tokens = candidates.tokens[:, :per_row].take(rows, axis=0).take(best)
        return _Ranking(totals.take(best), tokens, best // per_row)

    def _steer(self, ranking: _Ranking, candidates: Candidates) -> None:
        """Rank again for the sentences whose tasks steer their search."""
        for index, sentence in enumerate(self.sentences):
            if sentence.task.options.steers:
                beams = self._beams_of(index, candidates)
                ranked = rank_extensions(beams, sentence.task.options, self._end_id)
                ranking.log_probs[index] = -np.inf
                for rank, extension in enumerate(ranked[: ranking.tokens.shape[1]]):
                    ranking.log_probs[index, rank] = extension.log_prob
                    ranking.tokens[index, rank] = extension.token
                    ranking.beams[index, rank] = extension.beam

    def _beams_of(self, sentence: int, candidates: Candidates) -> list[Beam]:
        rows, length = self.placement.rows[sentence].tolist(), self._running.length[sentence]
        tokens = candidates.tokens[:, :STEERED_CANDIDATES]
        log_probs = candidates.log_probs[:, :STEERED_CANDIDATES]
        return [
            Beam(
                number=sentence * len(rows) + place,
                log_prob=float(self._running.log_probs[sentence, place]),
                history=tuple(self.placement.history[row, 1 : length + 1].tolist()),
                next_log_probs=dict(
                    zip(tokens[row].tolist(), log_probs[row].tolist(), strict=True)
                ),
            )
            for place, row in enumerate(rows)
            if row != NONE
        ]

    def _record_endings(self, ranking: _Ranking) -> None:
        """Record the hypotheses within the beam that have an end mark, or are at the cap."""
        running = self._running
        ends = ranking.tokens == self._end_id
        ends[running.length == 1] = False  # or silence could outscore a long sentence
        ends[running.length == running.max_length] = True
        endings = indices_of(ends)
        if not len(endings):
            return
        sentences, ranks = np.divmod(endings, ends.shape[1])
        lengths = running.length[sentences]
        scores = ranking.log_probs.take(endings) / length_penalty(lengths, running.alpha[sentences])
        kept = (ranks < running.beam[sentences]) & (scores > running.threshold[sentences])
        rows = self.placement.rows.take(ranking.beams.take(endings))

        columns = (sentences, scores, rows, lengths, ranking.tokens.take(endings))
        history, threshold = self.placement.history, running.threshold.item
        for sentence, score, row, length, last in zip(
            *[column[kept].tolist() for column in columns], strict=True
        ):
            if score > threshold(sentence):  # an ending of this step may have raised it
                tokens = history[row, 1:length].tolist()
                if last != self._end_id:
                    tokens.append(last)
                hypothesis = Hypothesis(tuple(tokens), score, last == self._end_id)
                running.record(sentence, row, hypothesis)

    def _survivors(self, ranking: _Ranking) -> NDArray[np.bool_]:
        """The best unfinished hypotheses, less those that can no longer reach the threshold.

        Log-probabilities only fall, so a hypothesis scores at most its present one under the most
        generous penalty still open to it. Dropping the hopeless therefore changes no result.
        """
        running = self._running
        best_length = np.where(running.alpha > 0, running.max_length, running.length)
        least = running.threshold * length_penalty(best_length, running.alpha)
        least[running.length == running.max_length] = np.inf
        unfinished = ranking.tokens != self._end_id
        within_beam = unfinished.cumsum(axis=1, dtype=np.int16) <= running.beam[:, None]
        hopeful = ranking.log_probs > least[:, None]
        survivors: NDArray[np.bool_] = unfinished & within_beam & hopeful
        return survivors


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
