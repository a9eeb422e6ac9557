import asyncio
import threading

import pytest

from dragoman.common.threads import off_the_loop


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
