import asyncio
import threading
import time
from functools import partial

import pytest

from dragoman.common import turns
from dragoman.common.threads import off_the_loop
from dragoman.common.turns import checkpoint


def test_a_cancelled_caller_ends_only_when_its_thread_has():
    started, release = threading.Event(), threading.Event()

    async def cancel_midway():
        caller = asyncio.create_task(off_the_loop(lambda: (started.set(), release.wait(60))))
        await asyncio.to_thread(started.wait, 60)
        caller.cancel()
        for _ in range(10):
            await asyncio.sleep(0)
        ended_early = caller.done()
        release.set()
        with pytest.raises(asyncio.CancelledError):
            await caller
        return ended_early

    assert not asyncio.run(cancel_midway())


def test_results_and_errors_reach_the_caller():
    assert asyncio.run(off_the_loop(lambda: 7)) == 7
    with pytest.raises(ZeroDivisionError):
        asyncio.run(off_the_loop(lambda: 1 / 0))


def test_a_cancelled_caller_stops_its_work_at_the_next_checkpoint():
    started = threading.Event()

    def endless():
        started.set()
        while True:
            checkpoint()

    async def cancel_midway():
        caller = asyncio.create_task(off_the_loop(endless))
        await asyncio.to_thread(started.wait, 60)
        caller.cancel()
        with pytest.raises(asyncio.CancelledError):
            await caller

    asyncio.run(cancel_midway())


def test_long_work_takes_turns_and_leaves_room_for_short_work(monkeypatch):
    monkeypatch.setattr(turns, "_TURN_SECONDS", 0.0001)
    running, most_at_once, had_a_turn = [], [], set()

    def endless(name):
        give_up = time.thread_time() + 0.001  # use up the first turn, which is free
        while time.thread_time() < give_up:
            pass
        while True:
            checkpoint()
            had_a_turn.add(name)
            running.append(name)
            time.sleep(0.001)
            most_at_once.append(len(running))
            running.remove(name)

    async def beside_many():
        long = [asyncio.create_task(off_the_loop(partial(endless, name))) for name in range(40)]
        while len(had_a_turn) < len(long):
            assert await off_the_loop(lambda: 7) == 7
            await asyncio.sleep(0.01)
        for task in long:
            task.cancel()
        await asyncio.gather(*long, return_exceptions=True)

    asyncio.run(asyncio.wait_for(beside_many(), 60))
    assert max(most_at_once) == 1
