"""The scheduler and its workers, turn by turn, on a clock that a step advances by its rows."""

import asyncio
from types import SimpleNamespace

import pytest

from dragoman.engine.scheduling import worker as worker_module
from dragoman.engine.scheduling.scheduler import Scheduler
from dragoman.engine.scheduling.worker import Replica, Worker
from dragoman.engine.tasks import SentenceFuture
from dragoman.errors import EngineError
from tests.support.scripted import endless_model, scripted_batch, task


class Rig:
    def __init__(self, workers=1, least_share=1):
        self.loop = asyncio.new_event_loop()
        self.scheduler = Scheduler(workers, least_share)
        self.scheduler.open_model(0)
        self.backends, self.workers = [], []
        for number in range(workers):
            pairs = [scripted_batch(rows, endless_model) for rows in (32, 8)]
            self.backends += [backend for _, backend in pairs]
            replica = Replica(0, pairs[0][0], pairs[1][0])
            self.workers.append(Worker(number, self.scheduler))
            self.workers[-1].add(replica)

    def clock(self):
        return sum(sum(backend.steps) for backend in self.backends)

    def submit(self, count, bulk=False, **options):
        tasks = [task(index, bulk=bulk, **options) for index in range(count)]
        for each in tasks:
            each.future = SentenceFuture(loop=self.loop)
        self.scheduler.submit(0, tasks)
        return [each.future for each in tasks]

    def turns(self, count):
        for _ in range(count):
            for worker in self.workers:
                worker.take_turn()
        self.loop.run_until_complete(asyncio.sleep(0))  # which settles the futures

    def finish(self, futures):
        for _ in range(5000):
            if all(future.done() for future in futures):
                return
            self.turns(1)
        raise AssertionError("the work never finished")

    def assert_idle(self):
        assert self.scheduler.running() == self.scheduler.waiting() == 0
        for worker in self.workers:
            assert not worker.take_turn()
            assert all(batch.room == batch.capacity for batch in worker.batches)


@pytest.fixture
def make_rig(monkeypatch):
    rigs = []

    def make(**options):
        rigs.append(rig := Rig(**options))
        monkeypatch.setattr(worker_module, "time", SimpleNamespace(monotonic=rig.clock))
        return rig

    yield make
    for rig in rigs:
        rig.loop.close()


def test_a_sentence_joins_a_running_batch_and_leaves_before_the_others(make_rig):
    rig = make_rig()
    long = rig.submit(3, max_length=30)
    rig.turns(5)
    (short,) = rig.submit(1, max_length=3, beam_size=2)
    rig.turns(3)
    assert short.done() and not any(future.done() for future in long)
    assert rig.backends[0].steps[4:] == [12, 13, 14, 14]


def test_workers_share_a_request_evenly(make_rig):
    rig = make_rig(workers=2)
    rig.submit(6)
    rig.turns(1)
    assert [sum(map(len, worker.batches)) for worker in rig.workers] == [3, 3]


@pytest.mark.parametrize(("sentences", "shares"), [(4, [4, 0]), (6, [4, 2]), (12, [6, 6])])
def test_workers_on_one_device_do_not_split_a_small_batch(make_rig, sentences, shares):
    rig = make_rig(workers=2, least_share=4)
    rig.submit(sentences)
    rig.turns(1)
    assert [sum(map(len, worker.batches)) for worker in rig.workers] == shares


def test_a_lone_sentence_is_not_slowed_by_a_document(make_rig):
    rig = make_rig()
    rig.submit(100, bulk=True, max_length=30)
    rig.turns(10)
    started = rig.clock()
    rig.finish(rig.submit(1, max_length=30))
    assert rig.clock() - started < 2 * 30 * 4  # within the document's batch, it would be 30 * 32


def test_a_flood_of_sentences_does_not_starve_a_document(make_rig):
    rig = make_rig()
    flood = rig.submit(400, max_length=5)
    rig.turns(1)
    rig.finish(rig.submit(10, bulk=True, max_length=5))
    assert sum(future.done() for future in flood) < 200


def test_a_beam_too_wide_for_the_express_batch_gets_past_a_document(make_rig):
    rig = make_rig()
    document = rig.submit(100, bulk=True)
    rig.turns(3)
    rig.finish(rig.submit(1, beam_size=21))
    assert sum(future.done() for future in document) < 30


def test_cancelled_work_stops_within_a_step_and_leaks_nothing(make_rig):
    rig = make_rig()
    futures = rig.submit(50, max_length=30)
    rig.turns(3)
    for future in futures:
        assert future.cancel()
    rig.turns(1)
    rig.assert_idle()


@pytest.mark.parametrize("broken", ["admit", "step", "copy_rows"])
def test_an_error_fails_only_its_own_batch(make_rig, monkeypatch, broken):
    rig = make_rig()
    futures = rig.submit(20)
    with monkeypatch.context() as patch:
        patch.setattr(rig.backends[0], broken, lambda *_: 1 / 0)
        rig.turns(1)
    rig.finish(futures)
    errors = [future.exception() for future in futures if future.exception()]
    assert len(errors) == 8 and all(isinstance(error, EngineError) for error in errors)
    rig.assert_idle()


def test_closing_answers_everything_that_waits_or_runs(make_rig):
    rig = make_rig()
    futures = rig.submit(20)
    rig.turns(1)
    rig.scheduler.close()
    rig.workers[0].run()
    rig.turns(0)
    assert all(isinstance(future.exception(), EngineError) for future in futures)
    with pytest.raises(EngineError, match="stopped"):
        rig.submit(1)
