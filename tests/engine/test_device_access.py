"""Two workers that share the GPU's thread, with the CPU in the GPU's place."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from dragoman.engine.jobs import SearchOptions
from dragoman.engine.onnx import loading
from dragoman.engine.onnx.device_access import GpuAccess
from dragoman.model.manifest import SearchDefaults
from tests.support.bundles import tiny_bundle
from tests.support.decoding import first_handle, random_sentences, start_engine


def translate(bundle, threads):
    sentences = random_sentences(120)
    with start_engine(bundle, threads=threads, precision="int8") as engine:
        handle = first_handle(engine, bundle)
        futures = handle.submit(sentences, SearchOptions(), bulk=True)
        futures += handle.submit(sentences, SearchOptions(beam_size=1))
        return [future.result(60) for future in futures]


def test_overlapped_batches_give_the_results_of_the_plain_loop(tmp_path, monkeypatch):
    bundle = tiny_bundle(tmp_path / "tiny", search=SearchDefaults(extra_length=5))
    plain = translate(bundle, threads=1)
    monkeypatch.setattr(loading, "DeviceAccess", GpuAccess)
    assert translate(bundle, threads=2) == plain
    assert "dragoman-gpu" in [thread.name for thread in threading.enumerate()]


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
