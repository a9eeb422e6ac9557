import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from safetensors.numpy import load_file, save_file

from dragoman.engine.settings import EngineSettings
from dragoman.errors import DeviceError, ModelError
from dragoman.models.store import stored_folders
from dragoman.pulling import obtain, pull
from tests.support.bundles import tiny_bundle
from tests.support.hub import commit_of

CPU = EngineSettings(device="cpu", threads=1)
NAME = "someone/model"
PATIENCE = 120  # seconds; only a hang takes this long


def weight_files(folder):
    return [path.name for path in folder.rglob("*") if "safetensors" in path.name]


def test_a_pulled_model_is_kept_once_and_then_needs_no_network(hub, checkpoint, tmp_path):
    folder = shutil.copytree(checkpoint, tmp_path.with_name(f"{tmp_path.name}-published"))
    for unneeded in ("pytorch_model.bin", "tf_model.h5"):
        (folder / unneeded).write_text("another form of the weights")
    hub.publish(NAME, folder)

    bundle = obtain(NAME, CPU)

    assert (bundle.name, bundle.manifest.origin) == (NAME, f"{NAME}@{commit_of(folder)}")
    assert list(bundle.path.glob("onnx/*/decoder.*"))
    assert not {"pytorch_model.bin", "tf_model.h5"} & set(hub.downloads())
    assert weight_files(tmp_path) == ["weights.safetensors"]
    assert hub.last_headers["authorization"] == "Bearer a-test-token"
    assert "torch" not in hub.last_headers["user-agent"]  # which telemetry would add
    hub.requests.clear()
    for ref in (NAME, bundle.manifest.origin):
        assert obtain(ref, CPU).path == pull(ref, CPU).path == bundle.path
    assert hub.requests == []


def test_away_from_a_terminal_progress_is_logged(hub, checkpoint, caplog, monkeypatch):
    monkeypatch.setattr("dragoman.pulling.hub._LOG_INTERVAL_SECONDS", 0)
    caplog.set_level("INFO", logger="dragoman")
    hub.publish(NAME, checkpoint)
    obtain(NAME, CPU)
    assert "model.safetensors: 0 of 0 MB" in caplog.text


def test_a_revision_is_a_model_of_its_own(hub, checkpoint, make_checkpoint):
    hub.publish(NAME, checkpoint)
    hub.publish(NAME, make_checkpoint(languages=("en", "ro")), revision="v1")
    assert obtain(f"{NAME}@v1", CPU).manifest.pairs == {("en", "ro")}
    assert obtain(NAME, CPU).manifest.pairs == {("en", "de"), ("en", "fr")}
    with pytest.raises(ModelError, match="no such revision"):
        obtain(f"{NAME}@v2", CPU)


@pytest.mark.parametrize("ref", ["", "typo", "./no/folder", "/no/folder", "~nobody/x", "a b/c"])
def test_what_cannot_be_a_hub_id_is_not_sent_to_the_hub(hub, store, ref):
    tiny_bundle(store / "mine", name="mine")
    with pytest.raises(ModelError, match=r"unknown model.*holds mine"):
        obtain(ref, CPU)
    assert hub.requests == []


def test_another_architecture_is_refused_before_its_weights_are_fetched(hub, tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "bert"}')
    (tmp_path / "model.safetensors").touch()
    hub.publish(NAME, tmp_path)
    with pytest.raises(ModelError, match="'bert'"):
        obtain(NAME, CPU)
    assert hub.downloads() == ["config.json"]


def test_a_model_that_never_stops_is_not_kept(hub, store, make_checkpoint):
    hub.publish(NAME, make_checkpoint(end_bias=-100))
    with pytest.raises(ModelError, match="never stops"):
        obtain(NAME, CPU)
    assert weight_files(store) == []


@pytest.mark.filterwarnings("error::RuntimeWarning")  # the user gets one line
def test_a_model_that_overflows_is_not_kept(hub, store, make_checkpoint):
    folder = make_checkpoint()
    tensors = load_file(folder / "model.safetensors")
    tensors["model.decoder.layers.2.final_layer_norm.weight"][:] = 3e38
    save_file(tensors, folder / "model.safetensors")
    hub.publish(NAME, folder)
    with pytest.raises(ModelError, match="was not kept"):
        obtain(NAME, CPU)
    assert weight_files(store) == []


def test_pulling_again_mends_a_damaged_model(hub, checkpoint):
    hub.publish(NAME, checkpoint)
    with (obtain(NAME, CPU).path / "weights.safetensors").open("r+b") as file:
        file.seek(-4, os.SEEK_END)
        file.write(b"oops")
    pull(NAME, CPU).verify_weights()


def test_a_killed_pull_leaves_no_bundle_and_blocks_no_later_pull(hub, store, checkpoint):
    hub.publish(NAME, checkpoint)
    hub.send_weights.clear()
    with subprocess.Popen([sys.executable, "-m", "dragoman", "pull", NAME]) as process:
        reached = hub.weights_asked_for.wait(PATIENCE)
        process.kill()
    assert reached
    assert stored_folders() == []
    hub.send_weights.set()
    assert [obtain(NAME, CPU).path] == stored_folders()
    assert not list(store.rglob("*.incomplete"))


def test_two_pulls_at_once_download_once(hub, checkpoint):
    hub.publish(NAME, checkpoint)
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(obtain, [NAME, NAME], [CPU, CPU])
    assert first.path == second.path
    assert hub.downloads().count("model.safetensors") == 1


def test_a_folder_is_converted_out_of_sight_and_again_when_it_changes(store, checkpoint, tmp_path):
    folder = shutil.copytree(checkpoint, tmp_path / "tuned")
    manifest = obtain(str(folder), CPU).path / "manifest.json"
    written = manifest.stat().st_mtime_ns
    assert obtain(str(folder), CPU).name == "tuned"
    assert manifest.stat().st_mtime_ns == written
    (folder / "README.md").write_text("---\nlicense: mit\n---\n")
    assert obtain(str(folder), CPU).manifest.licence == "mit"
    assert stored_folders() == list(store.rglob("*.orig")) == []


def test_pulling_a_changed_folder_keeps_the_earlier_model(store, checkpoint, tmp_path):
    folder = shutil.copytree(checkpoint, tmp_path / "tuned")
    earlier = pull(str(folder), CPU).manifest
    (folder / "README.md").write_text("---\nlicense: mit\n---\n")
    assert pull(str(folder), CPU).manifest.licence == "mit"
    assert obtain(str(store / ".replaced/tuned.orig"), CPU).manifest == earlier


def test_pulling_a_folder_names_it_but_never_replaces_a_trained_model(store, checkpoint, tmp_path):
    pull(str(shutil.copytree(checkpoint, tmp_path / "tuned")), CPU)
    assert obtain("tuned", CPU).path == store / "tuned"
    tiny_bundle(store / "trained")
    with pytest.raises(ModelError, match="in the way"):
        pull(str(shutil.copytree(checkpoint, tmp_path / "trained")), CPU)


def test_a_gpu_that_cannot_be_used_is_reported_before_the_download(hub, checkpoint):
    hub.publish(NAME, checkpoint)
    with pytest.raises(DeviceError, match="cannot decode on a GPU"):
        obtain(NAME, EngineSettings(device="cuda", precision="int8"))
    assert not hub.downloads()


def test_a_fault_of_the_device_does_not_cost_the_download(hub, checkpoint):
    hub.publish(NAME, checkpoint)
    with pytest.raises(DeviceError, match="--memory-mb"):
        obtain(NAME, EngineSettings(device="cpu", memory_mb=1, segment_tokens=1024))
    assert len(stored_folders()) == 1
