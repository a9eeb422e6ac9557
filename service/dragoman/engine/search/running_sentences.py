"""The sentences that a search is working on, as tables with one line for each."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from dragoman.engine.backend import Candidates, Indices
from dragoman.engine.search.attention_trace import AttentionTrace
from dragoman.engine.search.row_placement import Placement, append_rows
from dragoman.engine.tasks import Hypothesis, Task


@dataclass
class Sentence:
    task: Task
    results: list[Hypothesis] = field(default_factory=list)  # best first


class RunningSentences:
    def __init__(self, placement: Placement) -> None:
        self.placement = placement
        self.sentences: list[Sentence] = []
        self.steered = 0  # how many of them
        self.traced = 0  # how many want their attention
        self.trace = AttentionTrace()
        self.beam = np.empty(0, np.intp)
        self.length = np.empty(0, np.intp)  # tokens generated so far
        self.max_length = np.empty(0, np.intp)
        self.alpha = np.empty(0, np.float64)
        self.threshold = np.empty(0, np.float64)  # the score to beat, to be among the results
        self.log_probs = np.empty((0, 1), np.float32)  # [sentence, place]; -inf if no beam is there

    @property
    def width(self) -> int:
        """The widest beam."""
        return self.log_probs.shape[1]

    def add(self, tasks: Sequence[Task]) -> None:
        beams = [task.rows for task in tasks]
        width = max(self.width, *beams)
        self.placement.add(np.array([task.slots for task in tasks]), width)
        log_probs = np.full((len(tasks), width), -np.inf, np.float32)
        log_probs[:, 0] = 0
        self.log_probs = append_rows(self.log_probs, log_probs, -np.inf)
        self.beam = np.concatenate([self.beam, beams])
        self.length = np.concatenate([self.length, np.zeros(len(tasks), np.intp)])
        self.max_length = np.concatenate([self.max_length, [task.max_length for task in tasks]])
        self.alpha = np.concatenate([self.alpha, [task.options.length_penalty for task in tasks]])
        self.threshold = np.concatenate([self.threshold, np.full(len(tasks), -np.inf)])
        self.sentences += map(Sentence, tasks)
        self.steered += sum(task.options.steers for task in tasks)
        self.traced += sum(task.options.attention for task in tasks)

    def abandon_cancelled(self) -> None:
        """End cancelled sentences at their next step, by a threshold that nothing can beat."""
        cancelled = np.array([each.task.future.cancelled() for each in self.sentences], bool)
        self.threshold[cancelled] = np.inf
        self.max_length[cancelled] = self.length[cancelled] + 1

    def note_step(self, candidates: Candidates) -> None:
        """Count the token that a step has just added to every sentence."""
        self.length += 1
        self.trace.record(candidates.attention, int(self.length.max()) if self.traced else 0)

    def record(self, index: int, row: int, hypothesis: Hypothesis) -> None:
        """Add a hypothesis that ends in a row to the sentence's results, if it is good enough."""
        if not hypothesis.score > self.threshold.item(index):
            return
        task, results = self.sentences[index].task, self.sentences[index].results
        options = task.options
        if options.attention:
            path = self.trace.path(row, self.length.item(index))
            hypothesis.attention = task.source.own_shares(path[: len(hypothesis.tokens)])
        results.append(hypothesis)
        if len(results) > 1:
            results.sort(key=lambda result: -result.score)
            del results[options.hypotheses :]
        if options.beam_size == 1:  # greedy search stops at its first end mark
            self.threshold[index] = np.inf
        elif len(results) == options.hypotheses:
            self.threshold[index] = results[-1].score

    def retire(self, done: Indices) -> tuple[list[Sentence], tuple[Indices, Indices]]:
        """Take out sentences whose rows are gone already. Also says which slots must move."""
        retired = [self.sentences.pop(index) for index in reversed(done.tolist())]
        if self.steered:
            self.steered -= sum(sentence.task.options.steers for sentence in retired)
        if self.traced:
            self.traced -= sum(sentence.task.options.attention for sentence in retired)
        stays = np.ones(len(self.beam), bool)
        stays[done] = False
        alive = stays.nonzero()[0]
        self.beam, self.length = self.beam[alive], self.length[alive]
        self.max_length, self.alpha = self.max_length[alive], self.alpha[alive]
        self.threshold = self.threshold[alive]
        width = int(self.beam.max(initial=1)) if self.width > 1 else 1
        self.log_probs = self.log_probs[:, :width].take(alive, axis=0)
        return retired, self.placement.keep(alive, width)
