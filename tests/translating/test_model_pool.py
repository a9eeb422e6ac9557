"""Which models are loaded when, on an engine that has room for two."""

import asyncio
import shutil
from contextlib import AsyncExitStack, closing
from types import SimpleNamespace

import pytest

from dragoman.engine.settings import EngineSettings
from dragoman.errors import UnavailableError
from dragoman.models.bundle import open_bundle
from dragoman.text.options import TextOptions
from dragoman.translating.model_pool import ModelPool
from dragoman.translating.service import TranslationService
from tests.support.bundles import parrot_bundle, tiny_bundle

PATIENCE = 60  # seconds; only a hang takes this long


class SmallEngine:
    def __init__(self):
        self.loaded = []
        self.loads = []

    def fits(self, bundle):
        return len(self.loaded) < 2

    def load(self, bundle):
        assert self.fits(bundle)
        self.loaded.append(bundle.name)
        self.loads.append(bundle.name)

    def unload(self, bundle):
        self.loaded.remove(bundle.name)

    def handle(self, bundle, direction):
        assert bundle.name in self.loaded
        return SimpleNamespace(max_source_tokens=100, max_beam_size=4)


@pytest.fixture(scope="module")
def bundles(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bundles")
    return {name: tiny_bundle(folder / name, name=name) for name in "abc"}


@pytest.fixture
def engine(monkeypatch):
    monkeypatch.setattr("dragoman.translating.model_pool.release_free_memory", lambda **_: None)
    return SmallEngine()


def lend(pool, bundle):
    return pool.lend(bundle, bundle.manifest.directions[0])


async def use(pool, bundle):
    async with lend(pool, bundle):
        await asyncio.sleep(0)


def run(scenario):
    asyncio.run(asyncio.wait_for(scenario, PATIENCE))


@pytest.mark.parametrize(("pinned", "left"), [("", ["a", "c"]), ("b", ["b", "c"])])
def test_the_least_recently_used_goes_unless_it_is_pinned(engine, bundles, pinned, left):
    engine.loaded += pinned
    pool = ModelPool(engine, [bundles[name] for name in pinned])
    for name in "abac":
        run(use(pool, bundles[name]))
    assert engine.loaded == left


def test_many_first_users_cause_one_load(engine, bundles):
    pool = ModelPool(engine, [])

    async def scenario():
        await asyncio.gather(*(use(pool, bundles["a"]) for _ in range(20)))

    run(scenario())
    assert engine.loads == ["a"]


def test_a_model_in_use_stays_and_steady_traffic_starves_nobody(engine, bundles):
    pool = ModelPool(engine, [])

    async def scenario():
        async with lend(pool, bundles["b"]), AsyncExitStack() as holding_a:
            await holding_a.enter_async_context(lend(pool, bundles["a"]))
            await use(pool, bundles["b"])
            third = asyncio.create_task(use(pool, bundles["c"]))
            while pool._draining is None:
                await asyncio.sleep(0.001)
            latecomer = asyncio.create_task(use(pool, bundles["a"]))
            await asyncio.sleep(0.01)
            assert engine.loaded == ["b", "a"]
            assert not latecomer.done()
            await holding_a.aclose()
            await asyncio.gather(third, latecomer)

    run(scenario())
    assert engine.loads == ["b", "a", "c", "a"]


def test_a_caller_who_leaves_holds_no_room(engine, bundles):
    pool = ModelPool(engine, [])

    async def scenario():
        async with lend(pool, bundles["a"]), lend(pool, bundles["b"]):
            leaving = asyncio.create_task(use(pool, bundles["c"]))
            while pool._draining is None:
                await asyncio.sleep(0.001)
            leaving.cancel()
            await use(pool, bundles["a"])
        async with lend(pool, bundles["c"]), lend(pool, bundles["b"]):
            assert sorted(engine.loaded) == ["b", "c"]

    run(scenario())


def test_a_damaged_model_is_unavailable_and_costs_no_other_its_place(engine, bundles, tmp_path):
    damaged = tiny_bundle(tmp_path / "damaged", name="damaged")
    (damaged.path / "weights.safetensors").write_bytes(b"short")
    pool = ModelPool(engine, [])
    pool.preload(list(bundles.values()))
    with pytest.raises(UnavailableError, match=r"cannot load damaged.*cut short"):
        run(use(pool, damaged))
    assert engine.loaded == ["a", "b"]


@pytest.mark.parametrize("precision", ["int8", "float32"])
@pytest.mark.parametrize("change", ["replaced", "deleted"])
def test_a_loaded_model_needs_its_folder_no_more(tmp_path, precision, change):
    settings = EngineSettings(device="cpu", threads=1, precision=precision)

    def translate(service):
        options = TextOptions(details=True)
        work = service.translate(["Hello there."], source="en", target="de", options=options)
        return asyncio.run(work)

    folder = parrot_bundle(tmp_path / "model").path
    with (
        closing(TranslationService([open_bundle(folder)], settings)) as used_before,
        closing(TranslationService([open_bundle(folder)], settings)) as unused,
    ):
        expected = translate(used_before)
        shutil.rmtree(folder)
        if change == "replaced":
            tiny_bundle(folder, name="another")
        assert translate(unused) == expected
    assert expected[0].segments[0].alignment
