"""Two workers that share the GPU's thread, with the CPU in the GPU's place."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from dragoman.engine.engine import Engine
from dragoman.engine.graph.layout import SEATS
from dragoman.engine.onnx import model
from dragoman.engine.onnx.device_access import GpuAccess
from dragoman.engine.onnx.onnx_backend import OnnxBackend
from dragoman.engine.onnx.sessions import Sessions
from dragoman.engine.settings import EngineSettings
from dragoman.engine.tasks import SearchOptions
from dragoman.models.manifest import SearchDefaults
from tests.support.bundles import tiny_bundle
from tests.support.decoding import first_handle, random_sentences


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    path = tmp_path_factory.mktemp("access") / "tiny"
    return tiny_bundle(path, search=SearchDefaults(extra_length=5))


@pytest.fixture
def as_on_a_gpu(monkeypatch):
    """Call it to get one thread for graphs and fixed sizes. Gives the threads that then encode."""
    threads, run_encoder = set(), Sessions.run_encoder

    def watched(sessions, inputs):
        threads.add(threading.current_thread().name)
        return run_encoder(sessions, inputs)

    def backend(sessions, capacity, *, fixed_sizes, access):
        capacity = replace(capacity, rows=capacity.slots * SEATS)
        return OnnxBackend(sessions, capacity, fixed_sizes=True, access=GpuAccess())

    def switch():
        monkeypatch.setattr(model, "OnnxBackend", backend)
        monkeypatch.setattr(Sessions, "run_encoder", watched)
        return threads

    return switch


def translate(bundle, threads):
    """In int8, whose results do not depend on the batch, and with the back end that a GPU has."""
    settings = EngineSettings(device="cpu", threads=threads, precision="int8", kernels=False)
    sentences = random_sentences(80)

    async def all_at_once(handle):
        futures = handle.submit(sentences, SearchOptions(), bulk=True)
        futures += handle.submit(sentences, SearchOptions(beam_size=1))
        futures += handle.submit(sentences[:10], SearchOptions(beam_size=6, hypotheses=3))
        return await asyncio.gather(*futures)

    with Engine([bundle], settings) as engine:
        results = asyncio.run(all_at_once(first_handle(engine, bundle)))
        return results, engine.statistics()[bundle.name]


def test_overlapped_batches_give_the_results_of_the_plain_loop(bundle, as_on_a_gpu):
    plain, _ = translate(bundle, threads=1)
    encoding_threads = as_on_a_gpu()
    assert translate(bundle, threads=2)[0] == plain
    assert encoding_threads == {"dragoman-gpu"}


def test_an_encoder_run_that_is_put_off_is_still_reported(bundle, as_on_a_gpu):
    as_on_a_gpu()
    _, counted = translate(bundle, threads=1)
    lengths = [len(sentence) + 1 for sentence in random_sentences(80)]
    assert counted.source_tokens == 2 * sum(lengths) + sum(lengths[:10])
    assert counted.encoder_seconds.total > 0


@pytest.mark.parametrize("failing", ["preparation", "work"])
def test_an_error_reaches_only_the_worker_whose_order_failed(failing):
    def order(number):
        access = GpuAccess()
        access.prepare(lambda: 1 / (number % 2 or failing == "work"))
        try:
            return access.run(lambda: number // (number % 2 or failing == "preparation"))
        except ZeroDivisionError:
            return None

    with ThreadPoolExecutor(2) as workers:
        assert list(workers.map(order, range(200))) == [n if n % 2 else None for n in range(200)]
