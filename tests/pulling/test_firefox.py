"""Pulling Firefox models from a mirror, and what happens where that fails."""

import gzip
import json
import socket
import subprocess
import sys

import pytest

from dragoman.cli.main import run
from dragoman.engine.settings import EngineSettings
from dragoman.errors import ModelError
from dragoman.models.store import stored_folders, stored_path
from dragoman.pulling import obtain, pull
from dragoman.pulling.firefox_registry import Registry, read_registry
from dragoman.translating.opening import open_directory
from scripts.refresh_firefox_models import make_table
from tests.support.bundles import tiny_bundle
from tests.support.firefox import write_firefox_model

pytestmark = pytest.mark.usefixtures("no_probe")

CPU = EngineSettings(device="cpu", threads=1)
T5 = "google-t5/t5-small"
OPUS = "Helsinki-NLP/opus-mt-"
PATIENCE = 60  # seconds; only a hang takes this long


def chosen(*pairs):
    return [bundle.name for bundle in open_directory([], pairs, {}, CPU).bundles]


def left_behind(store):
    return [path for path in store.rglob("*") if path.is_file() and path.stat().st_size]


@pytest.fixture
def closed_port():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{unused.getsockname()[1]}/models.json"


def test_a_model_is_pulled_by_name_and_then_needs_no_network(mirror, firefox_folder):
    mirror.publish("en-pt", firefox_folder)
    bundle = obtain("firefox:EN-pt", CPU)
    assert (bundle.name, bundle.manifest.licence) == ("firefox:en-pt", "MPL-2.0")
    assert bundle.manifest.pairs == {("en", "pt")}
    mirror.requests.clear()
    assert obtain("firefox:en-pt", CPU).path == pull("firefox:en-pt", CPU).path == bundle.path
    assert chosen("en-pt") == ["firefox:en-pt"]
    assert mirror.requests == []


def test_a_folder_of_marian_files_is_a_model(store, firefox_folder):
    assert obtain(str(firefox_folder), CPU).manifest.pairs == {("en", "pt")}


def test_a_script_and_split_vocabularies(mirror, tmp_path):
    mirror.publish("en-zh_hant", write_firefox_model(tmp_path / "model", split=True))
    assert obtain("firefox:en-zh-Hant", CPU).manifest.pairs == {("en", "zt")}


def test_the_serbo_croatian_model_serves_three_languages(mirror, firefox_folder):
    mirror.publish("hbs-en", firefox_folder)
    mirror.publish("bs-en", firefox_folder, status="Nightly")
    assert chosen("hr-en") == ["firefox:hbs-en"]
    mirror.requests.clear()
    assert chosen("sr-en", "bs-en") == [obtain("firefox:bs-en", CPU).name] == ["firefox:hbs-en"]
    assert obtain("firefox:hbs-en", CPU).manifest.pairs == {(x, "en") for x in ("sr", "hr", "bs")}
    assert mirror.requests == []


def test_a_stored_serbo_croatian_model_does_so_too(store):
    path = tiny_bundle(stored_path("firefox:sr-en"), name="firefox:sr-en", pairs=["sr-en"]).path
    manifest = json.loads((path / "manifest.json").read_text())
    manifest["directions"][0]["source"] = "hbs"
    (path / "manifest.json").write_text(json.dumps(manifest))
    assert chosen("hr-en") == [obtain("firefox:sr-en", CPU).name] == ["firefox:sr-en"]


def test_only_released_models_count_and_a_broken_entry_hides_no_other(mirror, firefox_folder):
    offers = {"tiny": "Release", "base-memory": "Nightly", "base": "Release Desktop"}
    for architecture, status in offers.items():
        mirror.publish("en-pt", firefox_folder, architecture, status)
    mirror.publish("en-de", firefox_folder, status="")
    del mirror.publish("en-fr", firefox_folder)["files"]["model"]
    [(pair, entries)] = Registry().releases().items()
    assert (pair, [entry.architecture for entry in entries]) == (("en", "pt"), ["base", "tiny"])
    assert obtain("firefox:en-pt@tiny", CPU).name == "firefox:en-pt@tiny"
    assert mirror.weight_downloads() == ["en-pt/tiny"]


@pytest.mark.parametrize(
    ("damage", "complaint"),
    [
        (lambda packed: gzip.compress(b"other weights"), "does not match the registry's hash"),
        (lambda packed: packed[:-100], "damaged or cut short"),
        (lambda packed: b"", "HTTP 404"),
        (lambda packed: gzip.compress(bytes(9_000_000)), "unpacks to more than"),
        (lambda packed: bytes(9_000_000), "larger than the limit"),
        (None, "cut off after"),
    ],
)
def test_a_bad_download_gets_one_line_and_leaves_nothing(
    mirror, store, firefox_folder, monkeypatch, damage, complaint
):
    monkeypatch.setattr("dragoman.pulling.firefox_download._LARGEST_WEIGHTS_BYTES", 8_000_000)
    path = mirror.publish("en-pt", firefox_folder)["files"]["model"]["path"]
    if damage:
        mirror.files[path] = damage(mirror.files[path])
    mirror.cut_off = damage is None
    with pytest.raises(ModelError, match=complaint) as caught:
        obtain("firefox:en-pt", CPU)
    assert "\n" not in str(caught.value)
    assert left_behind(store) == []


def test_a_killed_download_leaves_nothing(mirror, store, firefox_folder):
    mirror.publish("en-pt", firefox_folder)
    mirror.send_weights.clear()
    with subprocess.Popen([sys.executable, "-m", "dragoman", "pull", "en-pt"]) as process:
        reached = mirror.weights_asked_for.wait(PATIENCE)
        process.kill()
    assert reached
    assert left_behind(store) == []


def test_mozilla_comes_before_opus_and_a_direct_model_before_two(
    mirror, hub, firefox_folder, checkpoint, make_checkpoint
):
    for pair in ("en-de", "pt-en", "it-en"):
        mirror.publish(pair, firefox_folder)
    hub.publish(f"{OPUS}en-de", checkpoint)
    hub.publish(f"{OPUS}tc-big-it-de", make_checkpoint(languages=("it", "de")))
    assert chosen("it-de") == [f"{OPUS}tc-big-it-de"]
    assert chosen("pt-de") == ["firefox:pt-en", "firefox:en-de"]


def test_opus_is_asked_for_under_its_real_name(hub, make_checkpoint):
    hub.publish(f"{OPUS}en-sla", make_checkpoint(target_tokens=(">>pol<<", ">>ces<<")))
    assert chosen("en-pl") == [f"{OPUS}en-sla"]
    tiny_bundle(stored_path("mine"), name="mine", pairs=["zh-en"])
    assert chosen("zt-en") == ["mine"]


@pytest.mark.parametrize("fallback", [T5, f"{OPUS}en-de"])
def test_a_fall_back_lasts_only_until_mozilla_answers(
    mirror, hub, checkpoint, firefox_folder, closed_port, monkeypatch, fallback
):
    hub.publish(fallback, checkpoint)
    mirror.publish("en-de", firefox_folder)
    with monkeypatch.context() as patch:
        patch.setenv("DRAGOMAN_FIREFOX_REGISTRY", closed_port)
        assert chosen("en-de") == chosen("en-de") == [fallback]
    assert chosen()[0] == "firefox:en-de"
    assert chosen("en-de") == ["firefox:en-de"]


def test_a_model_that_was_pulled_by_name_is_kept(mirror, hub, checkpoint, firefox_folder):
    hub.publish(f"{OPUS}en-de", checkpoint)
    assert chosen("en-de") == [pull(f"{OPUS}en-de", CPU).name]
    mirror.publish("en-de", firefox_folder)
    assert chosen("en-de") == [f"{OPUS}en-de"]
    assert len(stored_folders()) == 1


def test_languages_are_listed_offline(mirror, hub, capsys):
    tiny_bundle(stored_path("mine"), name="mine", pairs=["en-de"])
    assert run(["languages", "--to", "DE"]) == 0
    rows = {
        line.split()[0]: " ".join(line.split()) for line in capsys.readouterr().out.splitlines()
    }
    assert rows["en-de"] == "en-de English to German mine 0 MB unknown - - yes"
    assert rows["ja-de"].startswith("ja-de Japanese to German firefox:ja-en+mine 60 MB MPL-2.0")
    assert len(rows) > 50
    assert mirror.requests == hub.requests == []


def test_the_table_is_refreshed_from_a_registry(mirror, firefox_folder):
    entry = mirror.publish("en-zh-Hans", firefox_folder)
    entry["metrics"] = {"flores200-plus": {"comet22": 0.8631, "bleu": 38.8}}
    entry["files"]["model"]["uncompressedSize"] = 43_849_787
    assert make_table(read_registry(mirror.url)).endswith("\nen\tzh\ten-zh\ttiny\t44\t86.3\t38.8\n")
