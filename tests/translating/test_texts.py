"""Batching, caching, cancelling and failing, between the text layer and a handle."""

import asyncio

import pytest

from dragoman.errors import EngineError, InputError
from dragoman.text.core.requests import Candidate
from dragoman.text.options import TextOptions
from dragoman.translating.cache import SentenceCache
from dragoman.translating.translators.engine_translator import EngineTranslator
from dragoman.translating.translators.interface import DecodingOptions, Pending
from tests.support.handles import (
    ScriptedHandle,
    translate,
    translator_for,
    with_cache,
    word_for_word,
)


def run(translator, texts, **options):
    return [
        result.text for result in asyncio.run(translator.translate(texts, TextOptions(**options)))
    ]


class StalledHandle(ScriptedHandle):
    def submit(self, sentences, options, *, bulk=False):
        self.futures = [asyncio.Future() for _ in sentences]
        return self.futures


@pytest.fixture
def handle(t5_small):
    return word_for_word(t5_small, {"cat": "dog"})


def test_a_request_is_submitted_in_one_call_and_comes_back_in_order(handle):
    texts = ["One cat. Two cat.", "", "Red cat"]
    assert run(translator_for(handle), texts) == ["One dog. Two dog.", "", "Red dog"]
    assert (handle.calls, handle.bulk) == ([["One cat.", "Two cat.", "Red cat"]], [False])


def test_a_large_request_is_bulk_and_reports_its_progress(handle):
    progress = []
    work = translator_for(handle).translate(
        ["A cat. " * 400], TextOptions(), lambda *p: progress.append(p)
    )
    assert asyncio.run(work)[0].text == "A dog. " * 400
    assert set(handle.bulk) == {True}
    assert progress[0] < progress[-1] == (400, 400) and progress == sorted(progress)


def test_a_repeated_sentence_is_decoded_once_whatever_its_placeholders(handle):
    translator = translator_for(handle, cache_size=10)
    assert run(translator, ["A cat for {a}.", "A cat for %s."]) == [
        "A dog for {a}.",
        "A dog for %s.",
    ]
    assert run(translator, ["<p>A cat for $B.</p>"], format="html") == ["<p>A dog for $B.</p>"]
    assert handle.seen == ["A cat for X1."]


def test_with_the_cache_off_every_sentence_is_decoded(handle):
    translator = translator_for(handle)
    run(translator, ["A cat.", "A cat."])
    run(translator, ["A cat."])
    assert len(handle.seen) == 3


def test_the_cache_tells_settings_and_directions_apart(t5_small, handle):
    cache = SentenceCache(10)
    german, french = (
        with_cache(EngineTranslator(t5_small, direction, handle), cache)
        for direction in t5_small.manifest.directions[:2]
    )
    for options in ({}, {"beam_size": 2}, {"length_penalty": 1.0}, {"alternatives": 1}, {}):
        run(german, ["A cat."], **options)
    run(french, ["A cat."])
    assert (cache.misses, cache.hits, len(handle.seen)) == (5, 1, 5)


def test_the_cache_forgets_what_was_used_longest_ago():
    cache = SentenceCache(2)
    cache.keep_candidates("a", [])
    cache.keep_candidates("b", [])
    cache.candidates("a")
    cache.keep_candidates("c", [])
    assert (cache.candidates("a"), cache.candidates("b")) == ([], None)


@pytest.mark.parametrize("ending", ["cancelled", "failed"])
def test_no_work_outlives_its_request(t5_small, ending):
    handle = StalledHandle(t5_small)

    async def scenario():
        task = asyncio.create_task(translator_for(handle).translate(["One. Two."], TextOptions()))
        await asyncio.sleep(0)
        if ending == "cancelled":
            task.cancel()
        else:
            handle.futures[0].set_exception(EngineError("broken"))
        with pytest.raises(asyncio.CancelledError if ending == "cancelled" else EngineError):
            await task

    asyncio.run(scenario())
    assert handle.futures[1].cancelled()


class TextOnlyTranslator:
    """Has no token ids and no attention, like a model behind a URL."""

    defaults = DecodingOptions(beam_size=1, length_penalty=0.0)
    cache_key = None
    max_beam_size = 1

    def __init__(self, model):
        self.model = model

    def translate(self, sentences, options, *, bulk):
        return [
            Pending.answered([Candidate(s.replace("cat", "dog"), 0.0, True)]) for s in sentences
        ]


def test_tags_come_back_from_a_translator_that_cannot_align(t5_small, handle):
    model = EngineTranslator(t5_small, t5_small.manifest.directions[0], handle).model
    translator = with_cache(TextOnlyTranslator(model), SentenceCache(0))
    page = "<p>Our cat sleeps <b>all day</b>.</p>"
    assert run(translator, [page], format="html") == ["<p>Our dog sleeps <b>all day</b>.</p>"]


def test_a_beam_that_the_engine_cannot_hold_is_refused(handle):
    with pytest.raises(InputError, match="from 1 to 8"):
        translate(handle, "", beam_size=9)
