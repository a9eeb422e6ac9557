"""A back end with no model behind it, for testing the search and the scheduler."""

from functools import cache

import numpy as np

from dragoman.engine.backend import Candidates, Capacity
from dragoman.engine.graph.layout import SEATS, Layout
from dragoman.engine.scheduling.batch import Batch
from dragoman.engine.tasks import Priority, SearchOptions, Source, Task
from tests.support.bundles import END_ID, tiny_spec
from tests.support.reference import log_softmax

LAYOUT = Layout(spec=tiny_spec(), precision="float32", source_length=32, target_length=40)
WORDS = [token for token in range(5) if token != END_ID]


@cache
def toy_model(source, prefix):
    """Log-probabilities of five tokens, fixed at random for each source and prefix."""
    generator = np.random.default_rng([len(source), *source, *prefix])
    return log_softmax(2 * generator.standard_normal(5)).astype(np.float32)


def endless_model(source, prefix):
    """Never ends, so that a task's `max_length` is the number of its steps."""
    return np.where(np.arange(5) == END_ID, -np.inf, toy_model(source, prefix[-1:]))


class ScriptedBackend:
    """Its caches hold token ids, and it predicts from them alone: a wrong copy changes a result."""

    def __init__(self, capacity, model=toy_model):
        self.model = model
        self.rows = np.full((capacity.rows, LAYOUT.target_length), 99)
        self.slots = [None] * capacity.slots
        self.steps = []  # the number of rows in each
        self.copied = 0
        self.encoder_seconds = 0.0

    def admit(self, sources, first_slot):
        for slot, source in enumerate(sources, start=first_slot):
            self.slots[slot] = source.tokens

    def step(self, step):
        assert len(set(step.seats)) == len(step.tokens) and step.seats.max() < step.slots * SEATS
        self.steps.append(len(step.tokens))
        scores = []
        for row, (position, seat) in enumerate(zip(step.positions, step.seats, strict=True)):
            self.rows[row, position] = step.tokens[row]
            prefix = tuple(self.rows[row, 1 : position + 1].tolist())
            scores.append(self.model(self.slots[seat // SEATS], prefix))
        scores = np.array(scores, np.float32)
        tokens = np.argsort(-scores, axis=1, kind="stable")[:, : step.candidates]
        return Candidates(np.take_along_axis(scores, tokens, axis=1), tokens)

    def copy_rows(self, copies):
        assert not set(copies.sources) & set(copies.targets)
        for source, target, start, stop in zip(*vars(copies).values(), strict=True):
            self.rows[target, start:stop] = self.rows[source, start:stop]
            self.copied += stop - start

    def move_slots(self, sources, targets):
        for source, target in zip(sources, targets, strict=True):
            self.slots[target], self.slots[source] = self.slots[source], None


def scripted_batch(rows, model=toy_model):
    capacity = Capacity(rows=rows, slots=rows, encoder_tokens=1000)
    backend = ScriptedBackend(capacity, model)
    return Batch("scripted", backend, LAYOUT, capacity), backend


def task(*source, max_length=8, bulk=False, **options):
    priority = Priority.BULK if bulk else Priority.INTERACTIVE
    return Task(Source(source), SearchOptions(**options), max_length, priority)


def search(one_task, model=toy_model):
    batch, backend = scripted_batch(one_task.rows, model)
    batch.admit([one_task])
    while not (done := batch.step()):
        pass
    return done[0][1], backend


def score(source, tokens, alpha):
    log_prob = sum(toy_model(source, tokens[:i])[token] for i, token in enumerate(tokens))
    return log_prob / ((5 + len(tokens)) / 6) ** alpha
