"""Models come and go while the engine decodes."""

import asyncio
import gc
import weakref
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from dragoman.engine.engine import Engine
from dragoman.engine.machine.planning import MB, make_plan
from dragoman.engine.native.model import NativeModel
from dragoman.engine.onnx.sessions import Sessions
from dragoman.engine.settings import EngineSettings
from dragoman.engine.tasks import SearchOptions
from dragoman.errors import EngineError
from dragoman.models.manifest import SearchDefaults
from tests.support.bundles import tiny_bundle
from tests.support.decoding import best_of, first_handle, random_sentences

CPU = EngineSettings(device="cpu", threads=2)
SENTENCES = random_sentences(40)


@pytest.fixture(scope="module")
def bundles(tmp_path_factory):
    folder, search = tmp_path_factory.mktemp("loading"), SearchDefaults(extra_length=5)
    return [tiny_bundle(folder / f"m{seed}", search=search, seed=seed) for seed in (1, 2)]


def best(engine, bundle):
    results = first_handle(engine, bundle).decode(SENTENCES, SearchOptions(), bulk=True)
    return [each[0] for each in results]


def test_one_model_decodes_undisturbed_while_another_comes_and_goes(bundles):
    staying, passing = bundles
    with Engine([], CPU) as engine, ThreadPoolExecutor(1) as client:
        engine.load(staying)
        undisturbed = client.submit(best, engine, staying)
        for _ in range(2):
            engine.load(passing)
            found = best(engine, passing)
            engine.unload(passing)
        assert found == best_of(passing, SENTENCES)
        assert undisturbed.result() == best_of(staying, SENTENCES)


@pytest.mark.parametrize("kernels", [True, False])
def test_unloading_answers_all_its_work_and_frees_its_graphs(bundles, kernels):
    def live_graphs():
        kinds = (Sessions, NativeModel)
        return [weakref.ref(each) for each in gc.get_objects() if type(each) in kinds]

    async def unload_meanwhile(handle):
        futures = handle.submit(SENTENCES * 50, SearchOptions())
        engine.unload(bundles[0])
        await asyncio.wait(futures, timeout=60)
        assert any(isinstance(future.exception(), EngineError) for future in futures)
        assert all(future.done() for future in futures)
        with pytest.raises(EngineError, match="unloaded"):
            handle.submit(SENTENCES, SearchOptions())

    before = live_graphs()
    with Engine(bundles[:1], replace(CPU, kernels=kernels)) as engine:
        loaded = [each for each in live_graphs() if each not in before]
        asyncio.run(unload_meanwhile(first_handle(engine, bundles[0])))
        status = engine.status()
        assert (status.alive, status.waiting, status.running) == (True, 0, 0)
        gc.collect()
        assert loaded and not any(each() for each in loaded)


def test_a_model_fits_only_in_the_memory_that_is_left(bundles):
    one = make_plan([bundles[0].manifest], CPU, "cpu", "int8").total_bytes
    settings = EngineSettings(device="cpu", threads=2, memory_mb=int(1.5 * one / MB))
    with Engine(bundles[:1], settings) as engine:
        assert not engine.fits(bundles[1])
        engine.unload(bundles[0])
        assert engine.fits(bundles[1])
