import asyncio
import gc
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import dragoman
from dragoman import DragomanError, Translator
from tests.support.bundles import parrot_bundle

PAIR = {"source": "en", "target": "de"}
HOUSE, HAUS = "The house is wonderful.", "Das Haus ist wunderbar."


@pytest.fixture(scope="module")
def translator(t5_small):
    with Translator(model=t5_small.path, device="cpu") as made:
        yield made


@pytest.fixture
def parrot(tmp_path):
    return parrot_bundle(tmp_path / "parrot").path


def test_the_public_names():
    assert set(dragoman.__all__) == {
        "DragomanError",
        "FileTranslation",
        "Segment",
        "TextWarning",
        "Translation",
        "Translator",
    }
    assert all(getattr(dragoman, name).__name__ == name for name in dragoman.__all__)


def test_a_string_gives_a_translation_and_a_list_a_list(translator):
    result = translator.translate(HOUSE, **PAIR)
    assert (result.text, result.model, result.warnings) == (HAUS, "google-t5/t5-small", ())
    assert [each.text for each in translator.translate([HOUSE, ""], **PAIR)] == [HAUS, ""]
    assert translator.translate([], **PAIR) == []


def test_options_reach_the_text_layer(translator):
    result = translator.translate(f"<p>{HOUSE}</p>", format="html", details=True, **PAIR)
    assert result.text == f"<p>{HAUS}</p>"
    assert [segment.source for segment in result.segments] == [HOUSE]


def test_both_calls_work_inside_a_running_loop(translator):
    async def scenario():
        return translator.translate(HOUSE, **PAIR), await translator.translate_async(HOUSE, **PAIR)

    assert [result.text for result in asyncio.run(scenario())] == [HAUS, HAUS]


def test_threads_may_share_it(translator):
    def translate(number):
        return translator.translate(f"I have {number} dogs.", **PAIR).text

    with ThreadPoolExecutor() as pool:
        texts = list(pool.map(translate, range(21, 25)))
    assert texts == [f"Ich habe {number} Hunde." for number in range(21, 25)]


@pytest.mark.parametrize(
    ("text", "changes", "complaint"),
    [
        (b"bytes", {}, "not bytes"),
        (None, {}, "not NoneType"),
        (["fine", 3], {}, "item 1 is int"),
        ("half \ud83d", {}, "lone surrogate at character 5"),
        (HOUSE, {"source": None}, "language codes"),
        (HOUSE, {"target": "xx"}, "en-de, en-fr, en-ro"),
        (HOUSE, {"model": "other"}, "unknown model"),
        (HOUSE, {"beam_size": "4"}, "beam_size"),
        (HOUSE, {"beams": 4}, "unknown option 'beams'"),
    ],
)
def test_a_mistake_is_named(translator, text, changes, complaint):
    with pytest.raises(DragomanError, match=complaint) as caught:
        translator.translate(text, **(PAIR | changes))
    assert isinstance(caught.value, ValueError)


@pytest.mark.parametrize(
    "arguments",
    [{"model": 3}, {"device": "tpu"}, {"precision": "int4"}, {"threads": 0}, {"cache_size": -1}],
)
def test_a_wrong_argument_is_named(arguments):
    with pytest.raises(DragomanError, match=next(iter(arguments))):
        Translator(**arguments)


def test_cancelling_the_async_call_cancels_the_work(translator, monkeypatch):
    started, cancelled = threading.Event(), threading.Event()

    async def hang(*_):
        started.set()
        try:
            await asyncio.Future()
        finally:
            cancelled.set()

    async def scenario():
        call = asyncio.create_task(translator.translate_async("Not in the cache.", **PAIR))
        await asyncio.to_thread(started.wait, 30)
        call.cancel()
        return await asyncio.to_thread(cancelled.wait, 30)

    monkeypatch.setattr("dragoman.translating.service.translate_texts", hang)
    assert asyncio.run(scenario())


def test_closing_fails_the_calls_in_progress_and_later_ones(parrot):
    translator = Translator(parrot, device="cpu", threads=1)

    async def scenario():
        texts = [f"The house number {number} is wonderful." for number in range(500)]
        call = asyncio.create_task(translator.translate_async(texts, **PAIR))
        await asyncio.sleep(0)
        translator.close()
        await call

    with pytest.raises(DragomanError):
        asyncio.run(scenario())
    with pytest.raises(DragomanError, match="closed"):
        translator.translate(HOUSE, **PAIR)
    translator.close()


def test_a_forgotten_translator_stops_its_threads(parrot):
    before = set(threading.enumerate())
    translator = Translator(parrot, device="cpu", threads=1)
    started = set(threading.enumerate()) - before
    del translator
    gc.collect()
    for thread in started:
        thread.join(timeout=30)
    assert started
    assert not any(thread.is_alive() for thread in started)
