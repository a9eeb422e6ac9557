"""How results get from the engine's threads to the event loop that waits for them."""

import asyncio
from collections import defaultdict
from collections.abc import Coroutine, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

from dragoman.engine.tasks import Hypothesis, SentenceFuture

T = TypeVar("T")
Outcome = list[Hypothesis] | Exception


def settle(outcomes: Sequence[tuple[SentenceFuture, Outcome]]) -> None:
    """Give futures their outcomes, from any thread. Each event loop is woken at most once."""
    by_loop = defaultdict(list)
    for each in outcomes:
        by_loop[each[0].get_loop()].append(each)
    for loop, own in by_loop.items():
        if loop is asyncio._get_running_loop():
            _settle_on_own_loop(own)
        else:
            with suppress(RuntimeError):  # the loop has closed, so nobody waits
                loop.call_soon_threadsafe(_settle_on_own_loop, own)


def _settle_on_own_loop(outcomes: Sequence[tuple[SentenceFuture, Outcome]]) -> None:
    for future, outcome in outcomes:
        if future.cancelled():
            continue
        if isinstance(outcome, Exception):
            future.set_exception(outcome)
            future.exception()  # a request raises the first of many, and asyncio would log the rest
        else:
            future.set_result(outcome)


def run_blocking(work: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine for a caller that is not async, even in a notebook, whose loop is running."""
    if asyncio._get_running_loop() is None:
        return asyncio.run(work)
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, work).result()
