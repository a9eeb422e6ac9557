import gc
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest

from dragoman.engine.engine import Engine
from dragoman.engine.onnx.onnx_backend import OnnxBackend
from dragoman.engine.scheduling import pool
from dragoman.engine.settings import EngineSettings
from dragoman.engine.tasks import SearchOptions
from dragoman.errors import EngineError, InputError
from dragoman.models.manifest import SearchDefaults
from tests.support.bundles import tiny_bundle
from tests.support.decoding import (
    SENTENCES,
    best_of,
    decode,
    first_handle,
    random_sentences,
    start_engine,
)
from tests.support.reference import ARCHITECTURES


@pytest.fixture
def bundle(tmp_path):
    return tiny_bundle(tmp_path / "tiny", search=SearchDefaults(extra_length=5))


def assert_independent_of_company(bundle, sentences, threads=2, kernels=True):
    """Down to the last bit of every score."""
    with start_engine(bundle, threads=threads, precision="int8", kernels=kernels) as engine:
        handle = first_handle(engine, bundle)
        alone = [decode(handle, [sentence])[0] for sentence in sentences]
        assert decode(handle, sentences) == alone

        with ThreadPoolExecutor(10) as clients:
            others = [
                clients.submit(handle.decode, sentences, SearchOptions(beam_size=1), bulk=True),
                clients.submit(decode, handle, sentences[:2], beam_size=7),
            ]
            assert list(clients.map(lambda one: decode(handle, [one])[0], sentences)) == alone
        assert all(future.result() for future in others)
        status = engine.status()
    assert (status.waiting, status.running, status.rows_in_use) == (0, 0, 0)


def test_in_int8_a_translation_is_the_same_alone_in_a_batch_and_under_load(t5_small):
    assert_independent_of_company(t5_small, [*map(t5_small.source_vocabulary.encode, SENTENCES)])


@pytest.mark.parametrize("name", ["paper", "marian", "flan", "odd-heads"])
@pytest.mark.parametrize("kernels", [True, False])
def test_that_holds_for_other_architectures_up_to_the_longest_segment(tmp_path, name, kernels):
    spec = {"heads": 1} | ARCHITECTURES[name]  # with few heads, threads are tempted to split one
    bundle = tiny_bundle(tmp_path / name, search=SearchDefaults(extra_length=2), **spec)
    sentences = [[7] * 127, *random_sentences(9, longest=40)]
    assert_independent_of_company(bundle, sentences, threads=4, kernels=kernels)


def test_the_approximations_leave_plain_sentences_and_names_as_they_are(t5_small):
    sentences = [t5_small.source_vocabulary.encode(SENTENCES[index]) for index in (1, 4, 5)]
    with start_engine(t5_small) as engine:
        assert engine.info.shortlist
        found = decode(first_handle(engine, t5_small), sentences)
    house, price, name = (t5_small.target_vocabulary.decode(each[0].tokens) for each in found)
    assert house == "Das Haus ist wunderbar."
    assert "Freitag" in price and "250" in price
    assert "Kowalczyk" in name


def test_an_output_is_at_most_its_source_plus_the_extra_length(bundle):
    sentences = random_sentences(10)
    results = best_of(bundle, sentences, precision="float32")
    excess = [len(r.tokens) - len(s) for r, s in zip(results, sentences, strict=True)]
    assert max(excess) == 5


@pytest.mark.parametrize("beam_size", [1, 4])
def test_the_shortest_cap_leaves_room_for_a_token_and_the_end_mark(tmp_path, beam_size):
    bundle = tiny_bundle(tmp_path / "tight", search=SearchDefaults(extra_length=0))
    with start_engine(bundle) as engine:
        handle = first_handle(engine, bundle)
        assert handle.longest_output(1) == 2
        assert decode(handle, [[5]], beam_size=beam_size)[0][0].tokens


def test_models_share_the_workers(bundle, tmp_path):
    other = tiny_bundle(tmp_path / "other", seed=1, heads=4, search=SearchDefaults(extra_length=5))
    sentences, bundles = random_sentences(6), [bundle, other]
    with (
        Engine(bundles, EngineSettings(device="cpu", threads=1)) as engine,
        ThreadPoolExecutor() as clients,
    ):
        results = clients.map(lambda b: decode(first_handle(engine, b), sentences), bundles)
        found = [[each[0] for each in group] for group in results]
    assert found == [best_of(each, sentences) for each in bundles]


@pytest.mark.parametrize(
    ("length", "options", "message"),
    [
        (128, {}, "128 tokens; 127 fit"),
        (3, {"beam_size": 0}, "beam_size"),
        (3, {"beam_size": 65}, "from 1 to 64"),
        (3, {"hypotheses": 5}, "hypotheses"),
        (3, {"length_penalty": float("nan")}, "length_penalty"),
    ],
)
def test_what_cannot_be_decoded_is_refused(bundle, length, options, message):
    with (
        start_engine(bundle, precision="float32") as engine,
        pytest.raises(InputError, match=message),
    ):
        decode(first_handle(engine, bundle), [[5] * length], **options)


def test_a_closed_engine_frees_its_memory_without_the_collector(bundle, monkeypatch):
    """The server freezes the collector once it has loaded, which may be just after a pull."""
    alive, admit = weakref.WeakSet(), OnnxBackend.admit

    def watched_admit(backend, *arguments):
        alive.update([backend, backend._sessions()])
        admit(backend, *arguments)

    monkeypatch.setattr(OnnxBackend, "admit", watched_admit)
    gc.disable()
    try:
        with start_engine(bundle, precision="float32") as engine:
            decode(first_handle(engine, bundle), [[5, 6]])
            assert alive
        del engine
        assert not alive
    finally:
        gc.enable()


def test_an_engine_that_only_fails_says_why_and_is_not_alive(bundle, monkeypatch, caplog):
    def broken(*_):
        raise RuntimeError("CUDA failure 700:\nan illegal memory access")

    with start_engine(bundle, precision="float32") as engine:
        handle = first_handle(engine, bundle)
        with monkeypatch.context() as patch:
            patch.setattr(OnnxBackend, "step", broken)
            for _ in range(pool.HOPELESS_FAILURES):
                assert engine.status().alive
                with pytest.raises(EngineError):
                    decode(handle, [[5]])
        assert not engine.status().alive
        decode(handle, [[5]])
        assert engine.status().alive
    assert caplog.messages[-1].endswith("CUDA failure 700: an illegal memory access")
