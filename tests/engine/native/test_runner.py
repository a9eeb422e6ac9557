"""The runner's threads: greedy search in C, fairness, cancelling, and models that come and go."""

import asyncio
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from dragoman.engine.engine import Engine
from dragoman.engine.graph.lexical_shortlist import ALWAYS_ALLOWED, commonest_tokens
from dragoman.engine.machine import hardware
from dragoman.engine.machine.planning import layout_for
from dragoman.engine.settings import EngineSettings
from dragoman.engine.tasks import SearchOptions
from dragoman.errors import EngineError
from dragoman.models.importers.firefox import import_firefox
from dragoman.models.manifest import SearchDefaults
from tests.support.bundles import byte_fallback_sentencepiece, tiny_bundle
from tests.support.decoding import SENTENCES, first_handle, random_sentences, start_engine
from tests.support.firefox import real_firefox_bundle, write_firefox_model
from tests.support.reference import ARCHITECTURES

pytestmark = pytest.mark.skipif(not hardware.instruction_sets(), reason="no kernels for this CPU")

GREEDY = SearchOptions(beam_size=1)
# A ban that nothing meets sends a sentence to the search in Python.
GREEDY_IN_PYTHON = SearchOptions(beam_size=1, no_repeat_ngram=999, attention=True)


@pytest.fixture(scope="module")
def firefox():
    bundle = real_firefox_bundle()
    with start_engine(bundle, threads=2) as engine:
        yield engine, first_handle(engine, bundle), bundle.source_vocabulary.encode


def assert_idle(engine):
    status = engine.status()
    assert (status.waiting, status.running, status.stalled_seconds) == (0, 0, 0)


def assert_searches_agree(handle, sentences):
    in_c = handle.decode(sentences, SearchOptions(beam_size=1, attention=True))
    for (ours,), (theirs,) in zip(in_c, handle.decode(sentences, GREEDY_IN_PYTHON), strict=True):
        assert (ours.tokens, ours.finished) == (theirs.tokens, theirs.finished)
        assert ours.score == pytest.approx(theirs.score, rel=1e-6)
        assert np.array_equal(ours.attention, theirs.attention)


def test_greedy_search_in_c_equals_the_search_in_python(firefox):
    _, handle, encode = firefox
    assert_searches_agree(handle, [*map(encode, [*SENTENCES, "", "Yes.", "la " * 40])])


@pytest.mark.parametrize("name", ["paper", "flan", "paced"])
def test_so_it_does_with_self_attention_and_at_the_length_cap(tmp_path, name):
    bundle = tiny_bundle(tmp_path, search=SearchDefaults(extra_length=3), **ARCHITECTURES[name])
    with start_engine(bundle) as engine:
        assert_searches_agree(first_handle(engine, bundle), random_sentences(70))


def test_a_sentence_is_the_same_alone_in_a_batch_and_on_several_event_loops(firefox):
    engine, handle, encode = firefox
    sentences = [*map(encode, SENTENCES)]
    alone = [handle.decode([each], GREEDY)[0] for each in sentences]
    assert handle.decode(sentences * 30, GREEDY, bulk=True) == alone * 30
    with ThreadPoolExecutor(4) as clients:
        assert all(x == alone for x in clients.map(handle.decode, [sentences] * 12, [GREEDY] * 12))
    assert_idle(engine)


def test_attention_points_at_the_word_that_is_translated(firefox):
    _, handle, encode = firefox
    source = encode("the red house")
    for beam_size in (1, 4):
        ((best,),) = handle.decode([source], SearchOptions(beam_size=beam_size, attention=True))
        assert real_firefox_bundle().target_vocabulary.decode(best.tokens) == "a casa vermelha"
        assert best.attention.argmax(axis=1).tolist() == [0, 2, 1]


def test_a_sentence_may_do_without_the_shortlist(firefox):
    _, handle, encode = firefox
    bundle, sentences = real_firefox_bundle(), [*map(encode, SENTENCES)]
    with start_engine(bundle, shortlist=False) as engine:
        expected = first_handle(engine, bundle).decode(sentences, GREEDY)
    found = handle.decode(sentences, SearchOptions(beam_size=1, shortlist=False))
    assert [each.tokens for (each,) in found] == [each.tokens for (each,) in expected]
    scores = [[each.score for (each,) in results] for results in (found, expected)]
    assert scores[0] == pytest.approx(scores[1], abs=1e-3)
    assert scores[0] != [each.score for (each,) in handle.decode(sentences, GREEDY)]


def test_the_shortlist_invents_no_word_in_a_fragment(firefox):
    _, handle, encode = firefox
    texts = ["The farmer", "Promised", "Contraception medication be", 'Show as "old']
    sources = list(map(encode, [*texts, "cannot stat newly created file"]))
    listed, whole = (
        [each.tokens for (each,) in handle.decode(sources, options)]
        for options in (GREEDY, SearchOptions(beam_size=1, shortlist=False))
    )
    assert listed == whole


def test_the_pieces_always_allowed_are_not_a_vocabularys_bytes(tmp_path):
    bundle = tiny_bundle(tmp_path / "bundle", vocabulary=byte_fallback_sentencepiece())
    allowed = np.uint16([[700, 701, 5], [701, 6, 6]])
    ranked = commonest_tokens(bundle, allowed).tolist()
    assert ranked[0] == bundle.spec.end_id
    assert bundle.target_vocabulary.byte_values.keys().isdisjoint(ranked[:ALWAYS_ALLOWED])
    assert ranked[ALWAYS_ALLOWED:][:2] == [701, 700]


@pytest.mark.parametrize("split", [False, True])
def test_split_vocabularies_do_without_the_shortlist(tmp_path, split):
    folder = write_firefox_model(tmp_path / "ende", split=split)
    bundle = import_firefox(folder, tmp_path / "bundle", name="fox")
    assert layout_for(bundle.manifest, EngineSettings(), "int8").lexical_shortlist is not split


@pytest.mark.parametrize("bulk", [False, True])
def test_a_later_request_does_not_wait_for_the_whole_of_a_document(firefox, bulk):
    _, handle, encode = firefox

    async def done_meanwhile():
        document = handle.submit([encode(SENTENCES[-1])] * 5000, GREEDY, bulk=True)
        await handle.submit([encode("Hello.")], GREEDY, bulk=bulk)[0]
        return sum(not future.cancel() for future in document)

    assert asyncio.run(done_meanwhile()) < 2500


def test_a_flood_of_sentences_does_not_starve_a_document(firefox):
    _, handle, encode = firefox

    async def done_meanwhile():
        flood = [handle.submit([encode(SENTENCES[-1])], GREEDY)[0] for _ in range(5000)]
        await asyncio.gather(*handle.submit([encode("Hello.")] * 5, GREEDY, bulk=True))
        return sum(not future.cancel() for future in flood)

    assert asyncio.run(done_meanwhile()) < 2500


def test_cancelled_sentences_are_not_decoded_and_leave_nothing():
    bundle = real_firefox_bundle()
    sentence = bundle.source_vocabulary.encode(SENTENCES[-1])

    async def cancel_all_but_one(handle):
        *others, kept = handle.submit([sentence] * 5000, GREEDY, bulk=True)
        await others[0]
        for future in others:
            future.cancel()
        return await kept

    with start_engine(bundle) as engine:
        handle = first_handle(engine, bundle)
        assert [asyncio.run(cancel_all_but_one(handle))] == handle.decode([sentence], GREEDY)
        assert_idle(engine)
        assert engine.statistics()[bundle.name].finished < 2500


def test_the_work_is_counted_and_stays_counted_after_unloading(tmp_path):
    bundle, sentences = tiny_bundle(tmp_path), random_sentences(20)
    with start_engine(bundle) as engine:
        handle = first_handle(engine, bundle)
        results = handle.decode(sentences, GREEDY) + handle.decode(sentences, SearchOptions())
        engine.unload(bundle)
        counted = engine.statistics()[bundle.name]
    assert counted.finished == counted.wait_seconds.buckets()[-1][1] == 40
    assert counted.source_tokens == 2 * sum(len(each) + 1 for each in sentences)
    assert counted.target_tokens == sum(len(each[0].tokens) for each in results)


@pytest.mark.parametrize(("ending", "cause"), [("unload", "unloaded"), ("close", "stopped")])
def test_all_work_is_answered_when_its_model_goes(tmp_path, ending, cause):
    bundle = tiny_bundle(tmp_path)
    engine = Engine([bundle], EngineSettings(device="cpu", threads=2))
    handle = first_handle(engine, bundle)

    async def interrupted():
        futures = handle.submit(random_sentences(20_000), GREEDY)
        engine.unload(bundle) if ending == "unload" else engine.close()
        return await asyncio.wait_for(asyncio.gather(*futures, return_exceptions=True), 60)

    assert cause in str(asyncio.run(interrupted())[-1])
    with pytest.raises(EngineError, match=cause):
        handle.decode([[5]], GREEDY)
    assert_idle(engine)
    engine.close()


def test_a_token_outside_the_vocabulary_fails_its_request_and_no_later_one(tmp_path):
    bundle = tiny_bundle(tmp_path)
    with start_engine(bundle) as engine:
        handle = first_handle(engine, bundle)
        with pytest.raises(EngineError, match="decoding failed"):
            handle.decode([[10**6]], GREEDY)
        assert handle.decode([[5]], GREEDY)[0][0].tokens


def test_serving_on_the_runner_loads_no_onnx_runtime(tmp_path):
    script = f"""
import sys
from dragoman import Translator
with Translator({str(tiny_bundle(tmp_path).path)!r}, device="cpu") as translator:
    translator.translate("A house.", source="en", target="de")
print(*sorted({{"onnx", "onnxruntime"}} & sys.modules.keys()))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "\n"
