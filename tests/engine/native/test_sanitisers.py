"""The whole runner at work, under the address and the thread sanitiser."""

import os
import shutil
import subprocess
import sys

import pytest

from dragoman.engine.machine import hardware
from dragoman.engine.native import library
from dragoman.models.importers.firefox import import_firefox
from dragoman.models.manifest import SearchDefaults
from tests.support.bundles import tiny_bundle
from tests.support.decoding import start_engine
from tests.support.firefox import write_firefox_model
from tests.support.reference import ARCHITECTURES

WORKOUT = """
import asyncio, random, sys
from pathlib import Path
from dragoman.engine.engine import Engine
from dragoman.engine.tasks import SearchOptions
from dragoman.engine.native import bindings
from dragoman.engine.settings import EngineSettings
from dragoman.models.bundle import open_bundle

bindings.library_path = lambda _: sys.argv[1]
bundles = [open_bundle(Path(path)) for path in sys.argv[2:]]
chance = random.Random(0)

def submit(engine, bundle, count, longest=30):
    sentences = [[chance.randrange(3, 150)] * chance.randint(0, longest) for _ in range(count)]
    options = SearchOptions(
        beam_size=chance.choice([1, 1, 1, 3]),
        attention=chance.random() < 0.5,
        shortlist=chance.random() < 0.8,
    )
    handle = engine.handle(bundle, bundle.manifest.directions[0])
    return handle.submit(sentences, options, bulk=chance.random() < 0.5)

async def search(engine):
    handle = engine.handle(bundles[0], bundles[0].manifest.directions[0])
    await asyncio.wait(handle.submit([[5, 6]] * 32, SearchOptions(beam_size=3)))

async def main(engine):
    for bundle in bundles * 4:  # alone, so that idle threads help
        await submit(engine, bundle, 1, longest=127)[0]
    for bundle in bundles:
        futures = [f for each in bundles * 2 for f in submit(engine, each, chance.randint(1, 40))]
        await asyncio.wait(futures, return_when=asyncio.FIRST_COMPLETED)
        for future in chance.sample(futures, len(futures) // 3):
            future.cancel()
        engine.status()
        await asyncio.to_thread(engine.unload, bundle)
        await asyncio.to_thread(engine.load, bundle)
        await asyncio.wait(futures)
    submit(engine, bundles[0], 100)  # which closing drops

with Engine(bundles, EngineSettings(device="cpu", threads=4)) as engine:
    asyncio.run(main(engine))

# Threads that have run a program end, and later ones take over or free their stacks.
for _ in range(2):
    with Engine(bundles[:1], EngineSettings(device="cpu", threads=8)) as engine:
        asyncio.run(search(engine))
print("done")
"""


@pytest.fixture(scope="module")
def bundles(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sanitised")
    short = SearchDefaults(extra_length=2)
    bundles = [
        import_firefox(write_firefox_model(folder / "ende"), folder / "fox", name="fox"),
        tiny_bundle(folder / "flan", search=short, **ARCHITECTURES["flan"]),
    ]
    for bundle in bundles:
        start_engine(bundle).close()  # builds the graphs at full speed
    return [bundle.path for bundle in bundles]


@pytest.mark.parametrize(("checks", "runtime"), [("address,undefined", "asan"), ("thread", "tsan")])
def test_the_runner_has_no_fault_that_a_sanitiser_finds(bundles, tmp_path, checks, runtime):
    if not (hardware.kernel_set() and shutil.which("gcc")):
        pytest.skip("needs gcc, and a CPU that has kernels")
    preload = subprocess.check_output(["gcc", f"-print-file-name=lib{runtime}.so"], text=True)
    if not preload.startswith("/"):
        pytest.skip(f"gcc has no lib{runtime}")
    flags = [*library.FLAGS, *library.INSTRUCTION_SETS[hardware.kernel_set()].flags, "-O1", "-g"]
    flags += [f"-fsanitize={checks}", "-fno-sanitize-recover=all", "-shared", "-fPIC"]
    path = tmp_path / "runner.so"
    sources = library.FOLDER.rglob("*.c")
    subprocess.run(["gcc", *flags, "-fvisibility=hidden", *sources, "-o", path], check=True)

    variables = {
        "LD_PRELOAD": f"{preload.strip()} libstdc++.so.6",
        "ASAN_OPTIONS": "detect_leaks=0",  # Python keeps much until it exits
        "TSAN_OPTIONS": "halt_on_error=1",
        "OPENBLAS_NUM_THREADS": "1",
    }
    command = [sys.executable, "-c", WORKOUT, path, *bundles]
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "done\n"), done.stderr[-5000:]
