"""Graphs are derived data: built once, checked at each start, and removed when outdated."""

import resource
import shutil
import subprocess
import sys

import pytest

from dragoman.engine.loading import graph_store
from dragoman.engine.machine.planning import layout_for
from dragoman.engine.settings import EngineSettings
from dragoman.errors import ModelError
from dragoman.models.manifest import SearchDefaults
from tests.support.bundles import tiny_bundle
from tests.support.decoding import best_of, decode, first_handle, start_engine


@pytest.fixture
def bundle(tmp_path):
    return tiny_bundle(tmp_path / "tiny", search=SearchDefaults(extra_length=5))


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(graph_store, "user_cache_path", lambda *_, **__: tmp_path / "cache")
    return tmp_path / "cache"


def graphs_of(bundle, precision="float32"):
    layout = layout_for(bundle.manifest, EngineSettings(), precision)
    return graph_store.graph_folder(bundle, layout)


def without_room_for_graphs(bundle):
    (bundle.path / "onnx").touch()  # blocks even root, whom no permission stops
    return bundle


def test_graphs_are_built_once(bundle, monkeypatch):
    expected = best_of(bundle, [[5, 6]], precision="float32")
    monkeypatch.delattr(graph_store, "_write")
    assert best_of(bundle, [[5, 6]], precision="float32") == expected


DAMAGE = {
    "missing": lambda path, content: path.unlink(),
    "cut short": lambda path, content: path.write_bytes(content[:-9]),
    "one bit": lambda path, content: path.write_bytes(
        content[:-9] + bytes([content[-9] ^ 1]) + content[-8:]
    ),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_to_any_file_is_repaired(bundle, damage, caplog):
    files = {path: path.read_bytes() for path in graphs_of(bundle).iterdir() if path.stat().st_size}
    for path, content in files.items():
        DAMAGE[damage](path, content)
        graphs_of(bundle)
        assert path.read_bytes() == content
    assert caplog.text.count("are damaged") == len(files)


@pytest.mark.parametrize("precision", ["float32", "int8"])
def test_a_loaded_model_goes_on_when_its_graphs_are_deleted(bundle, precision):
    with start_engine(bundle, precision=precision) as engine:
        shutil.rmtree(bundle.path / "onnx")
        ((best,),) = decode(first_handle(engine, bundle), [[5, 6]], attention=True)
    assert best.attention.shape == (len(best.tokens), 2)


def test_the_key_covers_all_that_the_builder_imports():
    script = (
        "import sys, dragoman.engine.graph.build as b; print(*map(sys.modules.get, sys.modules))"
    )
    package = graph_store._PACKAGE
    covered = {file for pattern in graph_store.BUILDER_SOURCES for file in package.glob(pattern)}
    imported = subprocess.check_output([sys.executable, "-c", script], text=True)
    shaping = {file for file in package.rglob("*.py") if f"'{file}'" in imported}
    assert package / "models/positions.py" in shaping
    assert {file.name for file in shaping - covered} <= {"__init__.py", "errors.py"}


def test_only_sets_that_nothing_can_use_are_removed(bundle, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(graph_store, "_builder_digest", lambda: "older")
        outdated = graphs_of(bundle)
    (unfinished := bundle.path / "onnx/.float32-old.0123abcd.partial").mkdir()
    other_precision = graphs_of(bundle, "float16")
    graphs_of(bundle)
    assert other_precision.exists() and not outdated.exists() and not unfinished.exists()


def test_a_bundle_that_cannot_hold_graphs_has_them_in_a_cache_until_it_goes(tmp_path, cache):
    bundles = [without_room_for_graphs(tiny_bundle(tmp_path / f"{n}", seed=n)) for n in range(3)]
    kept, orphaned = graphs_of(bundles[0]), graphs_of(bundles[1])
    shutil.rmtree(bundles[1].path)
    assert best_of(bundles[2], [[5, 6]], precision="float32")
    assert kept.parent == cache and kept.exists() and not orphaned.exists()


@pytest.mark.parametrize("limit", [1_000, 9_000, 40_000])
def test_a_write_that_fails_gives_the_reason_and_leaves_nothing(bundle, limit):
    """A limit on the size of files stands in for a full disk."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, before[1]))
    try:
        with pytest.raises(ModelError, match=r"cannot write graphs to .*: File too large"):
            graphs_of(bundle)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert not list(bundle.path.glob("onnx/*/"))
