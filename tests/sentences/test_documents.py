"""Batching, caching, cancelling and failing, between the text layer and a lane."""

import asyncio
from concurrent.futures import Future

import pytest

from dragoman.errors import EngineError, InputError
from dragoman.sentences.cache import SentenceCache
from dragoman.sentences.documents import DocumentTranslator
from dragoman.text.options import TextOptions
from tests.support.lanes import ScriptedLane, translate, translator_for, word_for_word


def run(translator, texts, **options):
    return [
        result.text for result in asyncio.run(translator.translate(texts, TextOptions(**options)))
    ]


class StalledLane(ScriptedLane):
    def submit(self, sentences, options, *, bulk=False):
        self.futures = [Future() for _ in sentences]
        return self.futures


@pytest.fixture
def lane(t5_small):
    return word_for_word(t5_small, {"cat": "dog"})


def test_a_request_is_submitted_in_one_call_and_comes_back_in_order(lane):
    texts = ["One cat. Two cat.", "", "Red cat"]
    assert run(translator_for(lane), texts) == ["One dog. Two dog.", "", "Red dog"]
    assert (lane.calls, lane.bulk) == ([["One cat.", "Two cat.", "Red cat"]], [False])


def test_a_large_request_is_bulk_and_reports_its_progress(lane):
    progress = []
    work = translator_for(lane).translate(
        ["A cat. " * 400], TextOptions(), lambda *p: progress.append(p)
    )
    assert asyncio.run(work)[0].text == "A dog. " * 400
    assert lane.bulk == [True]
    assert progress[0] == (0, 400) and progress[-1] == (400, 400)


def test_a_repeated_sentence_is_decoded_once_whatever_its_placeholders(lane):
    translator = translator_for(lane, cache_size=10)
    assert run(translator, ["A cat for {a}.", "A cat for %s."]) == [
        "A dog for {a}.",
        "A dog for %s.",
    ]
    assert run(translator, ["<p>A cat for $B.</p>"], format="html") == ["<p>A dog for $B.</p>"]
    assert lane.seen == ["A cat for X1."]


def test_with_the_cache_off_every_sentence_is_decoded(lane):
    translator = translator_for(lane)
    run(translator, ["A cat.", "A cat."])
    run(translator, ["A cat."])
    assert len(lane.seen) == 3


def test_the_cache_tells_settings_and_directions_apart(t5_small, lane):
    cache = SentenceCache(10)
    german, french = (
        DocumentTranslator(t5_small, direction, lane, cache)
        for direction in t5_small.manifest.directions[:2]
    )
    for options in ({}, {"beam_size": 2}, {"length_penalty": 1.0}, {"alternatives": 1}, {}):
        run(german, ["A cat."], **options)
    run(french, ["A cat."])
    assert (cache.misses, cache.hits, len(lane.seen)) == (5, 1, 5)


def test_the_cache_forgets_what_was_used_longest_ago():
    cache = SentenceCache(2)
    cache.put("a", [])
    cache.put("b", [])
    cache.get("a")
    cache.put("c", [])
    assert (cache.get("a"), cache.get("b"), len(cache)) == ([], None, 2)


@pytest.mark.parametrize("ending", ["cancelled", "failed"])
def test_no_work_outlives_its_request(t5_small, ending):
    lane = StalledLane(t5_small)

    async def scenario():
        task = asyncio.create_task(translator_for(lane).translate(["One. Two."], TextOptions()))
        await asyncio.sleep(0)
        if ending == "cancelled":
            task.cancel()
        else:
            lane.futures[0].set_exception(EngineError("broken"))
        with pytest.raises(asyncio.CancelledError if ending == "cancelled" else EngineError):
            await task

    asyncio.run(scenario())
    assert lane.futures[1].cancelled()


def test_a_beam_that_the_engine_cannot_hold_is_refused(lane):
    with pytest.raises(InputError, match="from 1 to 8"):
        translate(lane, "", beam_size=9)
