"""For every test: seeded examples, a store of its own, and one real model."""

import os
from collections.abc import Iterator
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis.internal.conjecture import providers

from dragoman.models.bundle import Bundle

T5_SMALL = "google-t5/t5-small"

settings.register_profile("explore", deadline=None, database=None, derandomize=False)
settings.register_profile("seeded", settings.get_profile("explore"), derandomize=True)
settings.load_profile("seeded")
# Hypothesis also draws the literals of whichever of our modules have been imported, so a seeded
# test's examples would depend on the tests that ran before it. No setting turns that off.
providers.is_local_module_file = lambda _: False


@pytest.fixture(scope="session", autouse=True)
def _private_store(tmp_path_factory: pytest.TempPathFactory) -> Iterator[None]:
    """Keep the tests, and the processes that they start, out of the developer's own store."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DRAGOMAN_HOME", str(tmp_path_factory.mktemp("store")))
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        patch.setenv("DRAGOMAN_FIREFOX_REGISTRY", "off")
        patch.setenv("DRAGOMAN_PROCESSES", "1")  # or it would depend on the machine
        yield


@pytest.fixture
def store(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    """An empty store for one test."""
    monkeypatch.setenv("DRAGOMAN_HOME", str(tmp_path / "store"))
    return tmp_path / "store"


@pytest.fixture
def user(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    """No `DRAGOMAN_HOME`, and a folder that holds the user's `cache`, `data` and `state`."""
    monkeypatch.delenv("DRAGOMAN_HOME")
    for kind in ("cache", "data", "state"):
        monkeypatch.setenv(f"XDG_{kind.upper()}_HOME", str(tmp_path / "user" / kind))
    return tmp_path / "user"


@pytest.fixture(scope="session")
def t5_small() -> Bundle:
    """The real model. It is pulled once, into a store that later runs of the tests use again."""
    from platformdirs import user_cache_path

    from dragoman.engine.settings import EngineSettings
    from dragoman.pulling import obtain

    folder = os.environ.get("DRAGOMAN_TEST_HOME") or user_cache_path("dragoman-tests")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DRAGOMAN_HOME", str(folder))
        return obtain(T5_SMALL, EngineSettings(device="cpu"))
